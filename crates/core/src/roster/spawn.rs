//! Spawning sub-agents.

use std::{sync::Arc, time::Duration};

use fleetbook_model::{
    access::Ability,
    agent::{Agent, Origin},
    card::{CardSource, HeldCard},
    event::EventKind,
    identity::AgentId,
    key::{IssuedKey, Key, KeyKind},
    refusal::Refusal,
    spawn::{self, MAX_DEPTH, MAX_SUB_AGENTS, SpawnRequest},
    view::Sighting,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Entry;
use crate::{Caller, Error, Fleet, draft::Draft};

#[derive(Serialize, Deserialize)]
pub struct Spawned {
    pub sighting: Sighting,
    pub key: IssuedKey,
    pub task_id: Option<String>,
    pub task_title: Option<String>,
}

impl Fleet {
    pub async fn spawn(&self, caller: &Caller, body: &Value) -> Result<Spawned, Error> {
        caller.actor().require(Ability::Spawn)?;
        let request = SpawnRequest::read(body)?;
        let spawn = self.write(caller, Ability::Spawn, move |draft| {
            let spawner = draft.spawner(request.spawner.as_ref())?;
            spawner.iter().try_for_each(|spawner| draft.state().check_running(&spawner.id))?;
            spawner.iter().try_for_each(|spawner| draft.check_room_below(spawner))?;
            let id = draft.spawn_name_take(spawner.as_deref());
            let card =
                HeldCard::new(Arc::new(request.card(&id, spawner.as_deref())?), CardSource::Spawn);

            let mut agent = draft.agent_new(&id)?;
            let ttl =
                request.ttl_seconds.map_or(draft.state().settings().spawn_ttl, Duration::from_secs);
            let key = Key {
                expires_at: Some(draft.now + ttl),
                ..draft.agent_key_new(&agent, KeyKind::Spawn)
            };
            let key = key.under(draft.actor().0);
            let by = spawner.map(|spawner| spawner.id.clone());
            agent.origin =
                Some(Origin::Spawn { by, expires_at: key.expires_at.unwrap_or(draft.now) });
            agent.set_card(Some(card), draft.now);
            let entry = draft.agent_put(EventKind::AgentCreated, agent);
            Ok(Spawned {
                sighting: draft.sighting(&entry),
                key: draft.key_issue(key)?,
                task_id: request.task_id.clone(),
                task_title: request.task_title.clone(),
            })
        });
        spawn.await
    }

    /// Starts the sequence of names again.
    pub async fn spawn_sequence_reset(&self, caller: &Caller) -> Result<(), Error> {
        let reset = self.write(caller, Ability::Spawn, |draft| {
            draft.spawner(None)?;
            draft.spawn_position_set(0);
            Ok(())
        });
        reset.await
    }
}

impl Draft<'_, '_> {
    /// The agent that the caller spawns for. An operator may spawn for nobody.
    fn spawner(&self, asked: Option<&AgentId>) -> Result<Option<Arc<Agent>>, Refusal> {
        let actor = self.actor();
        let Some(id) = asked.or(actor.agent()) else {
            return actor.require(Ability::Administer).map(|()| None);
        };
        let entry = self.state().speak_for(actor, id, false, self.now)?;
        let agent = &entry.ok_or_else(|| Refusal::AgentNotFound(id.clone()))?.agent;
        spawn::spawning_card(agent)?;
        Ok(Some(Arc::clone(agent)))
    }

    fn check_room_below(&self, spawner: &Agent) -> Result<(), Refusal> {
        let lineage = self.state().gate().chart.lineage(spawner);
        let depth = lineage.filter(|agent| agent.is_sub_agent()).count();
        Refusal::check_limit("levels of sub-agents", depth, MAX_DEPTH)?;
        let children = self.state().roster.children(&spawner.id);
        let unfinished =
            children.iter().filter(|child| spawn::is_unfinished(&child.agent, self.now));
        Refusal::check_limit(
            "unfinished sub-agents of one agent",
            unfinished.count(),
            MAX_SUB_AGENTS,
        )
    }

    /// Moves the sequence past the next free name, and clears that name of its last holder.
    fn spawn_name_take(&mut self, spawner: Option<&Agent>) -> AgentId {
        let mut position = self.state().spawn_position;
        loop {
            let id = spawn::name_at(&self.state().settings().spawn_names, position);
            position += 1;
            if self.is_spawn_name_free(&id, spawner) {
                if let Some(holder) = self.state().roster.get(&id).cloned() {
                    self.agent_remove(&holder);
                }
                self.spawn_position_set(position);
                return id;
            }
        }
    }

    fn is_spawn_name_free(&self, id: &AgentId, spawner: Option<&Agent>) -> bool {
        let roster = &self.state().roster;
        let Some(Entry { agent: holder, .. }) = roster.get(id) else {
            // Instances that outlived an agent of this name would pass for the sub-agent's.
            return roster.children(id).is_empty() && self.state().library_card(id).is_err();
        };
        let chart = self.state().gate().chart;
        let is_ancestor =
            spawner.is_some_and(|spawner| chart.lineage(spawner).any(|agent| agent.id == *id));
        let spawner = spawner.map(|agent| &agent.id);
        !is_ancestor && spawn::yields_name(holder, roster.descendants(holder), spawner, self.now)
    }
}
