//! The `fleet_*` tool that hands out the board's work.

use fleetbook_model::{
    access::Ability,
    board::request::{ClaimTerms, Patience, Scope},
    identity::AgentId,
};
use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::{Call, Group, Tool, ToolError, ToolSet, fleet_tools::render_error};

pub fn set() -> ToolSet {
    let claim_next = Tool::new(
        "fleet_claim_next",
        Ability::BoardUse,
        claim_next,
        "Claim the oldest ready task that nobody holds and that your capabilities fit, in one step. \
         It can wait for one. `task` is null if there is none. Complete the task or release the \
         claim when you stop.",
    );
    let claim_next =
        claim_next.takes::<Taker>().takes::<Patience>().takes::<Scope>().takes::<ClaimTerms>();
    ToolSet { group: Group::Fleet, render_error, tools: vec![claim_next.waits()] }
}

#[derive(Deserialize, ToSchema)]
struct Taker {
    /// Your agent id. It is needed only if your key belongs to no agent.
    agent: Option<AgentId>,
}

async fn claim_next(call: Call) -> Result<Value, ToolError> {
    let worker = call.app.fleet.worker(&call.caller, call.part::<Taker>()?.agent)?;
    let claimed =
        call.app.fleet.task_claim_next(&worker, call.part()?, call.part()?, call.part()?).await?;
    Ok(claimed.map_or(json!({ "task": null, "claim": null }), |claimed| json!(claimed)))
}
