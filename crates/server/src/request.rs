//! What every door reads from a request in the same way: the credential, the body and path segments.

use std::{borrow::Cow, time::Duration};

use axum::{
    body::{Body, Bytes, HttpBody},
    http::{HeaderMap, HeaderValue, StatusCode, header, request::Parts},
};
use cookie::Cookie;
use fleetbook_core::{Caller, Credential, Error, Idempotency};
use fleetbook_model::{input, key::KeySecret, refusal::Refusal};
use fleetbook_outbound::sso::Jwt;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use serde_json::{Map, Value};

use crate::{calling::CALL_ID, failure::Failure, front::App, veil};

pub const MAX_BODY_MIB: usize = 1;
const MAX_IDEMPOTENCY_KEY_BYTES: usize = 255;
/// For each 64 MiB that a body may have.
const BODY_PATIENCE: Duration = Duration::from_secs(30);

/// `caller`, whose write happens once if the request has an `Idempotency-Key`.
pub fn once(
    caller: Caller,
    credential: &Credential,
    parts: &Parts,
    body: &[u8],
) -> Result<Caller, Failure> {
    let header = |name| parts.headers.get(name).map(HeaderValue::as_bytes);
    let Some(key) = header("idempotency-key") else { return Ok(caller) };
    if !(1..=MAX_IDEMPOTENCY_KEY_BYTES).contains(&key.len()) {
        let why = "An Idempotency-Key has 1 to 255 bytes.";
        return Err(Failure::bad_request("invalid_header", why));
    }
    let target = parts.uri.path_and_query().map_or("", |target| target.as_str());
    let mut request = vec![parts.method.as_str().as_bytes(), target.as_bytes(), body];
    request.extend(header("x-fleetbook-terms"));
    Ok(caller.once(credential, Idempotency { key, request: &request }))
}

/// Lets a request in by its key, else by its cookie, else as a guest. An agent's key may name the
/// call that it is serving, and then acts under that call's grant.
pub async fn authenticate(
    app: &App,
    headers: &HeaderMap,
    query_key: Option<KeySecret>,
) -> Result<(Caller, Credential), Error> {
    let enter = async |credential| {
        let caller = app.fleet.authenticate(&credential).await?;
        veil::admit(&app.fleet, &caller);
        Ok((caller, credential))
    };
    // OAuth 2.1 has a resource ignore an access token in a URL, which proxies log.
    let query_key = query_key.filter(|it| !Jwt::is_like(it.reveal()));
    if let Some(key) = key_in(headers).or(query_key) {
        let (caller, credential) = enter(Credential::Key(key)).await?;
        let Some(call) = headers.get(CALL_ID) else { return Ok((caller, credential)) };
        return Ok((
            app.fleet.grant_assume(caller, call.to_str().unwrap_or_default())?,
            credential,
        ));
    }
    if let Some(session) = cookie_in(headers, &app.site.cookie_name()) {
        // A cookie left from an ended session is as good as none.
        match enter(Credential::Session(session.as_str().into())).await {
            Err(Error::Refused(_)) => {}
            result => return result,
        }
    }
    // A proxy on this machine must not make guests of everyone who can reach it.
    if headers.keys().any(|name| is_forwarding_header(name.as_str())) {
        return Err(Refusal::KeyMissing.into());
    }
    enter(Credential::Guest).await
}

fn is_forwarding_header(name: &str) -> bool {
    matches!(name, "forwarded" | "via" | "x-real-ip") || name.starts_with("x-forwarded-")
}

fn key_in(headers: &HeaderMap) -> Option<KeySecret> {
    let text = |name| {
        headers
            .get(name)
            .map(|value: &axum::http::HeaderValue| String::from_utf8_lossy(value.as_bytes()))
    };
    let bearer = text(header::AUTHORIZATION).and_then(|value| {
        let (scheme, key) = value.split_once(' ').unwrap_or((&value, ""));
        scheme.eq_ignore_ascii_case("bearer").then(|| key.trim().into())
    });
    bearer.or_else(|| text(header::HeaderName::from_static("x-api-key")).map(|key| (*key).into()))
}

pub fn cookie_in(headers: &HeaderMap, name: &str) -> Option<String> {
    headers.get_all(header::COOKIE).iter().find_map(|line| {
        Cookie::split_parse(String::from_utf8_lossy(line.as_bytes()))
            .flatten()
            .find(|cookie| cookie.name() == name)
            .map(|cookie| cookie.value().to_owned())
    })
}

pub async fn body_bytes(body: Body) -> Result<Bytes, Failure> {
    body_within(body, MAX_BODY_MIB).await
}

pub async fn body_within(body: Body, mib: usize) -> Result<Bytes, Failure> {
    let limit = mib * 1024 * 1024;
    let too_large = || {
        Failure::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            "body_too_large",
            format!("The body is larger than the limit of {mib} MiB."),
        )
    };
    if body.size_hint().lower() > limit as u64 {
        return Err(too_large());
    }
    let patience = BODY_PATIENCE * mib.div_ceil(64) as u32;
    match tokio::time::timeout(patience, Limited::new(body, limit).collect()).await {
        Ok(Ok(collected)) => Ok(collected.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large()),
        Ok(Err(_)) => Err(Failure::bad_request("body_incomplete", "The body was cut short.")),
        Err(_) => Err(Failure::new(
            StatusCode::REQUEST_TIMEOUT,
            "body_too_slow",
            format!("The body did not arrive within {} s.", patience.as_secs()),
        )),
    }
}

/// Parses a body as JSON, whatever type it claims. An empty body is an empty object.
pub fn json(bytes: &[u8]) -> Result<Value, Failure> {
    let malformed = |cause: &dyn std::fmt::Display| {
        Failure::bad_request("malformed_json", format!("The body cannot be read as JSON: {cause}."))
    };
    match encoding_rs::UTF_8.decode(bytes) {
        (_, _, true) => Err(malformed(&"it is not UTF-8")),
        (text, ..) if text.is_empty() => Ok(Value::Object(Map::new())),
        (text, ..) => input::parse(&text).map_err(|error| malformed(&error)),
    }
}

pub fn path_segment(segment: &str) -> Result<Cow<'_, str>, Failure> {
    let decoded = percent_encoding::percent_decode_str(segment).decode_utf8();
    decoded.map_err(|_| {
        Failure::bad_request("malformed_path", "The path has a percent-escape that is not UTF-8.")
    })
}
