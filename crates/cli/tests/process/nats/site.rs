//! A fleet, its NATS server, and agents that connect to that.

use std::{collections::HashMap, fs, net::TcpListener, time::Duration};

use async_nats::{
    Client, ConnectOptions, Event, HeaderMap,
    jetstream::{self, consumer::PullConsumer},
};
use futures_util::StreamExt;
use nix::sys::signal::Signal;
use serde_json::{Value, json};
use tokio::{process::Command, sync::mpsc};
use url::Url;

use crate::support::{Home, Process, Server, in_time, wait_until};

pub const PASSWORD: &str = "only-fleetbook-knows-this-one";

/// `otter` and `Johnny 5` report to `boss`. `temp` has a key and no card.
pub struct Site {
    pub home: Home,
    /// Fleetbook's own.
    pub url: String,
    pub keys: HashMap<&'static str, String>,
    pub urls: HashMap<&'static str, String>,
    nats: Option<Process>,
}

pub struct Agent {
    pub client: Client,
    pub key: String,
    token: String,
    pub events: mpsc::UnboundedReceiver<Event>,
}

impl Site {
    pub async fn start() -> (Self, Server) {
        let home = Home::new();
        home.write("fleet/boss.json", json!({ "id": "boss" }));
        home.write("fleet/otter.json", json!({ "id": "otter", "org": { "reportsTo": "boss" } }));
        home.write(
            "fleet/johnny.json",
            json!({ "id": "Johnny 5", "org": { "reportsTo": "boss" } }),
        );
        home.write("fleet/policy.toml", "[limits]\ninbox_size = 20\n");
        // The port is held until NATS starts, so that nothing else is dialled meanwhile.
        let reserved = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("nats://fleetbook:{PASSWORD}@{}", reserved.local_addr().unwrap());
        let mut site = Self { home, url, keys: HashMap::new(), urls: HashMap::new(), nats: None };
        let mut server = site.serve().await;
        server.operator.register("temp").await;
        for id in ["boss", "otter", "Johnny 5", "temp"] {
            site.enrol(&server, id).await;
        }
        site.configure().await;
        drop(reserved);
        site.nats_start().await;
        server.process.wait_for("Connected to NATS").await;
        (site, server)
    }

    pub async fn serve(&self) -> Server {
        let mut command = self.home.serve_command("fleet --log debug");
        self.home.serve_with(command.env("FLEETBOOK_NATS", &self.url)).await
    }

    pub async fn enrol(&mut self, server: &Server, id: &'static str) {
        let request = json!({ "name": id, "role": "agent" });
        let issued = server.operator.ok("POST", "/v1/keys", request).await;
        self.keys.insert(id, issued["secret"].as_str().unwrap().to_owned());
        let url = self.home.run(&format!("nats url '{id}' --nats {}", self.url)).await.expect(0);
        self.urls.insert(id, url.trim().to_owned());
    }

    pub async fn configure(&self) {
        let printed = self.home.run(&format!("nats config --store nats --nats {}", self.url)).await;
        self.home.write("nats.conf", printed.expect(0));
    }

    pub async fn nats_start(&mut self) {
        let mut command = Command::new("nats-server");
        let mut nats = Process::start(command.arg("-c").arg(self.home.path("nats.conf")));
        nats.wait_for("Server is ready").await;
        self.nats = Some(nats);
    }

    pub async fn nats_kill(&mut self) {
        self.nats.take().unwrap().end_with(Signal::SIGKILL).await;
    }

    pub fn nats_wipe(&self) {
        fs::remove_dir_all(self.home.path("nats")).unwrap();
    }

    pub async fn agent(&self, id: &str) -> Agent {
        let (client, events) = connect(&self.urls[id]).await;
        let url = Url::parse(&self.urls[id]).unwrap();
        let token = url.username().strip_prefix("agent-").unwrap().to_owned();
        Agent { client, key: self.keys[id].clone(), token, events }
    }

    /// How many messages `stream` holds.
    pub async fn held(&self, stream: &str) -> u64 {
        let context = jetstream::new(connect(&self.url).await.0);
        context.get_stream(stream).await.unwrap().cached_info().state.messages
    }

    /// Waits until Fleetbook has been given `count` letters that it has not settled.
    pub async fn wait_for_unsettled(&self, count: usize) {
        let context = jetstream::new(connect(&self.url).await.0);
        let stream = context.get_stream("FLEETBOOK_OUTBOX").await.unwrap();
        wait_until("Fleetbook to be given the letters", async || {
            stream.consumer_info("fleetbook").await.unwrap().num_ack_pending == count
        })
        .await;
    }

    pub async fn admits(&self, url: &str) -> bool {
        let url = Url::parse(url).unwrap();
        options(&url).connect(address(&url)).await.is_ok()
    }

    pub async fn wait_for_held(&self, stream: &str, count: u64) {
        let what = format!("{stream} to hold {count}");
        wait_until(&what, async || self.held(stream).await == count).await;
    }
}

async fn connect(url: &str) -> (Client, mpsc::UnboundedReceiver<Event>) {
    let (url, (sender, events)) = (Url::parse(url).unwrap(), mpsc::unbounded_channel());
    let options = options(&url).event_callback(move |event| {
        let _ = sender.send(event);
        async {}
    });
    (options.connect(address(&url)).await.unwrap(), events)
}

fn options(url: &Url) -> ConnectOptions {
    ConnectOptions::with_user_and_password(url.username().into(), url.password().unwrap().into())
}

fn address(url: &Url) -> String {
    format!("127.0.0.1:{}", url.port().unwrap())
}

impl Agent {
    fn jetstream(&self) -> jetstream::Context {
        jetstream::with_prefix(self.client.clone(), "fleetbook")
    }

    pub async fn send(&self, body: Value) {
        self.send_with(Some(&self.key), &body.to_string()).await;
    }

    /// Returns once JetStream has stored it.
    pub async fn send_with(&self, key: Option<&str>, body: &str) {
        let mut headers = HeaderMap::new();
        key.iter().for_each(|key| headers.insert("Authorization", format!("Bearer {key}")));
        let (context, subject) = (self.jetstream(), format!("agents.{}.outbox", self.token));
        let stored = context.publish_with_headers(subject, headers, body.to_owned().into()).await;
        stored.unwrap().await.unwrap();
    }

    /// The next message of its consumer, which is acknowledged to JetStream alone.
    pub async fn receive(&self) -> Value {
        let receiving = async {
            loop {
                if let Some(message) = self.pull().await {
                    message.double_ack().await.unwrap();
                    return serde_json::from_slice(&message.payload).unwrap();
                }
            }
        };
        in_time("a message on NATS", receiving).await
    }

    pub async fn pull(&self) -> Option<jetstream::Message> {
        let context = self.jetstream();
        let consumer: PullConsumer =
            context.get_consumer_from_stream(&self.token, "FLEETBOOK_INBOX").await.ok()?;
        let batch = consumer.batch().max_messages(1).expires(Duration::from_secs(1));
        batch.messages().await.ok()?.next().await?.ok()
    }
}

pub fn note(id: &str, to: &str) -> Value {
    json!({ "id": id, "to": to, "subtype": "note" })
}

/// Waits until the inbox of `agent` holds just the messages with these ids, in this order.
pub async fn wait_for_inbox(server: &Server, agent: &str, ids: &[&str]) {
    wait_until(&format!("{ids:?} in the inbox of {agent}"), async || {
        let inbox = server.operator.list(&format!("agents/{agent}/inbox")).await;
        inbox.iter().map(|message| &message["id"]).eq(ids)
    })
    .await;
}
