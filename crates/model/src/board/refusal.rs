//! The board's own reasons for saying no.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{EdgeType, TaskId, TaskStatus};
use crate::{identity::AgentId, refusal::RefusalClass, time::Timestamp};

#[derive(Debug, Clone, Serialize)]
pub struct Candidate {
    pub id: String,
    pub title: String,
}

#[derive(Debug, Clone, thiserror::Error)]
pub enum BoardRefusal {
    #[error("`{field}` must be one of: {}.", allowed.join(", "))]
    WrongWord { field: &'static str, code: &'static str, allowed: &'static [&'static str] },
    #[error("Metadata may not hold `{0}`. A dependency is an edge between tasks.")]
    SchedulingMetadata(&'static str),
    #[error("More than one id starts with `{given}`. Give more of it.")]
    AmbiguousPrefix { given: String, candidates: Vec<Candidate> },
    #[error("No task's id starts with `{0}`.")]
    NoTaskWithPrefix(String),
    #[error("There is no task `{0}`.")]
    TaskNotFound(TaskId),
    #[error("There is a task `{0}` already.")]
    TaskExists(TaskId),
    #[error("The task `{0}` is {1} already.")]
    TaskClosed(TaskId, TaskStatus),
    #[error("The task `{0}` is open, so it cannot be reopened.")]
    TaskOpen(TaskId),
    #[error("The task was changed at {0}. Read it again.")]
    TaskChanged(Timestamp),

    #[error("`{holder}` holds the aspect `{aspect}` of this task until {expires_at}.")]
    ClaimTaken { aspect: String, holder: AgentId, expires_at: Timestamp },
    #[error("`{agent}` holds no claim on the aspect `{aspect}` of this task.")]
    ClaimNotFound { aspect: String, agent: AgentId },
    #[error(
        "`{agent}` has lost its claim on the aspect `{aspect}` of this task. It must claim the task again first."
    )]
    ClaimLost { aspect: String, agent: AgentId, holder: Option<AgentId> },

    #[error("An edge cannot join a task to itself.")]
    SelfEdge,
    #[error("A `waits_on_gate` edge must start at a gate, which `{0}` is not.")]
    NotAGate(TaskId),
    #[error("The edge would close a cycle: {0}.")]
    Cycle(String),
    #[error("The task has the parent `{0}` already. Delete that edge first.")]
    ParentExists(TaskId),
    #[error("There is no such `{0}` edge.")]
    EdgeNotFound(EdgeType),

    #[error("There is no note `{0}`.")]
    NoteNotFound(String),
    #[error("The note has version {0} by now. Read it again.")]
    NoteChanged(i64),
    #[error("The note `{id}` has that {what} already. Give its id to update it.")]
    NoteExists { what: &'static str, code: &'static str, id: String },

    #[error("`{0}` cannot be merged into another agent: {1}.")]
    Unmergeable(AgentId, &'static str),
}

impl BoardRefusal {
    pub(crate) fn code(&self) -> (RefusalClass, &'static str) {
        use RefusalClass::{Conflict, Invalid, NotFound};
        match self {
            Self::WrongWord { code, .. } => (Invalid, code),
            Self::SchedulingMetadata(_) => (Invalid, "invalid_metadata_key"),
            Self::AmbiguousPrefix { .. } => (Invalid, "ambiguous_id_prefix"),
            Self::NoTaskWithPrefix(_) | Self::TaskNotFound(_) => (NotFound, "task_not_found"),
            Self::TaskExists(_) => (Conflict, "task_exists"),
            Self::TaskClosed(..) => (Conflict, "task_closed"),
            Self::TaskOpen(_) => (Conflict, "task_not_resolved"),
            Self::TaskChanged(_) | Self::NoteChanged(_) => (Conflict, "version_conflict"),
            Self::ClaimTaken { .. } => (Conflict, "claim_failed"),
            Self::ClaimNotFound { .. } => (NotFound, "claim_not_found"),
            Self::ClaimLost { .. } => (Conflict, "claim_lost"),
            Self::SelfEdge => (Invalid, "self_edge"),
            Self::NotAGate(_) => (Invalid, "not_a_gate"),
            Self::Cycle(_) => (Conflict, "cycle"),
            Self::ParentExists(_) => (Conflict, "parent_exists"),
            Self::EdgeNotFound(_) => (NotFound, "edge_not_found"),
            Self::NoteNotFound(_) => (NotFound, "note_not_found"),
            Self::NoteExists { code, .. } => (Conflict, code),
            Self::Unmergeable(..) => (Conflict, "unmergeable"),
        }
    }

    /// What a program needs in order to act on the refusal.
    pub(crate) fn facts(&self) -> Map<String, Value> {
        let facts = match self {
            Self::AmbiguousPrefix { candidates, .. } => vec![("candidates", json!(candidates))],
            Self::TaskChanged(at) => vec![("current_updated_at", json!(at))],
            Self::NoteChanged(version) => vec![("current_version", json!(version))],
            Self::NoteExists { id, .. } => vec![("existing_id", json!(id))],
            Self::ClaimTaken { holder, expires_at, .. } => {
                vec![("holder", json!(holder)), ("expires_at", json!(expires_at))]
            }
            Self::ClaimLost { holder, .. } => vec![("holder", json!(holder))],
            _ => Vec::new(),
        };
        facts.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
    }
}
