//! One request to the door, and the form that its answers take.

use axum::{
    Json,
    body::{Body, Bytes},
    http::{HeaderMap, HeaderValue, StatusCode, Uri, header},
    response::{IntoResponse, Response},
};
use fleetbook_core::Caller;
use fleetbook_wire::a2a::{Method, Version, convert};
use serde_json::Value;

use super::{fault::Fault, send, tasks};
use crate::{calling, failure::Failure, front::Shared, request};

pub struct Exchange {
    pub app: Shared,
    pub caller: Caller,
    pub headers: HeaderMap,
    /// The agent that the path names.
    pub to: String,
    pub form: Form,
}

#[derive(Clone)]
pub enum Form {
    /// With the request's id.
    Rpc(Value, Version),
    Rest,
}

impl Exchange {
    pub async fn answer(self, method: Method, params: Bytes) -> Result<Response, Fault> {
        match method {
            Method::Send => send::send(self, params, false).await,
            Method::Stream => send::send(self, params, true).await,
            // Boxed, so that a send does not carry its size.
            _ => Box::pin(tasks::answer(self, method, request::json(&params)?)).await,
        }
    }
}

impl Form {
    pub fn version(&self) -> Version {
        match self {
            Self::Rpc(_, version) => *version,
            Self::Rest => Version::V1,
        }
    }

    /// The body for a `result` that is already in this form's version.
    pub fn wrap(&self, result: Bytes) -> Bytes {
        let Self::Rpc(id, _) = self else { return result };
        let id = id.to_string();
        [br#"{"jsonrpc":"2.0","id":"#, id.as_bytes(), br#","result":"#, &result, b"}"]
            .concat()
            .into()
    }

    /// The body for an event of 1.0, or for the result of a send.
    pub fn event(&self, event: Value) -> Bytes {
        self.wrap(convert::event(event, self.version()).to_string().into())
    }

    pub fn reply(&self, result: &Value) -> Response {
        let headers = [
            (header::CONTENT_TYPE, HeaderValue::from_static("application/json")),
            (header::CACHE_CONTROL, HeaderValue::from_static("no-store")),
        ];
        (headers, Body::from(self.wrap(result.to_string().into()))).into_response()
    }

    pub fn error(&self, fault: &Fault) -> (StatusCode, Value) {
        match self {
            Self::Rpc(id, _) => fault.rpc(id),
            Self::Rest => fault.rest(),
        }
    }

    pub fn refuse(&self, fault: &Fault) -> Response {
        let (status, body) = self.error(fault);
        (status, fault.0.headers(), Json(body)).into_response()
    }
}

/// The agent that a path of this door names, and what follows that.
pub fn addressee(uri: &Uri) -> Result<(String, &str), Failure> {
    let path = uri.path().strip_prefix("/a2a/").unwrap_or_default();
    let (name, rest) = path.split_once('/').unwrap_or((path, ""));
    Ok((request::path_segment(name)?.into_owned(), rest))
}

/// The version that a request names, in its header or else its query.
pub fn version(headers: &HeaderMap, uri: &Uri) -> Result<Option<Version>, Fault> {
    let in_query = || {
        let mut pairs = form_urlencoded::parse(uri.query()?.as_bytes());
        pairs.find(|(name, _)| name.eq_ignore_ascii_case("a2a-version")).map(|(_, value)| value)
    };
    let named = calling::text(headers, "a2a-version").map(Into::into).or_else(in_query);
    let Some(named) = named.filter(|named| !named.is_empty()) else { return Ok(None) };
    let is_named = |version: &Version| {
        let patch = named.strip_prefix(version.as_str());
        patch.is_some_and(|patch| patch.is_empty() || patch.starts_with('.'))
    };
    let known = [Version::V1, Version::V03].into_iter().find(is_named);
    known.map(Some).ok_or_else(|| unsupported("A2A-Version must be 1.0 or 0.3."))
}

pub fn unsupported(detail: impl Into<String>) -> Fault {
    Fault::new("version_not_supported", detail)
}
