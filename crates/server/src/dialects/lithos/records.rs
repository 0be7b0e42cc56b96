//! Times and tasks as Lithos writes them.

use fleetbook_model::{
    board::{Blocker, Claim, TaskStatus, TaskType, TaskView},
    time::Timestamp,
};
use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

#[derive(Clone, Copy)]
pub struct Iso(pub Timestamp);

impl Serialize for Iso {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0.with_offset())
    }
}

#[derive(Serialize)]
pub struct TaskRecord<'a> {
    id: &'a str,
    title: &'a str,
    description: Option<&'a str>,
    status: TaskStatus,
    task_type: TaskType,
    created_by: &'a str,
    created_at: Iso,
    resolved_at: Option<Iso>,
    updated_at: Iso,
    tags: &'a [String],
    metadata: &'a Map<String, Value>,
    outcome: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cancel_reason: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    claims: Option<Vec<ClaimRecord<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    blockers: Option<&'a [Blocker]>,
}

#[derive(Serialize)]
struct ClaimRecord<'a> {
    agent: &'a str,
    aspect: &'a str,
    expires_at: Iso,
}

impl<'a> TaskRecord<'a> {
    pub fn new(TaskView { task, .. }: &'a TaskView) -> Self {
        Self {
            id: &task.id,
            title: &task.title,
            description: task.description.as_deref(),
            status: task.status,
            task_type: task.task_type,
            created_by: &task.created_by,
            created_at: Iso(task.created_at),
            resolved_at: task.resolved_at.map(Iso),
            updated_at: Iso(task.updated_at),
            tags: &task.tags,
            metadata: &task.metadata,
            outcome: task.outcome.as_deref(),
            cancel_reason: task.cancel_reason.as_deref(),
            claims: None,
            blockers: None,
        }
    }

    pub fn with_claims(view: &'a TaskView) -> Self {
        let record = |claim: &'a Claim| ClaimRecord {
            agent: &claim.agent,
            aspect: &claim.aspect,
            expires_at: Iso(claim.expires_at),
        };
        Self { claims: Some(view.claims.iter().map(record).collect()), ..Self::new(view) }
    }

    pub fn with_blockers(view: &'a TaskView) -> Self {
        Self { blockers: Some(&view.blockers), ..Self::new(view) }
    }
}
