//! Reading the roster.

use std::sync::Arc;

use fleetbook_model::{
    access::{Ability, Actor},
    agent::Agent,
    discovery::AgentFilter,
    event::{Event, EventCursor, EventKind},
    identity::{AgentId, AgentNumber},
    presence::Presence,
    refusal::Refusal,
    time::Timestamp,
    view::Sighting,
};

use super::{Entry, Few};
use crate::{Caller, Error, Fleet, fleet::Shared, state::State};

const MAX_HISTORY: usize = 1000;
const EVENTS_AT_ONCE: i64 = 10_000;

pub struct AgentPage {
    /// In order of first appearance.
    pub sightings: Vec<Sighting>,
    pub next: Option<AgentNumber>,
    /// The last event that this page reflects.
    pub cursor: EventCursor,
}

impl Fleet {
    pub fn agent_get(&self, caller: &Caller, id: &AgentId) -> Result<Sighting, Refusal> {
        let state = self.read(caller, Ability::RosterRead)?;
        Ok(self.0.shared.sighting(&state, caller.actor(), state.seen(caller.actor(), id)?))
    }

    /// The agent that `name` is the id, the UUID or the slug of.
    pub fn agent_find(&self, caller: &Caller, name: &str) -> Result<Sighting, Refusal> {
        let state = self.read(caller, Ability::RosterRead)?;
        let id = state
            .seen_by_name(caller.actor(), name)
            .map_or_else(|| name.into(), |agent| agent.id.clone());
        Ok(self.0.shared.sighting(&state, caller.actor(), state.seen(caller.actor(), &id)?))
    }

    /// As [`Self::agent_find`], for an agent that is to be changed: a name that could mean two is refused.
    pub fn agent_meant(&self, caller: &Caller, name: &str) -> Result<Sighting, Refusal> {
        let (state, actor) = (self.read(caller, Ability::RosterRead)?, caller.actor());
        Ok(self.0.shared.sighting(&state, actor, state.seen(actor, &state.id_meant(actor, name)?)?))
    }

    /// The agents that can be called by their own cards, in order of first appearance.
    pub fn callable_list(&self, caller: &Caller) -> Result<Vec<Arc<Agent>>, Refusal> {
        let state = self.read(caller, Ability::RosterRead)?;
        let agents = state.roster.few(Few::Runnable).map(|entry| &entry.agent);
        let seen = agents.filter(|it| state.shows_agent(caller.actor(), it));
        Ok(seen.filter(|it| it.declared_card().is_some() && it.is_callable()).cloned().collect())
    }

    pub fn agent_list(
        &self,
        caller: &Caller,
        filter: &AgentFilter,
        after: Option<AgentNumber>,
        limit: usize,
    ) -> Result<AgentPage, Refusal> {
        let state = self.read(caller, Ability::RosterRead)?;
        let candidates = state.roster.range(after, filter.capabilities.first().map(String::as_str));
        let mut matches = candidates.filter(|Entry { agent, .. }| {
            filter.matches_but_first_capability(agent) && state.shows_agent(caller.actor(), agent)
        });
        let page = matches.by_ref().take(limit);
        let sightings: Vec<_> =
            page.map(|entry| self.0.shared.sighting(&state, caller.actor(), entry)).collect();
        let next = matches.next().and(sightings.last()).map(|last| last.agent.number);
        Ok(AgentPage { sightings, next, cursor: state.cursor })
    }

    /// Newest first, from the last thousand of its events that are still kept.
    pub async fn presence_history(
        &self,
        caller: &Caller,
        id: &AgentId,
    ) -> Result<Vec<Presence>, Error> {
        let state = self.read(caller, Ability::Oversee)?;
        let agent = &state.seen(caller.actor(), id)?.agent;
        let (number, mut events) = (agent.number, Vec::<Event>::new());
        let mut before = state.cursor.number + 1;
        let first = (before - 2 * state.settings().events_kept).max(1);
        // The log has no index by agent, so it is read in parts, between which others get their turn.
        while first < before
            && events.len() < MAX_HISTORY
            && events.last().is_none_or(|it| it.kind != EventKind::AgentCreated)
        {
            let numbers = before - EVENTS_AT_ONCE..before;
            before = numbers.start;
            events.extend(
                self.0.reader.read(move |tx| tx.events_about(number, numbers.clone())).await?,
            );
        }
        events.truncate(MAX_HISTORY);
        let own = events.into_iter().filter_map(|it| it.agent).filter(|it| it.uuid == agent.uuid);
        let mut history: Vec<_> =
            [agent.presence].into_iter().chain(own.map(|it| it.presence)).collect();
        history.dedup();
        Ok(history)
    }

    /// When each agent was last heard, for those heard at or after `since`.
    pub fn last_seen_list(
        &self,
        caller: &Caller,
        since: Option<Timestamp>,
    ) -> Result<Vec<(AgentId, Timestamp)>, Refusal> {
        let state = self.read(caller, Ability::RosterRead)?;
        let heard = state.all_seen(caller.actor()).filter_map(|entry| {
            let at = entry.pulse.last_seen_at().filter(|at| Some(*at) >= since)?;
            Some((entry.agent.id.clone(), at))
        });
        Ok(heard.collect())
    }
}

impl Shared {
    /// An agent as `actor` may see it. Every agent that leaves the core goes through here.
    pub fn sighting(
        &self,
        state: &State,
        actor: Actor,
        Entry { agent, pulse }: &Entry,
    ) -> Sighting {
        let mut agent = Arc::clone(agent);
        let has_session_key =
            agent.profile.as_ref().is_some_and(|profile| profile.session_key.is_some());
        if has_session_key && state.speak_for(actor, &agent.id, false, self.clocks.wall()).is_err()
        {
            Arc::<Agent>::make_mut(&mut agent)
                .profile
                .iter_mut()
                .for_each(|profile| profile.session_key = None);
        }
        Sighting {
            timeout: self.timeout_of(state, &agent),
            last_seen_at: pulse.last_seen_at(),
            shows_whole_card: actor.reads_whole_card(Some(&agent)),
            agent,
        }
    }
}
