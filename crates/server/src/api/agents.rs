//! Reading the roster.

use fleetbook_core::Page;
use fleetbook_model::{
    discovery::AgentFilter,
    event::EventCursor,
    identity::{AgentId, AgentNumber},
    presence::Presence,
    time::Timestamp,
    view::{AgentDetail, AgentSummary},
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{
    extract::{Answer, Asking, Segments, ok},
    query::{AgentQuery, Paging, Queries, Query, page_size},
};

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct AgentList {
    /// In order of first appearance.
    pub items: Vec<AgentSummary>,
    /// The cursor of the next page, if there is one.
    pub next: Option<String>,
    /// Watch from the first page's value, and the pages plus the events equal the roster.
    pub events_cursor: EventCursor,
}

/// List agents
#[utoipa::path(get, path = "/v1/agents", tag = "agents", params(Paging<i64>, AgentQuery), responses((status = OK, description = "A page of agents.", body = AgentList)))]
pub async fn agent_list(
    Asking { app, caller }: Asking,
    query: Queries<Paging<i64>, AgentQuery>,
) -> Answer<AgentList> {
    let (paging, filter) = (query.0, AgentFilter::from(query.1));
    let page = app.fleet.agent_list(
        &caller,
        &filter,
        paging.cursor.map(AgentNumber),
        page_size(paging.limit),
    )?;
    let items = page.sightings.iter().map(|sighting| AgentSummary {
        runtime_warnings: filter.runtime_warnings(&sighting.agent).unwrap_or_default(),
        ..sighting.summary()
    });
    ok(AgentList {
        items: items.collect(),
        next: page.next.map(|number| number.0.to_string()),
        events_cursor: page.cursor,
    })
}

/// Get an agent, with its card and profile
#[utoipa::path(get, path = "/v1/agents/{id}", tag = "agents", params(("id" = String, Path)), responses((status = OK, description = "The agent.", body = AgentDetail)))]
pub async fn agent_get(
    Asking { app, caller }: Asking,
    Segments(id): Segments<AgentId>,
) -> Answer<AgentDetail> {
    ok(app.fleet.agent_detail(&caller, &id).await?)
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct LastSeenQuery {
    /// The `now` of the reply before.
    since: Option<Timestamp>,
}

#[derive(Serialize, ToSchema)]
pub struct LastSeenList {
    now: Timestamp,
    agents: Vec<LastSeen>,
}

#[derive(Serialize, ToSchema)]
pub struct LastSeen {
    id: AgentId,
    last_seen_at: Timestamp,
}

/// List who was heard lately
///
/// A heartbeat that changes nothing makes no event, so this is how a live view keeps its
/// last-seen times fresh.
#[utoipa::path(get, path = "/v1/last-seen", tag = "agents", params(LastSeenQuery), responses((status = OK, description = "The agents heard at or after `since`.", body = LastSeenList)))]
pub async fn last_seen_list(
    Asking { app, caller }: Asking,
    Query(query): Query<LastSeenQuery>,
) -> Answer<LastSeenList> {
    let now = app.fleet.now();
    let heard = app.fleet.last_seen_list(&caller, query.since)?;
    ok(LastSeenList {
        now,
        agents: heard.into_iter().map(|(id, last_seen_at)| LastSeen { id, last_seen_at }).collect(),
    })
}

/// List an agent's changes of presence
#[utoipa::path(get, path = "/v1/agents/{id}/presence", tag = "agents", params(("id" = String, Path)), responses((status = OK, description = "Newest first, as far back as events are kept, on one page.", body = Page<Presence>)))]
pub async fn presence_list(
    Asking { app, caller }: Asking,
    Segments(id): Segments<AgentId>,
) -> Answer<Page<Presence>> {
    ok(Page { items: app.fleet.presence_history(&caller, &id).await?, next: None })
}
