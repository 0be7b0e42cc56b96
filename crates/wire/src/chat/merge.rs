//! Folds chunks into a completion, and splits a completion into chunks.

use fleetbook_model::call::Fault;
use serde_json::{Value, json};

use crate::json::{self, items};

/// Some servers repeat these in every delta, where other text continues.
const NAMES: [&str; 6] = ["role", "id", "type", "name", "format", "finish_reason"];
/// Of choices, and of one choice's tool calls. Each delta costs a search among them.
const MAX_ITEMS: usize = 1000;

/// Adds `chunk` to `completion`. Both are objects.
pub fn fold(completion: &mut Value, chunk: &Value) -> Result<(), Fault> {
    for (key, value) in members(chunk) {
        match key.as_str() {
            "object" => {}
            "choices" => {
                let mut deltas = items(value).iter().filter(|delta| delta.is_object());
                deltas.try_for_each(|delta| fold_choice(json::list(completion, key), delta))?;
            }
            _ if value == "" => {}
            _ => completion[key] = value.clone(),
        }
    }
    Ok(())
}

fn within_limit(all: &[Value], what: &str) -> Result<(), Fault> {
    match all.len() > MAX_ITEMS {
        true => Err(Fault::Garbled(format!("it is over the limit of {MAX_ITEMS} {what}"))),
        false => Ok(()),
    }
}

fn fold_choice(choices: &mut Vec<Value>, delta: &Value) -> Result<(), Fault> {
    let index = delta["index"].as_u64().unwrap_or_default();
    let place = choices.partition_point(|choice| choice["index"].as_u64() < Some(index));
    if choices.get(place).is_none_or(|choice| choice["index"] != index) {
        let message = json!({ "role": "assistant", "content": null });
        choices.insert(place, json!({ "index": index, "message": message, "finish_reason": null }));
    }
    let choice = &mut choices[place];
    for (key, value) in members(delta) {
        match key.as_str() {
            "index" => {}
            // Some servers send the message so far beside each delta.
            "message" if delta["delta"].is_object() => {}
            "delta" => extend(&mut choice["message"], value)?,
            "logprobs" => extend(&mut choice[key], value)?,
            _ if value == "" => {}
            _ => choice[key] = value.clone(),
        }
    }
    within_limit(choices, "choices")
}

fn extend(whole: &mut Value, more: &Value) -> Result<(), Fault> {
    match (whole, more) {
        (Value::String(whole), Value::String(more)) => whole.push_str(more),
        (Value::Array(whole), Value::Array(more)) => whole.extend_from_slice(more),
        (whole @ (Value::Object(_) | Value::Null), Value::Object(_)) => {
            for (key, value) in members(more) {
                match key.as_str() {
                    "tool_calls" => {
                        let mut calls = items(value).iter();
                        calls.try_for_each(|call| fold_call(json::list(whole, key), call))?;
                    }
                    "content" if value.is_array() || whole[key].is_array() => {
                        extend_parts(&mut whole[key], value)
                    }
                    name if NAMES.contains(&name) && value != "" => whole[key] = value.clone(),
                    _ => extend(&mut whole[key], value)?,
                }
            }
        }
        (whole, more) => *whole = more.clone(),
    }
    Ok(())
}

/// Some servers send parts while a model thinks, and plain text before and after.
fn extend_parts(whole: &mut Value, more: &Value) {
    let parts = |content| match content {
        Value::Array(parts) => parts,
        Value::String(text) if !text.is_empty() => vec![json!({ "type": "text", "text": text })],
        _ => Vec::new(),
    };
    let mut all = parts(whole.take());
    for part in parts(more.clone()) {
        match (all.last_mut().and_then(|last| last.get_mut("text")), part["text"].as_str()) {
            (Some(Value::String(text)), Some(more)) => text.push_str(more),
            _ => all.push(part),
        }
    }
    *whole = all.into();
}

fn fold_call(calls: &mut Vec<Value>, delta: &Value) -> Result<(), Fault> {
    // Some servers number no call, or all alike, and tell them apart by id.
    let is_same = |call: &&mut Value| {
        call["index"] == delta["index"]
            && json::text(&delta["id"]).is_none_or(|id| call["id"] == id)
    };
    match calls.iter_mut().rfind(is_same) {
        Some(call) => extend(call, delta)?,
        None => calls.push(delta.clone()),
    }
    within_limit(calls, "tool calls")
}

/// The completion as an agent would have given it whole.
pub fn finished(mut completion: Value) -> Value {
    for choice in json::list(&mut completion, "choices") {
        let calls = choice.pointer_mut("/message/tool_calls").and_then(Value::as_array_mut);
        for call in calls.into_iter().flatten() {
            json::remove(call, "index");
        }
    }
    completion
}

/// One chunk with every choice, and one with the usage if there is any.
pub fn split(mut completion: Value) -> (Value, Option<Value>) {
    completion["object"] = "chat.completion.chunk".into();
    let usage = json::remove(&mut completion, "usage");
    let mut choices = std::mem::take(json::list(&mut completion, "choices"));
    let usage = usage.map(|usage| {
        let mut chunk = completion.clone();
        chunk["usage"] = usage;
        chunk
    });
    for (place, choice) in choices.iter_mut().filter(|it| it.is_object()).enumerate() {
        let mut delta = json::remove(choice, "message").unwrap_or_else(|| json!({}));
        let calls = delta.get_mut("tool_calls").and_then(Value::as_array_mut);
        for (index, call) in calls.into_iter().flatten().filter(|it| it.is_object()).enumerate() {
            call["index"] = index.into();
        }
        choice["delta"] = delta;
        for (key, default) in [("index", json!(place)), ("finish_reason", json!("stop"))] {
            if choice[key].is_null() {
                choice[key] = default;
            }
        }
    }
    completion["choices"] = choices.into();
    (completion, usage)
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null())
}
