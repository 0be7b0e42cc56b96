//! A flow's published versions.

use fleetbook_core::Page;
use fleetbook_model::{
    access::Ability,
    flow::{FlowView, VersionView},
};
use serde::Deserialize;
use utoipa::ToSchema;

use crate::api::{
    body,
    extract::{Answer, Asking, Segments, Writing, ok},
    query::{Paging, Query},
};

/// Publish a flow's draft
///
/// Callers get it from their next call. A run that is under way keeps its version.
#[utoipa::path(post, path = "/v1/flows/{id}/publish", tag = "flows", params(("id" = String, Path)), responses((status = OK, description = "The flow.", body = FlowView)))]
pub async fn flow_publish(
    Segments(id): Segments<String>,
    Writing { app, caller, .. }: Writing,
) -> Answer<FlowView> {
    ok(app.fleet.flow_publish(&caller, id).await?)
}

#[derive(Deserialize, ToSchema)]
pub struct Rollback {
    version: i64,
}

/// Publish an earlier version again
///
/// The draft stays as it is.
#[utoipa::path(post, path = "/v1/flows/{id}/rollback", tag = "flows", params(("id" = String, Path)), request_body = Rollback, responses((status = OK, description = "The flow.", body = FlowView)))]
pub async fn flow_rollback(
    Segments(id): Segments<String>,
    Writing { app, caller, body }: Writing,
) -> Answer<FlowView> {
    caller.actor().require(Ability::Administer)?;
    let Rollback { version } = body::read(&body)?;
    ok(app.fleet.flow_rollback(&caller, id, version).await?)
}

/// List a flow's versions
#[utoipa::path(get, path = "/v1/flows/{id}/versions", tag = "flows", params(("id" = String, Path), Paging<String>), responses((status = OK, description = "A page of versions, newest first.", body = Page<VersionView>)))]
pub async fn version_list(
    Segments(id): Segments<String>,
    Asking { app, caller }: Asking,
    Query(paging): Query<Paging<String>>,
) -> Answer<Page<VersionView>> {
    ok(app.fleet.version_list(&caller, &id, &paging.into()).await?)
}

/// Get one version of a flow
#[utoipa::path(get, path = "/v1/flows/{id}/versions/{number}", tag = "flows", params(("id" = String, Path), ("number" = i64, Path)), responses((status = OK, description = "The version, with its flow.", body = VersionView)))]
pub async fn version_get(
    Segments((id, number)): Segments<(String, i64)>,
    Asking { app, caller }: Asking,
) -> Answer<VersionView> {
    ok(app.fleet.version_get(&caller, &id, number).await?)
}
