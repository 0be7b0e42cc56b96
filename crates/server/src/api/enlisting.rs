//! Adding an agent from its A2A card.

use axum::http::StatusCode;
use fleetbook_core::Enlistment;
use fleetbook_model::{access::Ability, view::AgentDetail};

use super::{
    body,
    extract::{Answer, Reply, Writing},
};

/// Add an agent from its A2A card
///
/// The card is fetched now. It only describes the agent, which gets the least authority.
#[utoipa::path(post, path = "/v1/imports/a2a", tag = "cards", request_body = Enlistment, responses((status = CREATED, description = "The agent with its card.", body = AgentDetail)))]
pub async fn a2a_import(Writing { app, caller, body }: Writing) -> Answer<AgentDetail> {
    caller.actor().require(Ability::Manage)?;
    let agent = app.fleet.agent_enlist(&caller, body::read(&body)?).await?;
    Ok(Reply(StatusCode::CREATED, agent.detail()))
}
