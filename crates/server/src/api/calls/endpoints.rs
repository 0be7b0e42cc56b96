//! Whether an agent takes calls, under which slug, and whether its endpoint answers.

use fleetbook_model::{
    access::Ability,
    identity::{AgentId, Slug},
    probe::ProbeResult,
    refusal::Refusal,
    view::AgentSummary,
};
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
#[utoipa::path(put, path = "/v1/agents/{id}/standing", tag = "agents", params(("id" = String, Path, description = "The agent's id, UUID or slug")), request_body = Enabling, responses((status = OK, description = "The agent.", body = AgentSummary)))]
pub async fn agent_enable(
    Segments(id): Segments<String>,
    Writing { app, caller, body }: Writing,
) -> Answer<AgentSummary> {
    caller.actor().require(Ability::Manage)?;
    let Enabling { enabled } = body::read(&body)?;
    ok(app.fleet.agent_enable(&caller, id, enabled).await?.summary())
}

#[derive(Deserialize, ToSchema)]
pub struct SlugRequest {
    slug: String,
}

/// Hand a slug to an agent
///
/// From the next call, whoever calls that name gets this agent. The agent that had the slug gets one
/// like it, in the same step. `id` may be a UUID.
#[utoipa::path(post, path = "/v1/agents/{id}/slug", tag = "agents", params(("id" = String, Path)), request_body = SlugRequest, responses((status = OK, description = "The agent.", body = AgentSummary)))]
pub async fn slug_hand(
    Segments(id): Segments<String>,
    Writing { app, caller, body }: Writing,
) -> Answer<AgentSummary> {
    caller.actor().require(Ability::Administer)?;
    let SlugRequest { slug } = body::read(&body)?;
    let slug = Slug::of_text(&slug).filter(|it| **it == slug);
    let slug =
        slug.ok_or_else(|| Refusal::invalid("slug", "must be up to 60 of a-z, 0-9 and `-`"))?;
    ok(app.fleet.slug_hand(&caller, id, slug).await?.summary())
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
