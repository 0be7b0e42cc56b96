//! Runs of an agent's program.

use fleetbook_model::{
    identity::{AgentId, InstanceId},
    key::KeySecret,
    view::AgentSummary,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::extract::{Answer, Segments, Writing, created, ok};

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct InstanceStarted {
    pub instance: InstanceId,
    /// The agent asked for or, if that was live, a numbered one under the same card.
    pub agent: AgentSummary,
    /// A key for this agent alone, which dies with the instance. A `shared` caller gets none.
    pub secret: Option<KeySecret>,
    pub timeout_ms: u64,
}

/// Start an instance of an agent
#[utoipa::path(post, path = "/v1/agents/{id}/instances", tag = "instances", params(("id" = String, Path)), responses((status = CREATED, description = "The instance, now alive.", body = InstanceStarted)))]
pub async fn instance_start(
    Segments(id): Segments<AgentId>,
    Writing { app, caller, .. }: Writing,
) -> Answer<InstanceStarted> {
    let started = app.fleet.instance_start(&caller, id).await?;
    created(InstanceStarted {
        instance: started.instance,
        agent: started.sighting.summary(),
        secret: started.key.map(|issued| issued.secret),
        timeout_ms: started.sighting.timeout.as_millis() as u64,
    })
}

/// End an instance
#[utoipa::path(delete, path = "/v1/agents/{id}/instances/{instance}", tag = "instances", params(("id" = String, Path), ("instance" = InstanceId, Path)), responses((status = OK, description = "The agent, now lapsed.", body = AgentSummary)))]
pub async fn instance_end(
    Segments((id, instance)): Segments<(AgentId, InstanceId)>,
    Writing { app, caller, .. }: Writing,
) -> Answer<AgentSummary> {
    ok(app.fleet.instance_end(&caller, id, instance).await?.summary())
}
