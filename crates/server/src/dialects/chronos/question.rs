//! A call in the form that Chronos's agentflows take, and its answer in theirs.

use axum::{body::Bytes, response::Response};
use fleetbook_core::OpenCall;
use fleetbook_model::{
    call::{Call, Protocol},
    input::{self, Field, IssueKind},
};
use fleetbook_wire::{Prompt, reply_text};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use crate::{calling, event_stream, failure::Failure, front::App, request};

pub struct Question {
    text: String,
    pub chat: Option<String>,
}

impl Question {
    /// `None` for a body that is not meant as a question.
    pub fn read(body: &[u8]) -> Result<Option<(Prompt, Self)>, Failure> {
        let body = request::json(body)?;
        if body["question"].is_null() || !body["messages"].is_null() {
            return Ok(None);
        }
        let (question, mut messages) = input::read_request(&body, |body| {
            let mut object = body.object();
            for key in ["uploads", "form", "humanInput"] {
                object.nullable(key, refuse_unless_empty);
            }
            let chat_id =
                |it: &Field| Some(it.text(0..=Call::MAX_SESSION)).filter(|it| !it.is_empty());
            let chat = object.nullable("chatId", chat_id).flatten();
            let session = object
                .nullable("overrideConfig", |it| it.object().nullable("sessionId", chat_id)?);
            let text = object.required("question", |it| it.text(0..=usize::MAX));
            let history = object.nullable("history", |it| it.list(0..=usize::MAX >> 1, read_turn));
            (Self { text, chat: chat.or(session.flatten()) }, history.unwrap_or_default())
        })?;
        if let Some(system) = body["overrideConfig"]["systemMessage"].as_str() {
            messages.insert(0, json!({ "role": "system", "content": system }));
        }
        messages.push(json!({ "role": "user", "content": question.text }));
        let streams =
            body["streaming"] == true || body["streaming"] == "true" || body["stream"] == true;
        let chat = json!({ "messages": messages }).to_string();
        Ok(Some((Prompt::read(Protocol::Chat, chat.into(), Some(streams))?, question)))
    }

    pub async fn answer(self, call: OpenCall) -> Result<Response, Failure> {
        let (id, mut reply) = (call.id(), self.metadata(&call));
        reply["text"] = reply_text(Protocol::Chat, &call.answer().await?.reply).into();
        (reply["followUpPrompts"], reply["agentFlowExecutedData"]) = (Value::Null, json!([]));
        Ok(calling::json(id, reply.to_string().into()))
    }

    pub async fn stream(self, app: &App, call: OpenCall) -> Result<Response, Failure> {
        let (id, mut metadata) = (call.id(), Some(self.metadata(&call)));
        let pieces = calling::pieces(app, call).await?.map(Some).chain(stream::iter([None]));
        let state = |state: &str| frame("agentFlowEvent", state.into());
        let frames = pieces.flat_map(move |piece| {
            stream::iter(match piece {
                Some(Ok(chunk)) => Vec::from_iter(token(&chunk)),
                Some(Err(failure)) => {
                    metadata = None;
                    vec![state("ERROR"), frame("error", failure.detail.into())]
                }
                None => {
                    let whole =
                        metadata.take().map(|it| [state("FINISHED"), frame("metadata", it)]);
                    whole.into_iter().flatten().chain([frame("end", "[DONE]".into())]).collect()
                }
            })
        });
        let frames = stream::iter([state("INPROGRESS")]).chain(frames);
        Ok(calling::marked(id, event_stream::of_all_frames(frames)))
    }

    fn metadata(self, call: &OpenCall) -> Value {
        let (id, session) = (call.id(), call.session());
        json!({
            "question": self.text, "chatId": session, "sessionId": session,
            "chatMessageId": id, "executionId": id,
        })
    }
}

fn read_turn(field: &Field) -> Value {
    let mut object = field.object();
    let role = object.required("role", |role| match role.value().and_then(Value::as_str) {
        Some("userMessage" | "user") => "user",
        Some("apiMessage" | "assistant") => "assistant",
        _ => {
            role.reject(IssueKind::NotOneOf(&["userMessage", "apiMessage"]));
            ""
        }
    });
    json!({ "role": role, "content": object.required("content", |it| it.text(0..=usize::MAX)) })
}

/// An agent would answer without it, and the caller would not know.
fn refuse_unless_empty(field: &Field) {
    if field.value().is_some_and(|it| *it != json!([]) && *it != json!({})) {
        field.refuse("is only for agentflows; send `messages` instead");
    }
}

fn token(chunk: &[u8]) -> Option<Bytes> {
    let chunk: Value = serde_json::from_slice(chunk).ok()?;
    let text = chunk["choices"][0]["delta"]["content"].as_str().filter(|it| !it.is_empty())?;
    Some(frame("token", text.into()))
}

/// The event's name is inside the JSON.
fn frame(event: &str, data: Value) -> Bytes {
    format!("message:\ndata:{}\n\n", json!({ "event": event, "data": data })).into()
}
