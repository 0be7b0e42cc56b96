//! Finding tasks, and how one is shown.

use std::{collections::HashSet, sync::Arc};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Blocker, Board, Claim, Entry, MetadataMatch, Task, TaskNumber, TaskStatus, TaskType,
    labels::{Label, Order},
    request::Scope,
};
use crate::{discovery::fold_case, identity::AgentId, refusal::Refusal, time::Timestamp};

words! {
    /// Only an open task of the type `task` is either. A claim changes neither.
    Readiness { Ready = "ready", Blocked = "blocked" }
}

/// A task must pass every part.
#[derive(Debug, Clone, Default)]
pub struct TaskFilter {
    pub created_by: Option<AgentId>,
    pub claimed_by: Option<AgentId>,
    pub is_claimed: Option<bool>,
    pub status: Option<TaskStatus>,
    pub task_type: Option<TaskType>,
    pub readiness: Option<Readiness>,
    pub tags: Vec<String>,
    pub metadata: MetadataMatch,
    /// Both include their own moment.
    pub created_since: Option<Timestamp>,
    pub resolved_since: Option<Timestamp>,
}

/// A task as it stands at one moment.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct TaskView {
    #[serde(flatten)]
    pub task: Arc<Task>,
    /// Only the live ones.
    pub claims: Vec<Claim>,
    pub blockers: Vec<Blocker>,
}

impl TaskFilter {
    pub fn within(Scope { project, tags, metadata_match }: Scope) -> Result<Self, Refusal> {
        let mut wanted = metadata_match.unwrap_or_default();
        wanted.extend(project.map(|project| ("project".to_owned(), project.into())));
        Ok(Self {
            tags: tags.unwrap_or_default(),
            metadata: MetadataMatch::new(Some(wanted))?,
            ..Self::default()
        })
    }

    fn keys(&self) -> Vec<u64> {
        let stage = |readiness| {
            if readiness == Readiness::Ready { Label::Workable } else { Label::Waiting }
        };
        let single = [
            self.created_by.as_deref().map(Label::Creator),
            self.claimed_by.as_deref().map(Label::Holder),
            self.status.map(Label::Status),
            self.task_type.map(Label::Type),
            self.readiness.map(stage),
        ];
        let values = self.metadata.0.iter().map(|(key, value)| Label::Metadata(key, value));
        let all = single
            .into_iter()
            .flatten()
            .chain(self.tags.iter().map(|tag| Label::Tag(tag)))
            .chain(values);
        all.map(|label| label.key()).collect()
    }
}

impl Board {
    pub fn view(&self, entry: &Entry, now: Timestamp) -> TaskView {
        let claims = entry.live_claims(now).cloned().collect();
        TaskView { task: Arc::clone(&entry.task), claims, blockers: self.blockers(entry, now) }
    }

    /// The tasks that pass `filter` and are older than `before`, newest first.
    pub fn find<'a>(
        &'a self,
        filter: &'a TaskFilter,
        before: Option<TaskNumber>,
        now: Timestamp,
    ) -> impl Iterator<Item = &'a Entry> {
        let (keys, start) =
            (filter.keys(), TaskNumber(before.map_or(i64::MAX, |it| it.0.saturating_sub(1))));
        let candidates: Box<dyn Iterator<Item = &Entry>> = match keys.is_empty() {
            true => Box::new(self.entries.range(..=start).rev().map(|(_, staged)| &staged.0)),
            false => Box::new(
                self.labels.of_all(keys, start, Order::NewestFirst).filter_map(|it| self.at(it)),
            ),
        };
        let earliest = filter.created_since.map_or(i64::MIN, Timestamp::micros);
        candidates
            .take_while(move |entry| entry.number.0 >= earliest)
            .filter(move |entry| self.passes(entry, filter, now))
    }

    /// The oldest task that passes `filter`, is ready and unclaimed, and needs no capability
    /// beyond `capabilities`.
    pub fn next_for<'a>(
        &self,
        capabilities: impl Iterator<Item = &'a str>,
        filter: &TaskFilter,
        now: Timestamp,
    ) -> Option<&Entry> {
        let own: HashSet<String> = capabilities.map(fold_case).collect();
        let fits = |entry: &&Entry| {
            entry.live_claims(now).next().is_none()
                && entry.task.needs().all(|need| own.contains(&need))
                && self.is_ready(entry, now)
                && self.passes(entry, filter, now)
        };
        let firsts = own.iter().map(|it| Some(&**it)).chain([None]).filter_map(|need| {
            let keys = [vec![Label::Available(need).key()], filter.keys()].concat();
            self.labels
                .of_all(keys, TaskNumber(i64::MIN), Order::OldestFirst)
                .filter_map(|it| self.at(it))
                .find(fits)
        });
        firsts.min_by_key(|entry| entry.number)
    }

    pub(super) fn passes(&self, entry: &Entry, filter: &TaskFilter, now: Timestamp) -> bool {
        let task = &*entry.task;
        let is_so =
            |wanted| entry.is_work() && self.is_ready(entry, now) == (wanted == Readiness::Ready);
        filter.resolved_since <= task.resolved_at
            && filter.created_since <= Some(task.created_at)
            && filter.created_by.iter().all(|agent| *agent == task.created_by)
            && filter
                .claimed_by
                .iter()
                .all(|agent| entry.live_claims(now).any(|claim| claim.agent == *agent))
            && filter.is_claimed.is_none_or(|it| it == entry.live_claims(now).next().is_some())
            && filter.status.is_none_or(|status| status == task.status)
            && filter.task_type.is_none_or(|kind| kind == task.task_type)
            && filter.tags.iter().all(|tag| task.tags.contains(tag))
            && filter.metadata.matches(&task.metadata)
            && filter.readiness.is_none_or(is_so)
    }

    pub fn open_count(&self) -> usize {
        self.labels.of(&Label::Status(TaskStatus::Open)).count()
    }

    /// How many claims are live, and how many ran out and were neither released nor taken over.
    pub fn claim_counts(&self, now: Timestamp) -> (usize, usize) {
        let held = self
            .claimed()
            .flat_map(|entry| &*entry.holds)
            .filter(|hold| hold.state == super::ClaimState::Held);
        held.fold((0, self.expired_count), |(live, expired), hold| match hold.is_live(now) {
            true => (live + 1, expired),
            false => (live, expired + 1),
        })
    }
}
