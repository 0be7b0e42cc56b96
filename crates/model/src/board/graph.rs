//! The edges between tasks, and what they hold up.

use std::collections::{HashMap, HashSet, VecDeque};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::{
    Board, BoardRefusal, Entry, Task, TaskId, TaskNumber, TaskStatus, TaskType, labels::Label,
};
use crate::{Word, identity::AgentId, refusal::Refusal, time::Timestamp};

/// How many edges may end at one task. Any number may start at one.
const MAX_LINKS: usize = 1000;
const MAX_LINK_METADATA_BYTES: usize = 16 * 1024;

words! {
    /// `blocks` and `waits_on_gate` hold a task up until the other is completed.
    EdgeType {
        Blocks = "blocks",
        ParentChild = "parent_child",
        DiscoveredFrom = "discovered_from",
        WaitsOnGate = "waits_on_gate",
    }
}

/// An edge, as the task that it ends at keeps it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub from: TaskNumber,
    pub kind: EdgeType,
    pub metadata: Map<String, Value>,
    pub created_by: AgentId,
    pub created_at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = TaskEdge)]
pub struct Edge {
    pub from_task_id: TaskId,
    pub to_task_id: TaskId,
    #[serde(rename = "type")]
    pub kind: EdgeType,
    #[schema(value_type = HashMap<String, Value>)]
    pub metadata: Map<String, Value>,
    pub created_by: AgentId,
    pub created_at: Timestamp,
}

words! {
    /// A cancelled blocker is `blocker_unsatisfiable`: someone must reopen it or delete the edge.
    BlockerKind { Task = "task", Gate = "gate", Unsatisfiable = "blocker_unsatisfiable" }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Blocker {
    pub kind: BlockerKind,
    pub task_id: TaskId,
    #[serde(rename = "type")]
    pub edge_type: EdgeType,
    pub status: TaskStatus,
    pub message: String,
}

/// What can be said of a task without knowing the time. One that waits only for timers is both.
#[derive(Clone, Copy)]
pub(super) struct Stage {
    pub is_workable: bool,
    pub is_waiting: bool,
}

impl EdgeType {
    fn holds_up(self) -> bool {
        matches!(self, Self::Blocks | Self::WaitsOnGate)
    }
}

impl Link {
    pub fn new(from: &Entry, kind: EdgeType, by: &AgentId, at: Timestamp) -> Self {
        Self {
            from: from.number,
            kind,
            metadata: Map::new(),
            created_by: by.clone(),
            created_at: at,
        }
    }

    fn opens_at(&self, from: &Task) -> Option<Timestamp> {
        from.opens_at().filter(|_| self.kind == EdgeType::WaitsOnGate)
    }
}

impl Entry {
    /// Whether it is the kind of task that can be ready or blocked.
    pub(super) fn is_work(&self) -> bool {
        self.task.status == TaskStatus::Open
            && self.task.task_type == TaskType::Task
            && self.task.mission.is_none()
    }

    pub fn unlinked(&self, from: &Entry, kind: EdgeType) -> Result<Self, Refusal> {
        let others = self.links.iter().filter(|link| (link.from, link.kind) != (from.number, kind));
        let entry = Self { links: others.cloned().collect(), ..self.clone() };
        if entry.links.len() == self.links.len() {
            return Err(BoardRefusal::EdgeNotFound(kind).into());
        }
        Ok(entry)
    }
}

impl Board {
    /// `to` with another edge. Of one that it has already, only the metadata changes.
    pub fn linked(&self, to: &Entry, link: Link) -> Result<Entry, Refusal> {
        if serde_json::to_vec(&link.metadata).map_or(0, |it| it.len()) > MAX_LINK_METADATA_BYTES {
            return Err(Refusal::invalid("metadata", "of an edge must be at most 16 KiB"));
        }
        let mut links = to.links.to_vec();
        match links.iter_mut().find(|own| (own.from, own.kind) == (link.from, link.kind)) {
            Some(own) => own.metadata = link.metadata,
            None => {
                self.check_link(to, &link)?;
                links.push(link);
            }
        }
        Ok(Entry { links: links.into(), ..to.clone() })
    }

    fn check_link(&self, to: &Entry, link: &Link) -> Result<(), Refusal> {
        let id = |number| self.at(number).map(|entry| entry.task.id.clone()).unwrap_or_default();
        let is_gate =
            || self.at(link.from).is_some_and(|from| from.task.task_type == TaskType::Gate);
        let parent = to.links.iter().find(|own| own.kind == EdgeType::ParentChild);
        if link.from == to.number {
            return Err(BoardRefusal::SelfEdge.into());
        }
        Refusal::check_limit("edges that end at one task", to.links.len(), MAX_LINKS)?;
        let refusal = match (link.kind, parent) {
            (EdgeType::WaitsOnGate, _) if !is_gate() => BoardRefusal::NotAGate(id(link.from)),
            (EdgeType::ParentChild, Some(parent)) => BoardRefusal::ParentExists(id(parent.from)),
            (EdgeType::DiscoveredFrom, _) => return Ok(()),
            _ => match self.path(to.number, link.from, link.kind) {
                Some(path) => {
                    let ids = path
                        .iter()
                        .take(12)
                        .chain([&to.number])
                        .map(|number| id(*number).to_string());
                    BoardRefusal::Cycle(ids.collect::<Vec<_>>().join(" -> "))
                }
                None => return Ok(()),
            },
        };
        Err(refusal.into())
    }

    /// A path from `start` to `end` over edges like `like`. It looks forward, since a new task has
    /// nothing after it, however long the chain before it is.
    fn path(&self, start: TaskNumber, end: TaskNumber, like: EdgeType) -> Option<Vec<TaskNumber>> {
        let kinds = || {
            EdgeType::ALL
                .iter()
                .filter(|kind| **kind == like || (kind.holds_up() && like.holds_up()))
        };
        let (mut came_from, mut waiting) = (HashMap::from([(start, None)]), vec![start]);
        while let Some(task) = waiting.pop().filter(|_| !came_from.contains_key(&end)) {
            for next in kinds().flat_map(|kind| self.after(task, *kind)) {
                came_from.entry(next.number).or_insert_with(|| {
                    waiting.push(next.number);
                    Some(task)
                });
            }
        }
        came_from.get(&end)?;
        let mut path: Vec<_> = std::iter::successors(Some(end), |task| came_from[task]).collect();
        path.reverse();
        Some(path)
    }

    /// The tasks that have an edge of `kind` from `from`, oldest first.
    fn after(&self, from: TaskNumber, kind: EdgeType) -> impl Iterator<Item = &Entry> {
        let found = self.labels.of(&Label::After(kind, from)).filter_map(|number| self.at(number));
        found.filter(move |entry| {
            entry.links.iter().any(|link| (link.from, link.kind) == (from, kind))
        })
    }

    /// The tasks that wait for `task`, each once.
    pub(super) fn dependants(&self, task: TaskNumber) -> impl Iterator<Item = &Entry> {
        let mut seen = HashSet::new();
        let all = self.after(task, EdgeType::Blocks).chain(self.after(task, EdgeType::WaitsOnGate));
        all.filter(move |entry| seen.insert(entry.number))
    }

    /// The tasks that are ready now and wait for `task`, so that nothing else holds them up.
    pub fn ready_after(&self, task: TaskNumber, now: Timestamp) -> Vec<TaskId> {
        self.dependants(task)
            .filter(|entry| self.is_ready(entry, now))
            .map(|entry| entry.task.id.clone())
            .collect()
    }

    /// The open tasks that `task` alone holds up.
    pub fn blocked_only_by(&self, task: TaskNumber, now: Timestamp) -> Vec<TaskId> {
        let is_only = |entry: &&Entry| {
            let mut obstacles = self.obstacles(entry, Some(now)).peekable();
            entry.task.status == TaskStatus::Open
                && obstacles.peek().is_some()
                && obstacles.all(|(link, _)| link.from == task)
        };
        self.dependants(task).filter(is_only).map(|entry| entry.task.id.clone()).collect()
    }

    /// The children of `parent`, oldest first, and then, if it `is_deep`, theirs in turn.
    pub fn children<'a>(
        &'a self,
        parent: &'a Entry,
        is_deep: bool,
    ) -> impl Iterator<Item = &'a Entry> {
        let children = |parent: &Entry| self.after(parent.number, EdgeType::ParentChild);
        let (mut waiting, mut current) = (VecDeque::new(), children(parent));
        // An imported board may have a cycle.
        let mut seen = HashSet::from([parent.number]);
        std::iter::from_fn(move || {
            loop {
                match current.next() {
                    Some(child) if !is_deep => return Some(child),
                    Some(child) if seen.insert(child.number) => {
                        waiting.push_back(child);
                        return Some(child);
                    }
                    Some(_) => {}
                    None => current = children(waiting.pop_front()?),
                }
            }
        })
    }

    /// The edges that start at `entry`, and then those that end at it.
    pub fn edges(&self, entry: &Entry) -> Vec<Edge> {
        let outgoing = EdgeType::ALL.iter().flat_map(|kind| {
            let links = self
                .after(entry.number, *kind)
                .flat_map(|to| to.links.iter().map(move |link| (link, to)));
            links.filter(|(link, _)| (link.from, link.kind) == (entry.number, *kind))
        });
        let edges = outgoing.chain(entry.links.iter().map(|link| (link, entry))).filter_map(
            |(link, to)| {
                let Link { from, kind, metadata, created_by, created_at } = link.clone();
                let (from_task_id, to_task_id) =
                    (self.at(from)?.task.id.clone(), to.task.id.clone());
                Some(Edge { from_task_id, to_task_id, kind, metadata, created_by, created_at })
            },
        );
        edges.collect()
    }

    /// The edges that hold `entry` up at `now`, or with `None` if no timer has run out.
    fn obstacles<'a>(
        &'a self,
        entry: &'a Entry,
        now: Option<Timestamp>,
    ) -> impl Iterator<Item = (&'a Link, &'a Task)> {
        let links = entry.links.iter().filter(|link| link.kind.holds_up());
        links.filter_map(|link| Some((link, &*self.at(link.from)?.task))).filter(
            move |(link, from)| {
                from.status != TaskStatus::Completed
                    && link.opens_at(from).is_none_or(|at| Some(at) > now)
            },
        )
    }

    pub(super) fn stage(&self, entry: &Entry) -> Stage {
        let obstacles = || self.obstacles(entry, None);
        Stage {
            is_workable: entry.is_work()
                && obstacles().all(|(link, from)| link.opens_at(from).is_some()),
            is_waiting: entry.is_work() && obstacles().next().is_some(),
        }
    }

    pub(super) fn is_ready(&self, entry: &Entry, now: Timestamp) -> bool {
        entry.is_work() && self.obstacles(entry, Some(now)).next().is_none()
    }

    pub(super) fn blockers(&self, entry: &Entry, now: Timestamp) -> Vec<Blocker> {
        let blocker = |(link, from): (&Link, &Task)| {
            let (id, gate) = (
                &from.id,
                from.metadata.get("gate_type").and_then(Value::as_str).unwrap_or_default(),
            );
            let (kind, message) = match (from.status, link.kind, link.opens_at(from)) {
                (TaskStatus::Cancelled, ..) => (
                    BlockerKind::Unsatisfiable,
                    format!("{id} was cancelled. Reopen it, or delete the edge."),
                ),
                (.., Some(at)) => {
                    (BlockerKind::Gate, format!("The timer gate {id} opens at {at}."))
                }
                (_, EdgeType::WaitsOnGate, _) => {
                    (BlockerKind::Gate, format!("The {gate} gate {id} is not completed."))
                }
                _ => (BlockerKind::Task, format!("The task {id} is not completed.")),
            };
            Blocker {
                kind,
                task_id: id.clone(),
                edge_type: link.kind,
                status: from.status,
                message,
            }
        };
        self.obstacles(entry, Some(now)).map(blocker).collect()
    }
}
