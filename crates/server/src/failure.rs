//! A request that failed, before any door has put it in its own words. Every error becomes an
//! HTTP status here.

use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use fleetbook_core::{Error, StoreError};
use fleetbook_model::{
    input::Issue,
    refusal::{Refusal, RefusalClass},
};
use serde_json::Value;

use crate::calling::CALL_ID;

#[derive(Debug)]
pub struct Failure {
    pub status: StatusCode,
    /// A stable name that programs can match on.
    pub code: &'static str,
    pub detail: String,
    pub issues: Vec<Issue>,
    /// What a program needs in order to act on it.
    pub facts: Vec<(String, Value)>,
}

impl Failure {
    pub fn new(status: StatusCode, code: &'static str, detail: impl Into<String>) -> Self {
        Self { status, code, detail: detail.into(), issues: Vec::new(), facts: Vec::new() }
    }

    pub fn bad_request(code: &'static str, detail: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, code, detail)
    }

    /// The headers that go with it, whatever form its body has.
    pub fn headers(&self) -> HeaderMap {
        // Unless told not to, a cache may keep a 404 or a 410.
        let mut headers =
            HeaderMap::from_iter([(header::CACHE_CONTROL, HeaderValue::from_static("no-store"))]);
        if self.status == StatusCode::UNAUTHORIZED {
            headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        for (name, fact) in [(header::RETRY_AFTER, "retry_after"), (CALL_ID, "execution")] {
            let value =
                self.facts.iter().find(|(known, _)| known == fact).and_then(|(_, it)| it.as_str());
            headers.extend(value.and_then(|value| Some((name, value.parse().ok()?))));
        }
        headers
    }

    pub fn no_route(method: &axum::http::Method, path: &str) -> Self {
        let detail =
            format!("There is no route {method} {path}. /openapi.json lists the native ones.");
        Self::new(StatusCode::NOT_FOUND, "route_not_found", detail)
    }

    pub fn stopping() -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "stopping", "The server is stopping.")
    }

    pub fn foreign_host() -> Self {
        let detail = "The Host header does not name this server. To use another name, start it with --public-url or --allow-host.";
        Self::new(StatusCode::FORBIDDEN, "host_refused", detail)
    }

    pub fn foreign_origin() -> Self {
        Self::new(
            StatusCode::FORBIDDEN,
            "origin_refused",
            "A page from another origin may not use this server.",
        )
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        let (class, code) = refusal.code();
        let status = match class {
            RefusalClass::Invalid => StatusCode::BAD_REQUEST,
            RefusalClass::Unauthenticated => StatusCode::UNAUTHORIZED,
            RefusalClass::Forbidden => StatusCode::FORBIDDEN,
            RefusalClass::NotFound => StatusCode::NOT_FOUND,
            RefusalClass::Conflict => StatusCode::CONFLICT,
            RefusalClass::Gone => StatusCode::GONE,
            RefusalClass::Busy => StatusCode::TOO_MANY_REQUESTS,
            RefusalClass::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            RefusalClass::AgentFailed => StatusCode::BAD_GATEWAY,
            RefusalClass::TimedOut => StatusCode::GATEWAY_TIMEOUT,
            RefusalClass::AgentSaid(status) => {
                StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_GATEWAY)
            }
        };
        let (detail, facts) = (refusal.to_string(), refusal.facts().into_iter().collect());
        let issues = if let Refusal::Invalid(issues) = refusal { issues } else { Vec::new() };
        Self { status, code, detail, issues, facts }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let error = match error {
            Error::Refused(refusal) => return refusal.into(),
            Error::Store(error) => error,
        };
        // The cause is for the log. The caller gets only the outermost words.
        tracing::error!(error = &error as &dyn std::error::Error, "A request failed");
        let (status, code) = match error {
            StoreError::Overloaded(_) => (StatusCode::SERVICE_UNAVAILABLE, "overloaded"),
            StoreError::Panicked | StoreError::Damaged(_) => {
                (StatusCode::INTERNAL_SERVER_ERROR, "internal_error")
            }
            _ => (StatusCode::SERVICE_UNAVAILABLE, "database_unavailable"),
        };
        Self::new(
            status,
            code,
            format!("The request failed: {error}. The server's log has the cause."),
        )
    }
}
