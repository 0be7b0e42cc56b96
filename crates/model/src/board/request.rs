//! What is asked of the board. Every door takes these fields under these names.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::{BoardRefusal, EdgeType, TaskType};
use crate::refusal::Refusal;

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct TaskCreate {
    /// What is to be done, in a line.
    pub title: String,
    /// The details, for whoever takes the task.
    pub description: Option<String>,
    /// Labels to find it by.
    pub tags: Option<Vec<String>>,
    /// `project` groups tasks. `capabilities` lists what an agent needs to be handed this one. A
    /// gate needs `gate_type` (human, timer, ci, pr or external_task), and a timer `ready_at`.
    #[schema(value_type = Option<HashMap<String, Value>>)]
    pub metadata: Option<Map<String, Value>>,
    /// Only a `task` is ever ready. An epic groups others, and a gate holds them up.
    #[schema(value_type = Option<TaskType>)]
    pub task_type: Option<String>,
    /// The tasks that must be completed first.
    pub depends_on: Option<Vec<String>>,
    /// The task or epic that it is part of.
    pub parent_task_id: Option<String>,
    /// An id of 36 to 200 characters, such as one that findings were posted to. By default, a new UUID.
    pub task_id: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct TaskSpawn {
    /// What is to be done, in a line.
    pub title: String,
    /// The details, for whoever takes the task.
    pub description: Option<String>,
    /// `discovered_from` (the default), or `blocks` to make the new task wait for its source.
    pub relation_type: Option<String>,
    /// Whether to copy `metadata.project`. True by default.
    pub inherit_project: Option<bool>,
    /// Whether to copy the tags. True by default.
    pub inherit_tags: Option<bool>,
    /// Whether to copy `priority`, `parallelizable` and `phase` from the metadata. True by default.
    pub inherit_context: Option<bool>,
    /// Keys of your own, which win over those that are copied.
    #[schema(value_type = Option<HashMap<String, Value>>)]
    pub metadata: Option<Map<String, Value>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct TaskUpdate {
    /// Replaces the title.
    pub title: Option<String>,
    /// Replaces the description.
    pub description: Option<String>,
    /// Replaces all the tags.
    pub tags: Option<Vec<String>>,
    /// Tags to add to those that it has.
    pub add_tags: Option<Vec<String>>,
    /// Tags to take off.
    pub remove_tags: Option<Vec<String>>,
    /// Merged by key. A null removes.
    #[schema(value_type = Option<HashMap<String, Value>>)]
    pub metadata: Option<Map<String, Value>>,
    /// If given, the update is refused unless this is still the task's `updated_at`.
    pub expected_updated_at: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct TaskComplete {
    /// What came of the task.
    pub outcome: Option<String>,
    /// The notes that helped. These three are only passed on, in the event.
    pub cited_nodes: Option<Vec<String>>,
    /// The notes that misled.
    pub misleading_nodes: Option<Vec<String>>,
    /// The id of the retrieval that gave those notes.
    pub receipt_id: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct TaskCancel {
    /// It is kept with the task.
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct ClaimTerms {
    /// The part of the task, such as `review`. Each has one holder. By default, `work`.
    pub aspect: Option<String>,
    /// From now: 60 by default, and kept within 1 to 480.
    pub ttl_minutes: Option<i64>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct ClaimRelease {
    /// By default, `work`.
    pub aspect: Option<String>,
}

/// Which of the ready or blocked tasks are meant.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[schema(as = TaskScope)]
pub struct Scope {
    /// Only tasks with this `metadata.project`.
    pub project: Option<String>,
    /// Only tasks with all of these.
    pub tags: Option<Vec<String>>,
    /// Only tasks whose metadata has these values, alone or in a list.
    #[schema(value_type = Option<HashMap<String, Value>>)]
    pub metadata_match: Option<Map<String, Value>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Patience {
    /// How long to wait for a task if none is ready: 0 by default, and at most 300.
    pub wait_seconds: Option<u32>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct EdgeEnds {
    /// The blocker, gate, parent or source.
    pub from_task_id: String,
    /// The task that waits, or the child or follow-up.
    pub to_task_id: String,
    #[serde(rename = "type")]
    #[schema(value_type = EdgeType)]
    pub kind: String,
}

impl TaskSpawn {
    pub fn relation(&self) -> Result<EdgeType, Refusal> {
        match self.relation_type.as_deref() {
            None | Some("discovered_from") => Ok(EdgeType::DiscoveredFrom),
            Some("blocks") => Ok(EdgeType::Blocks),
            Some(_) => {
                let (field, code, allowed) =
                    ("relation_type", "invalid_relation_type", &["discovered_from", "blocks"]);
                Err(BoardRefusal::WrongWord { field, code, allowed }.into())
            }
        }
    }
}

impl Patience {
    pub fn span(&self) -> Result<Duration, Refusal> {
        match self.wait_seconds.unwrap_or(0) {
            seconds @ ..=300 => Ok(Duration::from_secs(seconds.into())),
            _ => Err(Refusal::invalid("wait_seconds", "must be at most 300")),
        }
    }
}
