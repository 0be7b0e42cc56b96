//! Listing, saving and deleting flows.

use axum::http::StatusCode;
use fleetbook_core::{Caller, FlowSave, Page};
use fleetbook_model::{
    access::Ability,
    flow::{FlowSummary, FlowView},
    refusal::Refusal,
};
use serde::Deserialize;
use serde_json::Value;
use utoipa::ToSchema;

use crate::{
    api::{
        body,
        extract::{Answer, Asking, Segments, Writing, created, ok},
        query::{Paging, Query},
    },
    failure::Failure,
};

#[derive(Deserialize, ToSchema)]
pub struct FlowRequest {
    /// A card that has `steps`. A new one needs a `name`.
    flow: Value,
    /// The `digest` of the draft that this replaces.
    base: Option<String>,
    #[serde(default)]
    publish: bool,
}

fn save(caller: &Caller, body: &Value) -> Result<FlowSave, Refusal> {
    caller.actor().require(Ability::Administer)?;
    let FlowRequest { flow, base, publish } = body::read(body)?;
    Ok(FlowSave { flow, original: None, base, publishes: publish })
}

/// List flows
#[utoipa::path(get, path = "/v1/flows", tag = "flows", params(Paging<String>), responses((status = OK, description = "A page of flows.", body = Page<FlowSummary>)))]
pub async fn flow_list(
    Asking { app, caller }: Asking,
    Query(paging): Query<Paging<String>>,
) -> Answer<Page<FlowSummary>> {
    ok(app.fleet.flow_list(&caller, &paging.into())?)
}

/// Create a flow, and its agent
///
/// Each fault is named at its step, as in `steps.triage.next`.
#[utoipa::path(post, path = "/v1/flows", tag = "flows", request_body = FlowRequest, responses((status = CREATED, description = "The flow.", body = FlowView)))]
pub async fn flow_create(Writing { app, caller, body }: Writing) -> Answer<FlowView> {
    created(app.fleet.flow_create(&caller, save(&caller, &body)?).await?)
}

/// Get a flow, with its draft
#[utoipa::path(get, path = "/v1/flows/{id}", tag = "flows", params(("id" = String, Path)), responses((status = OK, description = "The flow.", body = FlowView)))]
pub async fn flow_get(
    Segments(id): Segments<String>,
    Asking { app, caller }: Asking,
) -> Answer<FlowView> {
    ok(app.fleet.flow_get(&caller, &id).await?)
}

/// Save a flow's draft
#[utoipa::path(put, path = "/v1/flows/{id}", tag = "flows", params(("id" = String, Path)), request_body = FlowRequest, responses((status = OK, description = "The flow.", body = FlowView)))]
pub async fn flow_save(
    Segments(id): Segments<String>,
    Writing { app, caller, body }: Writing,
) -> Answer<FlowView> {
    ok(app.fleet.flow_save(&caller, id, save(&caller, &body)?).await?)
}

/// Delete a flow
///
/// Its agent and its versions go with it. Its executions stay.
#[utoipa::path(delete, path = "/v1/flows/{id}", tag = "flows", params(("id" = String, Path)), responses((status = NO_CONTENT, description = "It is gone.")))]
pub async fn flow_delete(
    Segments(id): Segments<String>,
    Writing { app, caller, .. }: Writing,
) -> Result<StatusCode, Failure> {
    app.fleet.flow_delete(&caller, &id).await?;
    Ok(StatusCode::NO_CONTENT)
}
