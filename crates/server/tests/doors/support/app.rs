//! A server of the test's own, with its database, its fleet folder and its clock.

use std::{
    collections::VecDeque,
    fs,
    net::SocketAddr,
    path::PathBuf,
    sync::{Arc, Mutex},
    time::Duration,
};

use fleetbook_core::{Fleet, Location, Options, Sharing, Upkeep};
use fleetbook_model::{
    key::{GivenKey, KeySecret},
    time::RunningClock,
};
use fleetbook_outbound::{Embedder, Guard};
use fleetbook_server::Site;
use fleetbook_store::testing::TestDatabase;
use futures_util::future::join_all;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::{net::TcpListener, task::JoinHandle};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{Client, clock::ManualClock, column, in_time, millis, text, wait_until};

/// What the wall clock reads when a test starts.
pub const START: &str = "2031-03-04T09:00:00.000Z";
pub const SWEEP: Duration = millis(500);

/// How a server is started. The default is `fleetbook serve` with no argument.
#[derive(Clone, Default)]
pub struct Setup {
    pub guests: bool,
    pub timeout: Option<Duration>,
    /// The fleet folder's files at the first start. With none, there is no folder.
    pub files: Vec<(&'static str, String)>,
    /// Likewise, for a scanned folder.
    pub scanned: Vec<(&'static str, String)>,
    pub embeddings_url: Option<String>,
    pub no_reload: bool,
    pub is_shared: bool,
    /// How many replicas run beside the first.
    pub peers: usize,
    pub public_url: Option<&'static str>,
    pub other_hosts: Vec<String>,
    pub given_keys: Vec<GivenKey>,
}

impl Setup {
    pub async fn start(self) -> TestApp {
        let folders = [&self.files, &self.scanned].map(|files| {
            let folder = (!files.is_empty()).then(|| TempDir::new().unwrap())?;
            for (name, contents) in files {
                let path = folder.path().join(name);
                fs::create_dir_all(path.parent().unwrap()).unwrap();
                fs::write(path, contents).unwrap();
            }
            Some(folder)
        });
        let clock = Arc::new(ManualClock::at(START.parse().unwrap()));
        TestApp::open(self, Arc::default(), clock, folders, None).await
    }
}

pub struct TestApp {
    /// Read again at each restart.
    pub setup: Setup,
    pub clock: Arc<ManualClock>,
    /// Empty while the server is stopped.
    runs: Vec<Run>,
    /// Shared with the clients, which so follow the server to its new port after a restart.
    address: Arc<Mutex<VecDeque<SocketAddr>>>,
    first_address: SocketAddr,
    anonymous: Client,
    operator_key: Option<KeySecret>,
    folder: Option<TempDir>,
    scanned: Option<TempDir>,
    pub database: Arc<TestDatabase>,
}

struct Run {
    fleet: Fleet,
    address: SocketAddr,
    upkeep: Upkeep,
    doors: JoinHandle<()>,
    stop: DropGuard,
}

impl Run {
    async fn close(self) -> Result<(), fleetbook_core::Error> {
        drop(self.stop);
        in_time("the doors close", self.doors).await.unwrap();
        self.fleet.close().await
    }
}

impl TestApp {
    pub async fn start() -> Self {
        Setup::default().start().await
    }

    pub async fn with_timeout(timeout: Duration) -> Self {
        Setup { timeout: Some(timeout), ..Setup::default() }.start().await
    }

    pub async fn with_guests() -> Self {
        Setup { guests: true, ..Setup::default() }.start().await
    }

    pub async fn with_settings(toml: &str) -> Self {
        Setup { files: vec![("fleetbook.toml", toml.to_owned())], ..Setup::default() }.start().await
    }

    /// Another server on the same database and clock.
    pub async fn twin(&self) -> Self {
        let (database, clock) = (Arc::clone(&self.database), Arc::clone(&self.clock));
        Self::open(self.setup.clone(), database, clock, [None, None], self.operator_key.clone())
            .await
    }

    async fn open(
        setup: Setup,
        database: Arc<TestDatabase>,
        clock: Arc<ManualClock>,
        [folder, scanned]: [Option<TempDir>; 2],
        operator_key: Option<KeySecret>,
    ) -> Self {
        let address = Arc::default();
        let anonymous = Client::new(Arc::clone(&address));
        let mut app = Self {
            setup,
            clock,
            runs: Vec::new(),
            first_address: ([127, 0, 0, 1], 0).into(),
            address,
            anonymous,
            operator_key,
            folder,
            scanned,
            database,
        };
        app.resume().await;
        app
    }

    /// Starts a stopped server.
    pub async fn resume(&mut self) {
        let peers = self.setup.peers;
        for _ in 0..=peers {
            let run = self.run_start(peers > 0).await;
            self.runs.push(run);
        }
        self.first_address = self.runs[0].address;
        *self.address.lock().unwrap() = self.addresses().into();
        if peers > 0 {
            // So that each knows of the others before the test begins.
            join_all(self.runs.iter().map(|run| run.fleet.is_ready())).await;
        }
    }

    async fn run_start(&mut self, has_peers: bool) -> Run {
        let setup = self.setup.clone();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let guard = Guard::new(address);
        let public_url = setup.public_url.map(|url| url.parse().unwrap());
        let site = Site::new(address, public_url, setup.other_hosts);
        let options = Options {
            database: self.database.location(),
            may_rekey: false,
            doorway: site.doorway(None),
            sharing: if setup.is_shared || has_peers || self.is_on_postgres() {
                Sharing::Shared
            } else {
                Sharing::Sole
            },
            folder: self.folder.as_ref().map(|folder| folder.path().to_owned()),
            scans: self.scanned.iter().map(|folder| folder.path().to_owned()).collect(),
            reloads: !setup.no_reload,
            allows_guests: setup.guests,
            timeout: setup.timeout,
            embedder: setup.embeddings_url.map(|url| {
                Embedder::new(
                    url.parse().unwrap(),
                    "tiny".to_owned(),
                    Some("model-key".into()),
                    guard,
                )
                .unwrap()
            }),
            clock: self.clock.clone(),
            guard,
            master_key: [7; 32].into(),
            collector: None,
            model: None,
            engine: Box::new(fleetbook_runtime::Runtime),
            url: site.url(),
            probe_interval: None,
        };
        let fleet = Fleet::start(options).await.unwrap();
        let prepared = fleet.keys_prepare(setup.given_keys, self.operator_key.clone()).await;
        self.operator_key = prepared.unwrap().new_local_key.or(self.operator_key.take());

        let stop = CancellationToken::new();
        let doors = tokio::spawn(fleetbook_server::serve(
            listener,
            fleet.clone(),
            site,
            stop.clone(),
            Duration::ZERO,
        ));
        let upkeep = Upkeep::new(&fleet, SWEEP);
        Run { fleet, address, upkeep, doors, stop: stop.drop_guard() }
    }

    pub async fn stop(&mut self) {
        self.close().await.unwrap();
    }

    /// Stops a server whose database refuses what it has left to store.
    pub async fn stop_uncleanly(&mut self) {
        self.close().await.unwrap_err();
    }

    async fn close(&mut self) -> Result<(), fleetbook_core::Error> {
        let closed = join_all(self.runs.drain(..).map(Run::close)).await;
        closed.into_iter().collect()
    }

    pub async fn peer_add(&mut self) {
        let run = self.run_start(true).await;
        self.runs.push(run);
        *self.address.lock().unwrap() = self.addresses().into();
    }

    /// Stops the replica that leads.
    pub async fn stop_first(&mut self) {
        self.runs.remove(0).close().await.unwrap();
        *self.address.lock().unwrap() = self.addresses().into();
    }

    pub async fn restart(&mut self) {
        self.stop().await;
        self.resume().await;
    }

    /// Lets `span` pass while the server runs, and does the upkeep that falls due in it. Ticks take
    /// no real time, so each waits for the store: one slow query would otherwise look like a stall.
    pub async fn advance(&mut self, span: Duration) {
        self.advance_when(span, |fleet| !fleet.is_store_busy()).await;
    }

    /// For a test that keeps the store from finishing its work.
    pub async fn advance_stalled(&mut self, span: Duration) {
        self.advance_when(span, |_| true).await;
    }

    async fn advance_when(&mut self, mut span: Duration, is_ready: fn(&Fleet) -> bool) {
        assert!(!self.runs.is_empty(), "the server is stopped");
        while !span.is_zero() {
            let step = span.min(RunningClock::TICK);
            for (place, Run { fleet, upkeep, .. }) in self.runs.iter_mut().enumerate() {
                wait_until("the store is idle", async || is_ready(fleet)).await;
                self.clock.jump(if place == 0 { step } else { Duration::ZERO });
                in_time("upkeep", upkeep.tick()).await.unwrap();
            }
            span -= step;
        }
    }

    /// Runs upkeep as the binary does, which is what watches the fleet folder, until the guard is dropped.
    pub fn upkeep_in_background(&self) -> DropGuard {
        let stop = CancellationToken::new();
        for run in &self.runs {
            tokio::spawn(Upkeep::new(&run.fleet, SWEEP).run(stop.clone()));
        }
        stop.drop_guard()
    }

    pub fn address(&self) -> SocketAddr {
        self.first_address
    }

    /// Of each replica. The first leads.
    pub fn addresses(&self) -> Vec<SocketAddr> {
        self.runs.iter().map(|run| run.address).collect()
    }

    pub fn is_on_postgres(&self) -> bool {
        matches!(self.database.location(), Location::Postgres(_))
    }

    /// Makes the database refuse new rows of `table`, and returns the SQL that mends it.
    pub fn break_table(&self, table: &str) -> String {
        let (fail, mend) = match self.is_on_postgres() {
            true => (
                format!("ALTER TABLE {table} ADD CONSTRAINT broken CHECK (false) NOT VALID"),
                format!("ALTER TABLE {table} DROP CONSTRAINT broken"),
            ),
            false => (
                format!(
                    "CREATE TRIGGER broken BEFORE INSERT ON {table} BEGIN SELECT RAISE(FAIL, 'full'); END"
                ),
                "DROP TRIGGER broken".to_owned(),
            ),
        };
        self.database.script(&fail);
        mend
    }

    /// The path of a file in the fleet folder.
    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.as_ref().expect("a fleet folder").path().join(name)
    }

    /// The path of a file in the scanned folder.
    pub fn scanned_file(&self, name: &str) -> PathBuf {
        self.scanned.as_ref().expect("a scanned folder").path().join(name)
    }

    pub async fn apply(&self) -> Value {
        self.operator().post("/v1/fleet/apply", json!({})).await.expect(200)
    }

    pub fn anonymous(&self) -> Client {
        self.anonymous.clone()
    }

    pub fn operator_key(&self) -> &str {
        self.operator_key.as_ref().unwrap().reveal()
    }

    pub fn operator(&self) -> Client {
        self.anonymous.key(self.operator_key())
    }

    /// The holder of the key in a reply that has a `secret`.
    pub fn holder(&self, issued: &Value) -> Client {
        self.anonymous.key(&text(&issued["secret"]))
    }

    pub async fn key_create(&self, name: &str, role: &str) -> Value {
        self.operator().post("/v1/keys", json!({ "name": name, "role": role })).await.expect(201)
    }

    pub async fn key_revoke(&self, issued: &Value) {
        let path = format!("/v1/keys/{}", text(&issued["key"]["id"]));
        self.operator().delete(&path).await.expect(200);
    }

    /// The holder of a new key.
    pub async fn user(&self, name: &str, role: &str) -> Client {
        self.holder(&self.key_create(name, role).await)
    }

    pub async fn card_put(&self, card: Value) -> Value {
        let path = format!("/v1/agents/{}/card", text(&card["id"]));
        self.operator().put(&path, card).await.expect(200)
    }

    /// Puts a card in force, and returns the holder of its key.
    pub async fn hire(&self, card: Value) -> Client {
        let id = text(&self.card_put(card).await["id"]);
        let path = format!("/v1/agents/{id}/key");
        self.holder(&self.operator().post(&path, json!({})).await.expect(201))
    }

    pub async fn register(&self, id: &str) -> Value {
        self.operator().post("/v1/agents", json!({ "id": id })).await.expect(201)
    }

    pub async fn beat(&self, id: &str, body: Value) -> Value {
        self.operator().beat(id, body).await.expect(200)
    }

    pub async fn agent(&self, id: &str) -> Value {
        self.operator().get(&format!("/v1/agents/{id}")).await.expect(200)
    }

    pub async fn presence(&self, id: &str) -> String {
        text(&self.agent(id).await["presence"]["state"])
    }

    /// The ids of the agents that a query finds.
    pub async fn find(&self, query: &str) -> Vec<String> {
        let page = self.operator().get(&format!("/v1/agents?{query}")).await.expect(200);
        column(&page["items"], "id")
    }

    /// The cursor of the last event. It stays as it is only while nothing changes.
    pub async fn cursor(&self) -> String {
        text(&self.operator().get("/v1/agents?limit=1").await.expect(200)["events_cursor"])
    }

    /// The events in the database.
    pub fn events(&self) -> Vec<Value> {
        let bodies = self.database.texts("SELECT body FROM events ORDER BY number");
        bodies.iter().map(|body| serde_json::from_str(body).unwrap()).collect()
    }

    /// The types of the events about one agent, without `agent.` in front.
    pub fn history(&self, id: &str) -> Vec<String> {
        let about = self.events().into_iter().filter(|event| event["agent"]["id"] == id);
        about.map(|event| text(&event["type"]).replace("agent.", "")).collect()
    }

    /// The value of one series, named with its labels.
    pub async fn metric(&self, series: &str) -> u64 {
        let page = self.operator().get("/metrics").await.text;
        let value = page.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' '));
        value.unwrap_or_else(|| panic!("no {series} in {page}")).parse().unwrap()
    }
}
