//! What a caller asks, in the protocol that it asked in.

use std::sync::Arc;

use bytes::Bytes;
use fleetbook_model::{
    call::Protocol,
    input::{self, Issue, Severity},
    refusal::Refusal,
};
use serde_json::{Value, json};

use crate::{Labels, a2a, chat, json, translate};

#[derive(Debug, Clone)]
pub enum Prompt {
    Chat(Arc<chat::Request>),
    A2a(Arc<a2a::Request>),
}

impl Prompt {
    /// Reads a chat-completions body, or an A2A 1.0 `SendMessageRequest`. `streams` overrides what
    /// the body says.
    pub fn read(protocol: Protocol, body: Bytes, streams: Option<bool>) -> Result<Self, Refusal> {
        let body = json::without_bom(body);
        Ok(match protocol {
            Protocol::Chat => Self::Chat(chat::Request::read(body, streams)?.into()),
            Protocol::A2a => Self::A2a(a2a::Request::read(body, streams == Some(true))?.into()),
        })
    }

    /// A chat of one user message.
    pub fn of_text(text: &str, streams: bool) -> Self {
        let body = json::bytes(&json!({ "messages": [{ "role": "user", "content": text }] }));
        Self::read(Protocol::Chat, body, Some(streams)).expect("it has messages")
    }

    /// One user message in `protocol`, whose answer is not streamed.
    pub fn saying(protocol: Protocol, id: &str, text: &str) -> Self {
        let message = json!({ "messageId": id, "role": "ROLE_USER", "parts": [{ "text": text }] });
        match protocol {
            Protocol::Chat => Self::of_text(text, false),
            Protocol::A2a => {
                Self::read(protocol, json::bytes(&json!({ "message": message })), None)
                    .expect("it is a whole message")
            }
        }
    }

    /// The conversation, as chat completions write it.
    pub fn messages(&self) -> Result<Vec<Value>, Refusal> {
        let mut body = match self {
            Self::Chat(request) => tree(&request.body)?,
            Self::A2a(request) => translate::request::to_chat(&request.value()),
        };
        match body["messages"].take() {
            Value::Array(all) if all.iter().all(Value::is_object) => Ok(all),
            _ => Err(Refusal::invalid("messages", "must be a list of objects")),
        }
    }

    pub fn protocol(&self) -> Protocol {
        match self {
            Self::Chat(_) => Protocol::Chat,
            Self::A2a(_) => Protocol::A2a,
        }
    }

    pub fn streams(&self) -> bool {
        match self {
            Self::Chat(request) => request.streams,
            Self::A2a(request) => request.streams,
        }
    }

    pub fn model(&self) -> Option<&str> {
        match self {
            Self::Chat(request) => request.model.as_deref(),
            Self::A2a(_) => None,
        }
    }

    /// A2A's `message.contextId`.
    pub fn context(&self) -> Option<&str> {
        match self {
            Self::Chat(_) => None,
            Self::A2a(request) => request.context.as_deref(),
        }
    }

    /// A2A's `message.taskId`.
    pub fn task(&self) -> Option<&str> {
        match self {
            Self::Chat(_) => None,
            Self::A2a(request) => request.task.as_deref(),
        }
    }

    pub fn wishes(&self) -> a2a::Wishes {
        match self {
            Self::Chat(_) => a2a::Wishes::default(),
            Self::A2a(request) => request.wishes,
        }
    }

    /// The A2A extensions that the caller asks for, as their header lists them.
    pub fn extensions(&self) -> Option<&str> {
        match self {
            Self::Chat(_) => None,
            Self::A2a(request) => request.extensions.as_deref(),
        }
    }

    /// JSON that [`Self::read`] takes back.
    pub fn body(&self) -> &Bytes {
        match self {
            Self::Chat(request) => &request.body,
            Self::A2a(request) => &request.body,
        }
    }

    /// The body to send to a chat agent.
    pub fn for_chat(&self, changes: &chat::Changes) -> Bytes {
        match self {
            Self::Chat(request) => request.changed(changes),
            Self::A2a(request) => {
                let body = json::bytes(&translate::request::to_chat(&request.value()));
                let request = chat::Request::read(body, Some(request.streams));
                request.expect("it has messages").changed(changes)
            }
        }
    }

    /// The blocking `SendMessageRequest` to send to an A2A agent, in 1.0.
    pub fn for_a2a(
        &self,
        labels: &Labels,
        context: &str,
        remote_task: Option<&str>,
    ) -> Result<Value, Refusal> {
        let mut request = match self {
            Self::A2a(request) => request.relayed(),
            Self::Chat(request) => {
                let parts =
                    translate::request::to_a2a(&tree(&request.body)?, remote_task.is_some());
                if parts.is_empty() {
                    return Err(Refusal::invalid("messages", "must hold something to send"));
                }
                json!({ "message": { "messageId": labels.call, "parts": parts } })
            }
        };
        let message = &mut request["message"];
        message["role"] = "ROLE_USER".into();
        message["contextId"] = context.into();
        match remote_task {
            Some(task) => message["taskId"] = task.into(),
            None => drop(json::remove(message, "taskId")),
        }
        Ok(request)
    }
}

pub(crate) fn tree(body: &[u8]) -> Result<Value, Refusal> {
    input::parse(str::from_utf8(body).map_err(unreadable)?).map_err(unreadable)
}

pub(crate) fn unreadable(error: impl std::fmt::Display) -> Refusal {
    let message = format!("must be a JSON object: {error}");
    Refusal::Invalid(vec![Issue::at(&[], Severity::Error, message)])
}
