//! The tools that a caller may use.

use std::{sync::Arc, time::Duration};

use fleetbook_model::{
    access::Ability,
    identity::{AgentId, AgentNumber},
    refusal::Refusal,
    tools::{Reach, Tool},
};

use super::Entry;
use crate::{Caller, Error, Fleet, Page, Window, state::State};

/// How long a list waits for a server that has never listed its tools. Then it goes without them.
pub(super) const FIRST_PATIENCE: Duration = Duration::from_secs(10);

pub struct ToolListing {
    /// By server, and then as the server first listed them.
    pub tools: Vec<Arc<Tool>>,
    /// Whether the agent's card asks for a search in place of the list.
    pub is_searched: bool,
}

impl Fleet {
    /// Of all servers, or of one. A caller whose role has no tools has none.
    pub async fn tool_list(
        &self,
        caller: &Caller,
        server: Option<&str>,
    ) -> Result<ToolListing, Error> {
        if !caller.actor().may(Ability::ToolUse) {
            return Ok(ToolListing { tools: Vec::new(), is_searched: false });
        }
        self.first_lists_await(caller, server, Some(FIRST_PATIENCE)).await?;
        let state = self.read(caller, Ability::ToolUse)?;
        let card = state.sender(caller.actor(), None)?.and_then(|agent| agent.card());
        let is_searched = card.is_some_and(|card| card.tool_search == Some(true));
        Ok(ToolListing { tools: state.tools(state.reach(caller)?, server), is_searched })
    }

    /// What `agent` may use while it serves a call that does not narrow its tools. The holder of a
    /// grant sees no more than that allows.
    pub fn tool_list_of(
        &self,
        caller: &Caller,
        agent: &AgentId,
    ) -> Result<Vec<Arc<Tool>>, Refusal> {
        let state = self.read(caller, Ability::MailRead)?;
        let card = state.sender(caller.actor(), Some(agent))?.and_then(|agent| agent.card());
        let reach =
            if caller.grant().is_some() { state.reach(caller)? } else { Reach::listed_on(card) };
        Ok(state.tools(reach, None))
    }

    /// The agents whose cards give them the tool `dotted`.
    pub fn tool_holders(
        &self,
        caller: &Caller,
        dotted: &str,
        window: &Window,
    ) -> Result<Page<AgentId>, Refusal> {
        let state = self.read(caller, Ability::Oversee)?;
        let agents = state.roster.range(window.start()?.map(AgentNumber), None);
        let holders = agents.map(|entry| &entry.agent).filter(|agent| {
            Reach::listed_on(agent.card()).covers(dotted)
                && state.shows_agent(caller.actor(), agent)
        });
        Ok(window.page(holders.map(|it| (it.number.0, it)), |it| it.id.clone()))
    }

    /// Registering a server pins what it first lists, so a request that comes before then waits for
    /// it, but only until the first try has ended.
    pub(super) async fn first_lists_await(
        &self,
        caller: &Caller,
        server: Option<&str>,
        patience: Option<Duration>,
    ) -> Result<(), Refusal> {
        let state = self.read(caller, Ability::ToolUse)?;
        let reach = state.reach(caller)?;
        let is_awaited = |it: &&Entry| {
            it.catalogue.is_none()
                && *it.link.listed.borrow() == 0
                && reach.touches(&it.server.slug)
        };
        let awaited: Vec<_> = state.enabled(server).filter(is_awaited).cloned().collect();
        drop(state);
        if awaited.is_empty() {
            return Ok(());
        }
        for entry in awaited.iter().filter(|it| it.link.listing.try_lock().is_ok()) {
            let (fleet, entry) = (self.clone(), entry.clone());
            tokio::spawn(async move { fleet.server_list_tools(&entry).await });
        }
        let all = async {
            for entry in &awaited {
                let _ = entry.link.listed.subscribe().wait_for(|count| *count > 0).await;
            }
        };
        let _ = tokio::time::timeout(patience.unwrap_or(Duration::MAX), all).await;
        Ok(())
    }
}

impl State {
    pub(super) fn reach(&self, caller: &Caller) -> Result<Reach<'_>, Refusal> {
        let grant = caller.grant().and_then(|id| self.calls.running(id)).map(|call| &call.grant);
        Ok(self.gate().under(grant).reach(self.sender(caller.actor(), None)?))
    }

    fn enabled<'a>(&'a self, only: Option<&'a str>) -> impl Iterator<Item = &'a Entry> {
        let all = self.servers.all().values().take(if only.is_some() { 0 } else { usize::MAX });
        only.and_then(|slug| self.servers.get(slug))
            .into_iter()
            .chain(all)
            .filter(|it| it.server.is_enabled)
    }

    fn tools(&self, reach: Reach, server: Option<&str>) -> Vec<Arc<Tool>> {
        let admits = &reach.sieve();
        let each = self
            .enabled(server)
            .map(|entry| entry.tools().filter(|tool| admits(&entry.server, tool)));
        each.flatten().cloned().collect()
    }
}
