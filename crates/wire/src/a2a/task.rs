//! The task that a caller sees of an execution.

use std::collections::{HashMap, HashSet};

use fleetbook_model::call::{CallState, Execution};
use serde_json::{Value, json};

use super::{State, request::respelled};
use crate::json::{self, items};

/// What the agent has said so far, in the state that the execution is in. An agent that was cut off
/// never said that its task was over.
pub fn of(execution: &Execution) -> Value {
    let mut task = told(execution);
    (task["id"], task["contextId"]) = (json!(execution.task), json!(execution.session));
    let said = State::of(&task);
    let state = match execution.state {
        CallState::Waiting => State::Submitted,
        CallState::Running if said == State::Submitted => said,
        CallState::Running => State::Working,
        CallState::Finished if said.has_stopped() => said,
        CallState::Finished => State::Completed,
        CallState::Paused => State::InputRequired,
        CallState::Failed if said.is_failure() => said,
        CallState::Failed | CallState::TimedOut | CallState::Unknown => State::Failed,
        CallState::Cancelled => State::Canceled,
        CallState::Refused => State::Rejected,
    };
    if state != said {
        task["status"] = status(&task, state, reason(execution).as_deref());
    }
    if task["status"]["timestamp"].is_null() {
        task["status"]["timestamp"] = json!(execution.ended_at.unwrap_or(execution.created_at));
    }
    if items(&task["history"]).is_empty()
        && let Some(message) = question(execution)
    {
        task["history"] = json!([message]);
    }
    task
}

/// Whether the agent itself ended the task as failed, canceled or rejected.
pub fn is_given_up(execution: &Execution) -> bool {
    State::of(&told(execution)).is_failure()
}

fn told(execution: &Execution) -> Value {
    let response = execution.response.as_ref().and_then(|it| json::parse(it.get().as_bytes()).ok());
    let mut response = response.unwrap_or_default();
    match json::remove(&mut response, "message") {
        Some(message) => {
            json!({ "status": { "state": State::Completed.name(), "message": message } })
        }
        None => json::remove(&mut response, "task").unwrap_or_default(),
    }
}

fn reason(execution: &Execution) -> Option<String> {
    match (execution.state, execution.approval) {
        (CallState::Waiting, Some(number)) => Some(format!("Waiting for approval {number}.")),
        (CallState::Finished, _) if execution.response.is_none() => {
            Some("The answer was too large to keep.".to_owned())
        }
        _ => execution.error.clone(),
    }
}

fn question(execution: &Execution) -> Option<Value> {
    let mut request = respelled(execution.request.as_ref()?.get().as_bytes()).ok()?;
    let mut message = json::remove(&mut request, "message").filter(Value::is_object)?;
    message["role"] = "ROLE_USER".into();
    (message["taskId"], message["contextId"]) = (json!(execution.task), json!(execution.session));
    Some(message)
}

fn status(task: &Value, state: State, why: Option<&str>) -> Value {
    let mut status = json!({ "state": state.name() });
    if let Some(why) = why {
        let id = format!("{}-{}", task["id"].as_str().unwrap_or_default(), state.word());
        let message = json!({ "messageId": id, "role": "ROLE_AGENT", "parts": [{ "text": why }] });
        status["message"] = about(task, message);
    }
    status
}

fn about(task: &Value, mut members: Value) -> Value {
    (members["taskId"], members["contextId"]) = (task["id"].clone(), task["contextId"].clone());
    members
}

/// The event that ends a task whose agent did not.
pub fn ending(task: &Value, state: State, why: &str) -> Value {
    json!({ "statusUpdate": about(task, json!({ "status": status(task, state, Some(why)) })) })
}

/// The events that lead from one snapshot of a task to the next.
pub fn updates(old: &Value, new: &Value) -> Vec<Value> {
    let mut events = Vec::new();
    let earlier = items(&old["artifacts"]);
    let known: HashSet<_> = earlier.iter().collect();
    let by_id: HashMap<_, _> = earlier.iter().map(|it| (&it["artifactId"], it)).collect();
    for artifact in items(&new["artifacts"]).iter().filter(|it| !known.contains(it)) {
        let before = by_id.get(&artifact["artifactId"]);
        let more = before.and_then(|it| growth(items(&it["parts"]), items(&artifact["parts"])));
        let mut update = json!({ "artifact": artifact, "append": more.is_some() });
        if let Some(parts) = more {
            update["artifact"]["parts"] = parts.into();
        }
        events.push(json!({ "artifactUpdate": about(new, update) }));
    }
    if new["status"] != old["status"] {
        let mut update = json!({ "status": new["status"] });
        if new["metadata"].is_object() {
            update["metadata"] = new["metadata"].clone();
        }
        events.push(json!({ "statusUpdate": about(new, update) }));
    }
    events
}

/// What was added at the end, if that is all that has changed. The last text may have grown.
fn growth(old: &[Value], new: &[Value]) -> Option<Vec<Value>> {
    let (last, earlier) = old.split_last()?;
    let (same, later) = new.strip_prefix(earlier)?.split_first()?;
    let mut more = later.to_vec();
    if same != last {
        let text = same["text"].as_str()?.strip_prefix(last["text"].as_str()?)?;
        more.insert(0, json!({ "text": text }));
    }
    Some(more).filter(|more| !more.is_empty())
}

/// Keeps the last `length` messages of a task's history. With no `length`, all stay.
pub fn trim_history(task: &mut Value, length: Option<usize>) {
    match (length, task.get_mut("history").and_then(Value::as_array_mut)) {
        (Some(0), _) => drop(json::remove(task, "history")),
        (Some(length), Some(all)) => drop(all.drain(..all.len().saturating_sub(length))),
        _ => {}
    }
}
