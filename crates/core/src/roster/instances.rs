//! Runs of an agent's program. One id is one running instance.

use fleetbook_model::{
    access::{Ability, Role},
    agent::{Agent, Instance, Origin},
    event::EventKind,
    identity::{AgentId, InstanceId},
    key::{IssuedKey, KeyKind},
    refusal::Refusal,
    view::Sighting,
};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{Caller, Error, Fleet, draft::Draft};

#[derive(Serialize, Deserialize)]
pub struct StartedInstance {
    pub instance: InstanceId,
    /// The agent asked for, or a numbered one beside it.
    pub sighting: Sighting,
    /// The instance's own key. A `shared` caller gets none, which would be more than it has.
    pub key: Option<IssuedKey>,
}

impl Fleet {
    /// Starts an instance of `id`. If that id is live, the instance gets a numbered id under the same card.
    pub async fn instance_start(
        &self,
        caller: &Caller,
        id: AgentId,
    ) -> Result<StartedInstance, Error> {
        let start = self.write(caller, Ability::AgentReport, move |draft| {
            let mut agent = draft.agent_to_report(&id, false)?;
            if agent.number == draft.state().roster.next_number() {
                id.check_length()?;
            }
            if agent.presence.is_live() {
                agent = draft.numbered_instance(&agent)?;
            }
            let (actor, keys) = (draft.actor(), &draft.state().keys);
            // The key of the instance being replaced is about to end, so its parent stands in.
            let is_replaced = agent.instance.is_some_and(|old| old.key == actor.key_id());
            let issuer = match actor.0 {
                Some(key) if is_replaced && key.kind == KeyKind::Instance => {
                    key.parent.and_then(|parent| keys.get(parent)).map(|stored| &stored.key)
                }
                key => key,
            };
            let key = (actor.role() != Role::Shared)
                .then(|| draft.agent_key_new(&agent, KeyKind::Instance).under(issuer));
            let instance = InstanceId(Uuid::new_v4());
            agent.start(
                Instance { id: instance, key: key.as_ref().map(|key| key.id).or(actor.key_id()) },
                draft.now,
            );
            let sighting = draft.agent_heard(EventKind::AgentRegistered, agent);
            Ok(StartedInstance {
                instance,
                sighting,
                key: key.map(|key| draft.key_issue(key)).transpose()?,
            })
        });
        start.await
    }

    /// Marks an instance as ended: its agent lapses at once, and its key dies.
    pub async fn instance_end(
        &self,
        caller: &Caller,
        id: AgentId,
        instance: InstanceId,
    ) -> Result<Sighting, Error> {
        let end = self.write(caller, Ability::AgentReport, move |draft| {
            let entry = draft.state().speak_for(draft.actor(), &id, false, draft.now)?;
            let mut agent =
                Agent::clone(&entry.ok_or_else(|| Refusal::AgentNotFound(id.clone()))?.agent);
            agent.check_instance(instance)?;
            // An instance that timed out first has had its lapse.
            let kind = if agent.presence.is_live() {
                EventKind::AgentLapsed
            } else {
                EventKind::AgentUpdated
            };
            agent.exit(draft.now);
            let entry = draft.agent_replace(kind, agent);
            Ok(draft.sighting(&entry))
        });
        end.await
    }
}

impl Draft<'_, '_> {
    /// The first numbered instance of `first` that is new, or is no longer running.
    fn numbered_instance(&mut self, first: &Agent) -> Result<Agent, Refusal> {
        let lineage = self.state().gate().chart.lineage(first);
        let depth = lineage.filter(|agent| agent.is_numbered_instance()).count();
        Refusal::check_limit("levels of instances", depth, Agent::MAX_INSTANCE_DEPTH)?;
        let origin = Some(Origin::Instance { of: first.id.clone() });
        let card = first.instance_card().map(Into::into);
        for id in (2..=Agent::MAX_INSTANCES).map(|number| first.id.instance(number)) {
            let Some(entry) = self.state().roster.get(&id).cloned() else {
                return Ok(Agent { origin, card, ..self.agent_new(&id)? });
            };
            let may_take =
                self.actor().role() != Role::Shared || self.agent_to_report(&id, false).is_ok();
            if entry.agent.origin == origin && !entry.agent.presence.is_live() && may_take {
                if entry.agent.is_child_of(first) {
                    return Ok(Agent { card, ..Agent::clone(&entry.agent) });
                }
                // It was an earlier agent's, so no switch or budget of this one would reach it.
                self.agent_remove(&entry);
                return Ok(Agent { origin, card, ..self.agent_new(&id)? });
            }
        }
        Err(Refusal::LimitReached {
            what: "running instances of one agent",
            limit: Agent::MAX_INSTANCES,
        })
    }
}
