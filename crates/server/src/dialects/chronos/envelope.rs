//! Replies and errors in Chronos's form.

use axum::{
    http::StatusCode,
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};

use crate::{api::Reply, failure::Failure, openai};

pub struct Fault(Failure);

pub type Answer = Result<Reply<Value>, Fault>;

/// Every success is a 200.
pub fn ok(body: impl Into<Value>) -> Answer {
    Ok(Reply(StatusCode::OK, body.into()))
}

/// What Chronos's database layer says of a row that it has deleted.
pub fn deleted() -> Answer {
    ok(json!({ "raw": [], "affected": 1 }))
}

impl<T: Into<Failure>> From<T> for Fault {
    fn from(failure: T) -> Self {
        Self(failure.into())
    }
}

impl IntoResponse for Fault {
    fn into_response(self) -> Response {
        // OpenAI's clients use these routes too.
        openai::refusal(self.0, error)
    }
}

pub fn error(Failure { status, code, detail, facts, .. }: Failure) -> Value {
    let mut body = json!({
        "statusCode": status.as_u16(), "success": false, "message": detail, "stack": {}, "code": code,
    });
    if status == StatusCode::UNAUTHORIZED {
        body["error"] = "Unauthorized Access".into();
    }
    facts.into_iter().for_each(|(name, value)| body[name] = value);
    body
}
