//! Failures in A2A's words.

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use serde_json::{Map, Value, json};

use crate::failure::Failure;

/// One of the protocol's errors: its JSON-RPC code, and its reason.
#[derive(Clone, Copy)]
struct Kind(i16, &'static str);

const PARSE: Kind = Kind(-32700, "INVALID_REQUEST");
const INVALID_REQUEST: Kind = Kind(-32600, "INVALID_REQUEST");
const INVALID_PARAMS: Kind = Kind(-32602, "INVALID_PARAMS");
const UNSUPPORTED: Kind = Kind(-32004, "UNSUPPORTED_OPERATION");
/// The refusals of an agent that reach the caller under their own names.
const PASSED_ON: [Kind; 3] = [
    UNSUPPORTED,
    Kind(-32005, "CONTENT_TYPE_NOT_SUPPORTED"),
    Kind(-32008, "EXTENSION_SUPPORT_REQUIRED"),
];

pub struct Fault(pub Failure);

impl<T: Into<Failure>> From<T> for Fault {
    fn from(failure: T) -> Self {
        Self(failure.into())
    }
}

impl Fault {
    pub fn new(code: &'static str, detail: impl Into<String>) -> Self {
        Self(Failure::bad_request(code, detail))
    }

    pub fn no_push() -> Self {
        Self::new("no_push", "There are no push notifications. Subscribe to the task instead.")
    }

    pub fn no_extended_card() -> Self {
        Self::new("no_extended_card", "There is no extended card. The usual one holds everything.")
    }

    /// `None` for a cause that the protocol has no name for, which its HTTP status then tells.
    fn named(&self) -> Option<Kind> {
        Some(match self.0.code {
            "malformed_json" => PARSE,
            "invalid_rpc" => INVALID_REQUEST,
            "invalid_request" | "invalid_header" => INVALID_PARAMS,
            "method_not_found" => Kind(-32601, "METHOD_NOT_FOUND"),
            "execution_not_found" => Kind(-32001, "TASK_NOT_FOUND"),
            "task_not_cancelable" => Kind(-32002, "TASK_NOT_CANCELABLE"),
            "no_push" => Kind(-32003, "PUSH_NOTIFICATION_NOT_SUPPORTED"),
            // The protocol keeps -32007 for an agent whose card promises an extended one.
            "task_busy" | "task_over" | "no_extended_card" => UNSUPPORTED,
            "version_not_supported" => Kind(-32009, "VERSION_NOT_SUPPORTED"),
            "agent_refused" => {
                let (_, code) = self.0.facts.iter().find(|(name, _)| name == "agent_code")?;
                let code = code.as_str()?;
                PASSED_ON.into_iter().find(|it| code == it.1 || code.parse() == Ok(it.0))?
            }
            _ => return None,
        })
    }

    /// Clients keep an error's message only if they know its code, so the nearest is used.
    fn kind(&self) -> Kind {
        self.named().unwrap_or(match self.0.status.as_u16() {
            400 | 422 => INVALID_PARAMS,
            409 => UNSUPPORTED,
            502 => Kind(-32006, "INVALID_AGENT_RESPONSE"),
            429 | 500.. => Kind(-32603, "INTERNAL_ERROR"),
            _ => INVALID_REQUEST,
        })
    }

    /// As a `google.rpc.ErrorInfo`, whose metadata is all text.
    fn details(&self) -> Value {
        let Failure { code, facts, .. } = &self.0;
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let mut metadata: Map<_, _> =
            facts.iter().map(|(name, value)| (name.clone(), text(value).into())).collect();
        metadata.insert("code".to_owned(), (*code).into());
        json!([{
            "@type": "type.googleapis.com/google.rpc.ErrorInfo",
            "reason": self.kind().1,
            "domain": "a2a-protocol.org",
            "metadata": metadata,
        }])
    }

    pub fn rpc(&self, id: &Value) -> (StatusCode, Value) {
        let error =
            json!({ "code": self.kind().0, "message": self.0.detail, "data": self.details() });
        let status = self.named().map_or(self.0.status, |_| StatusCode::OK);
        (status, json!({ "jsonrpc": "2.0", "id": id, "error": error }))
    }

    pub fn rest(&self) -> (StatusCode, Value) {
        let (status, name) = match self.named() {
            Some(Kind(-32005, _)) => (StatusCode::BAD_REQUEST, "INVALID_ARGUMENT"),
            Some(Kind(-32009..=-32002, _)) => (StatusCode::BAD_REQUEST, "FAILED_PRECONDITION"),
            _ => (self.0.status, status_name(self.0.status)),
        };
        let error = json!({
            "code": status.as_u16(),
            "status": name,
            "message": self.0.detail,
            "details": self.details(),
        });
        (status, json!({ "error": error }))
    }
}

impl IntoResponse for Fault {
    fn into_response(self) -> Response {
        let (status, body) = self.rest();
        (status, self.0.headers(), Json(body)).into_response()
    }
}

/// gRPC's name for a status.
pub fn status_name(status: StatusCode) -> &'static str {
    match status.as_u16() {
        401 => "UNAUTHENTICATED",
        403 => "PERMISSION_DENIED",
        404 => "NOT_FOUND",
        409 => "FAILED_PRECONDITION",
        429 => "RESOURCE_EXHAUSTED",
        502 | 503 => "UNAVAILABLE",
        504 => "DEADLINE_EXCEEDED",
        500.. => "INTERNAL",
        _ => "INVALID_ARGUMENT",
    }
}
