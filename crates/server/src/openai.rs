//! The OpenAI-compatible door: `model` is an agent, or one of the fleet's models.

use axum::{
    Json, Router,
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, StatusCode, Uri},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use fleetbook_core::Caller;
use fleetbook_model::{
    agent::Agent,
    call::{Door, Protocol},
    models::ModelView,
    presence::Standing,
    refusal::Refusal,
};
use fleetbook_wire::Prompt;
use serde_json::{Value, json};

use crate::{
    calling,
    failure::Failure,
    front::{App, Shared},
    request,
};

pub fn router() -> Router<Shared> {
    Router::new()
        .route("/v1/chat/completions", post(complete))
        .route("/v1/models", get(model_list))
        .route("/v1/models/{*model}", get(model_get))
}

/// A failure in OpenAI's words.
struct Fault(Failure);

impl<T: Into<Failure>> From<T> for Fault {
    fn from(failure: T) -> Self {
        Self(failure.into())
    }
}

impl IntoResponse for Fault {
    fn into_response(self) -> Response {
        refusal(self.0, error)
    }
}

/// OpenAI's clients send a failed request again by themselves, unless they are told not to.
pub fn refusal(failure: Failure, body: fn(Failure) -> Value) -> Response {
    let (status, mut headers) = (failure.status, failure.headers());
    if status != StatusCode::TOO_MANY_REQUESTS {
        headers.insert("x-should-retry", HeaderValue::from_static("false"));
    }
    (status, headers, Json(body(failure))).into_response()
}

pub fn error(Failure { status, code, detail, issues, facts }: Failure) -> Value {
    let kind = match status.as_u16() {
        401 => "authentication_error",
        403 => "permission_error",
        429 => "rate_limit_error",
        500.. => "server_error",
        _ => "invalid_request_error",
    };
    let code = if code == "agent_not_found" { "model_not_found" } else { code };
    let param = issues.first().map(|issue| issue.place()).filter(|place| !place.is_empty());
    let mut error = json!({ "message": detail, "type": kind, "param": param, "code": code });
    facts.into_iter().for_each(|(name, value)| error[name] = value);
    json!({ "error": error })
}

async fn complete(State(app): State<Shared>, request: Request) -> Result<Response, Fault> {
    let (caller, headers, body) = calling::receive(&app, request).await?;
    let prompt = Prompt::read(Protocol::Chat, body, None)?;
    let to = addressee(&prompt)?;
    let (streams, order) = (prompt.streams(), calling::order(&headers, to, prompt, Door::OpenAi)?);
    let is_detached = order.is_detached;
    let call = app.fleet.call_open(&caller, order).await?;
    Ok(match (is_detached, streams) {
        (true, _) => calling::handle(call).await?,
        (false, true) => calling::chat_stream(&app, call, error).await?,
        (false, false) => calling::json(call.id(), call.answer().await?.reply),
    })
}

/// The agent that a completion's `model` names.
pub fn addressee(prompt: &Prompt) -> Result<String, Refusal> {
    let missing = || Refusal::invalid("model", "is required, and names an agent");
    prompt.model().map(str::to_owned).ok_or_else(missing)
}

async fn model_list(State(app): State<Shared>, headers: HeaderMap) -> Result<Json<Value>, Fault> {
    let (caller, _) = request::authenticate(&app, &headers, None).await?;
    let mut list = models(&app, &caller, model)?;
    if let Value::Array(all) = &mut list["data"] {
        all.extend(own_models(&app, &caller)?);
    }
    Ok(Json(list))
}

/// The fleet's models that the caller may use, which only an agent may.
fn own_models(app: &App, caller: &Caller) -> Result<impl Iterator<Item = Value> + use<>, Refusal> {
    let mut all = app.fleet.model_list(caller)?;
    all.retain(|it| it.is_usable && caller.actor().agent().is_some());
    Ok(all.into_iter().map(|ModelView { name, .. }| {
        json!({ "id": format!("model:{name}"), "object": "model", "created": 0, "owned_by": "fleetbook", "name": name })
    }))
}

/// The protocol has no pages.
pub fn models(app: &App, caller: &Caller, model: fn(&Agent) -> Value) -> Result<Value, Refusal> {
    let agents = app.fleet.callable_list(caller)?;
    let enabled = agents.iter().filter(|agent| agent.standing != Standing::Disabled);
    Ok(json!({ "object": "list", "data": enabled.map(|agent| model(agent)).collect::<Value>() }))
}

async fn model_get(
    State(app): State<Shared>,
    headers: HeaderMap,
    uri: Uri,
) -> Result<Json<Value>, Fault> {
    let (caller, _) = request::authenticate(&app, &headers, None).await?;
    let name = request::path_segment(uri.path().trim_start_matches("/v1/models/"))?;
    if let Some(own) = own_models(&app, &caller)?.find(|it| it["id"] == *name) {
        return Ok(Json(own));
    }
    let agent = Some(app.fleet.agent_find(&caller, &name)?.agent);
    let agent = agent.filter(|agent| agent.is_callable());
    Ok(Json(model(&*agent.ok_or_else(|| Refusal::AgentNotFound((*name).into()))?)))
}

pub fn model(agent: &Agent) -> Value {
    json!({
        "id": agent.id,
        "object": "model",
        "created": agent.created_at.millis() / 1000,
        "owned_by": "fleetbook",
        "name": agent.name(),
    })
}
