//! A task, and its life from open to closed and back.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::{
    BoardRefusal, FULL_ID_LENGTH, check_size, members, merge,
    request::{TaskCreate, TaskSpawn, TaskUpdate},
    word,
};
use crate::{discovery::fold_case, identity::AgentId, refusal::Refusal, time::Timestamp};

const MAX_ID_BYTES: usize = 200;
const GATE_TYPES: [&str; 5] = ["human", "timer", "ci", "pr", "external_task"];
/// Older boards kept dependencies under these keys, where they now would silently do nothing.
const SCHEDULING_KEYS: [&str; 2] = ["depends_on", "blocked_on"];
const CONTEXT_KEYS: [&str; 3] = ["priority", "parallelizable", "phase"];

text_id! {
    /// A UUID, unless the task's creator chose another id.
    TaskId
}

words! { TaskStatus { Open = "open", Completed = "completed", Cancelled = "cancelled" } }

words! { TaskType { Task = "task", Epic = "epic", Gate = "gate" } }

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Task {
    pub id: TaskId,
    pub title: String,
    pub description: Option<String>,
    pub status: TaskStatus,
    pub task_type: TaskType,
    pub created_by: AgentId,
    pub created_at: Timestamp,
    pub resolved_at: Option<Timestamp>,
    /// It grows with every change but a claim's or an edge's.
    pub updated_at: Timestamp,
    pub tags: Vec<String>,
    #[schema(value_type = HashMap<String, Value>)]
    pub metadata: Map<String, Value>,
    pub outcome: Option<String>,
    pub cancel_reason: Option<String>,
    /// The mission that it belongs to. Nobody claims or changes such a task but that mission's dispatcher.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mission: Option<i64>,
}

impl TaskId {
    /// An id that no task need have yet. It is too long to be taken for the start of another.
    pub fn full(field: &str, id: &str) -> Result<Self, Refusal> {
        if id.chars().count() < FULL_ID_LENGTH || id.len() > MAX_ID_BYTES {
            return Err(Refusal::invalid(
                field,
                format!("must have {FULL_ID_LENGTH} to {MAX_ID_BYTES} characters"),
            ));
        }
        Ok(id.into())
    }
}

impl Task {
    /// `fresh_id` is used unless the request chooses one.
    pub fn new(
        request: &TaskCreate,
        fresh_id: TaskId,
        by: &AgentId,
        at: Timestamp,
    ) -> Result<Self, Refusal> {
        check_keys(request.metadata.as_ref())?;
        let task = Self {
            id: request
                .task_id
                .as_deref()
                .map_or(Ok(fresh_id), |id| TaskId::full("task_id", id))?,
            title: request.title.clone(),
            description: request.description.clone(),
            status: TaskStatus::Open,
            task_type: word(
                "task_type",
                "invalid_task_type",
                request.task_type.as_deref().unwrap_or("task"),
            )?,
            created_by: by.clone(),
            created_at: at,
            resolved_at: None,
            updated_at: at,
            tags: request.tags.clone().unwrap_or_default(),
            metadata: request.metadata.clone().unwrap_or_default(),
            outcome: None,
            cancel_reason: None,
            mission: None,
        };
        task.checked()
    }

    /// The task that `request` makes from this one.
    pub fn offspring(&self, request: &TaskSpawn) -> TaskCreate {
        let is_inherited = |key: &str| match key {
            "project" => request.inherit_project != Some(false),
            _ => CONTEXT_KEYS.contains(&key) && request.inherit_context != Some(false),
        };
        let mut metadata = self.metadata.clone();
        metadata.retain(|key, _| is_inherited(key));
        metadata.extend(request.metadata.clone().unwrap_or_default());
        TaskCreate {
            title: request.title.clone(),
            description: request.description.clone(),
            tags: (request.inherit_tags != Some(false)).then(|| self.tags.clone()),
            metadata: Some(metadata),
            ..TaskCreate::default()
        }
    }

    pub fn updated(&self, update: &TaskUpdate, now: Timestamp) -> Result<Self, Refusal> {
        let TaskUpdate { title, description, tags, add_tags, remove_tags, metadata, .. } = update;
        let edits_tags = add_tags.is_some() || remove_tags.is_some();
        let (added, removed) =
            (add_tags.as_deref().unwrap_or_default(), remove_tags.as_deref().unwrap_or_default());
        if title.is_none()
            && description.is_none()
            && tags.is_none()
            && metadata.is_none()
            && !edits_tags
        {
            return Err(Refusal::invalid("title", "or another field to change is required"));
        }
        if tags.is_some() && edits_tags {
            return Err(Refusal::invalid(
                "tags",
                "cannot be given with `add_tags` or `remove_tags`",
            ));
        }
        [added, removed].into_iter().try_for_each(|tags| check_size(tags, &Map::new()))?;
        if let Some(both) = added.iter().find(|tag| removed.contains(tag)) {
            return Err(Refusal::invalid(
                "add_tags",
                format!("and `remove_tags` both hold `{both}`"),
            ));
        }
        check_keys(metadata.as_ref())?;
        if update
            .expected_updated_at
            .as_deref()
            .is_some_and(|it| Timestamp::from_iso(it) != Some(self.updated_at))
        {
            return Err(BoardRefusal::TaskChanged(self.updated_at).into());
        }
        let mut task = self.changed(now);
        task.title = title.clone().unwrap_or(task.title);
        task.description = description.clone().or(task.description);
        task.tags = tags.clone().unwrap_or(task.tags);
        task.tags.retain(|tag| !removed.contains(tag));
        for tag in added {
            if !task.tags.contains(tag) {
                task.tags.push(tag.clone());
            }
        }
        metadata.iter().for_each(|patch| merge(&mut task.metadata, patch));
        task.checked()
    }

    /// `words` are the outcome of a completed task, or the reason for a cancelled one.
    pub(super) fn closed(
        &self,
        status: TaskStatus,
        words: Option<String>,
        now: Timestamp,
    ) -> Result<Self, Refusal> {
        self.check_open()?;
        let (outcome, cancel_reason) =
            if status == TaskStatus::Completed { (words, None) } else { (None, words) };
        let task = self.changed(now);
        Ok(Self { status, outcome, cancel_reason, resolved_at: Some(task.updated_at), ..task })
    }

    /// The open task, and the finding that keeps what reopening clears.
    pub fn reopened(&self, now: Timestamp) -> Result<(Self, String), Refusal> {
        if self.status == TaskStatus::Open {
            return Err(BoardRefusal::TaskOpen(self.id.clone()).into());
        }
        let mut summary = format!("[Reopened] task reopened (was {})", self.status);
        for (name, words) in [("outcome", &self.outcome), ("reason", &self.cancel_reason)] {
            summary.extend(
                words
                    .iter()
                    .filter(|it| !it.is_empty())
                    .map(|words| format!("; prior {name}: {words}")),
            );
        }
        let task = Self {
            status: TaskStatus::Open,
            outcome: None,
            cancel_reason: None,
            resolved_at: None,
            ..self.changed(now)
        };
        Ok((task, summary))
    }

    pub fn check_free(&self) -> Result<(), Refusal> {
        self.mission.map_or(Ok(()), |id| Err(crate::mission::MissionRefusal::OwnsTask(id).into()))
    }

    pub(super) fn check_open(&self) -> Result<(), Refusal> {
        if self.status != TaskStatus::Open {
            return Err(BoardRefusal::TaskClosed(self.id.clone(), self.status).into());
        }
        Ok(())
    }

    /// The ids that its metadata lists as an older board's did, each with the key that it is under.
    pub fn named_blockers(&self) -> impl Iterator<Item = (&'static str, &str)> {
        SCHEDULING_KEYS.into_iter().flat_map(|key| {
            let listed = self.metadata.get(key).map(members).unwrap_or_default();
            listed.iter().filter_map(Value::as_str).map(move |id| (key, id))
        })
    }

    /// For an open timer gate, when it opens by itself.
    pub(super) fn opens_at(&self) -> Option<Timestamp> {
        self.metadata
            .get("gate_type")
            .filter(|kind| *kind == "timer" && self.status == TaskStatus::Open)?;
        Timestamp::from_iso(self.metadata.get("ready_at")?.as_str()?)
    }

    /// The capabilities that an agent needs to be handed this task, in the form that is compared.
    pub(super) fn needs(&self) -> impl Iterator<Item = String> {
        let listed = self.metadata.get("capabilities").map(members).unwrap_or_default();
        listed.iter().filter_map(Value::as_str).map(fold_case)
    }

    fn changed(&self, now: Timestamp) -> Self {
        Self { updated_at: now.max(self.updated_at.next()), ..self.clone() }
    }

    fn checked(mut self) -> Result<Self, Refusal> {
        check_size(&self.tags, &self.metadata)?;
        if self.task_type != TaskType::Gate {
            return Ok(self);
        }
        match self.metadata.get("gate_type").and_then(Value::as_str) {
            Some("timer") => {
                let at = self
                    .metadata
                    .get("ready_at")
                    .and_then(Value::as_str)
                    .and_then(Timestamp::from_iso);
                let at = at.ok_or_else(|| {
                    Refusal::invalid(
                        "metadata.ready_at",
                        "must be an ISO 8601 time for a timer gate",
                    )
                })?;
                self.metadata.insert("ready_at".to_owned(), at.with_offset().into());
            }
            Some(kind) if GATE_TYPES.contains(&kind) => {}
            _ => {
                return Err(Refusal::invalid(
                    "metadata.gate_type",
                    format!("must be one of: {}", GATE_TYPES.join(", ")),
                ));
            }
        }
        Ok(self)
    }
}

fn check_keys(metadata: Option<&Map<String, Value>>) -> Result<(), Refusal> {
    let found =
        SCHEDULING_KEYS.into_iter().find(|key| metadata.is_some_and(|all| all.contains_key(*key)));
    found.map_or(Ok(()), |key| Err(BoardRefusal::SchedulingMetadata(key).into()))
}
