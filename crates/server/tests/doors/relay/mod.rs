//! `/mcp/servers/{slug}`. The conformance suite tests the protocol, and these test who gets what.

mod access;
mod inputs;
mod streams;
mod upstream;

use serde_json::{Value, json};
use upstream::Upstream;

use crate::{
    mcp::request,
    support::{Client, TestApp},
};

const PATH: &str = "/mcp/servers/desk";

async fn start() -> (TestApp, Upstream) {
    let (app, upstream) = (TestApp::start().await, Upstream::start().await);
    app.operator().put("/v1/servers/desk", json!({ "url": upstream.url })).await.expect(200);
    (app, upstream)
}

async fn hire(app: &TestApp, id: &str, tools: &str) -> Client {
    let agent = app.hire(json!({ "id": id, "allowedTools": [tools] })).await;
    agent.header("accept", "application/json, text/event-stream")
}

fn opening() -> Value {
    request(
        "initialize",
        json!({ "protocolVersion": "2025-11-25", "capabilities": { "elicitation": {} } }),
    )
}

/// The id of a new session.
async fn open(agent: &Client) -> String {
    agent.post(PATH, opening()).await.header("mcp-session-id").to_owned()
}

async fn in_session(agent: &Client) -> Client {
    agent.header("mcp-session-id", &open(agent).await)
}

fn call(name: &str) -> Value {
    request("tools/call", json!({ "name": name, "_meta": { "progressToken": "mine" } }))
}

/// A request of the modern era, and a client with the headers that mirror it.
fn modern(agent: &Client, method: &str, mut params: Value) -> (Client, Value) {
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": { "elicitation": {} },
    });
    let mut client =
        agent.header("mcp-protocol-version", "2026-07-28").header("mcp-method", method);
    if let Some(name) = params["name"].as_str() {
        client = client.header("mcp-name", name);
    }
    (client, request(method, params))
}

async fn call_modern(agent: &Client, params: Value) -> Value {
    let (client, request) = modern(agent, "tools/call", params);
    client.post(PATH, request).await.body
}
