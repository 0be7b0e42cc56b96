//! Errors in the native API: RFC 9457, with a stable `code`.

use axum::{
    Json,
    http::{Method, StatusCode, Uri, header},
    response::{IntoResponse, Response},
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use crate::failure::Failure;

pub const MEDIA_TYPE: &str = "application/problem+json";

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Problem {
    #[serde(rename = "type")]
    pub kind: String,
    pub title: String,
    pub status: u16,
    /// A stable name for the cause.
    pub code: String,
    pub detail: String,
    /// For `invalid_request`: everything that is wrong with the body.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<FieldError>,
    /// Such as the `holder` of a claim, or the `candidates` for a prefix.
    #[serde(flatten)]
    pub facts: Map<String, Value>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct FieldError {
    /// Such as `capabilities[0].name`. Empty for the whole body.
    pub field: String,
    pub detail: String,
}

impl From<Failure> for Problem {
    fn from(Failure { status, code, detail, issues, facts }: Failure) -> Self {
        Self {
            kind: "about:blank".to_owned(),
            title: status.canonical_reason().unwrap_or_default().to_owned(),
            status: status.as_u16(),
            code: code.to_owned(),
            detail,
            facts: facts.into_iter().collect(),
            errors: issues
                .iter()
                .map(|issue| FieldError { field: issue.place(), detail: issue.to_string() })
                .collect(),
        }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let kind = [(header::CONTENT_TYPE, MEDIA_TYPE)];
        (self.status, self.headers(), kind, Json(Problem::from(self))).into_response()
    }
}

pub async fn method_not_allowed(method: Method, uri: Uri) -> Failure {
    let detail =
        format!("{} does not take {method}. The Allow header lists what it takes.", uri.path());
    Failure::new(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", detail)
}
