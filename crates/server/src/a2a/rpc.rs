//! The JSON-RPC binding, in 1.0 and 0.3.

use axum::{
    body::Bytes,
    extract::{Request, State},
    response::Response,
};
use fleetbook_model::{input, text::abridged};
use fleetbook_wire::a2a::{Method, Version};
use serde::Deserialize;
use serde_json::{Value, value::RawValue};

use super::{
    exchange::{self, Exchange, Form},
    fault::Fault,
};
use crate::{calling, front::Shared, request};

#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(default)]
    jsonrpc: Value,
    #[serde(default)]
    id: Value,
    #[serde(default)]
    method: Value,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
}

pub async fn handle(State(app): State<Shared>, request: Request) -> Response {
    let mut form = Form::Rpc(Value::Null, Version::V1);
    let answer = answer(app, request, &mut form).await;
    answer.unwrap_or_else(|fault| form.refuse(&fault))
}

/// Sets `form` as soon as the request's id is known.
async fn answer(app: Shared, request: Request, form: &mut Form) -> Result<Response, Fault> {
    let uri = request.uri().clone();
    let (caller, headers, body) = calling::receive(&app, request).await?;
    let Envelope { jsonrpc, id, method, params } = envelope(&body)?;
    if !(id.is_string() || id.is_number() || id.is_null()) {
        return Err(invalid());
    }
    *form = Form::Rpc(id.clone(), Version::V1);
    let name = method.as_str().filter(|_| jsonrpc == "2.0").ok_or_else(invalid)?;
    let version = exchange::version(&headers, &uri)?.unwrap_or(Version::V03);
    let (method, its) = Method::read(name).ok_or_else(|| unknown(name))?;
    if its != version {
        let its = its.as_str();
        let detail = format!("`{name}` is a method of A2A {its}. Send `A2A-Version: {its}`.");
        return Err(exchange::unsupported(detail));
    }
    let params = params.map_or(Bytes::from_static(b"{}"), |it| body.slice_ref(it.get().as_bytes()));
    let (to, form) = (exchange::addressee(&uri)?.0, Form::Rpc(id, version));
    Exchange { app, caller, headers, to, form }.answer(method, params).await
}

fn envelope(body: &[u8]) -> Result<Envelope<'_>, Fault> {
    let text = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body).trim_ascii_start();
    // Serde would also read a list as one.
    let read = text.starts_with(b"{").then(|| input::decode(text).ok()).flatten();
    read.ok_or_else(|| request::json(body).map_or_else(Fault, |_| invalid()))
}

fn invalid() -> Fault {
    let detail = "The body must be one JSON-RPC 2.0 request, with `jsonrpc`, `id` and `method`.";
    Fault::new("invalid_rpc", detail)
}

fn unknown(method: &str) -> Fault {
    match method {
        "GetExtendedAgentCard" | "agent/getAuthenticatedExtendedCard" => Fault::no_extended_card(),
        "CreateTaskPushNotificationConfig"
        | "GetTaskPushNotificationConfig"
        | "ListTaskPushNotificationConfigs"
        | "DeleteTaskPushNotificationConfig" => Fault::no_push(),
        _ if method.starts_with("tasks/pushNotificationConfig/") => Fault::no_push(),
        _ => Fault::new("method_not_found", format!("A2A has no `{}`.", abridged(method, 100))),
    }
}
