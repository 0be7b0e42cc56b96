//! The tasks in memory, and their indexes.

use std::sync::Arc;

use imbl::{OrdMap, OrdSet};
use serde::{Deserialize, Serialize};

use super::{
    BoardRefusal, ClaimState, FULL_ID_LENGTH, Hold, Link, Task, TaskId, by_prefix,
    graph::Stage,
    labels::{Label, Labels},
    members,
};
use crate::{identity::AgentId, refusal::Refusal, time::Timestamp};

/// A task's row, and its place in the order of creation: the microsecond in which it was created,
/// or the first free one after that.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TaskNumber(pub i64);

/// A task with what is stored beside it. Each part is replaced whole, or not at all.
#[derive(Debug, Clone)]
pub struct Entry {
    pub number: TaskNumber,
    pub task: Arc<Task>,
    pub holds: Arc<[Hold]>,
    /// The edges that end at this task.
    pub links: Arc<[Link]>,
}

/// Its collections are persistent, so a copy costs next to nothing.
#[derive(Clone, Default)]
pub struct Board {
    /// A change copies a node's values, so each is one pointer.
    pub(super) entries: OrdMap<TaskNumber, Arc<(Entry, Stage)>>,
    by_id: OrdMap<IdKey, TaskNumber>,
    pub(super) labels: Labels,
    /// When each held claim runs out.
    expiries: OrdSet<(Timestamp, TaskNumber)>,
    /// How many claims have run out and are still on record as that.
    pub(super) expired_count: usize,
}

/// Sorts as its id does. With the id's first bytes in place, a search follows no pointer to compare.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct IdKey(u64, TaskId);

impl IdKey {
    fn new(id: TaskId) -> Self {
        let start = std::array::from_fn(|index| id.as_bytes().get(index).copied().unwrap_or(0));
        Self(u64::from_be_bytes(start), id)
    }
}

impl Board {
    pub const MAX_TASKS: usize = 2_000_000;

    pub fn at(&self, number: TaskNumber) -> Option<&Entry> {
        self.entries.get(&number).map(|staged| &staged.0)
    }

    pub fn get(&self, id: &TaskId) -> Option<&Entry> {
        self.at(*self.by_id.get(&IdKey::new(id.clone()))?)
    }

    pub fn require(&self, id: &TaskId) -> Result<&Entry, Refusal> {
        Ok(self.get(id).ok_or_else(|| BoardRefusal::TaskNotFound(id.clone()))?)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values().map(|staged| &staged.0)
    }

    /// The id that `given` is, or is the start of. No task need have a whole one.
    pub fn resolve(&self, field: &str, given: &str) -> Result<TaskId, Refusal> {
        if given.chars().count() >= FULL_ID_LENGTH {
            return TaskId::full(field, given);
        }
        let from = self.by_id.range(IdKey::new(given.into())..);
        let titled =
            from.filter_map(|(IdKey(_, id), number)| Some((&**id, &*self.at(*number)?.task.title)));
        let found = by_prefix(field, given, titled)?;
        Ok(found.ok_or_else(|| BoardRefusal::NoTaskWithPrefix(given.to_owned()))?.into())
    }

    /// An entry for a task that the board does not have yet.
    pub fn admit(&self, task: Task) -> Result<Entry, Refusal> {
        if self.get(&task.id).is_some() {
            return Err(BoardRefusal::TaskExists(task.id).into());
        }
        Refusal::check_limit("tasks", self.entries.len(), Self::MAX_TASKS)?;
        let mut number = TaskNumber(task.created_at.micros());
        while self.entries.contains_key(&number) {
            number.0 += 1;
        }
        Ok(Entry { number, task: Arc::new(task), holds: Arc::default(), links: Arc::default() })
    }

    /// Adds an entry or replaces it, and works out anew which tasks that holds up.
    pub fn put(&mut self, entry: Entry) {
        let number = entry.number;
        let standing = |task: &Task| (task.status, task.opens_at().is_some());
        let old = self.at(number).map(|old| standing(&old.task));
        if old.is_none() {
            self.by_id.insert(IdKey::new(entry.task.id.clone()), number);
        }
        let has_moved = old != Some(standing(&entry.task));
        self.index(entry);
        if has_moved {
            let dependants: Vec<Entry> = self.dependants(number).cloned().collect();
            dependants.into_iter().for_each(|dependant| self.index(dependant));
        }
    }

    fn index(&mut self, entry: Entry) {
        let (number, stage) = (entry.number, self.stage(&entry));
        let old = self.entries.insert(number, Arc::new((entry.clone(), stage)));
        let old = old.as_deref();
        let is_same_task = old.is_some_and(|(old, _)| {
            Arc::ptr_eq(&old.task, &entry.task) && Arc::ptr_eq(&old.links, &entry.links)
        });
        let keys = |entry: &Entry, stage| {
            let mut keys = entry.passing_labels(stage);
            if !is_same_task {
                keys.extend(entry.lasting_labels().map(|label| label.key()));
            }
            keys
        };
        let old_keys = old.map(|(old, stage)| keys(old, *stage)).unwrap_or_default();
        self.labels.replace(number, old_keys, keys(&entry, stage));
        for hold in old.iter().flat_map(|(old, _)| &*old.holds) {
            self.expiries.remove(&(hold.claim.expires_at, number));
            self.expired_count -= usize::from(hold.state == ClaimState::Expired);
        }
        for hold in &*entry.holds {
            self.expiries.extend(
                (hold.state == ClaimState::Held).then_some((hold.claim.expires_at, number)),
            );
            self.expired_count += usize::from(hold.state == ClaimState::Expired);
        }
    }

    /// The tasks with a held claim that has run out by `now`.
    pub fn overdue(&self, now: Timestamp) -> impl Iterator<Item = TaskNumber> {
        self.expiries.iter().take_while(move |(end, _)| *end <= now).map(|(_, task)| *task)
    }

    /// The tasks on which `agent` may hold a claim.
    pub fn held_by(&self, agent: &AgentId) -> impl Iterator<Item = &Entry> {
        self.labels.of(&Label::Holder(agent)).filter_map(|number| self.at(number))
    }

    /// The tasks with a held claim, each once.
    pub(super) fn claimed(&self) -> impl Iterator<Item = &Entry> {
        let numbers: std::collections::HashSet<_> =
            self.expiries.iter().map(|(_, task)| *task).collect();
        numbers.into_iter().filter_map(|number| self.at(number))
    }
}

impl FromIterator<Entry> for Board {
    fn from_iter<I: IntoIterator<Item = Entry>>(entries: I) -> Self {
        let mut board = Self::default();
        entries.into_iter().for_each(|entry| board.put(entry));
        board
    }
}

impl Entry {
    fn lasting_labels(&self) -> impl Iterator<Item = Label<'_>> {
        let task = &*self.task;
        let values = task.metadata.iter().flat_map(|(key, value)| {
            members(value)
                .iter()
                .filter(|it| !it.is_object() && !it.is_array())
                .map(|it| Label::Metadata(key, it))
        });
        [Label::Creator(&task.created_by), Label::Status(task.status), Label::Type(task.task_type)]
            .into_iter()
            .chain(task.tags.iter().map(|tag| Label::Tag(tag)))
            .chain(values)
            .chain(self.links.iter().map(|link| Label::After(link.kind, link.from)))
    }

    /// Those that a claim, or a change to another task, can alter.
    fn passing_labels(&self, stage: Stage) -> Vec<u64> {
        let held = self.holds.iter().filter(|hold| hold.state == ClaimState::Held);
        let mut keys: Vec<_> = held.map(|hold| Label::Holder(&hold.claim.agent).key()).collect();
        if stage.is_workable {
            keys.extend(
                keys.is_empty()
                    .then(|| Label::Available(self.task.needs().next().as_deref()).key()),
            );
            keys.push(Label::Workable.key());
        }
        keys.extend(stage.is_waiting.then(|| Label::Waiting.key()));
        keys
    }
}
