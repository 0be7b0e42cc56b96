//! Budgets, sums, and what agents spend elsewhere.

use fleetbook_core::Page;
use fleetbook_model::{
    budget::BudgetLine,
    call::CallActivity,
    call::usage::{Grouping, SpendReport, Tally, UsageFilter, UsageRow},
    identity::AgentId,
    time::Day,
};
use serde::Deserialize;
use serde_with::{DisplayFromStr, serde_as};
use utoipa::IntoParams;

use crate::api::{
    extract::{Answer, Asking, Writing, created, ok},
    query::{Paging, Queries, Query},
};

/// Report what an agent has spent elsewhere
///
/// It counts against the agent's budgets, and under a grant against its callers' too.
#[utoipa::path(post, path = "/v1/spend", tag = "spending", request_body = SpendReport, responses((status = CREATED, description = "What was counted.", body = Tally)))]
pub async fn spend_report(Writing { app, caller, body }: Writing) -> Answer<Tally> {
    created(app.fleet.spend_report(&caller, &body).await?)
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct BudgetQuery {
    /// Only the limits that bind this agent. An agent's key sees only those.
    #[param(value_type = Option<String>)]
    agent: Option<AgentId>,
}

/// List the budgets' limits, and how much of each is used
#[utoipa::path(get, path = "/v1/budgets", tag = "spending", params(Paging<String>, BudgetQuery), responses((status = OK, description = "A page of limits.", body = Page<BudgetLine>)))]
pub async fn budget_list(
    Asking { app, caller }: Asking,
    Queries(paging, query): Queries<Paging<String>, BudgetQuery>,
) -> Answer<Page<BudgetLine>> {
    ok(app.fleet.budget_list(&caller, query.agent.as_ref(), &paging.into()).await?)
}

#[serde_as]
#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct UsageQuery {
    #[param(inline)]
    by: Grouping,
    #[param(value_type = Option<String>)]
    agent: Option<AgentId>,
    team: Option<String>,
    /// The first day, in UTC, such as `2027-01-31`. By default, the span is thirty days.
    #[serde_as(as = "Option<DisplayFromStr>")]
    #[param(value_type = Option<String>)]
    from: Option<Day>,
    /// The last day. By default, today.
    #[serde_as(as = "Option<DisplayFromStr>")]
    #[param(value_type = Option<String>)]
    through: Option<Day>,
}

/// Sum calls, tokens and cost by agent, team or day
#[utoipa::path(get, path = "/v1/usage", tag = "spending", params(Paging<String>, UsageQuery), responses((status = OK, description = "A page of sums, in the order of their names.", body = Page<UsageRow>)))]
pub async fn usage_list(
    Asking { app, caller }: Asking,
    Queries(paging, query): Queries<Paging<String>, UsageQuery>,
) -> Answer<Page<UsageRow>> {
    let UsageQuery { by, agent, team, from, through } = query;
    let filter = UsageFilter { by, agent, team, from, through };
    ok(app.fleet.usage_list(&caller, &filter, &paging.into()).await?)
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ActivityQuery {
    /// How far back to look: 60 by default, and at most thirty days.
    minutes: Option<u32>,
    /// Only the calls to this agent.
    #[param(value_type = Option<String>)]
    agent: Option<AgentId>,
}

/// Sum up recent calls over time, and by who called whom
///
/// It reads at most the newest 20,000 calls.
#[utoipa::path(get, path = "/v1/activity", tag = "spending", params(ActivityQuery), responses((status = OK, description = "Sixty spans of equal length.", body = CallActivity)))]
pub async fn activity_get(
    Asking { app, caller }: Asking,
    Query(query): Query<ActivityQuery>,
) -> Answer<CallActivity> {
    ok(app.fleet.call_activity(&caller, query.minutes.unwrap_or(60), query.agent).await?)
}
