//! The graph between tasks.

use std::sync::Arc;

use fleetbook_core::Page;
use fleetbook_model::board::{Edge, EdgeType, Task, TaskStatus, TaskView, request::EdgeEnds};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::{IntoParams, ToSchema};

use super::request::{Acting, Nothing, Working};
use crate::api::{
    extract::{Answer, Asking, Segments, ok},
    query::{Paging, Queries, Query},
};

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ChildQuery {
    status: Option<TaskStatus>,
    /// Whether to list their children too, and so on.
    recursive: bool,
}

/// List a task's children
#[utoipa::path(get, path = "/v1/tasks/{id}/children", tag = "tasks", params(("id" = String, Path), Paging<String>, ChildQuery), responses((status = OK, description = "A page of tasks, level by level and oldest first.", body = Page<TaskView>)))]
pub async fn task_children(
    Asking { app, caller }: Asking,
    Segments(id): Segments<String>,
    Queries(paging, query): Queries<Paging<String>, ChildQuery>,
) -> Answer<Page<TaskView>> {
    ok(app.fleet.task_children(&caller, &id, query.recursive, query.status, &paging.into())?)
}

/// List a task's edges
#[utoipa::path(get, path = "/v1/tasks/{id}/edges", tag = "tasks", params(("id" = String, Path), Paging<String>), responses((status = OK, description = "The edges that start at the task, and then those that end at it.", body = Page<Edge>)))]
pub async fn task_edge_list(
    Asking { app, caller }: Asking,
    Segments(id): Segments<String>,
    Query(paging): Query<Paging<String>>,
) -> Answer<Page<Edge>> {
    ok(app.fleet.task_edge_list(&caller, &id, &paging.into())?)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct EdgePath {
    /// The blocker, gate, parent or source.
    id: String,
    #[serde(rename = "type")]
    #[param(value_type = EdgeType)]
    kind: String,
    to: String,
}

impl From<EdgePath> for EdgeEnds {
    fn from(EdgePath { id, kind, to }: EdgePath) -> Self {
        Self { from_task_id: id, to_task_id: to, kind }
    }
}

#[derive(Deserialize, ToSchema)]
pub struct TaskLink {
    #[schema(value_type = Option<HashMap<String, Value>>)]
    metadata: Option<Map<String, Value>>,
}

#[derive(Serialize, ToSchema)]
pub struct TaskPair {
    from: Arc<Task>,
    to: Arc<Task>,
}

/// Join two tasks
///
/// A cycle, or a second parent, is refused. Of an edge that is there already, only the metadata changes.
#[utoipa::path(put, path = "/v1/tasks/{id}/edges/{type}/{to}", tag = "tasks", params(EdgePath, Acting), request_body = Option<TaskLink>, responses((status = OK, description = "The two tasks.", body = TaskPair)))]
pub async fn task_link(Segments(edge): Segments<EdgePath>, work: Working) -> Answer<TaskPair> {
    let metadata = work.read::<TaskLink>()?.metadata.unwrap_or_default();
    let [from, to] = work.app.fleet.task_link(&work.worker, edge.into(), metadata).await?;
    ok(TaskPair { from, to })
}

/// Delete an edge between two tasks
#[utoipa::path(delete, path = "/v1/tasks/{id}/edges/{type}/{to}", tag = "tasks", params(EdgePath, Acting), responses((status = OK, description = "The two tasks.", body = TaskPair)))]
pub async fn task_unlink(Segments(edge): Segments<EdgePath>, work: Working) -> Answer<TaskPair> {
    let Nothing {} = work.read()?;
    let [from, to] = work.app.fleet.task_unlink(&work.worker, edge.into()).await?;
    ok(TaskPair { from, to })
}
