//! Sub-agents.

use axum::http::StatusCode;
use fleetbook_model::{
    key::{Key, KeySecret},
    spawn::SpawnRequest,
    view::AgentDetail,
};
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    extract::{Answer, Writing, created},
    prompt,
};
use crate::failure::Failure;

#[derive(Serialize, ToSchema)]
pub struct SubAgent {
    agent: AgentDetail,
    key: Key,
    secret: KeySecret,
    /// Put this at the top of the sub-agent's instructions. It holds the secret.
    prompt: String,
}

/// Spawn a sub-agent
///
/// It gets the next free name, a card within its spawner's, and an expiring key for itself alone.
#[utoipa::path(post, path = "/v1/spawns", tag = "spawns", request_body = Option<SpawnRequest>, responses((status = CREATED, description = "The sub-agent, not yet heard from.", body = SubAgent)))]
pub async fn spawn(Writing { app, caller, body }: Writing) -> Answer<SubAgent> {
    let spawned = app.fleet.spawn(&caller, &body).await?;
    let prompt = prompt::for_sub_agent(&app.site.url(), &spawned);
    created(SubAgent {
        agent: spawned.sighting.detail(),
        key: spawned.key.key,
        secret: spawned.key.secret,
        prompt,
    })
}

/// Start the sequence of names again
///
/// A name is then reused unless its holder is still working. The old holder and its key are removed.
#[utoipa::path(post, path = "/v1/spawns/reset", tag = "spawns", responses((status = NO_CONTENT, description = "The sequence is at its start.")))]
pub async fn spawn_sequence_reset(
    Writing { app, caller, .. }: Writing,
) -> Result<StatusCode, Failure> {
    app.fleet.spawn_sequence_reset(&caller).await?;
    Ok(StatusCode::NO_CONTENT)
}
