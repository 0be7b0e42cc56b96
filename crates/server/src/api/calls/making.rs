//! Making a call, or making one again.

use std::time::Duration;

use axum::{
    extract::{Request, State},
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
};
use fleetbook_core::Order;
use fleetbook_model::{
    access::Ability,
    call::{Call, CallId, Comparison, Door, Execution, Protocol, Terms},
    input,
    refusal::Refusal,
};
use fleetbook_wire::Prompt;
use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::{
    api::{
        body,
        extract::{Reply, Segments, Writing},
    },
    calling,
    failure::Failure,
    front::Shared,
    openai,
};

#[derive(ToSchema)]
pub struct CallRequest {
    /// An agent's id, UUID or slug, or `capability:NAME` for the least busy live agent whose card
    /// declares it.
    to: String,
    /// What to ask. Give this or `messages`.
    text: Option<String>,
    /// A conversation, as chat completions write it.
    messages: Option<Vec<Value>>,
    /// Calls with the same one are one conversation to an A2A agent or a built-in one.
    session: Option<String>,
    #[schema(required = false)]
    terms: Terms,
    /// With `false`, the reply is 202 at once, and the call goes on. By default, `true`.
    #[schema(required = false)]
    wait: bool,
    /// Whether the answer comes as server-sent chat completion chunks.
    #[schema(required = false)]
    stream: bool,
    /// Whether a flow's draft runs, in place of what is published. It takes an operator.
    #[schema(required = false)]
    draft: bool,
    /// Whether a built-in agent's stream also has `{"step": ...}` and `{"pause": ...}`.
    #[schema(required = false)]
    steps: bool,
}

impl CallRequest {
    fn read(body: &Value) -> Result<Self, Refusal> {
        input::read_request(body, |field| {
            let mut object = field.object();
            let request = Self {
                to: object.required("to", |it| it.text(1..=300)),
                text: object.nullable("text", |it| it.text(0..=usize::MAX)),
                messages: object.nullable("messages", |list| {
                    list.list(1..=100_000, |it| it.value().cloned().into())
                }),
                session: object.nullable("session", |it| it.text(1..=Call::MAX_SESSION)),
                terms: object.nullable("terms", Terms::read).unwrap_or_default(),
                wait: object.nullable("wait", |it| it.boolean()).unwrap_or(true),
                stream: object.nullable("stream", |it| it.boolean()).unwrap_or_default(),
                draft: object.nullable("draft", |it| it.boolean()).unwrap_or_default(),
                steps: object.nullable("steps", |it| it.boolean()).unwrap_or_default(),
            };
            if request.text.is_some() == request.messages.is_some() {
                field.refuse("needs `text` or `messages`, and not both");
            }
            if request.stream && !request.wait {
                field.get("stream").refuse("needs a caller who waits");
            }
            object.deny_unknown();
            request
        })
    }
}

/// Call an agent
///
/// The call is judged and recorded before it is sent, and is cancelled if the caller hangs up. One
/// that needs approval waits for it. A failure names its `execution`.
#[utoipa::path(post, path = "/v1/calls", tag = "calls", request_body = CallRequest, responses(
    (status = OK, description = "The call has finished.", body = Execution),
    (status = ACCEPTED, description = "It runs, or waits for approval.", body = Execution),
))]
pub async fn call_make(State(app): State<Shared>, request: Request) -> Result<Response, Failure> {
    let trace = calling::trace(request.headers());
    let has_terms = request.headers().contains_key("x-fleetbook-terms");
    let Writing { caller, body, .. } = Writing::read(request, &app, |caller| {
        caller.actor().require(Ability::Call)?;
        Ok(calling::MAX_BODY_MIB)
    })
    .await?;
    if has_terms {
        return Err(
            Refusal::invalid("terms", "goes in the body here, not in X-Fleetbook-Terms").into()
        );
    }
    let CallRequest { to, text, messages, session, terms, wait, stream, draft, steps } =
        CallRequest::read(&body)?;
    let prompt = match text {
        Some(text) => Prompt::of_text(&text, stream),
        None => Prompt::read(
            Protocol::Chat,
            json!({ "messages": messages }).to_string().into(),
            Some(stream),
        )?,
    };
    let order = Order {
        terms,
        session,
        trace,
        is_detached: !wait,
        is_draft: draft,
        wants_steps: steps,
        ..Order::new(to, prompt, Door::Native)
    };
    let call = app.fleet.call_open(&caller, order).await?;
    match (wait, stream) {
        (false, _) => calling::handle(call).await,
        (_, true) => calling::chat_stream(&app, call, openai::error).await,
        _ => {
            let execution = call.answer().await?.execution(&caller);
            Ok(calling::marked(execution.id, Reply(StatusCode::OK, execution).into_response()))
        }
    }
}

#[derive(Deserialize, ToSchema)]
pub struct ReplayRequest {
    /// By default, the agent that was called.
    to: Option<String>,
    /// With `false`, the reply is 202 with the new execution. By default, `true`.
    wait: Option<bool>,
}

/// Replay a call
///
/// Its request is sent again, as a new call by this caller that passes the gate and is paid for.
#[utoipa::path(post, path = "/v1/executions/{id}/replay", tag = "calls", params(("id" = CallId, Path)), request_body = ReplayRequest, responses(
    (status = OK, description = "The replay, however it ended, beside the original.", body = Comparison),
    (status = ACCEPTED, description = "It runs, or waits for approval.", body = Execution),
))]
pub async fn execution_replay(
    Segments(id): Segments<CallId>,
    headers: HeaderMap,
    Writing { app, caller, body }: Writing,
) -> Result<Response, Failure> {
    caller.actor().require(Ability::Call)?;
    let ReplayRequest { to, wait } = body::read(&body)?;
    let (order, is_detached) =
        (app.fleet.replay_order(&caller, id, to).await?, wait == Some(false));
    let call = app
        .fleet
        .call_open(&caller, Order { is_detached, trace: calling::trace(&headers), ..order })
        .await?;
    if is_detached {
        return calling::handle(call).await;
    }
    let id = call.id();
    // How it ended is in the comparison.
    let _ = call.answer().await;
    Ok(Reply(StatusCode::OK, app.fleet.replay_compare(&caller, id, Duration::ZERO).await?)
        .into_response())
}
