//! What a key that is confined to teams sees. To it, all else is missing.

use fleetbook_model::{access::Actor, agent::Agent, identity::AgentId, key::Key, refusal::Refusal};

use crate::{draft::Draft, roster::Entry, state::State};

impl State {
    pub fn has_team(&self, name: &str) -> bool {
        self.settings().team_names.contains(name)
            || self.roster.iter().any(|entry| entry.agent.team() == Some(name))
    }

    /// An agent also sees itself and its delegates, wherever they are.
    pub fn shows_agent(&self, actor: Actor, agent: &Agent) -> bool {
        let own = || Some(&*self.roster.get(actor.agent()?)?.agent);
        actor.teams().is_none()
            || actor.covers(agent.team())
            || own().is_some_and(|own| own.uuid == agent.uuid || self.gate().may_call(own, agent))
    }

    pub fn seen(&self, actor: Actor, id: &AgentId) -> Result<&Entry, Refusal> {
        let entry = self.roster.get(id).filter(|entry| self.shows_agent(actor, &entry.agent));
        entry.ok_or_else(|| Refusal::AgentNotFound(id.clone()))
    }

    /// An agent's key is its team's. Any other is shown only to a key that is at least as wide.
    pub fn shows_key(&self, actor: Actor, key: &Key) -> bool {
        match (&key.agent, &key.teams) {
            (Some(bound), _) => actor.covers(self.team_of(&bound.id)),
            (None, Some(teams)) => teams.iter().all(|team| actor.covers(Some(team))),
            (None, None) => actor.covers(None),
        }
    }

    pub fn team_of(&self, id: &AgentId) -> Option<&str> {
        self.roster.get(id)?.agent.team()
    }
}

impl Draft<'_, '_> {
    /// The agent `id`, if the caller sees it.
    pub fn seen(&self, id: &AgentId) -> Result<&Entry, Refusal> {
        self.state().seen(self.actor(), id)
    }
}
