//! Steps that several commands share: adding, hearing from and removing an agent.

use fleetbook_model::{
    access::{Actor, Subject},
    agent::Agent,
    event::EventKind,
    gate::SwitchKey,
    identity::{AgentId, AgentUuid, Slug},
    key::KeyKind,
    refusal::Refusal,
    time::Timestamp,
    view::Sighting,
};
use uuid::Uuid;

use super::{Entry, Few};
use crate::{draft::Draft, state::State};

impl State {
    /// The agent `id`, if there is one, for an actor who may speak for it.
    pub fn speak_for(
        &self,
        actor: Actor,
        id: &AgentId,
        offers_manifest: bool,
        now: Timestamp,
    ) -> Result<Option<&Entry>, Refusal> {
        let entry = self.roster.get(id);
        actor.speak_for(&Subject {
            id,
            agent: entry.map(|entry| &*entry.agent),
            has_agent_key: &|| self.keys.agent_has_key(id, now),
            offers_manifest,
        })?;
        Ok(entry)
    }

    pub fn check_archive(
        &self,
        actor: Actor,
        agent: &Agent,
        now: Timestamp,
    ) -> Result<(), Refusal> {
        let (id, has_agent_key) = (&agent.id, &|| self.keys.agent_has_key(&agent.id, now));
        actor.archive(&Subject { id, agent: Some(agent), has_agent_key, offers_manifest: false })
    }
}

impl Draft<'_, '_> {
    /// A copy of the agent `id` to edit, or a new one, if the caller may speak for it.
    pub fn agent_to_report(&self, id: &AgentId, offers_manifest: bool) -> Result<Agent, Refusal> {
        match self.state().speak_for(self.actor(), id, offers_manifest, self.now)? {
            Some(entry) => Ok(Agent::clone(&entry.agent)),
            None => self.agent_new(id),
        }
    }

    /// An agent that is not stored yet. It must be put before another is made.
    pub fn agent_new(&self, id: &AgentId) -> Result<Agent, Refusal> {
        let roster = &self.state().roster;
        Refusal::check_limit("agents", roster.len(), Agent::MAX_COUNT)?;
        if roster.reserves(id) {
            return Err(Refusal::NameReserved(id.to_string()));
        }
        let slug = Slug::choose(id, |slug| roster.is_taken(slug));
        Ok(Agent::new(roster.next_number(), id.clone(), AgentUuid(Uuid::new_v4()), slug, self.now))
    }

    /// Creates the agent, or brings it back, if need be.
    pub fn touch(&mut self, id: &AgentId) -> Result<(), Refusal> {
        let (kind, agent) = match self.state().speak_for(self.actor(), id, false, self.now)? {
            Some(entry) => {
                entry.pulse.hear(&self.shared.clocks, self.now);
                let (number, after) = (entry.agent.number, entry.agent.after_write(self.now));
                self.beat_share(number);
                (EventKind::AgentAlive, after)
            }
            None => (EventKind::AgentCreated, self.agent_new(id)?.after_write(self.now)),
        };
        if let Some(agent) = agent {
            self.agent_heard(kind, agent);
        }
        Ok(())
    }

    /// Stores an agent that has just been heard from.
    pub fn agent_heard(&mut self, kind: EventKind, agent: Agent) -> Sighting {
        let entry = self.agent_replace(kind, agent);
        entry.pulse.restart(&self.shared.clocks, self.now);
        self.beat_share(entry.agent.number);
        self.sighting(&entry)
    }

    /// Stores an agent. If that ends the instance that held its id, the instance's key ends too.
    pub fn agent_replace(&mut self, kind: EventKind, agent: Agent) -> Entry {
        let old = self.state().roster.at(agent.number).and_then(|old| old.agent.instance);
        let ended = old.filter(|old| Some(*old) != agent.instance).and_then(|old| old.key);
        let entry = self.agent_put(kind, agent);
        let is_its_own = |id: &_| {
            self.state().keys.get(*id).is_some_and(|stored| stored.key.kind == KeyKind::Instance)
        };
        if let Some(key) = ended.filter(is_its_own) {
            self.key_remove(key);
        }
        entry
    }

    /// Removes an agent with its keys and its sub-agents. Its instances go on, with no card, unless
    /// that would free them from a stop, or it is a sub-agent, whose name will be given out again.
    pub fn agent_remove(&mut self, entry: &Entry) {
        let (id, gate) = (&entry.agent.id, self.state().gate());
        let takes_instances = entry.agent.is_sub_agent()
            || gate.disabled_over(&entry.agent).is_some()
            || gate.switch_among(&entry.agent, |it| it.key != SwitchKey::FLEET).is_some();
        for key in self.state().keys.of_agent(id) {
            self.key_remove(key);
        }
        if entry.agent.flow().is_some() {
            self.tx.versions_delete(entry.agent.uuid);
        }
        self.agent_delete(entry);
        for child in self.state().roster.children(id) {
            let is_own = child.agent.is_child_of(&entry.agent);
            if is_own && (takes_instances || child.agent.is_sub_agent()) {
                self.agent_remove(&child);
            }
        }
        self.children_follow(id);
        // Or a later agent with its id would get their writes.
        let merged = self.state().roster.few(Few::Merged).map(|it| &*it.agent);
        let duplicates = merged.filter(|it| it.merged_into.as_ref() == Some(id));
        for agent in Vec::from_iter(duplicates.cloned()) {
            let merged_into = entry.agent.merged_into.clone();
            self.agent_put(EventKind::AgentUpdated, Agent { merged_into, ..agent });
        }
    }

    pub fn sighting(&self, entry: &Entry) -> Sighting {
        self.shared.sighting(self.state(), self.actor(), entry)
    }
}
