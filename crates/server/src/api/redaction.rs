//! Trying the policy's redaction on some text.

use fleetbook_model::{access::Ability, redact::Span};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    body,
    extract::{Answer, Writing, ok},
};

#[derive(Deserialize, ToSchema)]
pub struct RedactionRequest {
    text: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Redacted {
    pub text: String,
    /// Where each thing was in the text that was sent.
    pub spans: Vec<Span>,
}

/// Redact a text as policy would
///
/// Nothing is stored.
#[utoipa::path(post, path = "/v1/redaction", tag = "audit", request_body = RedactionRequest, responses((status = OK, description = "What is left, and what was found.", body = Redacted)))]
pub async fn redaction_try(Writing { app, caller, body }: Writing) -> Answer<Redacted> {
    caller.actor().require(Ability::Oversee)?;
    let RedactionRequest { text } = body::read(&body)?;
    let (text, spans) = app.fleet.redaction_try(&caller, &text)?;
    ok(Redacted { text, spans })
}
