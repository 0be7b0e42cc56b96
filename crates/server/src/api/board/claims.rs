//! Claims on tasks.

use axum::{
    http::StatusCode,
    response::{IntoResponse, Response},
};
use fleetbook_core::Claimed;
use fleetbook_model::{
    board::request::{ClaimRelease, ClaimTerms, Patience, Scope},
    refusal::Refusal,
};
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::request::{Acting, Working};
use crate::{
    api::{
        body::{check_keys, keys, part},
        extract::{Answer, Segments, ok},
    },
    failure::Failure,
};

/// Claim an aspect of a task
///
/// If another agent holds it, the problem `claim_failed` names the `holder`.
#[utoipa::path(post, path = "/v1/tasks/{id}/claim", tag = "claims", params(("id" = String, Path), Acting), request_body = Option<ClaimTerms>, responses((status = OK, description = "The task and the claim.", body = Claimed)))]
pub async fn task_claim(Segments(id): Segments<String>, work: Working) -> Answer<Claimed> {
    ok(work.app.fleet.task_claim(&work.worker, &id, work.read()?).await?)
}

/// Keep a claim for longer
#[utoipa::path(post, path = "/v1/tasks/{id}/renew", tag = "claims", params(("id" = String, Path), Acting), request_body = Option<ClaimTerms>, responses((status = OK, description = "The task and the claim.", body = Claimed)))]
pub async fn claim_renew(Segments(id): Segments<String>, work: Working) -> Answer<Claimed> {
    ok(work.app.fleet.claim_renew(&work.worker, &id, work.read()?).await?)
}

/// Give up a claim, and leave the task open
#[utoipa::path(post, path = "/v1/tasks/{id}/release", tag = "claims", params(("id" = String, Path), Acting), request_body = Option<ClaimRelease>, responses((status = OK, description = "The task, and the claim as it last was.", body = Claimed)))]
pub async fn claim_release(Segments(id): Segments<String>, work: Working) -> Answer<Claimed> {
    ok(work.app.fleet.claim_release(&work.worker, &id, work.read()?).await?)
}

#[derive(Serialize, ToSchema)]
pub struct ClaimNext {
    #[serde(flatten)]
    pub scope: Scope,
    #[serde(flatten)]
    pub terms: ClaimTerms,
    #[serde(flatten)]
    pub patience: Patience,
}

impl ClaimNext {
    fn read(body: &Value) -> Result<Self, Refusal> {
        check_keys(body, &[keys::<Scope>(), keys::<ClaimTerms>(), keys::<Patience>()])?;
        Ok(Self { scope: part(body)?, terms: part(body)?, patience: part(body)? })
    }
}

/// Claim the next ready task
///
/// It is the oldest that nobody holds and that the agent's capabilities fit. Closing the connection ends a wait.
#[utoipa::path(post, path = "/v1/claims/next", tag = "claims", params(Acting), request_body = Option<ClaimNext>, responses((status = OK, description = "The task and the claim.", body = Claimed), (status = NO_CONTENT, description = "No task was ready in time.")))]
pub async fn task_claim_next(Working { app, worker, body }: Working) -> Result<Response, Failure> {
    let ClaimNext { scope, terms, patience } = ClaimNext::read(&body)?;
    let claim = app.fleet.task_claim_next(&worker, scope, terms, patience);
    let claimed = app.stop.run_until_cancelled(claim).await.ok_or_else(Failure::stopping)?;
    Ok(claimed?.map_or(StatusCode::NO_CONTENT.into_response(), |it| ok(it).into_response()))
}
