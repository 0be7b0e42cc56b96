//! Reading tasks.

use std::collections::BTreeMap;

use fleetbook_model::{
    access::Ability,
    board::{Edge, Entry, TaskFilter, TaskNumber, TaskStatus, TaskView},
    refusal::Refusal,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Caller, Fleet, Page, Window, state::State};

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct BoardStats {
    /// Those that are not archived.
    pub agents: usize,
    pub open_tasks: usize,
    pub live_claims: usize,
    /// Those that ran out, and were neither released nor taken over.
    pub expired_claims: usize,
    pub notes: usize,
    pub stale_notes: usize,
    /// How many notes have each tag.
    pub tags: BTreeMap<String, usize>,
}

impl Fleet {
    pub fn task_get(&self, caller: &Caller, id: &str) -> Result<TaskView, Refusal> {
        let state = self.read(caller, Ability::BoardRead)?;
        Ok(state.board.view(state.task(id)?, self.now()))
    }

    /// Newest first.
    pub fn task_list(
        &self,
        caller: &Caller,
        filter: &TaskFilter,
        window: &Window,
    ) -> Result<Page<TaskView>, Refusal> {
        let (board, now) = (&self.read(caller, Ability::BoardRead)?.board, self.now());
        let found = board.find(filter, window.start()?.map(TaskNumber), now);
        Ok(window.page(found.map(|entry| (entry.number.0, entry)), |entry| board.view(entry, now)))
    }

    /// Oldest first, and level by level if it `is_deep`. With a `status`, only those that have it.
    pub fn task_children(
        &self,
        caller: &Caller,
        id: &str,
        is_deep: bool,
        status: Option<TaskStatus>,
        window: &Window,
    ) -> Result<Page<TaskView>, Refusal> {
        let (state, now) = (self.read(caller, Ability::BoardRead)?, self.now());
        let children = state.board.children(state.task(id)?, is_deep);
        window.page_by_place(
            children,
            |child| status.is_none_or(|it| it == child.task.status),
            |child| state.board.view(child, now),
        )
    }

    /// The edges that start at a task, and then those that end at it.
    pub fn task_edges(&self, caller: &Caller, id: &str) -> Result<Vec<Edge>, Refusal> {
        let state = self.read(caller, Ability::BoardRead)?;
        Ok(state.board.edges(state.task(id)?))
    }

    /// A page of [`Self::task_edges`].
    pub fn task_edge_list(
        &self,
        caller: &Caller,
        id: &str,
        window: &Window,
    ) -> Result<Page<Edge>, Refusal> {
        window.page_by_place(self.task_edges(caller, id)?.into_iter(), |_| true, |edge| edge)
    }

    pub fn board_stats(&self, caller: &Caller) -> Result<BoardStats, Refusal> {
        let (state, now) = (self.read(caller, Ability::BoardRead)?, self.now());
        let (live_claims, expired_claims) = state.board.claim_counts(now);
        let notes: Vec<_> = state
            .notes
            .all()
            .values()
            .filter(|note| state.shows(note, caller.actor(), now))
            .collect();
        let mut tags = BTreeMap::new();
        notes
            .iter()
            .flat_map(|note| &note.tags)
            .for_each(|tag| *tags.entry(tag.clone()).or_default() += 1);
        Ok(BoardStats {
            agents: state
                .all_seen(caller.actor())
                .filter(|entry| entry.agent.archived_at.is_none())
                .count(),
            open_tasks: state.board.open_count(),
            live_claims,
            expired_claims,
            notes: notes.len(),
            stale_notes: notes.iter().filter(|note| note.is_stale(now)).count(),
            tags,
        })
    }
}

impl State {
    /// The task whose id is `given`, or starts with it.
    fn task(&self, given: &str) -> Result<&Entry, Refusal> {
        self.board.require(&self.board.resolve("task_id", given)?)
    }
}
