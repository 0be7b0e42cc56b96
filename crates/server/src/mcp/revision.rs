//! Which of the protocol's two eras a request belongs to.

use axum::http::HeaderMap;
use fleetbook_wire::mcp::revision::{CAPABILITIES_KEY, VERSION_KEY};
pub use fleetbook_wire::mcp::revision::{Era, SUPPORTED, negotiate};
use serde_json::{Value, json};

use super::{
    headers,
    rpc::{Code, Invocation, RpcError},
};

/// `headers` is `None` on a transport that mirrors nothing in them.
pub fn era_of(request: &Invocation, headers: Option<&HeaderMap>) -> Result<Era, RpcError> {
    let Some(declared) = declared(request) else {
        return of_undeclared(request, headers);
    };
    let version = declared.as_str().ok_or_else(|| meta_lacks(VERSION_KEY))?;
    if !request.meta(CAPABILITIES_KEY).is_some_and(Value::is_object) {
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
    Era::named(version).ok_or_else(|| RpcError {
        data: Some(json!({ "supported": SUPPORTED, "requested": version }).into()),
        ..RpcError::new(Code::UnsupportedVersion, "That revision is not served here.")
    })
}

/// The revision that a request names in its own body.
pub fn declared(request: &Invocation) -> Option<&Value> {
    request.meta(VERSION_KEY)
}

fn meta_lacks(key: &str) -> RpcError {
    RpcError::new(Code::InvalidParams, format!("`params._meta` needs a valid `{key}`."))
}
