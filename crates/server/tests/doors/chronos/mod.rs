//! The Chronos dialect.

mod agents;
mod callbacks;
mod flows;
mod invocation;
mod records;
mod routes;
mod runs;
mod secrets;
mod servers;

use axum::http::Method;
use serde_json::{Value, json};

use crate::support::{
    Reply, TestApp,
    agent::{MockAgent, Seen},
    text,
    tool_server::MockTools,
};

const AGENTS: &str = "/api/v1/agents";
const CREDENTIALS: &str = "/api/v1/credentials";
const FLOWS: &str = "/api/v1/agentflows";
const SERVERS: &str = "/api/v1/mcp-servers";

/// A registration that leads to `agent`, with the members of `more`.
fn registration(agent: &MockAgent, name: &str, more: Value) -> Value {
    let mut body = json!({ "name": name, "serviceEndpoint": agent.url });
    body.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    body
}

async fn create(app: &TestApp, agent: &MockAgent, name: &str, more: Value) -> Value {
    app.operator().post(AGENTS, registration(agent, name, more)).await.expect(200)
}

fn path(row: &Value) -> String {
    format!("{AGENTS}/{}", text(&row["id"]))
}

/// Registers `tools`, with the members of `more`.
async fn server_create(app: &TestApp, tools: &MockTools, name: &str, more: Value) -> Value {
    let mut body = json!({ "name": name, "transport": "streamable-http", "url": tools.url });
    body.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    app.operator().post(SERVERS, body).await.expect(200)
}

fn server_path(row: &Value) -> String {
    format!("{SERVERS}/{}", text(&row["id"]))
}

/// A start node and `nodes`, each an id, a kind and inputs. `edges` reads as `a>b b:0>c`, where 0 is
/// a branch.
fn canvas(nodes: &[(&str, &str, Value)], edges: &str) -> String {
    let start = [("start", "start", json!({}))];
    let nodes = start.iter().chain(nodes).map(|(id, kind, inputs)| {
        let data = json!({ "name": format!("{kind}Agentflow"), "label": id, "inputs": inputs });
        json!({ "id": id, "data": data })
    });
    let edges = edges.split_whitespace().map(|edge| {
        let (from, target) = edge.split_once('>').unwrap();
        let (source, branch) = from.split_once(':').unwrap_or((from, "main"));
        let handle = format!("{source}-output-{branch}");
        json!({ "source": source, "sourceHandle": handle, "target": target })
    });
    json!({ "nodes": nodes.collect::<Value>(), "edges": edges.collect::<Value>() }).to_string()
}

/// Saves a flow and publishes it.
async fn flow_create(app: &TestApp, name: &str, data: String) -> Value {
    let row =
        app.operator().post(FLOWS, json!({ "name": name, "flowData": data })).await.expect(200);
    app.operator().post(&format!("{}/publish", flow_path(&row)), json!({})).await.expect(200);
    row
}

fn flow_path(row: &Value) -> String {
    format!("{FLOWS}/{}", text(&row["id"]))
}

fn chat(content: &str) -> Value {
    json!({ "messages": [{ "role": "user", "content": content }] })
}

async fn invoke(app: &TestApp, name: &str) -> Reply {
    app.operator().post(&format!("{AGENTS}/{name}/invoke"), chat("hi")).await
}

/// Invokes `a` with `key`, and returns the frames of the stream.
async fn frames(app: &TestApp, key: &str, body: Value) -> Vec<String> {
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let request = client.post(format!("http://{}{AGENTS}/a/invoke", app.address()));
    let response = request.bearer_auth(key).body(body.to_string()).send().await.unwrap();
    let text = response.error_for_status().unwrap().text().await.unwrap();
    text.split_terminator("\n\n").map(str::to_owned).collect()
}

/// Calls the agent, and returns the request that `agent` got.
async fn sent(app: &TestApp, agent: &MockAgent, name: &str) -> Seen {
    invoke(app, name).await.expect(200);
    agent.seen(Method::POST).pop().unwrap()
}

/// A column that holds JSON as text.
fn parsed(column: &Value) -> Value {
    serde_json::from_str(&text(column)).unwrap()
}
