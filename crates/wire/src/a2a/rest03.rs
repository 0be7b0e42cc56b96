//! The HTTP+JSON binding of 0.3. It was made from protocol buffers, so it is 1.0 but for its parts.

use serde_json::{Value, json};

use crate::json::{each, inside, remove, rename};

/// A file's members, in a part of 1.0 and in this binding's `file`.
const FILE: [(&str, &str); 4] = [
    ("raw", "fileWithBytes"),
    ("url", "fileWithUri"),
    ("mediaType", "mimeType"),
    ("filename", "name"),
];

/// A blocking request in this binding, from one in 1.0.
pub fn request(mut request: Value) -> Value {
    inside(&mut request, "message", |message| {
        remove(message, "referenceTaskIds");
        each(message, "parts", part_down);
        rename(message, "parts", "content");
    });
    request["configuration"]["blocking"] = true.into();
    request
}

/// An event or a task in 1.0, from one in this binding.
pub fn reply(value: &mut Value) {
    rename(value, "content", "parts");
    each(value, "parts", part_up);
    for key in ["task", "message", "statusUpdate", "artifactUpdate", "status", "artifact"] {
        inside(value, key, reply);
    }
    each(value, "history", reply);
    each(value, "artifacts", reply);
}

fn part_down(part: &mut Value) {
    let file = FILE.into_iter().filter_map(|(new, old)| Some((old, remove(part, new)?)));
    let file: Value = file.collect();
    match part.get("data") {
        Some(data) if data.is_object() => part["data"] = json!({ "data": data }),
        Some(data) => part["data"] = json!({ "data": { "value": data } }),
        None if part["text"].is_null() => part["file"] = file,
        None => {}
    }
}

fn part_up(part: &mut Value) {
    let mut file = remove(part, "file").unwrap_or_default();
    for (new, old) in FILE {
        if let Some(value) = remove(&mut file, old) {
            part[new] = value;
        }
    }
    inside(part, "data", |data| *data = remove(data, "data").unwrap_or_else(|| json!({})));
}
