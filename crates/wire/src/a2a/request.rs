//! A `SendMessageRequest`.

use bytes::Bytes;
use fleetbook_model::{
    input::{self, Field},
    refusal::Refusal,
};
use serde_json::Value;

use crate::{json, prompt::unreadable};

const MAX_ID: usize = 1000;
const MAX_PARTS: usize = 10_000;

/// Protocol buffers' readers take either spelling, so a rule about one must hold for the other.
const SPELLINGS: [(&str, &str, &str); 5] = [
    ("message", "message_id", "messageId"),
    ("message", "context_id", "contextId"),
    ("message", "task_id", "taskId"),
    ("configuration", "return_immediately", "returnImmediately"),
    ("configuration", "task_push_notification_config", "taskPushNotificationConfig"),
];

#[derive(Debug)]
pub struct Request {
    pub(crate) body: Bytes,
    pub(crate) context: Option<String>,
    pub(crate) task: Option<String>,
    pub(crate) streams: bool,
}

impl Request {
    pub(crate) fn read(body: Bytes, streams: bool) -> Result<Self, Refusal> {
        let request = respelled(&body)?;
        let (context, task) = input::read_request(&request, |request| {
            let mut request = request.object();
            request.nullable("configuration", |field| drop(field.object()));
            request.required("message", read_message)
        })?;
        Ok(Self { body, context, task, streams })
    }
}

fn respelled(body: &[u8]) -> Result<Value, Refusal> {
    let text = str::from_utf8(body).map_err(unreadable)?;
    let mut request = input::parse(text).map_err(unreadable)?;
    for (holder, other, usual) in SPELLINGS {
        if let Some(holder) = request.get_mut(holder)
            && let Some(value) = json::remove(holder, other)
        {
            holder[usual] = value;
        }
    }
    Ok(request)
}

/// The message's context and task.
fn read_message(field: &Field) -> (Option<String>, Option<String>) {
    let mut message = field.object();
    message.required("messageId", |id| id.text(1..=MAX_ID));
    message.required("parts", |parts| parts.list(1..=MAX_PARTS, read_part));
    let mut id = |key| message.nullable(key, |id| id.text(0..=MAX_ID)).filter(|id| !id.is_empty());
    (id("contextId"), id("taskId"))
}

fn read_part(field: &Field) {
    let mut part = field.object();
    let texts = ["text", "raw", "url"].map(|key| part.nullable(key, |it| it.text(0..=usize::MAX)));
    let data = field.value().and_then(|part| part.get("data"));
    if texts.iter().flatten().count() + usize::from(data.is_some()) != 1 {
        field.refuse("must have exactly one of `text`, `raw`, `url` and `data`");
    }
}
