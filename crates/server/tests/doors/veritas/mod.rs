//! Veritas Kanban's registry API, as its clients use it.

mod envelope;
mod manifests;
mod queries;
mod records;
mod socket;

use serde_json::{Value, json};

use crate::support::{Client, Reply, items, text};

const BASE: &str = "/api/agents/register";

/// Registers `id` under its own name, with more fields.
async fn register(client: &Client, id: &str, fields: Value) -> Reply {
    let mut body = json!({ "id": id, "name": id });
    body.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    client.post(BASE, body).await
}

async fn beat(client: &Client, id: &str, body: Value) -> Reply {
    client.post(&format!("{BASE}/{id}/heartbeat"), body).await
}

async fn get(client: &Client, rest: &str) -> Value {
    client.get(&format!("{BASE}{rest}")).await.data(200)
}

/// The issues of a refused body, each as its code and its path: `too_big capabilities.0.name`.
#[track_caller]
fn issues(reply: &Reply) -> Vec<String> {
    assert_eq!(reply.outcome(), "400 VALIDATION_ERROR", "{}", reply.text);
    let describe = |issue: &Value| {
        let steps: Vec<_> =
            items(&issue["path"]).iter().map(|step| step.to_string().replace('"', "")).collect();
        format!("{} {}", text(&issue["code"]), steps.join(".")).trim_end().to_owned()
    };
    items(&reply.body["error"]["details"]).iter().map(describe).collect()
}
