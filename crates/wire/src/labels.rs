//! The names under which the caller knows a call, and the empty shapes that bear them.

use serde_json::{Value, json};

use crate::a2a::State;

#[derive(Debug, Clone)]
pub struct Labels {
    pub call: String,
    /// The id of the A2A task that the caller sees.
    pub task: String,
    /// A2A's `contextId`.
    pub session: String,
    /// The agent's slug, which is the `model` of replies that we make up.
    pub agent: String,
    /// In Unix seconds.
    pub created: i64,
}

impl Labels {
    /// A `chat.completion` or a `chat.completion.chunk`.
    pub(crate) fn completion(&self, object: &str, choices: Value) -> Value {
        json!({
            "id": format!("chatcmpl-{}", self.call),
            "object": object,
            "created": self.created,
            "model": self.agent,
            "choices": choices,
        })
    }

    pub(crate) fn new_task(&self, state: State) -> Value {
        json!({ "id": self.task, "contextId": self.session, "status": { "state": state.name() } })
    }

    /// Makes `members` an update of the task.
    pub(crate) fn update(&self, mut members: Value) -> Value {
        members["taskId"] = self.task.as_str().into();
        members["contextId"] = self.session.as_str().into();
        members
    }
}
