//! The revisions of the protocol, and which of its two eras a request belongs to.

use axum::http::HeaderMap;
pub use fleetbook_wire::mcp::revision::Era;
use serde_json::{Value, json};

use super::{
    headers,
    rpc::{Code, Invocation, RpcError},
};

const MODERN: &str = "2026-07-28";
/// Newest first. All but the first are legacy.
pub const SUPPORTED: [&str; 5] = [MODERN, "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";

/// `headers` is `None` on a transport that mirrors nothing in them.
pub fn era_of(request: &Invocation, headers: Option<&HeaderMap>) -> Result<Era, RpcError> {
    let Some(declared) = declared(request) else {
        return of_undeclared(request, headers);
    };
    let version = declared.as_str().ok_or_else(|| meta_lacks(VERSION_KEY))?;
    if !meta(request, CAPABILITIES_KEY).is_some_and(Value::is_object) {
        return Err(meta_lacks(CAPABILITIES_KEY));
    }
    headers.map(|headers| headers::check_all(request, headers)).transpose()?;
    named(version)
}

fn of_undeclared(request: &Invocation, headers: Option<&HeaderMap>) -> Result<Era, RpcError> {
    let version = headers.and_then(|headers| headers.get(headers::VERSION));
    let era = match (request.method.as_str(), version) {
        ("server/discover", _) => Era::Modern,
        ("initialize", _) | (_, None) => Era::Legacy,
        (_, Some(version)) => named(&String::from_utf8_lossy(version.as_bytes()))?,
    };
    if era == Era::Modern {
        return Err(meta_lacks(VERSION_KEY));
    }
    headers.map(|headers| headers::check_present(request, headers)).transpose()?;
    Ok(era)
}

fn named(version: &str) -> Result<Era, RpcError> {
    match version {
        MODERN => Ok(Era::Modern),
        _ if SUPPORTED.contains(&version) => Ok(Era::Legacy),
        _ => Err(RpcError {
            data: Some(json!({ "supported": SUPPORTED, "requested": version }).into()),
            ..RpcError::new(Code::UnsupportedVersion, "That revision is not served here.")
        }),
    }
}

/// The revision that a request names in its own body.
pub fn declared(request: &Invocation) -> Option<&Value> {
    meta(request, VERSION_KEY)
}

/// What `initialize` answers: the client's own revision if we have it, or else our newest legacy one.
pub fn negotiate(wanted: &str) -> &'static str {
    let legacy = &SUPPORTED[1..];
    legacy.iter().find(|version| **version == wanted).unwrap_or(&legacy[0])
}

fn meta<'a>(request: &'a Invocation, key: &str) -> Option<&'a Value> {
    request.params.get("_meta")?.get(key)
}

fn meta_lacks(key: &str) -> RpcError {
    RpcError::new(Code::InvalidParams, format!("`params._meta` needs a valid `{key}`."))
}
