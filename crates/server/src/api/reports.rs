//! Registering, heartbeats and deregistering.

use fleetbook_model::{
    identity::AgentId,
    presence::{Activity, Presence},
    report::{Heartbeat, Registration, Spelling},
    view::AgentDetail,
};
use serde::Serialize;
use utoipa::ToSchema;

use super::extract::{Answer, Segments, Writing, created, ok};

/// Register an agent, or update it
#[utoipa::path(post, path = "/v1/agents", tag = "agents", request_body = Registration, responses((status = CREATED, description = "The agent, now alive.", body = AgentDetail)))]
pub async fn agent_register(Writing { app, caller, body }: Writing) -> Answer<AgentDetail> {
    created(app.fleet.agent_register(&caller, &body, &Spelling::NATIVE).await?.detail())
}

#[derive(Serialize, ToSchema)]
pub struct HeartbeatReceipt {
    id: AgentId,
    presence: Presence,
    activity: Activity,
    /// How long the agent may now be silent. Send three heartbeats in that time.
    timeout_ms: u64,
}

/// Send a heartbeat
///
/// An agent with a card needs no registration first. The codes `not_registered` and
/// `instance_replaced` mean that the agent must register again.
#[utoipa::path(post, path = "/v1/agents/{id}/heartbeat", tag = "agents", params(("id" = String, Path)), request_body = Option<Heartbeat>, responses((status = OK, description = "The agent is alive.", body = HeartbeatReceipt)))]
pub async fn agent_heartbeat(
    Segments(id): Segments<AgentId>,
    Writing { app, caller, body }: Writing,
) -> Answer<HeartbeatReceipt> {
    let sighting = app.fleet.agent_heartbeat(&caller, id.clone(), &body, &Spelling::NATIVE).await?;
    let (presence, activity) = (sighting.agent.presence, sighting.agent.activity);
    ok(HeartbeatReceipt { id, presence, activity, timeout_ms: sighting.timeout.as_millis() as u64 })
}

#[derive(Serialize, ToSchema)]
pub struct Deregistered {
    /// False if a card keeps the agent on the roster.
    removed: bool,
}

/// Deregister an agent
///
/// It is removed, with its keys and its sub-agents. An agent with a card of its own only loses
/// its profile, and lapses.
#[utoipa::path(delete, path = "/v1/agents/{id}", tag = "agents", params(("id" = String, Path)), responses((status = OK, description = "The registration has ended.", body = Deregistered)))]
pub async fn agent_deregister(
    Segments(id): Segments<AgentId>,
    Writing { app, caller, .. }: Writing,
) -> Answer<Deregistered> {
    ok(Deregistered { removed: app.fleet.agent_deregister(&caller, id).await? })
}
