//! Calls to MCP servers that are played on loopback, or by a shell script.

mod http;
mod mock;
mod stdio;

use std::time::Duration;

use fleetbook_model::call::Fault;
use fleetbook_outbound::{
    Agents, Guard,
    mcp::{Address, Client, Invocation, Peer, Request, Response, Upstream},
};
use parking_lot::Mutex;
use serde_json::{Value, json};

const SECRET: &str = "hunter\"2/hunter";

fn upstream(address: Address) -> Upstream {
    let agents = Agents::new(Guard::new("127.0.0.1:1".parse().unwrap()));
    Upstream::new(&agents, address, vec![SECRET.into()], false)
}

/// Keeps what it is told and asked, and accepts every question.
#[derive(Default)]
struct Heard(Mutex<Vec<Invocation>>);

impl Peer for Heard {
    async fn notify(&self, notification: Invocation) {
        self.0.lock().push(notification);
    }

    async fn ask(&self, request: Invocation) -> Option<Response> {
        self.0.lock().push(request);
        Some(Response::of(&json!({ "action": "accept" })))
    }
}

fn request(params: Value, client: Client) -> Request<'static> {
    let params = Invocation::new("", params).params;
    Request { method: "tools/call", params, definition: None, client }
}

async fn call(upstream: &Upstream, name: &str) -> Result<Value, Fault> {
    let request = request(json!({ "name": name }), Client::default());
    upstream.request(request, &Heard::default()).await.map(value)
}

fn value(response: Response) -> Value {
    match response {
        Response::Result { json, .. } => serde_json::from_str(json.get()).unwrap(),
        Response::Error { code, message, data } => json!([code, message, data]),
    }
}

fn able_to(capabilities: &[&str]) -> Client {
    let capabilities = capabilities.iter().map(|name| (name.to_string(), json!({}))).collect();
    Client { capabilities, ..Client::default() }
}

async fn until(condition: impl Fn() -> bool) {
    let wait = async {
        while !condition() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(30), wait).await.expect("it never came true");
}
