//! What a change would do, who can reach what, and what nobody uses.

use std::collections::BTreeMap;

use axum::extract::Request;
use fleetbook_core::Page;
use fleetbook_model::{
    access::Ability,
    board,
    identity::AgentId,
    plan::{Plan, PowerKind, Reacher, UnusedList},
};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use super::{
    body,
    extract::{Answer, Asking, Writing, ok},
    query::Query,
    routing::{Routes, routes},
};

const MAX_FOLDER_MIB: usize = 256;

pub fn routes() -> Routes {
    routes![self::plan, self::reach, self::unused]
}

#[derive(Deserialize, ToSchema)]
pub struct PlanRequest {
    /// The text of each file in the fleet folder, by its path there. With none, the server reads its own.
    files: Option<BTreeMap<String, String>>,
    /// Judge again only the acts from this ISO 8601 time on.
    since: Option<String>,
}

/// Compare a fleet folder with what is in force
///
/// Nothing is changed. The body may have 256 MiB.
#[utoipa::path(post, path = "/v1/plan", tag = "plan", request_body = PlanRequest, responses((status = OK, description = "What applying the folder would do.", body = Plan)))]
async fn plan(Asking { app, .. }: Asking, request: Request) -> Answer<Plan> {
    let writing = Writing::read(request, &app, |caller| {
        caller.actor().require(Ability::FleetRead)?;
        Ok(MAX_FOLDER_MIB)
    });
    let Writing { caller, body, .. } = writing.await?;
    let PlanRequest { files, since } = body::read(&body)?;
    ok(app.fleet.plan(&caller, files, board::time("since", since.as_deref())?).await?)
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct ReachQuery {
    /// `server.tool`, `server.*`, a model's name or a resource's.
    name: String,
    /// `tool` by default.
    #[param(inline)]
    kind: Option<PowerKind>,
}

/// List who can reach a tool, a model or a resource, and by what path
#[utoipa::path(get, path = "/v1/reach", tag = "plan", params(ReachQuery), responses((status = OK, description = "All of them, the nearest first, in one page.", body = Page<Reacher>)))]
async fn reach(
    Asking { app, caller }: Asking,
    Query(ReachQuery { name, kind }): Query<ReachQuery>,
) -> Answer<Page<Reacher>> {
    ok(Page {
        items: app.fleet.reachers(&caller, kind.unwrap_or(PowerKind::Tool), name).await?,
        next: None,
    })
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct UnusedQuery {
    #[param(value_type = Option<String>)]
    agent: Option<AgentId>,
    /// Count only the acts from this ISO 8601 time on.
    since: Option<String>,
}

/// List the permissions that no recorded act has needed
#[utoipa::path(get, path = "/v1/unused-permissions", tag = "plan", params(UnusedQuery), responses((status = OK, description = "Them, by agent.", body = UnusedList)))]
async fn unused(
    Asking { app, caller }: Asking,
    Query(UnusedQuery { agent, since }): Query<UnusedQuery>,
) -> Answer<UnusedList> {
    ok(app.fleet.unused_list(&caller, agent, board::time("since", since.as_deref())?).await?)
}
