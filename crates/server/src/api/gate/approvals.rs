//! Approvals.

use fleetbook_core::{ApprovalFilter, Page};
use fleetbook_model::{
    identity::AgentId,
    mail::{Approval, ApprovalState, Decision},
};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::api::{
    extract::{Answer, Asking, Segments, Writing, ok},
    query::{Paging, Queries, comma_list},
};

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ApprovalQuery {
    /// Any of these. By default, `pending`.
    #[serde(deserialize_with = "comma_list")]
    state: Vec<ApprovalState>,
    /// The agent that needs the approval.
    #[param(value_type = Option<String>)]
    agent: Option<AgentId>,
    /// Only those that have reached a human.
    for_human: bool,
    /// By default, the oldest comes first.
    newest_first: bool,
}

/// List approvals
///
/// An agent sees its own, and those of the agents below it.
#[utoipa::path(get, path = "/v1/approvals", tag = "approvals", params(Paging<String>, ApprovalQuery), responses((status = OK, description = "A page of approvals, without their payloads.", body = Page<Approval>)))]
pub async fn approval_list(
    Asking { app, caller }: Asking,
    Queries(paging, query): Queries<Paging<String>, ApprovalQuery>,
) -> Answer<Page<Approval>> {
    let ApprovalQuery { state, agent, for_human, newest_first } = query;

    let filter = ApprovalFilter { states: state, agent, for_human, is_newest_first: newest_first };
    ok(app.fleet.approval_list(&caller, &filter, &paging.into()).await?)
}

/// Get an approval
#[utoipa::path(get, path = "/v1/approvals/{id}", tag = "approvals", params(("id" = i64, Path)), responses((status = OK, description = "The approval, with its message's payload.", body = Approval)))]
pub async fn approval_get(
    Segments(id): Segments<i64>,
    Asking { app, caller }: Asking,
) -> Answer<Approval> {
    ok(app.fleet.approval_get(&caller, id).await?)
}

/// Approve or refuse
///
/// An operator may decide any approval. A manager above the sender may decide one that needs no
/// human, if it could do the act itself. An approved message is judged again, and delivered once.
#[utoipa::path(post, path = "/v1/approvals/{id}/decision", tag = "approvals", params(("id" = i64, Path)), request_body = Decision, responses((status = OK, description = "The approval. Its state is `denied` if the gate refused the message all the same.", body = Approval)))]
pub async fn approval_decide(
    Segments(id): Segments<i64>,
    Writing { app, caller, body }: Writing,
) -> Answer<Approval> {
    ok(app.fleet.approval_decide(&caller, id, &body).await?)
}
