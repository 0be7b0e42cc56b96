//! A `SendMessageRequest`.

use bytes::Bytes;
use fleetbook_model::{
    input::{self, Field},
    refusal::Refusal,
};
use serde_json::Value;

use crate::{json, prompt::tree};

const MAX_ID: usize = 1000;
const MAX_PARTS: usize = 10_000;
const MAX_EXTENSIONS: usize = 8000;

/// The member of a request that holds its header of the same name. So the header is recorded, and
/// is also sent when the call starts after a restart, or is replayed.
pub const EXTENSIONS: &str = "A2A-Extensions";

/// Protocol buffers' readers take either spelling, so a rule about one must hold for the other.
const SPELLINGS: [(&str, &str, &str); 6] = [
    ("message", "message_id", "messageId"),
    ("message", "context_id", "contextId"),
    ("message", "task_id", "taskId"),
    ("configuration", "history_length", "historyLength"),
    ("configuration", "return_immediately", "returnImmediately"),
    ("configuration", "task_push_notification_config", "taskPushNotificationConfig"),
];

/// In every spelling that an agent of either version might act on.
const OURS: [&str; 8] = [
    "historyLength",
    "returnImmediately",
    "blocking",
    "taskPushNotificationConfig",
    "pushNotificationConfig",
    "push_notification_config",
    "pushNotification",
    "push_notification",
];

#[derive(Debug)]
pub struct Request {
    pub(crate) body: Bytes,
    pub(crate) context: Option<String>,
    pub(crate) task: Option<String>,
    pub(crate) streams: bool,
    pub(crate) wishes: Wishes,
    pub(crate) extensions: Option<String>,
}

/// What a request's `configuration` asks of us, and not of the agent.
#[derive(Debug, Clone, Copy, Default)]
pub struct Wishes {
    pub returns_at_once: bool,
    pub history_length: Option<usize>,
    pub wants_push: bool,
}

impl Request {
    pub(crate) fn read(body: Bytes, streams: bool) -> Result<Self, Refusal> {
        let request = respelled(&body)?;
        let (wishes, extensions, (context, task)) = input::read_request(&request, |request| {
            let mut request = request.object();
            let wishes = request.nullable("configuration", read_wishes).unwrap_or_default();
            let extensions = request.nullable(EXTENSIONS, read_extensions);
            (wishes, extensions, request.required("message", read_message))
        })?;
        Ok(Self { body, context, task, streams, wishes, extensions })
    }

    pub(crate) fn value(&self) -> Value {
        respelled(&self.body).expect("it was read before")
    }

    /// The request without what is between the caller and us: how to wait, and where to tell.
    pub(crate) fn relayed(&self) -> Value {
        let mut request = self.value();
        json::remove(&mut request, "tenant");
        json::remove(&mut request, EXTENSIONS);
        json::inside(&mut request, "configuration", |configuration| {
            OURS.iter().for_each(|key| drop(json::remove(configuration, key)));
        });
        request
    }
}

pub(super) fn respelled(body: &[u8]) -> Result<Value, Refusal> {
    let mut request = tree(body)?;
    for (holder, other, usual) in SPELLINGS {
        json::inside(&mut request, holder, |holder| json::rename(holder, other, usual));
    }
    Ok(request)
}

fn read_wishes(field: &Field) -> Wishes {
    let mut wishes = field.object();
    Wishes {
        returns_at_once: wishes.nullable("returnImmediately", |it| it.boolean()) == Some(true),
        history_length: wishes.nullable("historyLength", read_history_length),
        wants_push: wishes.nullable("taskPushNotificationConfig", |_| ()).is_some(),
    }
}

pub fn read_history_length(field: &Field) -> usize {
    field.integer(0..=i32::MAX.into()) as usize
}

fn read_extensions(field: &Field) -> String {
    let text = field.text(0..=MAX_EXTENSIONS);
    if !text.bytes().all(|byte| byte.is_ascii_graphic() || byte == b' ') {
        field.refuse("must be one line of ASCII text");
    }
    text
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
