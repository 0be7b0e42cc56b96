//! The tools of a turn, for an agent that is not built in.

use axum::extract::{Request, State};
use fleetbook_core::Page;
use fleetbook_model::access::Ability;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::{
    api::{
        body,
        extract::{Answer, Asking, Writing, ok},
    },
    front::Shared,
};

/// A file of 1 MiB may take six times that as JSON.
const MAX_BODY_MIB: usize = 8;

#[derive(Serialize, ToSchema)]
#[serde(transparent)]
pub struct TurnTool(Value);

/// List the tools of a turn
///
/// Each has a `name`, a `description` and `parameters`, as chat completions define a function. A caller
/// that has no turn in a mission has none.
#[utoipa::path(get, path = "/v1/mission-tools", tag = "missions", responses((status = OK, description = "All of them, on one page.", body = Page<TurnTool>)))]
pub async fn mission_tool_list(Asking { app, caller }: Asking) -> Answer<Page<TurnTool>> {
    ok(Page {
        items: app.fleet.mission_tool_list(&caller).into_iter().map(TurnTool).collect(),
        next: None,
    })
}

#[derive(Deserialize, ToSchema)]
pub struct TurnToolRequest {
    tool: String,
    arguments: Value,
}

/// Use a tool of a turn
///
/// It takes the turn's grant as its key.
#[utoipa::path(post, path = "/v1/mission-tools", tag = "missions", request_body = TurnToolRequest, responses((status = OK, description = "The tool's result.", body = Value)))]
pub async fn mission_tool_use(State(app): State<Shared>, request: Request) -> Answer<Value> {
    let Writing { caller, body, .. } = Writing::read(request, &app, |caller| {
        caller.actor().require(Ability::ToolUse)?;
        Ok(MAX_BODY_MIB)
    })
    .await?;
    let TurnToolRequest { tool, arguments } = body::read(&body)?;
    ok(app.fleet.mission_tool(&caller, &tool, &arguments).await?)
}
