//! Those who use the API in the demo, each with a key of its own.

use std::{collections::HashMap, sync::Arc};

use anyhow::Context;
use fleetbook_model::key::KeySecret;
use serde_json::{Value, json};

use crate::client::{Client, ClientError};

/// The agents that act by themselves, and so have keys.
pub const STAFF: [&str; 12] = [
    "coordinator",
    "bookkeeper",
    "support-lead",
    "triage",
    "refunds",
    "platform-lead",
    "stock-index",
    "crawler",
    "price-watcher",
    "growth-lead",
    "copywriter",
    "analyst",
];

pub type Outcome<T = Value> = Result<T, ClientError>;

pub struct Actor {
    pub client: Arc<Client>,
    pub key: KeySecret,
}

pub struct Cast {
    pub operator: Actor,
    /// The shop's web site, which passes on what customers ask.
    pub storefront: Actor,
    staff: HashMap<&'static str, Actor>,
}

impl Cast {
    pub async fn assemble(client: Arc<Client>, key: KeySecret) -> anyhow::Result<Self> {
        let operator = Actor { client, key };
        let hire = async |name: &str, role: &str| {
            let made = operator.post(&["keys"], json!({ "name": name, "role": role })).await?;
            let key = made["secret"].as_str().context("the new key has no secret")?.into();
            anyhow::Ok(Actor { client: Arc::clone(&operator.client), key })
        };
        let mut staff = HashMap::new();
        for id in STAFF {
            staff.insert(id, hire(id, "agent").await?);
        }
        Ok(Self { storefront: hire("simulated-storefront", "caller").await?, operator, staff })
    }

    /// `id` is one of [`STAFF`].
    pub fn agent(&self, id: &str) -> &Actor {
        &self.staff[id]
    }

    /// With no `task`, it is idle.
    pub async fn beat(&self, id: &str, task: Option<&Value>) -> Outcome {
        let body = match task {
            Some(task) => {
                json!({ "activity": "busy", "task_id": task["id"], "task_title": task["title"] })
            }
            None => json!({ "activity": "idle", "task_id": null, "task_title": null }),
        };
        self.agent(id).post(&["agents", id, "heartbeat"], body).await
    }
}

impl Actor {
    pub async fn get(&self, path: &[&str]) -> Outcome {
        self.client.get(path)?.key(&self.key).reply().await
    }

    pub async fn post(&self, path: &[&str], body: Value) -> Outcome {
        let request = self.client.post(path)?.key(&self.key).body(&body);
        Ok(request.reply_if_any().await?.unwrap_or_default())
    }

    /// The answer of the agent `to`.
    pub async fn call(&self, to: &str, text: &str) -> Outcome<String> {
        Ok(words(&self.post(&["calls"], json!({ "to": to, "text": text })).await?["text"]).into())
    }

    /// The text of the tool's result.
    pub async fn tool(&self, tool: &str, arguments: Value) -> Outcome<String> {
        let used =
            self.post(&["tool-calls"], json!({ "tool": tool, "arguments": arguments })).await?;
        Ok(words(&used["result"]["content"][0]["text"]).into())
    }

    pub async fn send(&self, to: &str, subtype: &str, payload: Value) -> Outcome {
        self.post(&["messages"], json!({ "to": to, "subtype": subtype, "payload": payload })).await
    }

    /// The new task.
    pub async fn task_create(&self, title: &str, after: &[&Value]) -> Outcome {
        let after: Vec<_> = after.iter().map(|it| &it["id"]).collect();
        let task = json!({ "title": title, "tags": ["simulated"], "depends_on": after });
        self.post(&["tasks"], task).await
    }

    /// Claims, completes or otherwise acts on `task`.
    pub async fn task(&self, task: &Value, verb: &str, body: Value) -> Outcome {
        self.post(&["tasks", words(&task["id"]), verb], body).await
    }
}

/// The text in `value`, or none.
pub fn words(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
