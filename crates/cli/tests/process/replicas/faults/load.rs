//! The clients of the fault test. Each records what it was told, and expects nothing of a request
//! that got no reply.

use std::{
    cell::{Cell, RefCell},
    time::Duration,
};

use async_nats::{HeaderMap, jetstream};
use futures_util::{StreamExt, future::join_all};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::{Value, json};
use sse_stream::SseStream;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::{
    TIMEOUT,
    history::{BUDGET, History},
};
use crate::support::{Api, Peer, text, wait_until};

const BEATERS: usize = 6;
/// How many clients do each kind of work.
const CLIENTS: usize = 3;
const REST: Duration = Duration::from_millis(40);

pub struct Load {
    pub history: RefCell<History>,
    apis: [Api; 3],
    random: RefCell<StdRng>,
    owl: Cell<Option<Peer>>,
    nats: jetstream::Context,
    poster_key: String,
    /// The first ends the writers, and the second the heartbeats and the watcher.
    ends: [CancellationToken; 2],
}

impl Load {
    pub async fn prepare(apis: [Api; 3], nats_port: u16, seed: u64) -> Self {
        for id in ["sink", "asker", "poster", "c0", "c1", "c2"] {
            apis[0].ok("PUT", &format!("/v1/agents/{id}/card"), json!({ "id": id })).await;
        }
        let key = apis[1].ok("POST", "/v1/agents/poster/key", json!({})).await;
        let owl =
            Peer::agent(&apis[2], "owl", json!({ "budget": { "usdPerMonth": 100_000 } })).await;
        let nats = async_nats::connect(format!("127.0.0.1:{nats_port}")).await.unwrap();
        Self {
            history: RefCell::default(),
            apis,
            random: StdRng::seed_from_u64(seed).into(),
            owl: Some(owl).into(),
            nats: jetstream::new(nats),
            poster_key: text(&key["secret"]),
            ends: Default::default(),
        }
    }

    pub async fn run(&self) {
        self.apis[0].register("quitter").await;
        let beaters = join_all((0..BEATERS).map(|number| self.beat(number)));
        let listening = async { tokio::join!(beaters, self.watch(), self.answer()) };
        tokio::join!(
            self.ends[1].run_until_cancelled(listening),
            self.repeat(Self::claim),
            self.repeat(Self::spend),
            self.repeat(Self::approve),
            self.repeat(Self::call),
            self.repeat(Self::publish)
        );
    }

    /// Returns once every kind of work has succeeded again.
    pub async fn progress(&self) {
        let before = self.history.borrow().counts();
        let has_moved = async || {
            let now = self.history.borrow().counts();
            now.iter().zip(before).all(|(now, before)| *now >= before + 12)
        };
        wait_until("every kind of work to go on", has_moved).await;
    }

    pub async fn wind_down(&self) {
        self.ends[0].cancel();
        self.apis[1].wait_for("quitter", "lapsed (timed_out)").await;
        let head = self.apis[2].get("/v1/agents?limit=1").await["events_cursor"].take();
        let has_all = async || self.history.borrow().events.iter().any(|it| it["cursor"] == head);
        wait_until("the watcher to catch up", has_all).await;
        self.ends[1].cancel();
    }

    async fn repeat(&self, round: impl AsyncFn(&Self, usize)) {
        let client = async |first: usize| {
            for number in (first..).step_by(CLIENTS) {
                round(self, number).await;
                let rest = REST.mul_f64(self.random.borrow_mut().random_range(0.0..2.0));
                sleep(rest).await;
            }
        };
        self.ends[0].run_until_cancelled(join_all((0..CLIENTS).map(client))).await;
    }

    fn any(&self) -> &Api {
        &self.apis[self.random.borrow_mut().random_range(0..3)]
    }

    async fn claim(&self, round: usize) {
        let task = json!({ "title": format!("Task {round}") });
        let Some(task) = granted(self.any(), "POST", "/v1/tasks?agent=c0", task).await else {
            return;
        };
        self.history.borrow_mut().tasks.push(text(&task["id"]));
        let path = format!("/v1/tasks/{}/claim", text(&task["id"]));
        let race = self.apis.iter().zip(["c0", "c1", "c2"]).map(async |(api, agent)| {
            granted(api, "POST", &format!("{path}?agent={agent}"), json!({})).await
        });
        for won in join_all(race).await.into_iter().flatten() {
            self.history
                .borrow_mut()
                .claims
                .push((text(&task["id"]), text(&won["claim"]["agent"])));
        }
    }

    /// Each round has a spender of its own, which tries to spend three times its budget at once.
    async fn spend(&self, round: usize) {
        let id = format!("spender-{round}");
        let card = json!({ "id": id, "authority": { "maxAutonomousDollars": 1 }, "budget": { "usdPerMonth": BUDGET } });
        if granted(self.any(), "PUT", &format!("/v1/agents/{id}/card"), card).await.is_none() {
            return;
        }
        let race = self.apis.iter().cycle().zip(0..3 * BUDGET).map(|(api, number)| {
            let letter = json!({ "id": format!("{id}-{number}"), "from": id, "to": "sink", "subtype": "pay", "amount_usd": 1 });
            granted(api, "POST", "/v1/messages", letter)
        });
        let sent = join_all(race).await.into_iter().flatten();
        self.history.borrow_mut().payments.extend(sent.map(|receipt| text(&receipt["id"])));
    }

    async fn approve(&self, round: usize) {
        let id = format!("ask-{round}");
        let letter =
            json!({ "id": id, "from": "asker", "to": "sink", "subtype": "ask", "risk": "high" });
        let Some(held) = granted(self.any(), "POST", "/v1/messages", letter).await else { return };
        let path = format!("/v1/approvals/{}/decision", held["approval"]);
        let race =
            self.apis.iter().map(|api| granted(api, "POST", &path, json!({ "approve": true })));
        let decided = join_all(race).await.into_iter().flatten();
        self.history.borrow_mut().approvals.extend(decided.map(|_| id.clone()));
    }

    /// Nobody waits for the answer, so that calls are running when a fault comes.
    async fn call(&self, round: usize) {
        let order = json!({ "to": "owl", "text": format!("Call {round}"), "wait": false, "terms": { "reserve_usd": 1 } });
        if let Some(execution) = granted(self.any(), "POST", "/v1/calls", order).await {
            self.history.borrow_mut().calls.push(text(&execution["id"]));
        }
    }

    async fn answer(&self) {
        let mut owl = self.owl.take().unwrap();
        loop {
            let post = owl.next().await;
            self.history.borrow_mut().served.push(post.headers["x-fleetbook-call-id"].clone());
            tokio::spawn(async {
                sleep(10 * REST).await;
                post.answer("Me").await;
            });
        }
    }

    async fn publish(&self, round: usize) {
        let (id, mut headers) = (format!("nats-{round}"), HeaderMap::new());
        headers.insert("Authorization", format!("Bearer {}", self.poster_key));
        let letter = json!({ "id": id, "to": "sink", "subtype": "note" }).to_string();
        let publish = async {
            let sent =
                self.nats.publish_with_headers("agents.poster.outbox", headers, letter.into());
            sent.await.ok()?.await.ok()
        };
        // It is never held up by a fault of ours, and must not fill its addressee's inbox.
        sleep(3 * REST).await;
        if let Ok(Some(_)) = timeout(Duration::from_secs(1), publish).await {
            self.history.borrow_mut().letters.push(id);
        }
    }

    /// Like an agent behind a load balancer, it waits for whichever replica took its heartbeat.
    async fn beat(&self, number: usize) {
        let id = format!("beater-{number}");
        while granted(self.any(), "POST", "/v1/agents", json!({ "id": id })).await.is_none() {
            sleep(REST).await;
        }
        loop {
            let beat =
                granted(self.any(), "POST", &format!("/v1/agents/{id}/heartbeat"), json!({})).await;
            sleep(if beat.is_some() { TIMEOUT / 6 } else { REST }).await;
        }
    }

    /// It moves to another replica after every few events, and whenever its stream ends.
    async fn watch(&self) {
        loop {
            let last = self.history.borrow().events.last().map(|event| text(&event["cursor"]));
            let path = format!("/v1/events?after={}", last.as_deref().unwrap_or("0-0"));
            if let Ok(reply) = self.any().open(&path).await {
                assert_ne!(reply.status(), 410, "the log has lost the watcher's cursor");
                let mut frames = SseStream::from_bytes_stream(reply.bytes_stream()).take(100);
                while let Some(Ok(frame)) = frames.next().await {
                    let event =
                        frame.data.map(|data| serde_json::from_str::<Value>(&data).unwrap());
                    self.history
                        .borrow_mut()
                        .events
                        .extend(event.filter(|it| it["type"].is_string()));
                }
            }
            sleep(REST).await;
        }
    }
}

/// The body, if the request was acknowledged.
async fn granted(api: &Api, method: &str, path: &str, body: Value) -> Option<Value> {
    let (status, reply) = api.send(method, path, body).await.ok()?;
    assert!(matches!(status, 200..300 | 403 | 409 | 503), "{method} {path}: {status} {reply}");
    (status < 300).then_some(reply)
}
