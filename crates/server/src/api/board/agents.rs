//! Archiving and merging agents.

use std::time::Duration;

use fleetbook_model::{identity::AgentId, time::Timestamp};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::request::{Acting, Nothing, Working};
use crate::api::extract::{Answer, Segments, ok};

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct AgentArchived {
    pub id: AgentId,
    pub archived_at: Timestamp,
    pub already_archived: bool,
}

/// Take an agent off the lists until its next write
///
/// Its history and its claims stay.
#[utoipa::path(post, path = "/v1/agents/{id}/archive", tag = "agents", params(("id" = String, Path), Acting), responses((status = OK, description = "When it was archived.", body = AgentArchived)))]
pub async fn agent_archive(
    Segments(id): Segments<AgentId>,
    work: Working,
) -> Answer<AgentArchived> {
    let Nothing {} = work.read()?;
    let (archived_at, already_archived) =
        work.app.fleet.agent_archive(&work.worker, id.clone()).await?;
    ok(AgentArchived { id, archived_at, already_archived })
}

#[derive(Deserialize, ToSchema)]
pub struct IdleArchive {
    /// How long an agent must have been silent.
    idle_seconds: u32,
    /// Whether only to say which agents would be archived.
    dry_run: Option<bool>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct IdleArchived {
    pub archived: Vec<AgentId>,
    pub dry_run: bool,
}

/// Archive the agents that have been silent for a time
///
/// It spares those with a live claim, those never heard from, and those that the key may not archive.
#[utoipa::path(post, path = "/v1/board/archive-idle", tag = "agents", params(Acting), request_body = IdleArchive, responses((status = OK, description = "Which were archived.", body = IdleArchived)))]
pub async fn agent_archive_idle(work: Working) -> Answer<IdleArchived> {
    let IdleArchive { idle_seconds, dry_run } = work.read()?;
    let (span, dry_run) = (Duration::from_secs(idle_seconds.into()), dry_run == Some(true));
    let archived = work.app.fleet.agent_archive_idle(&work.worker, span, dry_run).await?;
    ok(IdleArchived { archived, dry_run })
}

#[derive(Deserialize, ToSchema)]
pub struct AgentMerge {
    /// The agent to keep.
    into: AgentId,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct AgentMerged {
    pub id: AgentId,
    /// The agent that now has the duplicate's history.
    pub into: AgentId,
}

/// Merge a duplicate agent into another
///
/// The other gets its tasks, claims, findings, notes and later writes. It cannot be undone.
#[utoipa::path(post, path = "/v1/agents/{id}/merge", tag = "agents", params(("id" = String, Path), Acting), request_body = AgentMerge, responses((status = OK, description = "The two agents.", body = AgentMerged)))]
pub async fn agent_merge(Segments(id): Segments<AgentId>, work: Working) -> Answer<AgentMerged> {
    let AgentMerge { into } = work.read()?;
    ok(AgentMerged { into: work.app.fleet.agent_merge(&work.worker, id.clone(), into).await?, id })
}
