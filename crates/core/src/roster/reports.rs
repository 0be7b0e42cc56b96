//! Registering, heartbeats and deregistering.

use fleetbook_model::{
    access::Ability,
    agent::Agent,
    event::EventKind,
    identity::AgentId,
    refusal::Refusal,
    report::{Heartbeat, Registration, Spelling},
    view::Sighting,
};
use serde_json::Value;

use crate::{Caller, Error, Fleet};

impl Fleet {
    pub async fn agent_register(
        &self,
        caller: &Caller,
        body: &Value,
        spelling: &Spelling,
    ) -> Result<Sighting, Error> {
        caller.actor().require(Ability::AgentReport)?;
        let registration = Registration::read(body, spelling)?;
        let register = self.write(caller, Ability::AgentReport, move |draft| {
            let mut agent =
                draft.agent_to_report(&registration.id, registration.manifest.is_some())?;
            agent.register(&registration, draft.actor().key_id(), draft.now);
            Ok(draft.agent_heard(EventKind::AgentRegistered, agent))
        });
        register.await
    }

    /// Takes a heartbeat. One that changes nothing is answered from memory.
    pub async fn agent_heartbeat(
        &self,
        caller: &Caller,
        id: AgentId,
        body: &Value,
        spelling: &Spelling,
    ) -> Result<Sighting, Error> {
        caller.actor().require(Ability::AgentReport)?;
        let heartbeat = Heartbeat::read(body, spelling)?;
        let heard = self.heartbeat_hear(caller, &id, &heartbeat);
        // Only the writer knows whether a request that may be a repeat has had its reply.
        if caller.retry().is_none()
            && let Some(sighting) = heard?
        {
            return Ok(sighting);
        }
        let beat = self.write(caller, Ability::AgentReport, move |draft| {
            let entry = draft.state().speak_for(
                draft.actor(),
                &id,
                heartbeat.manifest.is_some(),
                draft.now,
            )?;
            let entry = entry.ok_or_else(|| Refusal::NotRegistered(id.clone()))?.clone();
            let Some(agent) = entry.agent.after(&heartbeat, draft.now)? else {
                draft.tx.last_seen_set(entry.agent.number, draft.now);
                entry.pulse.restart(&draft.shared.clocks, draft.now);
                draft.beat_share(entry.agent.number);
                return Ok(draft.sighting(&entry));
            };
            let is_back = agent.presence != entry.agent.presence;
            Ok(draft.agent_heard(
                if is_back { EventKind::AgentAlive } else { EventKind::AgentUpdated },
                agent,
            ))
        });
        beat.await
    }

    /// Counts a heartbeat from its arrival, and answers it unless it must wait for the writer.
    fn heartbeat_hear(
        &self,
        caller: &Caller,
        id: &AgentId,
        heartbeat: &Heartbeat,
    ) -> Result<Option<Sighting>, Refusal> {
        let (shared, now) = (&self.0.shared, self.now());
        let state = shared.state.load();
        caller.check(&state, Ability::AgentReport, now)?;
        let entry = state.speak_for(caller.actor(), id, heartbeat.manifest.is_some(), now)?;
        let entry = entry.ok_or_else(|| Refusal::NotRegistered(id.clone()))?;
        let change = entry.agent.after(heartbeat, now)?;
        let timeout = shared.timeout_of(&state, &entry.agent);
        let is_answered = match change {
            Some(next) if entry.agent.only_returns_in(&next) => {
                entry.pulse.holds_back(&shared.clocks, timeout, now)
            }
            change => entry.pulse.renew(&shared.clocks, timeout, now) && change.is_none(),
        };
        Ok(is_answered.then(|| shared.sighting(&state, caller.actor(), entry)))
    }

    /// Removes an agent, and says whether it is gone: one with a declared card only loses its profile.
    pub async fn agent_deregister(&self, caller: &Caller, id: AgentId) -> Result<bool, Error> {
        let deregister = self.write(caller, Ability::AgentReport, move |draft| {
            let entry = draft.state().speak_for(draft.actor(), &id, false, draft.now)?;
            let entry = entry.ok_or_else(|| Refusal::AgentNotFound(id.clone()))?.clone();
            if entry.agent.declared_card().is_none() {
                // Its instances would drop out of the report on it.
                draft.state().check_uncontained(draft.actor(), Ability::RosterRead)?;
                draft.agent_remove(&entry);
                return Ok(true);
            }
            let mut agent = Agent::clone(&entry.agent);
            agent.deregister(draft.now);
            draft.agent_replace(EventKind::AgentDeregistered, agent);
            Ok(false)
        });
        deregister.await
    }
}
