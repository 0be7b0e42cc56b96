//! Reading the roster.

use std::num::NonZeroUsize;

use fleetbook_model::{
    discovery::AgentFilter,
    event::EventCursor,
    identity::{AgentId, AgentNumber},
    manifest::RuntimeNeeds,
    presence::{Activity, PresenceState},
    time::Timestamp,
    view::{AgentDetail, AgentSummary},
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::extract::{Answer, Asking, Query, Segments, comma_list, ok, page_size};

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct AgentQuery {
    /// 100 by default. A page never holds more than 1,000.
    #[param(value_type = Option<u32>, minimum = 1)]
    limit: Option<NonZeroUsize>,
    /// The `next` of the page before.
    #[param(value_type = Option<String>)]
    cursor: Option<i64>,
    /// Any of these.
    #[serde(deserialize_with = "comma_list")]
    presence: Vec<PresenceState>,
    /// Any of these.
    #[serde(deserialize_with = "comma_list")]
    activity: Vec<Activity>,
    /// All of these: whole names, in any case, from the profile or the card.
    capability: Vec<String>,
    role: Option<String>,
    team: Option<String>,
    /// Runtime capabilities, such as `tool.mcp`, that a live agent's manifest must support.
    #[serde(deserialize_with = "comma_list")]
    requires: Vec<String>,
    /// The provider or adapter that a live agent's manifest must name.
    runtime_provider: Option<String>,
    /// A model that a live agent's manifest must list.
    runtime_model: Option<String>,
    /// Whether to list archived agents too.
    archived: bool,
}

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
#[utoipa::path(get, path = "/v1/agents", tag = "agents", params(AgentQuery), responses((status = OK, description = "A page of agents.", body = AgentList)))]
pub async fn agent_list(
    Asking { app, caller }: Asking,
    Query(query): Query<AgentQuery>,
) -> Answer<AgentList> {
    let filter = AgentFilter {
        presence: query.presence,
        activity: query.activity,
        capabilities: query.capability,
        role: query.role,
        team: query.team,
        runtime: RuntimeNeeds {
            capabilities: query.requires,
            provider: query.runtime_provider,
            model: query.runtime_model,
        },
        include_archived: query.archived,
    };
    let page = app.fleet.agent_list(
        &caller,
        &filter,
        query.cursor.map(AgentNumber),
        page_size(query.limit),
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
    ok(app.fleet.agent_get(&caller, &id)?.detail())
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
