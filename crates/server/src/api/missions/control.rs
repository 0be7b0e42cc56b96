//! Starting and steering a mission.

use fleetbook_model::{
    access::Ability,
    mission::{MissionRequest, MissionView, Resumption},
};
use serde::Deserialize;
use utoipa::ToSchema;

use crate::api::{
    body,
    extract::{Answer, Segments, Writing, created, ok},
};

/// Start a mission
#[utoipa::path(post, path = "/v1/missions", tag = "missions", request_body = MissionRequest, responses((status = CREATED, description = "The mission, which is being planned.", body = MissionView)))]
pub async fn mission_start(Writing { app, caller, body }: Writing) -> Answer<MissionView> {
    caller.actor().require(Ability::Call)?;
    created(app.fleet.mission_start(&caller, MissionRequest::read(&body)?).await?)
}

/// Pause a mission
///
/// The turns that are under way go on to their ends, and no other begins.
#[utoipa::path(post, path = "/v1/missions/{id}/pause", tag = "missions", params(("id" = i64, Path)), responses((status = OK, description = "The mission.", body = MissionView)))]
pub async fn mission_pause(
    Segments(id): Segments<i64>,
    Writing { app, caller, .. }: Writing,
) -> Answer<MissionView> {
    ok(app.fleet.mission_pause(&caller, id).await?)
}

/// Resume a mission that is paused or blocked
///
/// Each blocked task begins afresh.
#[utoipa::path(post, path = "/v1/missions/{id}/resume", tag = "missions", params(("id" = i64, Path)), request_body = Resumption, responses((status = OK, description = "The mission.", body = MissionView)))]
pub async fn mission_resume(
    Segments(id): Segments<i64>,
    Writing { app, caller, body }: Writing,
) -> Answer<MissionView> {
    caller.actor().require(Ability::Administer)?;
    ok(app.fleet.mission_resume(&caller, id, Resumption::read(&body)?).await?)
}

/// Cancel a mission, or reject its diff
#[utoipa::path(post, path = "/v1/missions/{id}/cancel", tag = "missions", params(("id" = i64, Path)), responses((status = OK, description = "The mission.", body = MissionView)))]
pub async fn mission_cancel(
    Segments(id): Segments<i64>,
    Writing { app, caller, .. }: Writing,
) -> Answer<MissionView> {
    ok(app.fleet.mission_cancel(&caller, id).await?)
}

#[derive(Deserialize, ToSchema)]
pub struct MissionAcceptance {
    /// That of the diff which you have read.
    digest: String,
}

/// Apply a validated mission's diff to its project
///
/// All of it reaches the working tree, or none. Nothing is committed.
#[utoipa::path(post, path = "/v1/missions/{id}/accept", tag = "missions", params(("id" = i64, Path)), request_body = MissionAcceptance, responses((status = OK, description = "The mission.", body = MissionView)))]
pub async fn mission_accept(
    Segments(id): Segments<i64>,
    Writing { app, caller, body }: Writing,
) -> Answer<MissionView> {
    caller.actor().require(Ability::Administer)?;
    let MissionAcceptance { digest } = body::read(&body)?;
    ok(app.fleet.mission_accept(&caller, id, digest).await?)
}
