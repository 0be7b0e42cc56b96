//! The records of calls.

use std::time::Duration;

use fleetbook_core::Page;
use fleetbook_model::{
    call::{CallId, CallState, Comparison, Execution, ExecutionFilter},
    identity::AgentId,
    time::Timestamp,
};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::{
    api::{
        extract::{Answer, Asking, Segments, Writing, ok},
        query::{Paging, Queries, Query, comma_list},
    },
    calling,
    failure::Failure,
};

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ExecutionQuery {
    /// The agent that was called.
    #[param(value_type = Option<String>)]
    agent: Option<AgentId>,
    /// Any of these.
    #[serde(deserialize_with = "comma_list")]
    state: Vec<CallState>,
    team: Option<String>,
    session: Option<String>,
    since: Option<Timestamp>,
    until: Option<Timestamp>,
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Patience {
    /// For how many seconds, up to 300, to wait for the call to end.
    wait: u32,
}

impl From<Patience> for Duration {
    fn from(Patience { wait }: Patience) -> Self {
        calling::patience(wait)
    }
}

/// List executions
///
/// An operator or a viewer sees all. Others see the calls that they made or served. A page may be
/// short and still have a `next`.
#[utoipa::path(get, path = "/v1/executions", tag = "calls", params(Paging<String>, ExecutionQuery), responses((status = OK, description = "A page of executions, newest first, without their bodies.", body = Page<Execution>)))]
pub async fn execution_list(
    Asking { app, caller }: Asking,
    Queries(paging, query): Queries<Paging<String>, ExecutionQuery>,
) -> Answer<Page<Execution>> {
    let ExecutionQuery { agent, state, team, session, since, until } = query;
    let filter = ExecutionFilter {
        agent,
        states: state,
        team,
        session,
        since,
        until,
        ..ExecutionFilter::default()
    };
    ok(app.fleet.execution_list(&caller, &filter, &paging.into()).await?)
}

/// Get an execution
#[utoipa::path(get, path = "/v1/executions/{id}", tag = "calls", params(("id" = CallId, Path), Patience), responses((status = OK, description = "The execution, with its request and its response so far.", body = Execution)))]
pub async fn execution_get(
    Segments(id): Segments<CallId>,
    Asking { app, caller }: Asking,
    Query(patience): Query<Patience>,
) -> Answer<Execution> {
    let found = app.stop.run_until_cancelled(app.fleet.execution_get(&caller, id, patience.into()));
    ok(found.await.ok_or_else(Failure::stopping)??)
}

/// List a call and those made under it
#[utoipa::path(get, path = "/v1/executions/{id}/tree", tag = "calls", params(("id" = CallId, Path), Paging<String>), responses((status = OK, description = "A page of executions, each after its `parent`.", body = Page<Execution>)))]
pub async fn execution_tree(
    Segments(id): Segments<CallId>,
    Asking { app, caller }: Asking,
    Query(paging): Query<Paging<String>>,
) -> Answer<Page<Execution>> {
    ok(app.fleet.execution_tree(&caller, id, &paging.into()).await?)
}

/// Cancel a call, and revoke its grant
///
/// Every call made under it ends too, and their streams are cut.
#[utoipa::path(post, path = "/v1/executions/{id}/cancel", tag = "calls", params(("id" = CallId, Path)), responses((status = OK, description = "The cancelled execution.", body = Execution)))]
pub async fn execution_cancel(
    Segments(id): Segments<CallId>,
    Writing { app, caller, .. }: Writing,
) -> Answer<Execution> {
    ok(app.fleet.execution_cancel(&caller, id).await?)
}

/// Compare a replay with its original
#[utoipa::path(get, path = "/v1/executions/{id}/comparison", tag = "calls", params(("id" = CallId, Path, description = "The replay."), Patience), responses((status = OK, description = "The two executions, and how they differ.", body = Comparison)))]
pub async fn execution_compare(
    Segments(id): Segments<CallId>,
    Asking { app, caller }: Asking,
    Query(patience): Query<Patience>,
) -> Answer<Comparison> {
    let found =
        app.stop.run_until_cancelled(app.fleet.replay_compare(&caller, id, patience.into()));
    ok(found.await.ok_or_else(Failure::stopping)??)
}
