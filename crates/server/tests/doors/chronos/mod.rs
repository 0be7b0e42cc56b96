//! The Chronos dialect.

mod agents;
mod callbacks;
mod invocation;
mod records;
mod routes;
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

fn chat(content: &str) -> Value {
    json!({ "messages": [{ "role": "user", "content": content }] })
}

async fn invoke(app: &TestApp, name: &str) -> Reply {
    app.operator().post(&format!("{AGENTS}/{name}/invoke"), chat("hi")).await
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
