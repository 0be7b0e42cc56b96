//! An A2A agent's answer as the text of one choice.

use std::collections::HashMap;

use fleetbook_model::call::Reading;
use serde_json::{Value, json};

use super::parts;
use crate::{Labels, a2a::State, json::items};

const CHUNK: &str = "chat.completion.chunk";
const BREAK: &str = "\n\n";

/// A `chat.completion` for a `SendMessageResponse`.
pub fn reply(response: &Value, is_closed: bool, labels: &Labels, reading: &Reading) -> Value {
    let message = json!({ "role": "assistant", "content": text(response) });
    let choice =
        json!({ "index": 0, "message": message, "finish_reason": is_closed.then_some("stop") });
    let mut completion = labels.completion("chat.completion", json!([choice]));
    if let Some(usage) = usage(reading) {
        completion["usage"] = usage;
    }
    completion
}

/// The text of a `SendMessageResponse`.
pub fn text(response: &Value) -> String {
    let mut teller = Teller::default();
    teller.news(response) + &teller.last_words(response)
}

/// Turns `StreamResponse`s into chunks. Status messages on the way are progress, and are not told.
#[derive(Default)]
pub struct Teller {
    has_begun: bool,
    artifacts: HashMap<String, Told>,
    /// The artifact that was last told of.
    latest: Option<String>,
}

#[derive(Default)]
struct Told {
    text: String,
    ends_in_text: bool,
}

impl Told {
    /// Text parts of an artifact are pieces of one text. Anything else has its own line.
    fn extend(&mut self, more: &[Value]) {
        for part in more {
            let is_text = part["text"].is_string();
            if !(self.text.is_empty() || is_text && self.ends_in_text) {
                self.text.push('\n');
            }
            self.text += &parts::written(part);
            self.ends_in_text = is_text;
        }
    }
}

impl Teller {
    pub fn tell(&mut self, event: &Value, labels: &Labels) -> Option<Value> {
        let text = self.news(event);
        let delta = match std::mem::replace(&mut self.has_begun, true) {
            false => json!({ "role": "assistant", "content": text }),
            true if text.is_empty() => return None,
            true => json!({ "content": text }),
        };
        Some(chunk(delta, None, labels))
    }

    pub fn close(&mut self, response: &Value, labels: &Labels, reading: &Reading) -> Vec<Value> {
        let text = Some(self.last_words(response)).filter(|text| !text.is_empty());
        let words = text.map(|text| chunk(json!({ "content": text }), None, labels));
        let usage = usage(reading).map(|usage| {
            let mut chunk = labels.completion(CHUNK, json!([]));
            chunk["usage"] = usage;
            chunk
        });
        [words, Some(chunk(json!({}), Some("stop"), labels)), usage].into_iter().flatten().collect()
    }

    fn news(&mut self, event: &Value) -> String {
        let update = &event["artifactUpdate"];
        let artifacts = items(&event["task"]["artifacts"]).iter().chain(update.get("artifact"));
        let news: String = artifacts.map(|it| self.add(it, update["append"] == true)).collect();
        news + &parts::lines(items(&event["message"]["parts"]))
    }

    fn add(&mut self, artifact: &Value, appends: bool) -> String {
        let id = artifact["artifactId"].as_str().unwrap_or_default();
        let told = self.artifacts.entry(id.to_owned()).or_default();
        let replaced = (!appends).then(|| std::mem::take(told).text);
        let start = told.text.len();
        told.extend(items(&artifact["parts"]));
        // What was told cannot be taken back, so a version that does not continue it follows it.
        let added = &told.text[start..];
        let continued = replaced.map_or(Some(added), |old| added.strip_prefix(old.as_str()));
        let news = continued.unwrap_or(added);
        if news.is_empty() {
            return String::new();
        }
        let before = self.latest.replace(id.to_owned());
        let breaks = before.is_some_and(|before| before != id || continued.is_none());
        [if breaks { BREAK } else { "" }, news].concat()
    }

    /// The task's last message, if it asks something or no artifact has said anything in words.
    fn last_words(&self, response: &Value) -> String {
        let (task, state) = (&response["task"], State::of(&response["task"]));
        let mut parts = items(&task["artifacts"]).iter().flat_map(|it| items(&it["parts"]));
        let has_words = parts.any(|part| crate::json::text(&part["text"]).is_some());
        let from_history = items(&task["history"]).last().filter(|it| it["role"] == "ROLE_AGENT");
        let message =
            task["status"].get("message").or(from_history.filter(|_| self.latest.is_none()));
        let is_told = state.is_interrupted() || state.has_stopped() && !has_words;
        match message.filter(|_| is_told).map(|it| parts::lines(items(&it["parts"]))) {
            Some(words) if self.latest.is_some() && !words.is_empty() => [BREAK, &words].concat(),
            words => words.unwrap_or_default(),
        }
    }
}

fn chunk(delta: Value, finish_reason: Option<&str>, labels: &Labels) -> Value {
    labels
        .completion(CHUNK, json!([{ "index": 0, "delta": delta, "finish_reason": finish_reason }]))
}

fn usage(reading: &Reading) -> Option<Value> {
    let tokens = reading.usage?;
    let mut usage = json!({
        "prompt_tokens": tokens.input_tokens,
        "completion_tokens": tokens.output_tokens,
        "total_tokens": tokens.input_tokens.saturating_add(tokens.output_tokens),
    });
    if let Some(cost) = reading.cost_usd {
        usage["cost_usd"] = json!(cost);
    }
    Some(usage)
}
