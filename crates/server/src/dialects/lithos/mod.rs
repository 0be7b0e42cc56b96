//! Lithos's tools, its event stream and its audit log.

mod agents;
mod arguments;
mod audit;
mod claims;
mod events;
mod findings;
mod graph;
mod note_edges;
mod notes;
mod records;
mod tasks;

use axum::{Router, routing::get};
use fleetbook_core::Error;
use fleetbook_model::{board::BoardRefusal, refusal::Refusal, time::Timestamp};
use serde_json::{Value, json};

use crate::{
    failure::Failure,
    front::Shared,
    mcp::{Group, Output, ToolError, ToolSet},
};

type Answer = Result<Output, ToolError>;

pub fn tools() -> ToolSet {
    let tools = [
        agents::tools(),
        tasks::tools(),
        claims::tools(),
        graph::tools(),
        findings::tools(),
        notes::tools(),
        note_edges::tools(),
    ];
    ToolSet {
        group: Group::Board,
        render_error: |error| envelope(error, None).into(),
        tools: tools.into_iter().flatten().collect(),
    }
}

pub fn router() -> Router<Shared> {
    Router::new().route("/events", get(events::watch)).route("/audit", get(audit::list))
}

/// Its clients expect a failure as an ordinary result, and branch on `code`.
fn envelope(error: Error, code: Option<&str>) -> Value {
    let Failure { code: own, detail, facts, .. } = error.into();
    let code = code.unwrap_or(if own == "invalid_request" { "invalid_input" } else { own });
    let mut envelope = json!({ "status": "error", "code": code, "message": detail });
    for (key, value) in facts {
        let time = value.as_str().filter(|_| key.ends_with("_at")).and_then(Timestamp::from_iso);
        envelope[key] = time.map_or(value, |at| at.with_offset().into());
    }
    envelope
}

/// Lithos has one code where we have several. `is_meant` picks the refusals that get `code`.
fn recoded(
    result: Result<impl Into<Output>, Error>,
    code: &str,
    is_meant: fn(&BoardRefusal) -> bool,
) -> Answer {
    match result {
        Err(Error::Refused(Refusal::Board(refusal))) if is_meant(&refusal) => {
            Ok(envelope(Refusal::from(refusal).into(), Some(code)).into())
        }
        result => Ok(result?.into()),
    }
}

/// What a list holds for a whole id that no task has.
fn or_empty<T: Default>(result: Result<T, Refusal>) -> Result<T, Refusal> {
    match result {
        Err(Refusal::Board(BoardRefusal::TaskNotFound(_))) => Ok(T::default()),
        result => result,
    }
}
