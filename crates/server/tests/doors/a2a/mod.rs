//! The A2A door, its cards, the ARD catalogue, and adding an agent from its card.

pub mod adding;
mod discovery;
mod refusals;
mod remote;
mod tasks;

use serde_json::{Value, json};

use crate::support::{Client, EventStream, Reply, TestApp, agent::MockAgent};

const DOOR: &str = "/a2a/otter";

/// A server with the chat agent `otter`, and a caller that speaks 1.0.
async fn with_chat(agent: MockAgent) -> (TestApp, MockAgent, Client) {
    let app = TestApp::start().await;
    app.card_put(agent.card("otter", json!({}))).await;
    let caller = speaker(&app, "shop").await;
    (app, agent, caller)
}

async fn speaker(app: &TestApp, name: &str) -> Client {
    app.user(name, "caller").await.header("a2a-version", "1.0")
}

fn envelope(method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": 7, "method": method, "params": params })
}

fn saying(text: &str) -> Value {
    json!({ "message": { "messageId": "m", "role": "ROLE_USER", "parts": [{ "text": text }] } })
}

fn continuing(task: &Value, text: &str) -> Value {
    let mut params = saying(text);
    params["message"]["taskId"] = task["id"].clone();
    params
}

fn naming(task: &Value) -> Value {
    json!({ "id": task["id"] })
}

/// The state of a task or of a status update, without its prefix.
#[track_caller]
fn state(holder: &Value) -> &str {
    let state = holder["status"]["state"].as_str().unwrap_or_else(|| panic!("no state: {holder}"));
    state.trim_start_matches("TASK_STATE_")
}

fn reason(holder: &Value) -> &str {
    holder["status"]["message"]["parts"][0]["text"].as_str().unwrap_or_default()
}

impl Client {
    async fn a2a(&self, method: &str, params: Value) -> Reply {
        self.post(DOOR, envelope(method, params)).await
    }

    async fn a2a_result(&self, method: &str, params: Value) -> Value {
        let mut reply = self.a2a(method, params).await.expect(200);
        assert_eq!((&reply["id"], &reply["error"]), (&json!(7), &Value::Null));
        reply["result"].take()
    }

    async fn a2a_stream(&self, method: &str, params: Value) -> EventStream {
        self.stream_post(DOOR, envelope(method, params)).await
    }

    /// The task of a message that is not waited for.
    async fn a2a_begin(&self, text: &str) -> Value {
        let mut params = saying(text);
        params["configuration"] = json!({ "returnImmediately": true });
        self.a2a_result("SendMessage", params).await["task"].take()
    }
}

impl Reply {
    /// The status, the JSON-RPC code and our own, such as `200 -32001 execution_not_found`.
    fn a2a_error(&self) -> String {
        let error = &self.body["error"];
        let own = error["data"][0]["metadata"]["code"].as_str().unwrap_or(&self.text);
        format!("{} {} {own}", self.status, error["code"])
    }
}
