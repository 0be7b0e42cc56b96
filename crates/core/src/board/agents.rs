//! The board's view of the roster: enrolling, archiving and merging agents.

use std::{cmp::Reverse, sync::Arc, time::Duration};

use fleetbook_model::{
    access::Ability,
    agent::Agent,
    board::BoardRefusal,
    event::{BoardChange, EventKind},
    identity::AgentId,
    refusal::Refusal,
    report::Enrolment,
    time::Timestamp,
    view::Sighting,
};

use super::Worker;
use crate::{Caller, Error, Fleet, Page, Window, draft::Draft, roster::Entry};

pub struct Enrolled {
    pub is_new: bool,
    /// The other agents that have the name just given, most recently seen first.
    pub namesakes: Vec<Sighting>,
}

#[derive(Debug, Clone, Default)]
pub struct BoardAgentFilter {
    pub kind: Option<String>,
    /// It includes its own moment.
    pub active_since: Option<Timestamp>,
    pub include_archived: bool,
}

impl Fleet {
    /// Unlike a registration, it promises no heartbeats, and so gives no lease.
    pub async fn agent_enrol(
        &self,
        worker: &Worker,
        enrolment: Enrolment,
    ) -> Result<Enrolled, Error> {
        worker.require_agent()?;
        enrolment.check()?;
        let (own, name) = (worker.clone(), enrolment.name.clone());
        let enrol = self.write(&worker.caller, Ability::BoardUse, move |draft| {
            let id = own.id_in(draft.state());
            let is_new = draft.state().roster.get(&id).is_none();
            let mut agent = draft.agent_to_report(&id, false)?;
            agent.enrol(&enrolment, draft.now);
            draft.annotate(BoardChange { title: enrolment.name.clone(), ..BoardChange::by(&id) });
            draft.agent_heard(EventKind::AgentRegistered, agent);
            Ok(is_new)
        });
        let (is_new, name) = (enrol.await?, name.filter(|name| !name.trim().is_empty()));
        let (state, actor) = (self.state(), worker.caller.actor());
        let namesakes = name.iter().flat_map(|name| state.roster.namesakes(name));
        let others = namesakes.filter(|Entry { agent, .. }| {
            agent.archived_at.is_none() && agent.id != worker.id && state.shows_agent(actor, agent)
        });
        let mut others = Vec::from_iter(others);
        others.sort_by_cached_key(|entry| recency(entry));
        let namesakes = others.into_iter().map(|it| self.0.shared.sighting(&state, actor, it));
        Ok(Enrolled { is_new, namesakes: namesakes.collect() })
    }

    /// Most recently seen first.
    pub fn agent_list_recent(
        &self,
        caller: &Caller,
        filter: &BoardAgentFilter,
        window: &Window,
    ) -> Result<Page<Sighting>, Refusal> {
        let (state, actor) = (self.read(caller, Ability::RosterRead)?, caller.actor());
        let found = state.all_seen(actor).filter(|Entry { agent, pulse }| {
            (filter.include_archived || agent.archived_at.is_none())
                && (filter.kind.is_none() || filter.kind.as_deref() == agent.kind())
                && filter.active_since.is_none_or(|since| Some(since) <= pulse.last_seen_at())
        });
        let sighting = |entry| self.0.shared.sighting(&state, actor, entry);
        window
            .page_sorted(found.map(|entry| (recency(entry), entry)).collect(), |_, it| sighting(it))
    }

    /// Takes an agent off the lists until its next write. Its claims and its history stay. Returns
    /// when it was archived, and whether that was before this call.
    pub async fn agent_archive(
        &self,
        worker: &Worker,
        id: AgentId,
    ) -> Result<(Timestamp, bool), Error> {
        // An agent that archives itself must not be brought back by doing so.
        let worker = Worker { is_agent: worker.is_agent && worker.id != id, ..worker.clone() };
        let archive = self.work(&worker, move |draft, by| {
            let entry = draft.seen(&id)?.clone();
            draft.state().check_archive(draft.actor(), &entry.agent, draft.now)?;
            if let Some(at) = entry.agent.archived_at {
                return Ok((at, true));
            }
            draft.archive(&entry, None, by);
            Ok((draft.now, false))
        });
        archive.await
    }

    /// Archives the agents that have been silent for `span`, and says which. It spares those with a
    /// live claim, those that were never heard, and those that are not the worker's to archive.
    pub async fn agent_archive_idle(
        &self,
        worker: &Worker,
        span: Duration,
        is_dry_run: bool,
    ) -> Result<Vec<AgentId>, Error> {
        let archive = self.work(worker, move |draft, by| {
            let (state, now) = (draft.state(), draft.now);
            let is_idle = |Entry { agent, pulse }: &&Entry| {
                let mut claims =
                    state.board.held_by(&agent.id).flat_map(|task| task.live_claims(now));
                agent.archived_at.is_none()
                    && agent.id != *by
                    && pulse.last_seen_at().is_some_and(|at| now.since(at) >= span)
                    && !claims.any(|claim| claim.agent == agent.id)
                    && state.check_archive(draft.actor(), agent, now).is_ok()
            };
            let idle: Vec<Entry> = state.roster.iter().filter(is_idle).cloned().collect();
            idle.iter().filter(|_| !is_dry_run).for_each(|entry| draft.archive(entry, None, by));
            Ok(idle.iter().map(|entry| entry.agent.id.clone()).collect())
        });
        archive.await
    }

    /// Gives `into` the tasks, claims, findings, notes and readings of the duplicate `id`, and its
    /// later writes to the board too. Returns the agent that has them.
    pub async fn agent_merge(
        &self,
        worker: &Worker,
        id: AgentId,
        into: AgentId,
    ) -> Result<AgentId, Error> {
        let worker = Worker { is_agent: worker.is_agent && worker.id != id, ..worker.clone() };
        let merge = self.work(&worker, move |draft, by| {
            let (state, into) = (draft.state().clone(), draft.state().successor(&into).clone());
            let spoken_for = |id| {
                state
                    .speak_for(draft.actor(), id, false, draft.now)?
                    .ok_or_else(|| Refusal::AgentNotFound(id.clone()))
            };
            let (duplicate, heir) = (spoken_for(&id)?, spoken_for(&into)?);
            if duplicate.agent.merged_into.as_ref() == Some(&into) {
                return Ok(into);
            }
            if !draft.actor().may(Ability::Manage) {
                state.check_running(&id)?;
            }
            let obstacle = match () {
                () if id == into => Some("it is that agent"),
                () if *state.successor(&id) != id => Some("it has been merged already"),
                () if duplicate.agent.card.is_some()
                    || state.keys.agent_has_key(&id, draft.now) =>
                {
                    Some("it has a card or a key of its own")
                }
                () => None,
            };
            obstacle.map_or(Ok(()), |why| {
                Err(Refusal::from(BoardRefusal::Unmergeable(id.clone(), why)))
            })?;
            state
                .board
                .iter()
                .filter_map(|entry| entry.reattributed(&id, &into))
                .for_each(|entry| draft.task_store(entry));
            let notes = state
                .notes
                .all()
                .values()
                .filter_map(|note| note.reattributed(&duplicate.agent, &heir.agent));
            notes.for_each(|note| draft.note_store(Arc::new(note)));
            draft.tx.findings_reattribute(&id, &into);
            draft.tx.accesses_reattribute(&id, &into);
            let change =
                BoardChange { merged: Some([id.clone(), into.clone()]), ..BoardChange::by(by) };
            draft.board_record(EventKind::BoardReattributed, String::new(), change);
            draft.archive(duplicate, Some(into.clone()), by);
            Ok(into)
        });
        merge.await
    }
}

/// Orders the most recently seen first.
fn recency(Entry { agent, pulse }: &Entry) -> impl Ord + use<> {
    Reverse((pulse.last_seen_at(), agent.number))
}

impl Draft<'_, '_> {
    fn archive(
        &mut self,
        Entry { agent, pulse }: &Entry,
        merged_into: Option<AgentId>,
        by: &AgentId,
    ) {
        let (archived_at, last_seen_at) =
            (agent.archived_at.or(Some(self.now)), pulse.last_seen_at());
        self.annotate(BoardChange::by(by));
        self.agent_put(
            EventKind::AgentArchived,
            Agent { archived_at, merged_into, last_seen_at, ..Agent::clone(agent) },
        );
    }
}
