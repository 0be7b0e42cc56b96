//! The two paths by which an agent reaches its tools. Both take only that agent's key, or a grant
//! of a call that it is serving.

use std::sync::Arc;

use axum::{
    Json,
    body::Bytes,
    extract::{Request, State},
    http::{Method, StatusCode, header},
    response::{IntoResponse, Response},
};
use fleetbook_core::{Caller, Error, Wanted};
use fleetbook_model::{
    agent::Agent,
    call::Door,
    input::{self, Field},
    presence::Standing,
    refusal::Refusal,
};
use fleetbook_outbound::mcp::{self, Era, NoPeer};
use serde_json::{Map, Value, json};

use super::{asked::segment, envelope, tools::serving};
use crate::{
    failure::Failure,
    front::Shared,
    mcp::{Batch, Group, gateway, streamable},
    request,
};

/// An agent may read the reason from either `message` or `error`.
pub struct Fault(Failure);

impl<T: Into<Failure>> From<T> for Fault {
    fn from(failure: T) -> Self {
        Self(failure.into())
    }
}

impl IntoResponse for Fault {
    fn into_response(self) -> Response {
        let (status, headers, mut body) =
            (self.0.status, self.0.headers(), envelope::error(self.0));
        body["error"] = body["message"].clone();
        (status, headers, Json(body)).into_response()
    }
}

/// A disabled agent is left to the gate, which records the attempt.
pub async fn invoke(State(app): State<Shared>, mut request: Request) -> Result<Response, Fault> {
    let (caller, _) = enter(&app, &mut request).await?;
    let body = request::json(&request::body_bytes(request.into_body()).await?)?;
    let (tool, arguments) = input::read_request(&body, |body| {
        let mut object = body.object();
        let arguments = object.nullable("params", |it| it.object().keep_unknown());
        (object.required("tool", read_tool), arguments)
    })?;
    let caller = serving(&app, &caller, body["callId"].as_str());
    let params = Map::from_iter([("arguments".to_owned(), arguments.into())]);
    let order = gateway::order(Wanted::Dotted(tool), params, Era::Legacy, Door::Chronos);
    match app.fleet.tool_use(&caller, order, &NoPeer).await.map_err(Failure::from) {
        Ok(mcp::Response::Result { json, .. }) => {
            let body = format!(r#"{{"success":true,"result":{json}}}"#);
            Ok(([(header::CONTENT_TYPE, "application/json")], body).into_response())
        }
        Ok(mcp::Response::Error { code, message, .. }) => {
            let detail = format!("The server answered with the error {code}: {message}");
            Err(Failure::new(StatusCode::BAD_GATEWAY, "server_error", detail).into())
        }
        Err(failure) if failure.status == StatusCode::GATEWAY_TIMEOUT => {
            Err(Failure { status: StatusCode::BAD_GATEWAY, ..failure }.into())
        }
        Err(failure) => Err(failure.into()),
    }
}

pub async fn list(State(app): State<Shared>, mut request: Request) -> Result<Response, Fault> {
    let caller = enter_active(&app, &mut request).await?;
    let all = app.fleet.tool_list(&caller, None).await?.tools;
    let rows =
        all.iter().map(|it| json!({ "name": it.dotted, "server": it.server, "tool": it.name() }));
    let body = Json(json!({ "tools": rows.collect::<Value>() }));
    Ok(([(header::CACHE_CONTROL, "no-store")], body).into_response())
}

/// With no sessions, there is no stream to GET and nothing to DELETE, and MCP has 405 for both.
pub async fn mcp(State(app): State<Shared>, mut request: Request) -> Result<Response, Fault> {
    let caller = enter_active(&app, &mut request).await?;
    let (mut parts, body) = request.into_parts();
    if parts.method != Method::POST {
        return Ok(
            ([(header::ALLOW, "POST")], super::wrong_method(parts.method).await).into_response()
        );
    }
    let body = request::body_bytes(body).await?;
    let batch = Batch::take(&mut parts, &body);
    let (app, caller, headers) = (&app, &caller, &parts.headers);
    let one = |message: Bytes| async move {
        streamable::post(app, caller.clone(), Some(Group::Chronos), headers, &message).await
    };
    Ok(match batch {
        Some(batch) => Box::pin(batch.answer(one)).await,
        None => one(body).await,
    })
}

/// Every other key hears the same, so none learns whether the path names an agent.
async fn enter(app: &Shared, request: &mut Request) -> Result<(Caller, Arc<Agent>), Failure> {
    let not_its_own = || {
        let why = "This path takes its agent's token, or that of a call which is still running. \
            An agent that keeps one token across calls needs its own, as MCP_GATEWAY_TOKEN.";
        Failure { detail: why.to_owned(), ..Refusal::KeyInvalid.into() }
    };
    let caller = match request::authenticate(app, request.headers(), None).await {
        Err(Error::Refused(Refusal::KeyInvalid)) => return Err(not_its_own()),
        entered => entered?.0,
    };
    let named = segment(request).await?.parse().ok();
    let own = caller.actor().0.and_then(|key| key.agent.as_ref());
    let own = own.filter(|own| Some(own.uuid.0) == named).ok_or_else(not_its_own)?;
    let agent = app.fleet.agent_get(&caller, &own.id)?.agent;
    if agent.card().and_then(|card| card.endpoint()).is_none() {
        let why = "Only an agent with an endpoint uses this path. Others use /mcp.";
        return Err(Failure::new(StatusCode::FORBIDDEN, "no_endpoint", why));
    }
    Ok((caller, agent))
}

async fn enter_active(app: &Shared, request: &mut Request) -> Result<Caller, Failure> {
    match enter(app, request).await? {
        (caller, agent) if agent.standing == Standing::Active => Ok(caller),
        _ => Err(Failure::new(StatusCode::FORBIDDEN, "agent_disabled", "The agent is disabled.")),
    }
}

fn read_tool(field: &Field) -> String {
    let (name, is_text) = field.sound(|it| it.text(1..=1000));
    let parts = name.split_once('.');
    if is_text && parts.is_none_or(|(server, tool)| server.is_empty() || tool.is_empty()) {
        field.refuse("must be `server.tool`");
    }
    name
}
