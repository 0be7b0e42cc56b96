//! Whether an agent takes calls, and whether its endpoint answers.

use fleetbook_model::{access::Ability, identity::AgentId, probe::ProbeResult, view::AgentSummary};
use serde::Deserialize;
use utoipa::ToSchema;

use crate::api::{
    body,
    extract::{Answer, Asking, Segments, Writing, ok},
};

#[derive(Deserialize, ToSchema)]
pub struct Enabling {
    pub enabled: bool,
}

/// Disable or enable an agent
///
/// A disabled agent is neither called nor probed, and may not send or call. Its open calls end.
#[utoipa::path(put, path = "/v1/agents/{id}/standing", tag = "agents", params(("id" = String, Path)), request_body = Enabling, responses((status = OK, description = "The agent.", body = AgentSummary)))]
pub async fn agent_enable(
    Segments(id): Segments<AgentId>,
    Writing { app, caller, body }: Writing,
) -> Answer<AgentSummary> {
    caller.actor().require(Ability::Administer)?;
    let Enabling { enabled } = body::read(&body)?;
    ok(app.fleet.agent_enable(&caller, id, enabled).await?.summary())
}

/// Test the connection to an agent
///
/// It is probed now, with its auth. Its presence stays as it is.
#[utoipa::path(post, path = "/v1/agents/{id}/probe", tag = "agents", params(("id" = String, Path)), responses((status = OK, description = "What the probe found.", body = ProbeResult)))]
pub async fn agent_probe(
    Segments(id): Segments<AgentId>,
    Writing { app, caller, .. }: Writing,
) -> Answer<ProbeResult> {
    ok(app.fleet.agent_probe(&caller, &id).await?)
}

/// Get an agent's last health probe
#[utoipa::path(get, path = "/v1/agents/{id}/probe", tag = "agents", params(("id" = String, Path)), responses((status = OK, description = "What it found, or `null` if there has been none since the server started.", body = Option<ProbeResult>)))]
pub async fn agent_last_probe(
    Segments(id): Segments<AgentId>,
    Asking { app, caller }: Asking,
) -> Answer<Option<ProbeResult>> {
    ok(app.fleet.agent_last_probe(&caller, &id)?)
}
