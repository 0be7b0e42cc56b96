//! Cards that are kept in the database rather than in a file.

use fleetbook_model::{card::Card, identity::AgentId, view::AgentDetail};

use super::extract::{Answer, Segments, Writing, ok};

/// Set an agent's card
///
/// The agent is created if need be. A card from a file can only be changed in that file.
#[utoipa::path(put, path = "/v1/agents/{id}/card", tag = "cards", params(("id" = String, Path)), request_body = Card, responses((status = OK, description = "The agent with its card.", body = AgentDetail)))]
pub async fn card_put(
    Segments(id): Segments<AgentId>,
    Writing { app, caller, body }: Writing,
) -> Answer<AgentDetail> {
    ok(app.fleet.card_put(&caller, id, &body).await?.detail())
}

/// Take an agent's card away
///
/// The agent keeps its history. Unless it is running, it is archived.
#[utoipa::path(delete, path = "/v1/agents/{id}/card", tag = "cards", params(("id" = String, Path)), responses((status = OK, description = "The agent without a card.", body = AgentDetail)))]
pub async fn card_delete(
    Segments(id): Segments<AgentId>,
    Writing { app, caller, .. }: Writing,
) -> Answer<AgentDetail> {
    ok(app.fleet.card_delete(&caller, id).await?.detail())
}
