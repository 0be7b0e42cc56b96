//! The wrapping of replies and errors.

use axum::{
    body::Body,
    extract::Request,
    http::{HeaderName, HeaderValue, StatusCode, header},
    response::Response,
};
use fleetbook_model::{
    input::{Issue, IssueKind, Measure},
    time::Timestamp,
};
use serde::Serialize;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::{failure::Failure, front::App};

pub const API_VERSION: HeaderName = HeaderName::from_static("x-api-version");
const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

pub struct Envelope {
    request_id: HeaderValue,
    is_read: bool,
    now: Timestamp,
}

#[derive(Serialize)]
struct Wrapped<'a, T> {
    success: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<WireError>,
    meta: Meta<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Meta<'a> {
    timestamp: Timestamp,
    timezone: &'static str,
    utc_offset: i8,
    request_id: &'a str,
}

#[derive(Serialize)]
struct WireError {
    code: &'static str,
    message: String,
    #[serde(skip_serializing_if = "Value::is_null")]
    details: Value,
}

impl Envelope {
    pub fn new(app: &App, request: &Request) -> Self {
        let given =
            request.headers().get(REQUEST_ID).filter(|id| !id.is_empty() && id.to_str().is_ok());
        let request_id = given.cloned().unwrap_or_else(|| {
            let mut text = Uuid::encode_buffer();
            HeaderValue::from_str(Uuid::new_v4().hyphenated().encode_lower(&mut text))
                .expect("a UUID is ASCII")
        });
        Self { request_id, is_read: request.method().is_safe(), now: app.fleet.now() }
    }

    pub fn success(&self, status: StatusCode, data: impl Serialize) -> Response {
        self.reply(
            status,
            &Wrapped { success: true, data: Some(data), error: None, meta: self.meta() },
        )
    }

    /// Errors about the key or the origin are sent bare, as the dialect's clients expect.
    pub fn failure(
        &self,
        Failure { status, code, detail, issues, .. }: Failure,
        is_registration: bool,
    ) -> Response {
        let error =
            |code, message: &str, details| WireError { code, message: message.to_owned(), details };
        let bare = |code, message, details| self.reply(status, &error(code, message, details));
        let error = match code {
            "key_missing" | "key_invalid" => {
                return bare("AUTH_REQUIRED", "Authentication required", json!({ "hint": detail }));
            }
            "role_forbids" => {
                return bare("WRITE_FORBIDDEN", "Write access denied", json!({ "hint": detail }));
            }
            "origin_refused" => {
                return bare("CORS_REJECTED", "Origin not allowed by CORS", Value::Null);
            }
            "invalid_request" => {
                let message =
                    if is_registration { "Invalid registration" } else { "Invalid heartbeat" };
                error("VALIDATION_ERROR", message, issues.iter().map(wire_issue).collect())
            }
            "agent_not_found" => error("NOT_FOUND", "Agent not found", Value::Null),
            "not_registered" => error(
                "NOT_FOUND",
                "Agent not registered. Call POST /api/agents/register first.",
                Value::Null,
            ),
            "manifest_bound" | "own_key_needed" | "other_agent" => {
                let required = json!({ "required": ["telemetry:write", "matching-agent-identity-or-agent:write"] });
                error("FORBIDDEN", &detail, required)
            }
            _ => error(plain_code(status), &detail, Value::Null),
        };
        self.reply(
            status,
            &Wrapped::<()> { success: false, data: None, error: Some(error), meta: self.meta() },
        )
    }

    pub fn unsupported_version(&self, requested: &HeaderValue) -> Response {
        let requested = String::from_utf8_lossy(requested.as_bytes());
        let body = json!({ "error": "Unsupported API version", "requested": requested, "supported": ["v1"], "current": "v1" });
        self.reply(StatusCode::BAD_REQUEST, &body)
    }

    fn meta(&self) -> Meta<'_> {
        let request_id = self.request_id.to_str().unwrap_or_default();
        Meta { timestamp: self.now, timezone: "UTC+00:00", utc_offset: 0, request_id }
    }

    fn reply(&self, status: StatusCode, body: &impl Serialize) -> Response {
        let mut text = Vec::with_capacity(1024);
        serde_json::to_writer(&mut text, body).expect("replies have only text keys");
        let mut response = Response::new(Body::from(text));
        *response.status_mut() = status;
        let headers = response.headers_mut();
        headers.insert(
            header::CONTENT_TYPE,
            const { HeaderValue::from_static("application/json; charset=utf-8") },
        );
        headers.insert(
            header::CACHE_CONTROL,
            HeaderValue::from_static(if self.is_read { "private, no-cache" } else { "no-store" }),
        );
        headers.insert(API_VERSION, const { HeaderValue::from_static("v1") });
        headers.insert(REQUEST_ID, self.request_id.clone());
        response
    }
}

fn plain_code(status: StatusCode) -> &'static str {
    match status.as_u16() {
        400 => "VALIDATION_ERROR",
        403 => "FORBIDDEN",
        404 => "NOT_FOUND",
        409 => "CONFLICT",
        413 => "PAYLOAD_TOO_LARGE",
        500.. => "INTERNAL_ERROR",
        _ => "ERROR",
    }
}

/// An issue in the shape that the dialect's validator gives it.
fn wire_issue(issue: &Issue) -> Value {
    let origin = |measure| match measure {
        Measure::Text => "string",
        Measure::Items => "array",
        Measure::Number => "number",
    };
    let mut wire = match &issue.kind {
        IssueKind::WrongType { expected, .. } => {
            json!({ "code": "invalid_type", "expected": expected })
        }
        IssueKind::TooSmall { measure, minimum } => {
            json!({ "code": "too_small", "origin": origin(*measure), "minimum": minimum, "inclusive": true })
        }
        IssueKind::TooBig { measure, maximum } => {
            json!({ "code": "too_big", "origin": origin(*measure), "maximum": maximum, "inclusive": true })
        }
        IssueKind::NotOneOf(values) => json!({ "code": "invalid_value", "values": values }),
        IssueKind::WrongForm(_) => json!({ "code": "invalid_format" }),
        IssueKind::UnknownKeys { keys, .. } => json!({ "code": "unrecognized_keys", "keys": keys }),
        IssueKind::Custom(_) => json!({ "code": "custom" }),
    };
    wire["path"] = json!(issue.path);
    wire["message"] = json!(issue.to_string());
    wire
}
