//! A chat agent's answer as a task with one artifact. Only its first choice is told.

use fleetbook_model::call::Reading;
use serde_json::{Value, json};

use super::parts;
use crate::{Labels, a2a::State, chat, json::items};

/// A `SendMessageResponse`.
pub fn reply(completion: &Value, state: State, labels: &Labels, reading: &Reading) -> Value {
    let mut task = labels.new_task(state);
    task["status"] = status(completion, state, labels);
    task["artifacts"] = json!([artifact(parts_of(completion), labels)]);
    task["metadata"] = metadata(completion, reading);
    json!({ "task": task })
}

/// Turns chunks into `StreamResponse`s.
#[derive(Default)]
pub struct Teller {
    has_begun: bool,
    has_artifact: bool,
}

impl Teller {
    pub fn tell(&mut self, chunk: &Value, labels: &Labels) -> Vec<Value> {
        let mut events = Vec::new();
        if !std::mem::replace(&mut self.has_begun, true) {
            events.push(json!({ "task": labels.new_task(State::Working) }));
        }
        let is_first = |choice: &&Value| choice["index"].as_u64().unwrap_or_default() == 0;
        let text =
            items(&chunk["choices"]).iter().find(is_first).map(|it| chat::text(&it["delta"]));
        if let Some(text) = text.filter(|text| !text.is_empty()) {
            events.push(self.add(vec![json!({ "text": text })], false, labels));
        }
        events
    }

    /// What is not text is whole only now.
    pub fn close(
        &mut self,
        completion: &Value,
        state: State,
        labels: &Labels,
        reading: &Reading,
    ) -> Vec<Value> {
        let rest = parts_of(completion).into_iter().filter(|part| part["text"].is_null()).collect();
        let status = status(completion, state, labels);
        let update = json!({ "status": status, "metadata": metadata(completion, reading) });
        vec![self.add(rest, true, labels), json!({ "statusUpdate": labels.update(update) })]
    }

    fn add(&mut self, parts: Vec<Value>, is_last: bool, labels: &Labels) -> Value {
        let appends = std::mem::replace(&mut self.has_artifact, true);
        let update =
            json!({ "artifact": artifact(parts, labels), "append": appends, "lastChunk": is_last });
        json!({ "artifactUpdate": labels.update(update) })
    }
}

/// Clients look for what an agent asks in the status.
fn status(completion: &Value, state: State, labels: &Labels) -> Value {
    let mut status = json!({ "state": state.name() });
    if state.is_interrupted() {
        let message = json!({ "messageId": labels.call, "role": "ROLE_AGENT", "parts": parts_of(completion) });
        status["message"] = labels.update(message);
    }
    status
}

fn parts_of(completion: &Value) -> Vec<Value> {
    parts::of_chat(&completion["choices"][0]["message"])
}

/// An artifact must have a part. Each call has its own, since one task may take several.
fn artifact(mut parts: Vec<Value>, labels: &Labels) -> Value {
    if parts.is_empty() {
        parts.push(json!({ "text": "" }));
    }
    json!({ "artifactId": labels.call, "name": "answer", "parts": parts })
}

fn metadata(completion: &Value, reading: &Reading) -> Value {
    let mut usage = json!(reading.usage);
    if let Some(cost) = reading.cost_usd {
        usage["cost_usd"] = json!(cost);
    }
    let reason = completion["choices"][0]["finish_reason"].clone();
    let all = [("model", json!(reading.model)), ("usage", usage), ("finish_reason", reason)];
    all.into_iter().filter(|(_, value)| !value.is_null()).collect()
}
