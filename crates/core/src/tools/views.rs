//! The MCP servers as an operator reads them.

use std::ops::Bound;

use fleetbook_model::{
    access::Ability,
    identity::ServerUuid,
    probe::ProbeResult,
    refusal::Refusal,
    time::Timestamp,
    tools::{ServerSlug, ServerSource, ServerSpec, ToolView},
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Entry;
use crate::{Caller, Fleet, Page, Window};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = McpServer)]
pub struct ServerView {
    pub slug: ServerSlug,
    pub uuid: ServerUuid,
    pub source: ServerSource,
    pub enabled: bool,
    pub spec: ServerSpec,
    #[serde(skip)]
    pub request_headers: Vec<String>,
    pub health: ServerHealth,
    /// How many tools it offers, and how many wait for an operator. `null` until it has first listed them.
    pub tools: Option<usize>,
    pub withheld: usize,
    pub created_by: String,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ServerHealth {
    /// `null` if it has not been asked since the start.
    pub last_probe: Option<ProbeResult>,
    /// Whether calls are refused, since too many in a row have failed.
    pub is_circuit_open: bool,
    /// How many of the tools that it lists are malformed, and left out.
    pub unusable_tools: usize,
}

impl Entry {
    pub(super) fn view(&self) -> ServerView {
        let (server, health) = (&self.server, self.link.health.lock());
        ServerView {
            slug: server.slug.clone(),
            uuid: server.uuid,
            source: server.source,
            enabled: server.is_enabled,
            spec: server.spec.shown(),
            request_headers: server.request_headers.clone(),
            health: ServerHealth {
                last_probe: health.last.clone(),
                is_circuit_open: self.link.limits.lock().1.is_open(&server.spec),
                unusable_tools: health.unusable,
            },
            tools: self
                .catalogue
                .as_ref()
                .map(|it| it.tools.iter().filter(|it| it.offered().is_some()).count()),
            withheld: self.catalogue.as_ref().map_or(0, |it| it.withheld().count()),
            created_by: server.created_by.clone(),
            created_at: server.created_at,
            updated_at: server.updated_at,
        }
    }
}

impl Fleet {
    /// In the order of their slugs.
    pub fn server_list(
        &self,
        caller: &Caller,
        window: &Window,
    ) -> Result<Page<ServerView>, Refusal> {
        let state = self.read(caller, Ability::Oversee)?;
        let start = window.cursor.as_deref().map_or(Bound::Unbounded, Bound::Excluded);
        let rest = state.servers.all().range::<_, str>((start, Bound::Unbounded));
        let seen = rest.filter(|(slug, _)| state.seen_server(caller.actor(), slug).is_ok());
        Ok(window.page(seen, Entry::view))
    }

    pub fn server_get(&self, caller: &Caller, slug: &str) -> Result<ServerView, Refusal> {
        Ok(self.read(caller, Ability::Oversee)?.seen_server(caller.actor(), slug)?.view())
    }

    /// Every tool that is known of a server, withheld or not.
    pub fn server_tools(
        &self,
        caller: &Caller,
        slug: &str,
        window: &Window,
    ) -> Result<Page<ToolView>, Refusal> {
        let state = self.read(caller, Ability::Oversee)?;
        let entry = state.seen_server(caller.actor(), slug)?;
        window.page_by_place(
            entry.tools(),
            |_| true,
            |tool| tool.view(entry.server.allows(tool.name())),
        )
    }
}
