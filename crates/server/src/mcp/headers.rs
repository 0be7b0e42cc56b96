//! The HTTP headers that mirror a request's body. A proxy may judge a request by them, so they
//! must say what the body says.

use axum::http::{HeaderMap, HeaderName, HeaderValue};
use fleetbook_outbound::mcp::Client;
use fleetbook_wire::mcp::mirror;
use serde_json::Value;
use uuid::Uuid;

use super::{
    revision::{self, Era},
    rpc::{Code, Invocation, RpcError},
};

pub const VERSION: HeaderName = HeaderName::from_static(mirror::VERSION);
pub const SESSION: HeaderName = HeaderName::from_static(mirror::SESSION);
const METHOD: HeaderName = HeaderName::from_static(mirror::METHOD);
const NAME: HeaderName = HeaderName::from_static(mirror::NAME);

/// The headers that a client sends with `request`, which may call `tool`. A legacy request has none.
pub fn mirror(request: &Invocation, tool: Option<&Value>) -> HeaderMap {
    if revision::declared(request).is_none() {
        return HeaderMap::new();
    }
    let given = tool.into_iter().flat_map(|tool| parameters(tool, request));
    let given = given.filter_map(|(name, text)| Some((name, encode(&text?))));
    mirrored(request).map(|(name, text)| (name, encode(text))).chain(given).collect()
}

/// Whether a tool wants any of its arguments mirrored.
pub fn has_parameters(tool: &Value) -> bool {
    !mirror::parameters(tool, &Value::Null).is_empty()
}

pub(super) fn session(headers: &HeaderMap) -> Option<Uuid> {
    Uuid::try_parse_ascii(headers.get(SESSION)?.as_bytes()).ok()
}

pub(super) fn set_session(headers: &mut HeaderMap, session: Uuid) {
    headers.insert(SESSION, encode(&session.simple().to_string()));
}

/// The client of a request, with the `Mcp-Param-*` headers that are to go on with it.
pub(super) fn client(era: Era, request: &Invocation, headers: &HeaderMap) -> Client {
    let given =
        headers.iter().filter(|(name, _)| name.as_str().starts_with(mirror::PARAMETER_PREFIX));
    let given =
        given.filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.into())));
    Client { headers: given.collect(), ..Client::of(era, &request.params) }
}

pub(super) fn check_all(request: &Invocation, headers: &HeaderMap) -> Result<(), RpcError> {
    mirrored(request).try_for_each(|(name, text)| check(headers, name, Some(text)))
}

/// A legacy request needs none of the headers, but those that it has must be true.
pub(super) fn check_present(request: &Invocation, headers: &HeaderMap) -> Result<(), RpcError> {
    let mut present = mirrored(request).filter(|(name, _)| headers.contains_key(name));
    present.try_for_each(|(name, text)| check(headers, name, Some(text)))
}

pub(super) fn check_parameters(
    tool: &Value,
    request: &Invocation,
    era: Era,
    headers: &HeaderMap,
) -> Result<(), RpcError> {
    let mut due = parameters(tool, request)
        .filter(|(name, _)| era == Era::Modern || headers.contains_key(name));
    due.try_for_each(|(name, text)| check(headers, name, text.as_deref()))
}

fn mirrored(request: &Invocation) -> impl Iterator<Item = (HeaderName, &str)> {
    let name = mirror::name(&request.method, &request.params);
    let version = revision::declared(request).and_then(Value::as_str);
    [(VERSION, version), (METHOD, Some(&request.method)), (NAME, name)]
        .into_iter()
        .filter_map(|(name, text)| Some((name, text?)))
}

fn parameters(
    tool: &Value,
    request: &Invocation,
) -> impl Iterator<Item = (HeaderName, Option<String>)> {
    let all = mirror::parameters(tool, request.params.get("arguments").unwrap_or(&Value::Null));
    all.into_iter().filter_map(|(name, text)| Some((name.try_into().ok()?, text)))
}

fn check(headers: &HeaderMap, name: HeaderName, expected: Option<&str>) -> Result<(), RpcError> {
    let says = |value: &HeaderValue| match value.to_str() {
        Ok(text) if name == VERSION || name == METHOD => Some(text) == expected,
        Ok(text) => mirror::decode(text).is_some_and(|text| Some(&*text) == expected),
        Err(_) => false,
    };
    let mut values = headers.get_all(&name).iter();
    let fault = match (values.next(), values.next()) {
        (Some(value), None) if says(value) => return Ok(()),
        (None, _) if expected.is_none() => return Ok(()),
        (Some(_), None) => "does not match the body",
        (Some(_), Some(_)) => "is repeated",
        (None, _) => "is missing",
    };
    Err(RpcError::new(Code::HeaderMismatch, format!("The header `{name}` {fault}.")))
}

fn encode(text: &str) -> HeaderValue {
    HeaderValue::from_str(&mirror::encode(text)).expect("encoded text is visible ASCII")
}
