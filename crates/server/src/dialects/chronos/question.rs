//! A call in the form that Chronos's agentflows take, and its answer in theirs.

use axum::response::Response;
use fleetbook_core::{Caller, OpenCall};
use fleetbook_model::{
    call::{Call, Protocol},
    input::{self, Field, IssueKind},
};
use fleetbook_wire::Prompt;
use serde_json::{Value, json};

use super::{run_data, run_events};
use crate::{calling, failure::Failure, front::App, request};

pub struct Question {
    text: Option<String>,
    form: Option<Value>,
    pub chat: Option<String>,
    /// Whether it answers a run that waits.
    pub is_decision: bool,
}

impl Question {
    /// `None` for a body that is not meant as a question.
    pub fn read(body: &[u8]) -> Result<Option<(Prompt, Self)>, Failure> {
        let body = request::json(body)?;
        let is_given = |key: &str| !body[key].is_null();
        if !["question", "form", "humanInput"].into_iter().any(is_given) || is_given("messages") {
            return Ok(None);
        }
        let (question, said, mut messages) = input::read_request(&body, |body| {
            let mut object = body.object();
            object.nullable("uploads", refuse_unless_empty);
            let chat_id =
                |it: &Field| Some(it.text(0..=Call::MAX_SESSION)).filter(|it| !it.is_empty());
            let chat = object.nullable("chatId", chat_id).flatten();
            let session = object
                .nullable("overrideConfig", |it| it.object().nullable("sessionId", chat_id)?);
            let text = object.nullable("question", |it| it.text(0..=usize::MAX));
            let form = object.nullable("form", |it| Value::from(it.object().keep_unknown()));
            let decision = object.nullable("humanInput", read_decision);
            let typed = text.as_ref().filter(|it| !it.is_empty());
            let said = match (&decision, &form, typed) {
                // Chronos's chat sends the button's label as the question.
                (Some(decision), ..) => decision.to_string(),
                (_, Some(form), None) => form.to_string(),
                (_, Some(form), Some(_)) if *form != json!({}) => {
                    body.refuse("takes `question` or `form`, and not both");
                    String::new()
                }
                _ => text.clone().unwrap_or_default(),
            };
            let history = object.nullable("history", |it| it.list(0..=usize::MAX >> 1, read_turn));
            let (chat, is_decision) = (chat.or(session.flatten()), decision.is_some());
            (Self { text, form, chat, is_decision }, said, history.unwrap_or_default())
        })?;
        if let Some(system) = body["overrideConfig"]["systemMessage"].as_str() {
            messages.insert(0, json!({ "role": "system", "content": system }));
        }
        messages.push(json!({ "role": "user", "content": said }));
        let streams =
            body["streaming"] == true || body["streaming"] == "true" || body["stream"] == true;
        let chat = json!({ "messages": messages }).to_string();
        Ok(Some((Prompt::read(Protocol::Chat, chat.into(), Some(streams))?, question)))
    }

    pub async fn answer(self, caller: &Caller, call: OpenCall) -> Result<Response, Failure> {
        let (id, mut reply) = (call.id(), self.metadata(&call));
        let mut execution = call.answer().await?.execution(caller);
        let (steps, action) = run_data::of_execution(&execution);
        (reply["text"], reply["followUpPrompts"]) = (execution.text.take().into(), Value::Null);
        reply["agentFlowExecutedData"] = steps;
        action.into_iter().for_each(|action| reply["action"] = action);
        Ok(calling::json(id, reply.to_string().into()))
    }

    pub async fn stream(self, app: &App, call: OpenCall) -> Result<Response, Failure> {
        let metadata = self.metadata(&call);
        run_events::stream(app, call, metadata).await
    }

    fn metadata(self, call: &OpenCall) -> Value {
        let (id, session) = (call.id(), call.session());
        let mut metadata = json!({
            "question": self.text.unwrap_or_default(), "chatId": session, "sessionId": session,
            "chatMessageId": id, "executionId": id,
        });
        self.form.into_iter().for_each(|form| metadata["form"] = form);
        metadata
    }
}

fn read_decision(field: &Field) -> Value {
    let mut object = field.object();
    let approve = object.required("type", |kind| {
        let word = kind.value().and_then(Value::as_str);
        if !matches!(word, Some("proceed" | "reject")) {
            kind.reject(IssueKind::NotOneOf(&["proceed", "reject"]));
        }
        word == Some("proceed")
    });
    let reason = object.nullable("feedback", |it| it.text(0..=2000));
    json!({ "approve": approve, "reason": reason.filter(|it| !it.is_empty()) })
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
        field.refuse("is not supported; send `messages` with the files as parts");
    }
}
