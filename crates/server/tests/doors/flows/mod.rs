//! Built-in agents.

mod budgets;
mod files;
mod http;
mod keeping;
mod leaks;
mod models;
mod pauses;
mod running;
mod slugs;
mod tools;

use axum::{Json, http::Method};
use serde_json::{Value, json};

use crate::support::{
    Client, Reply, Setup, TestApp,
    agent::{Incoming, MockAgent, completion},
    column, items, text,
    tool_server::{MockTools, tool},
};

/// A server whose model `tiny` is a mock, each of whose answers costs $2, and a `caller` key.
struct Studio {
    app: TestApp,
    model: MockAgent,
    operator: Client,
    shop: Client,
}

impl Studio {
    /// Its model repeats the last message.
    async fn echo() -> Self {
        Self::of(MockAgent::echo().await, "", "").await
    }

    async fn manual() -> Self {
        Self::of(MockAgent::manual().await, "", "").await
    }

    /// `settings` follow the table of `tiny`, and may name the mock as `{url}`.
    async fn of(model: MockAgent, settings: &str, policy: &str) -> Self {
        let own = "default_model = \"tiny\"\n[prices]\ntiny = { input = 1000, output = 2000 }\n[models.tiny]\nurl = \"{url}\"\n";
        let settings = [own, settings].concat().replace("{url}", &model.url);
        let files = vec![("fleetbook.toml", settings), ("policy.toml", policy.into())];
        let app = Setup { files, ..Setup::default() }.start().await;
        assert_eq!(app.metric("fleetbook_fleet_folder_errors").await, 0);
        Self { operator: app.operator(), shop: app.user("shop", "caller").await, model, app }
    }

    /// Publishes the flow `name`, which has `steps` and the members of `more`.
    async fn publish(&self, name: &str, steps: Value, more: Value) -> Value {
        let flow = with(json!({ "name": name, "steps": steps }), more);
        self.operator.post("/v1/flows", json!({ "flow": flow, "publish": true })).await.expect(201)
    }

    async fn flow(&self, steps: Value) -> Value {
        self.publish("owl", steps, json!({})).await
    }

    /// A server `sums`, with the tools `add` and `drop`.
    async fn sums(&self) -> MockTools {
        let mock = MockTools::start(["add", "drop"].map(tool)).await;
        mock.register(&self.app, "sums", json!({})).await;
        mock
    }

    /// Calls `owl` as the operator, while `script` plays the model.
    async fn played(&mut self, script: impl AsyncFnOnce(&mut MockAgent)) -> Reply {
        tokio::join!(ask(&self.operator, "owl", "hi"), script(&mut self.model)).0
    }

    /// The execution, once it has ended.
    async fn ended(&self, id: &Value) -> Value {
        self.operator.get(&format!("/v1/executions/{}?wait=25", text(id))).await.expect(200)
    }

    /// The execution in which a paused one went on, once that has ended.
    async fn continuation(&self, paused: &Value) -> Value {
        self.ended(&self.ended(&paused["id"]).await["run"]["continued_by"]).await
    }

    async fn list(&self, path: &str) -> Vec<Value> {
        items(&self.operator.get(path).await.expect(200)["items"]).to_vec()
    }

    /// The bodies that the model has been sent.
    fn asked(&self) -> Vec<Value> {
        self.model.seen(Method::POST).into_iter().map(|seen| seen.body).collect()
    }
}

impl Incoming {
    fn call_tool(self, name: &str, arguments: &str) {
        let mut reply = completion("");
        let call = json!({ "id": "c1", "type": "function", "function": { "name": name, "arguments": arguments } });
        reply["choices"][0]["message"] =
            json!({ "role": "assistant", "content": null, "tool_calls": [call] });
        self.respond(Json(reply));
    }

    fn last(&self) -> String {
        text(&items(&self.seen.body["messages"]).last().unwrap()["content"])
    }
}

fn with(mut body: Value, more: Value) -> Value {
    body.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    body
}

fn reply(text: &str) -> Value {
    json!({ "type": "reply", "text": text })
}

async fn ask(caller: &Client, to: &str, text: &str) -> Reply {
    caller.post("/v1/calls", json!({ "to": to, "text": text })).await
}

/// Calls `owl` in the session `s`.
async fn chat(caller: &Client, text: &str) -> Reply {
    caller.post("/v1/calls", json!({ "to": "owl", "text": text, "session": "s" })).await
}

async fn answer(caller: &Client, to: &str, question: &str) -> String {
    text(&ask(caller, to, question).await.expect(200)["text"])
}

/// Decides what a paused execution waits for.
async fn decide(approver: &Client, paused: &Value, decision: Value) -> Reply {
    approver
        .post(&format!("/v1/approvals/{}/decision", paused["run"]["pause"]["approval"]), decision)
        .await
}

fn path(execution: &Value) -> String {
    column(&execution["run"]["steps"], "id").join(" ")
}

#[track_caller]
fn assert_fails(reply: Reply, cause: &str) {
    assert_eq!(reply.outcome(), "502 agent_failed", "{}", reply.text);
    assert!(text(&reply.body["detail"]).contains(cause), "{}", reply.text);
}
