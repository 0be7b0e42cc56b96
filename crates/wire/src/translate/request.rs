//! A request in the other protocol.

use serde_json::{Value, json};

use super::parts;
use crate::json::{items, text};

/// A chat body for a `SendMessageRequest`.
pub fn to_chat(request: &Value) -> Value {
    let content = parts::content(items(&request["message"]["parts"]));
    json!({ "messages": [{ "role": "user", "content": content }] })
}

/// The parts of one A2A message for a whole chat. The turns before the last lead as text, each
/// under its role, unless the agent has them already because it `continues` a task.
pub fn to_a2a(body: &Value, continues: bool) -> Vec<Value> {
    let messages = items(&body["messages"]);
    let (earlier, last) = match messages.split_last() {
        Some((last, earlier)) if continues || last["role"] == "user" => (earlier, Some(last)),
        _ => (messages, None),
    };
    let (mut turns, mut files) = (Vec::new(), Vec::new());
    for message in earlier.iter().filter(|_| !continues) {
        let is_file = |part: &Value| part["raw"].is_string() || part["url"].is_string();
        let (attached, said): (Vec<_>, Vec<_>) =
            parts::of_chat(message).into_iter().partition(is_file);
        turns.push(format!(
            "{}: {}",
            text(&message["role"]).unwrap_or("user"),
            parts::lines(&said)
        ));
        files.extend(attached);
    }
    let history = (!turns.is_empty())
        .then(|| json!({ "text": turns.join("\n\n"), "metadata": { "history": true } }));
    history.into_iter().chain(files).chain(last.into_iter().flat_map(parts::of_chat)).collect()
}
