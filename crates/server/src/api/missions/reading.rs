//! Reading missions.

use fleetbook_core::{Page, Window};
use fleetbook_model::mission::{MissionDiff, MissionNews, MissionTask, MissionView};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{
    api::{
        extract::{Answer, Asking, Segments, ok},
        query::{Paging, Queries, Query, page_size},
    },
    calling,
    failure::Failure,
};

/// List missions
///
/// An agent sees those that it started.
#[utoipa::path(get, path = "/v1/missions", tag = "missions", params(Paging<String>), responses((status = OK, description = "A page of missions, newest first.", body = Page<MissionView>)))]
pub async fn mission_list(
    Asking { app, caller }: Asking,
    Query(paging): Query<Paging<String>>,
) -> Answer<Page<MissionView>> {
    ok(app.fleet.mission_list(&caller, &Window::from(paging)).await?)
}

/// Get a mission
#[utoipa::path(get, path = "/v1/missions/{id}", tag = "missions", params(("id" = i64, Path)), responses((status = OK, description = "The mission.", body = MissionView)))]
pub async fn mission_get(
    Segments(id): Segments<i64>,
    Asking { app, caller }: Asking,
) -> Answer<MissionView> {
    ok(app.fleet.mission_get(&caller, id).await?)
}

/// List a mission's tasks
#[utoipa::path(get, path = "/v1/missions/{id}/tasks", tag = "missions", params(("id" = i64, Path), Paging<String>), responses((status = OK, description = "A page of tasks, in order.", body = Page<MissionTask>)))]
pub async fn mission_task_list(
    Segments(id): Segments<i64>,
    Asking { app, caller }: Asking,
    Query(paging): Query<Paging<String>>,
) -> Answer<Page<MissionTask>> {
    ok(app.fleet.mission_task_list(&caller, id, &paging.into()).await?)
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct LogQuery {
    /// How many seconds to wait for a line, up to 300.
    wait: Option<u32>,
}

/// Follow a mission's log
///
/// A line's `number` is a `cursor`, so the last one seen leads to those that come later.
#[utoipa::path(get, path = "/v1/missions/{id}/log", tag = "missions", params(("id" = i64, Path), Paging<i64>, LogQuery), responses((status = OK, description = "A page of lines, oldest first.", body = Page<MissionNews>)))]
pub async fn mission_log(
    Segments(id): Segments<i64>,
    Asking { app, caller }: Asking,
    Queries(paging, query): Queries<Paging<i64>, LogQuery>,
) -> Answer<Page<MissionNews>> {
    let (after, patience) =
        (paging.cursor.unwrap_or(0), calling::patience(query.wait.unwrap_or(0)));
    let lines = app.fleet.mission_log(&caller, id, after, page_size(paging.limit), patience);
    ok(app.stop.run_until_cancelled(lines).await.ok_or_else(Failure::stopping)??)
}

/// Get the diff of a mission's tasks that are done
#[utoipa::path(get, path = "/v1/missions/{id}/diff", tag = "missions", params(("id" = i64, Path)), responses((status = OK, description = "The diff.", body = MissionDiff)))]
pub async fn mission_diff(
    Segments(id): Segments<i64>,
    Asking { app, caller }: Asking,
) -> Answer<MissionDiff> {
    ok(app.fleet.mission_diff(&caller, id).await?)
}

#[derive(Serialize, ToSchema)]
pub struct MissionReport {
    /// It begins with a summary of two lines.
    markdown: String,
}

/// Get a mission's report
#[utoipa::path(get, path = "/v1/missions/{id}/report", tag = "missions", params(("id" = i64, Path)), responses((status = OK, description = "The report, as the mission now stands.", body = MissionReport)))]
pub async fn mission_report(
    Segments(id): Segments<i64>,
    Asking { app, caller }: Asking,
) -> Answer<MissionReport> {
    ok(MissionReport { markdown: app.fleet.mission_report(&caller, id).await? })
}

#[derive(Serialize, ToSchema)]
pub struct ProjectName {
    name: String,
}

/// List the projects that missions may touch
#[utoipa::path(get, path = "/v1/projects", tag = "missions", responses((status = OK, description = "All of them, on one page.", body = Page<ProjectName>)))]
pub async fn project_list(Asking { app, caller }: Asking) -> Answer<Page<ProjectName>> {
    let names = app.fleet.project_list(&caller)?.into_iter();
    ok(Page { items: names.map(|name| ProjectName { name }).collect(), next: None })
}
