//! An A2A agent's answer, as far as it has come, under the ids that the caller knows.

use std::collections::{HashMap, HashSet};

use fleetbook_model::call::{Fault, Reading};
use serde_json::{Value, json};

use super::State;
use crate::{
    Labels,
    json::{self, Members, each, inside, items},
    usage,
};

#[derive(Default)]
pub struct Answer {
    /// A `SendMessageResponse`, or null before the first event.
    pub response: Value,
    /// Whether the latest event was one that ends an answer.
    pub has_stopped: bool,
    places: Places,
}

/// Where each artifact is in the task's list, by its id. Some agents make one for each token.
type Places = HashMap<Value, usize>;

impl Answer {
    /// Folds one `StreamResponse`. Returns the events to pass on, in which a task comes first and
    /// only once, however the agent told it.
    pub fn take(
        &mut self,
        mut event: Value,
        labels: &Labels,
        reading: &mut Reading,
    ) -> Result<Vec<Value>, Fault> {
        let (kind, id_key) = kind(&event)?;
        let mut inner = event[kind].take();
        if let Some(id) = json::text(&inner[id_key]) {
            reading.remote_task = Some(id.to_owned());
        }
        note_usage(&inner, reading);
        relabel(&mut inner, id_key, labels, reading.remote_task.as_deref());
        self.has_stopped = kind == "message" || State::of(&inner).has_stopped();

        let mut events = Vec::new();
        if self.response["task"].is_null() {
            let (first, whole) = match kind {
                "task" | "message" => (kind, inner.clone()),
                _ => ("task", labels.new_task(State::Working)),
            };
            self.response = Value::from_iter([(first, whole)]);
            self.places = places(&self.response["task"]);
            events.push(self.response.clone());
            if first == kind {
                return Ok(events);
            }
        }
        let task = &mut self.response["task"];
        match kind {
            "task" => {
                events.extend(changes(task, &inner, labels));
                self.places = places(&inner);
                *task = inner;
            }
            // The official servers end a task's stream at a message.
            "message" => {
                let status = json!({ "state": State::Completed.name(), "message": inner });
                let update = labels.update(json!({ "status": status }));
                fold(task, &mut self.places, &update);
                events.push(json!({ "statusUpdate": update }));
            }
            _ => {
                fold(task, &mut self.places, &inner);
                event[kind] = inner;
                events.push(event);
            }
        }
        Ok(events)
    }

    pub fn take_past(&mut self, mut event: Value, labels: &Labels, reading: &Reading) {
        let Some(task) = self.response.get_mut("task") else { return };
        inside(&mut event, "task", |whole| {
            relabel(whole, "id", labels, reading.remote_task.as_deref());
            for key in ["artifacts", "history"] {
                if !items(&whole[key]).is_empty() {
                    task[key] = whole[key].take();
                }
            }
        });
        self.places = places(task);
    }
}

/// The member that holds the event, and the one in there that names its task.
fn kind(event: &Value) -> Result<(&'static str, &'static str), Fault> {
    if event["task"]["status"].is_object() {
        Ok(("task", "id"))
    } else if event["message"]["parts"].is_array() {
        Ok(("message", "taskId"))
    } else if event["statusUpdate"]["status"].is_object() {
        Ok(("statusUpdate", "taskId"))
    } else if event["artifactUpdate"]["artifact"].is_object() {
        Ok(("artifactUpdate", "taskId"))
    } else {
        Err(Fault::Garbled("it is no task, message or update of A2A".into()))
    }
}

fn note_usage(inner: &Value, reading: &mut Reading) {
    let holders = [&inner["artifact"], &inner["status"]["message"], inner];
    for holder in items(&inner["artifacts"]).iter().chain(holders) {
        if let Some(metadata) = holder.get("metadata")
            && let Ok(members) = Members::parse(&metadata.to_string())
        {
            usage::note(reading, &members);
        }
    }
}

fn relabel(inner: &mut Value, id_key: &str, labels: &Labels, remote: Option<&str>) {
    if inner.get(id_key).is_some() || inner["parts"].is_null() {
        inner[id_key] = labels.task.as_str().into();
    }
    inner["contextId"] = labels.session.as_str().into();
    let references = inner.get_mut("referenceTaskIds").and_then(Value::as_array_mut);
    for id in references.into_iter().flatten().filter(|id| id.as_str() == remote) {
        *id = labels.task.as_str().into();
    }
    let message = |message: &mut Value| relabel(message, "taskId", labels, remote);
    inside(inner, "status", |status| inside(status, "message", message));
    each(inner, "history", message);
}

fn places(task: &Value) -> Places {
    let all = items(&task["artifacts"]).iter().enumerate().filter(|(_, it)| it.is_object());
    all.map(|(place, it)| (it["artifactId"].clone(), place)).collect()
}

fn fold(task: &mut Value, places: &mut Places, update: &Value) {
    if update["status"].is_object() {
        if let Some(earlier) = json::remove(&mut task["status"], "message") {
            json::list(task, "history").push(earlier);
        }
        task["status"] = update["status"].clone();
        merge_metadata(task, update);
    }
    let artifact = &update["artifact"];
    if artifact.is_object() {
        let all = json::list(task, "artifacts");
        let place = *places.entry(artifact["artifactId"].clone()).or_insert(all.len());
        match all.get_mut(place) {
            Some(known) if update["append"] == true => {
                json::list(known, "parts").extend_from_slice(items(&artifact["parts"]));
                merge_metadata(known, artifact);
            }
            Some(known) => *known = artifact.clone(),
            None => all.push(artifact.clone()),
        }
    }
}

fn merge_metadata(into: &mut Value, from: &Value) {
    let Some(more) = from["metadata"].as_object() else { return };
    match into["metadata"].as_object_mut() {
        Some(metadata) => metadata.extend(more.clone()),
        None => into["metadata"] = more.clone().into(),
    }
}

/// The updates that lead from one state of a task to the next.
fn changes(old: &Value, new: &Value, labels: &Labels) -> Vec<Value> {
    let known: HashSet<_> = items(&old["artifacts"]).iter().collect();
    let fresh = items(&new["artifacts"]).iter().filter(|it| !known.contains(it));
    let mut events: Vec<_> = fresh
        .map(|it| json!({ "artifactUpdate": labels.update(json!({ "artifact": it })) }))
        .collect();
    if new["status"] != old["status"] || State::of(new).has_stopped() {
        let mut update = labels.update(json!({ "status": new["status"] }));
        merge_metadata(&mut update, new);
        events.push(json!({ "statusUpdate": update }));
    }
    events
}
