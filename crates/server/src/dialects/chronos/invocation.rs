//! Calling an agent. A body with `messages` is passed on, and never built into a tree.

use std::collections::BTreeMap;

use axum::{
    body::Bytes,
    extract::{Request, State},
    http::HeaderMap,
    response::Response,
};
use fleetbook_core::Caller;
use fleetbook_model::{
    call::{Door, Protocol},
    refusal::Refusal,
};
use fleetbook_wire::Prompt;
use serde::Deserialize;
use serde_json::{Value, value::RawValue};

use super::{Fault, asked::segment, envelope, question::Question};
use crate::{
    calling,
    failure::Failure,
    front::{App, Shared},
    openai,
};

const CHAT_ID: &str = "x-chat-id";
const DRAFT: &str = "x-chronos-draft";

pub async fn invoke(State(app): State<Shared>, mut request: Request) -> Result<Response, Fault> {
    let to = segment(&mut request).await;
    let (caller, headers, body) = calling::receive(&app, request).await?;
    let (prompt, question) = match Prompt::read(Protocol::Chat, body.clone(), None) {
        Ok(prompt) => (prompt, None),
        Err(refusal) => {
            let (prompt, question) = Question::read(&body)?.ok_or(refusal)?;
            (prompt, Some(question))
        }
    };
    call(&app, &caller, &headers, to?, prompt, question).await
}

pub async fn complete_as_agent(
    State(app): State<Shared>,
    mut request: Request,
) -> Result<Response, Fault> {
    let to = segment(&mut request).await;
    let (caller, headers, body) = calling::receive(&app, request).await?;
    let (to, prompt) = (to?, Prompt::read(Protocol::Chat, body, None)?);
    let prompt = match prompt.model().is_some_and(|model| model != to) {
        true => with_model(prompt.body(), &to).unwrap_or(prompt),
        false => prompt,
    };
    call(&app, &caller, &headers, to, prompt, None).await
}

pub async fn complete(State(app): State<Shared>, request: Request) -> Result<Response, Fault> {
    let (caller, headers, body) = calling::receive(&app, request).await?;
    let prompt = Prompt::read(Protocol::Chat, body, None)?;
    let to = openai::addressee(&prompt)?;
    call(&app, &caller, &headers, to, prompt, None).await
}

async fn call(
    app: &App,
    caller: &Caller,
    headers: &HeaderMap,
    to: String,
    prompt: Prompt,
    question: Option<Question>,
) -> Result<Response, Fault> {
    let chat = calling::text(headers, CHAT_ID).filter(|id| !id.is_empty()).map(str::to_owned);
    let chat = chat.or_else(|| match &question {
        Some(question) => question.chat.clone(),
        None => chat_in(prompt.body()),
    });
    let streams = prompt.streams();
    let mut order = calling::order(headers, to, prompt, Door::Chronos)?;
    order.session = chat.or(order.session);
    if order.session.is_none() && question.as_ref().is_some_and(|it| it.is_decision) {
        return Err(
            Refusal::invalid("humanInput", "needs the `chatId` of the run that waits").into()
        );
    }
    order.is_draft =
        calling::text(headers, DRAFT).is_some_and(|it| it.eq_ignore_ascii_case("true"));
    order.wants_steps = question.is_some();
    let is_detached = order.is_detached;
    let call = app.fleet.call_open(caller, order).await?;
    let session = call.session();
    let mut response = match (question, streams) {
        _ if is_detached => calling::handle(call).await?,
        (None, false) => calling::json(call.id(), call.answer().await?.reply),
        (None, true) => calling::chat_stream(app, call, stream_error).await?,
        (Some(question), false) => question.answer(caller, call).await?,
        (Some(question), true) => question.stream(app, call).await?,
    };
    if let Ok(session) = session.try_into() {
        response.headers_mut().insert(CHAT_ID, session);
    }
    Ok(response)
}

/// OpenAI's clients take a frame for an error only if it has `error`.
fn stream_error(failure: Failure) -> Value {
    let error = serde_json::json!({ "message": failure.detail, "code": failure.code });
    let mut body = envelope::error(failure);
    body["error"] = error;
    body
}

fn chat_in(body: &[u8]) -> Option<String> {
    #[derive(Deserialize)]
    struct Body {
        x_chronos_chat_id: String,
    }

    // Few bodies have it, and a search is quicker than a second parse.
    let text = str::from_utf8(body).ok().filter(|text| text.contains("x_chronos_chat_id"))?;
    Some(serde_json::from_str::<Body>(text).ok()?.x_chronos_chat_id).filter(|id| !id.is_empty())
}

fn with_model(body: &[u8], model: &str) -> Option<Prompt> {
    let model = serde_json::value::to_raw_value(model).ok()?;
    let mut members: BTreeMap<String, &RawValue> = serde_json::from_slice(body).ok()?;
    members.insert("model".to_owned(), &model);
    Prompt::read(Protocol::Chat, Bytes::from(serde_json::to_vec(&members).ok()?), None).ok()
}
