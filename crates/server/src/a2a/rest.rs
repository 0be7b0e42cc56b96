//! The HTTP+JSON binding, in 1.0.

use axum::{
    extract::{Request, State},
    http::Uri,
    response::Response,
};
use fleetbook_wire::a2a::{Method, Version};
use serde_json::{Value, json};

use super::{
    exchange::{self, Exchange, Form},
    fault::Fault,
};
use crate::{calling, failure::Failure, front::Shared, request};

pub async fn handle(State(app): State<Shared>, request: Request) -> Result<Response, Fault> {
    let (verb, uri) = (request.method().clone(), request.uri().clone());
    let (caller, headers, body) = calling::receive(&app, request).await?;
    // The paths of 0.3 differ, so a request that names no version is not in doubt.
    if exchange::version(&headers, &uri)? == Some(Version::V03) {
        return Err(exchange::unsupported("A2A 0.3 is served only as JSON-RPC."));
    }
    let (to, rest) = exchange::addressee(&uri)?;
    let rest = request::path_segment(rest)?;
    let (path, action) = rest.split_once(':').unwrap_or((&rest, ""));
    let (method, id) = match (verb.as_str(), &*path.split('/').collect::<Vec<_>>(), action) {
        ("POST", ["message"], "send") => (Method::Send, None),
        ("POST", ["message"], "stream") => (Method::Stream, None),
        ("GET", ["tasks"], "") => (Method::List, None),
        ("GET", ["tasks", id], "") => (Method::Get, Some(*id)),
        ("POST", ["tasks", id], "cancel") => (Method::Cancel, Some(*id)),
        ("GET" | "POST", ["tasks", id], "subscribe") => (Method::Subscribe, Some(*id)),
        (_, ["tasks", _, "pushNotificationConfigs", ..], _) => return Err(Fault::no_push()),
        (_, ["extendedAgentCard"], _) => return Err(Fault::no_extended_card()),
        _ => return Err(Failure::no_route(&verb, uri.path()).into()),
    };
    let params = match method {
        Method::Send | Method::Stream => body,
        _ => params(&uri, id).to_string().into(),
    };
    Exchange { app, caller, headers, to, form: Form::Rest }.answer(method, params).await
}

fn params(uri: &Uri, id: Option<&str>) -> Value {
    let mut params = json!({});
    for (name, value) in form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()) {
        let is_typed = matches!(&*name, "historyLength" | "pageSize" | "includeArtifacts");
        let typed = is_typed.then(|| value.to_ascii_lowercase().parse::<Value>().ok()).flatten();
        params[&*name] = typed.unwrap_or_else(|| value.into());
    }
    params["id"] = id.into();
    params
}
