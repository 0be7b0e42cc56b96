//! A task's life, and the lists of tasks.

use fleetbook_core::{BoardStats, Page, TaskChanged};
use fleetbook_model::{
    board::{
        self, Readiness, TaskFilter, TaskStatus, TaskType, TaskView,
        request::{Scope, TaskCancel, TaskComplete, TaskCreate, TaskSpawn, TaskUpdate},
    },
    identity::AgentId,
};
use serde::Deserialize;
use serde_json::{Map, Value};
use utoipa::IntoParams;

use super::request::{Acting, Nothing, Working, json_object};
use crate::api::{
    extract::{Answer, Asking, Segments, created, ok},
    query::{Paging, Queries},
};

/// Count what is on the board
#[utoipa::path(get, path = "/v1/board", tag = "tasks", responses((status = OK, description = "The counts.", body = BoardStats)))]
pub async fn board_get(Asking { app, caller }: Asking) -> Answer<BoardStats> {
    ok(app.fleet.board_stats(&caller)?)
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct TaskQuery {
    status: Option<TaskStatus>,
    task_type: Option<TaskType>,
    #[param(inline)]
    readiness: Option<Readiness>,
    created_by: Option<AgentId>,
    /// An agent that holds a live claim on it.
    claimed_by: Option<AgentId>,
    /// Whether any agent does.
    claimed: Option<bool>,
    /// Its `metadata.project`.
    project: Option<String>,
    /// All of these.
    tag: Vec<String>,
    /// A JSON object of values that its metadata must have, alone or in a list.
    #[serde(deserialize_with = "json_object")]
    #[param(value_type = Option<String>)]
    metadata_match: Option<Map<String, Value>>,
    /// Created at or after this ISO 8601 time.
    since: Option<String>,
    /// Closed at or after this ISO 8601 time.
    resolved_since: Option<String>,
}

/// List tasks
#[utoipa::path(get, path = "/v1/tasks", tag = "tasks", params(Paging<String>, TaskQuery), responses((status = OK, description = "A page of tasks, newest first.", body = Page<TaskView>)))]
pub async fn task_list(
    Asking { app, caller }: Asking,
    Queries(paging, query): Queries<Paging<String>, TaskQuery>,
) -> Answer<Page<TaskView>> {
    let TaskQuery { project, tag, metadata_match, .. } = query;
    let filter = TaskFilter {
        status: query.status,
        task_type: query.task_type,
        readiness: query.readiness,
        created_by: query.created_by,
        claimed_by: query.claimed_by,
        is_claimed: query.claimed,
        created_since: board::time("since", query.since.as_deref())?,
        resolved_since: board::time("resolved_since", query.resolved_since.as_deref())?,
        ..TaskFilter::within(Scope { project, tags: Some(tag), metadata_match })?
    };
    ok(app.fleet.task_list(&caller, &filter, &paging.into())?)
}

/// Create a task
#[utoipa::path(post, path = "/v1/tasks", tag = "tasks", params(Acting), request_body = TaskCreate, responses((status = CREATED, description = "The task.", body = TaskView)))]
pub async fn task_create(work: Working) -> Answer<TaskView> {
    created(work.app.fleet.task_create(&work.worker, work.read()?).await?)
}

/// Get a task, with its claims and blockers
///
/// Wherever a task's id is taken, its first 6 or more characters will do.
#[utoipa::path(get, path = "/v1/tasks/{id}", tag = "tasks", params(("id" = String, Path)), responses((status = OK, description = "The task.", body = TaskView)))]
pub async fn task_get(
    Asking { app, caller }: Asking,
    Segments(id): Segments<String>,
) -> Answer<TaskView> {
    ok(app.fleet.task_get(&caller, &id)?)
}

/// Change a task's title, description, tags or metadata
#[utoipa::path(patch, path = "/v1/tasks/{id}", tag = "tasks", params(("id" = String, Path), Acting), request_body = TaskUpdate, responses((status = OK, description = "The task.", body = TaskChanged)))]
pub async fn task_update(Segments(id): Segments<String>, work: Working) -> Answer<TaskChanged> {
    ok(work.app.fleet.task_update(&work.worker, &id, work.read()?).await?)
}

/// Create a task that follows from this one
///
/// It takes over this one's project, tags and context.
#[utoipa::path(post, path = "/v1/tasks/{id}/spawn", tag = "tasks", params(("id" = String, Path), Acting), request_body = TaskSpawn, responses((status = CREATED, description = "The new task.", body = TaskView)))]
pub async fn task_spawn(Segments(id): Segments<String>, work: Working) -> Answer<TaskView> {
    created(work.app.fleet.task_spawn(&work.worker, &id, work.read()?).await?)
}

/// Close a task as done
///
/// Its claims end.
#[utoipa::path(post, path = "/v1/tasks/{id}/complete", tag = "tasks", params(("id" = String, Path), Acting), request_body = Option<TaskComplete>, responses((status = OK, description = "The task, and those that are now ready.", body = TaskChanged)))]
pub async fn task_complete(Segments(id): Segments<String>, work: Working) -> Answer<TaskChanged> {
    ok(work.app.fleet.task_complete(&work.worker, &id, work.read()?).await?)
}

/// Close a task as not to be done
///
/// The tasks that wait for it stay blocked.
#[utoipa::path(post, path = "/v1/tasks/{id}/cancel", tag = "tasks", params(("id" = String, Path), Acting), request_body = Option<TaskCancel>, responses((status = OK, description = "The task.", body = TaskChanged)))]
pub async fn task_cancel(Segments(id): Segments<String>, work: Working) -> Answer<TaskChanged> {
    ok(work.app.fleet.task_cancel(&work.worker, &id, work.read()?).await?)
}

/// Open a closed task again
///
/// Its outcome moves to a finding.
#[utoipa::path(post, path = "/v1/tasks/{id}/reopen", tag = "tasks", params(("id" = String, Path), Acting), responses((status = OK, description = "The task, and those that wait for it again.", body = TaskChanged)))]
pub async fn task_reopen(Segments(id): Segments<String>, work: Working) -> Answer<TaskChanged> {
    let Nothing {} = work.read()?;
    ok(work.app.fleet.task_reopen(&work.worker, &id).await?)
}
