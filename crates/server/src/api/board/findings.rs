//! Findings.

use fleetbook_core::Page;
use fleetbook_model::board::{self, Finding, FindingFilter, FindingPost, TaskId};
use serde::Deserialize;
use utoipa::IntoParams;

use super::request::{Acting, Working};
use crate::api::{
    extract::{Answer, Asking, Segments, created, ok},
    query::{Paging, Queries, Query},
};

/// Post a finding
///
/// It needs no claim, and under a whole id the task need not exist yet.
#[utoipa::path(post, path = "/v1/tasks/{id}/findings", tag = "findings", params(("id" = String, Path), Acting), request_body = FindingPost, responses((status = CREATED, description = "The finding.", body = Finding)))]
pub async fn finding_post(Segments(id): Segments<String>, work: Working) -> Answer<Finding> {
    let (finding, _) = work.app.fleet.finding_post(&work.worker, &id, work.read()?).await?;
    created(finding)
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct FindingQuery {
    task_id: Option<TaskId>,
    /// The note that it links to.
    knowledge_id: Option<String>,
    /// All of these.
    tag: Vec<String>,
    /// Posted after this ISO 8601 time. To poll, give the last `created_at` that you saw.
    since: Option<String>,
}

/// List findings
///
/// Give a task, a note or a tag.
#[utoipa::path(get, path = "/v1/findings", tag = "findings", params(Paging<String>, FindingQuery), responses((status = OK, description = "A page of findings, oldest first.", body = Page<Finding>)))]
pub async fn finding_list(
    Asking { app, caller }: Asking,
    Queries(paging, query): Queries<Paging<String>, FindingQuery>,
) -> Answer<Page<Finding>> {
    let FindingQuery { task_id, knowledge_id, tag, since } = query;
    let since = board::time("since", since.as_deref())?;
    let filter = FindingFilter { task_id, knowledge_id, tags: tag, since };
    ok(app.fleet.finding_list(&caller, filter, &paging.into()).await?)
}

/// List the whole board's findings
#[utoipa::path(get, path = "/v1/board/findings", tag = "findings", params(Paging<String>), responses((status = OK, description = "A page of findings, newest first.", body = Page<Finding>)))]
pub async fn finding_timeline(
    Asking { app, caller }: Asking,
    Query(paging): Query<Paging<String>>,
) -> Answer<Page<Finding>> {
    ok(app.fleet.finding_timeline(&caller, &paging.into()).await?)
}
