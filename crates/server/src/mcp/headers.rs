//! The HTTP headers that mirror a request's body. A proxy may judge a request by them, so they
//! must say what the body says.

use std::borrow::Cow;

use axum::http::{HeaderMap, HeaderName, HeaderValue};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;

use super::{
    revision,
    rpc::{Code, Invocation, RpcError},
};

pub const VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");
pub const SESSION: HeaderName = HeaderName::from_static("mcp-session-id");
const METHOD: HeaderName = HeaderName::from_static("mcp-method");
const NAME: HeaderName = HeaderName::from_static("mcp-name");

const ENCODED: (&str, &str) = ("=?base64?", "?=");

/// The headers that a client sends with `request`. A legacy request has none.
pub fn mirror(request: &Invocation) -> HeaderMap {
    let headers = mirrored(request).filter(|_| revision::declared(request).is_some());
    headers.map(|(name, text)| (name, encode(text))).collect()
}

pub(super) fn check_all(request: &Invocation, headers: &HeaderMap) -> Result<(), RpcError> {
    mirrored(request).try_for_each(|(name, text)| check(headers, name, text))
}

/// A legacy request needs none of the headers, but those that it has must be true.
pub(super) fn check_present(request: &Invocation, headers: &HeaderMap) -> Result<(), RpcError> {
    let mut present = mirrored(request).filter(|(name, _)| headers.contains_key(name));
    present.try_for_each(|(name, text)| check(headers, name, text))
}

fn mirrored(request: &Invocation) -> impl Iterator<Item = (HeaderName, &str)> {
    let name = match request.method.as_str() {
        "tools/call" | "prompts/get" => request.params.get("name"),
        "resources/read" => request.params.get("uri"),
        _ => None,
    };
    let version = revision::declared(request).and_then(Value::as_str);
    [(VERSION, version), (METHOD, Some(&request.method)), (NAME, name.and_then(Value::as_str))]
        .into_iter()
        .filter_map(|(name, text)| Some((name, text?)))
}

fn check(headers: &HeaderMap, name: HeaderName, expected: &str) -> Result<(), RpcError> {
    let mut values = headers.get_all(&name).iter();
    let fault = match (values.next(), values.next()) {
        (Some(value), None)
            if decode(&name, value).is_some_and(|it| *it == *expected.as_bytes()) =>
        {
            return Ok(());
        }
        (Some(_), None) => "does not match the body",
        (Some(_), Some(_)) => "is repeated",
        (None, _) => "is missing",
    };
    Err(RpcError::new(Code::HeaderMismatch, format!("The header `{name}` {fault}.")))
}

fn decode<'a>(name: &HeaderName, value: &'a HeaderValue) -> Option<Cow<'a, [u8]>> {
    let text = value.to_str().ok()?;
    match encoded_part(text).filter(|_| name == NAME) {
        Some(encoded) => BASE64_STANDARD.decode(encoded).ok().map(Cow::Owned),
        None => Some(text.as_bytes().into()),
    }
}

fn encode(text: &str) -> HeaderValue {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_graphic()) && encoded_part(text).is_none();
    let encoded = || [ENCODED.0, &BASE64_STANDARD.encode(text), ENCODED.1].concat();
    let text = if is_plain { text.to_owned() } else { encoded() };
    text.try_into().expect("visible ASCII is a valid header value")
}

fn encoded_part(text: &str) -> Option<&str> {
    text.strip_prefix(ENCODED.0)?.strip_suffix(ENCODED.1)
}
