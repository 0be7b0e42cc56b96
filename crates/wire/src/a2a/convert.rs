//! Converts between the JSON of A2A 0.3 and of 1.0. Each function takes the version to convert to.
//!
//! Nothing is checked here: what is unknown or of the wrong type stays as it is.

use serde_json::{Value, json};

use super::{
    State,
    Version::{self, V1, V03},
};
use crate::json::{each, inside, remove, rename};

/// What 1.0 wraps each kind of event in, and the `kind` that 0.3 gives it.
const EVENTS: [(&str, &str); 4] = [
    ("task", "task"),
    ("message", "message"),
    ("statusUpdate", "status-update"),
    ("artifactUpdate", "artifact-update"),
];
const ROLES: [(&str, &str); 2] = [("ROLE_USER", "user"), ("ROLE_AGENT", "agent")];
/// A file's members, in a part of 1.0 and in the `file` of 0.3.
const FILE: [(&str, &str); 4] =
    [("raw", "bytes"), ("url", "uri"), ("mediaType", "mimeType"), ("filename", "name")];
/// 0.3 takes only objects as data. The official SDK wraps anything else, and marks the part so.
const WRAPPED: &str = "data_part_compat";

/// The parameters of a send or a stream.
pub fn request(mut request: Value, to: Version) -> Value {
    if to == V03 && request.is_object() && request["configuration"].is_null() {
        request["configuration"] = json!({});
    }
    inside(&mut request, "message", |it| message(it, to));
    inside(&mut request, "configuration", |it| configuration(it, to));
    request
}

/// The result of a send, or one event of a stream. One that is already in 1.0 stays so.
pub fn event(mut event: Value, to: Version) -> Value {
    let wrapped = EVENTS.into_iter().find(|(wrapper, _)| event[wrapper].is_object());
    let (wrapper, kind, mut inner) = match (wrapped, bare_kind(&event)) {
        (Some((wrapper, kind)), _) if event["kind"].is_null() => {
            (wrapper, kind, event[wrapper].take())
        }
        (_, Some((wrapper, kind))) => (wrapper, kind, event),
        _ => return event,
    };
    match wrapper {
        "message" => message(&mut inner, to),
        _ => holder(&mut inner, kind, to),
    }
    if to == V03 { inner } else { Value::from_iter([(wrapper, inner)]) }
}

/// A task on its own, which is the result of a get or a cancel.
pub fn task(mut task: Value, to: Version) -> Value {
    if task.is_object() {
        holder(&mut task, "task", to);
    }
    task
}

/// Some agents leave `kind` out, since their libraries take it for a default.
fn bare_kind(event: &Value) -> Option<(&'static str, &'static str)> {
    let marks = ["id", "parts", "status", "artifact"];
    let by_shape = || EVENTS.into_iter().zip(marks).find(|(_, mark)| !event[mark].is_null());
    let named = EVENTS.into_iter().find(|(_, kind)| event["kind"] == *kind);
    named.or_else(|| by_shape().map(|(names, _)| names))
}

/// A task or an update of one.
fn holder(holder: &mut Value, kind: &str, to: Version) {
    mark(holder, kind, to);
    remove(holder, "final");
    if kind == "status-update" && to == V03 {
        holder["final"] = State::of(holder).has_stopped().into();
    }
    inside(holder, "status", |status| {
        // Protocol buffers leave out the state that is their default.
        let name = status["state"].as_str();
        if let Some(state) = name.map_or(Some(State::Unknown), State::read) {
            status["state"] = if to == V03 { state.word() } else { state.name() }.into();
        }
        inside(status, "message", |it| message(it, to));
    });
    each(holder, "history", |it| message(it, to));
    each(holder, "artifacts", |artifact| each(artifact, "parts", |it| part(it, to)));
    inside(holder, "artifact", |artifact| each(artifact, "parts", |it| part(it, to)));
}

fn message(message: &mut Value, to: Version) {
    mark(message, "message", to);
    let role = message["role"].as_str();
    if let Some(names) =
        ROLES.into_iter().find(|(new, old)| [Some(*new), Some(*old)].contains(&role))
    {
        message["role"] = direction(names, to).1.into();
    }
    each(message, "parts", |it| part(it, to));
}

fn part(part: &mut Value, to: Version) {
    match to {
        V1 => part_up(part),
        V03 => part_down(part),
    }
}

fn part_up(part: &mut Value) {
    remove(part, "kind");
    if part["file"].is_object() {
        let mut file = remove(part, "file").unwrap_or_default();
        FILE.into_iter().for_each(|(new, old)| rename(&mut file, old, new));
        for (key, value) in file.as_object_mut().into_iter().flatten() {
            part[key] = value.take();
        }
    }
    if part["metadata"][WRAPPED] == true && part["data"].get("value").is_some() {
        part["data"] = part["data"]["value"].take();
        remove(&mut part["metadata"], WRAPPED);
        if part["metadata"] == json!({}) {
            remove(part, "metadata");
        }
    }
}

fn part_down(part: &mut Value) {
    if part["text"].is_string() {
        part["kind"] = "text".into();
    } else if part["raw"].is_string() || part["url"].is_string() {
        let file = FILE.into_iter().filter_map(|(new, old)| Some((old, remove(part, new)?)));
        let file: Value = file.collect();
        (part["kind"], part["file"]) = ("file".into(), file);
    } else if part.get("data").is_some() {
        part["kind"] = "data".into();
        if !part["data"].is_object() {
            part["data"] = Value::from_iter([("value", part["data"].take())]);
            if !part["metadata"].is_object() {
                part["metadata"] = json!({});
            }
            part["metadata"][WRAPPED] = true.into();
        }
    }
}

fn configuration(configuration: &mut Value, to: Version) {
    let (from, into) = direction(("taskPushNotificationConfig", "pushNotificationConfig"), to);
    rename(configuration, from, into);
    let (from, into) = direction(("returnImmediately", "blocking"), to);
    let flag = remove(configuration, from).and_then(|flag| flag.as_bool());
    // Servers of 0.3 differ on whether they block unless told.
    if let Some(flag) = flag.or((to == V03).then_some(false)) {
        configuration[into] = (!flag).into();
    }
}

fn mark(object: &mut Value, kind: &str, to: Version) {
    match to {
        V03 => object["kind"] = kind.into(),
        V1 => drop(remove(object, "kind")),
    }
}

/// A name in 1.0 and in 0.3, as the one to convert from and the one to convert to.
fn direction<'a>((new, old): (&'a str, &'a str), to: Version) -> (&'a str, &'a str) {
    if to == V03 { (new, old) } else { (old, new) }
}
