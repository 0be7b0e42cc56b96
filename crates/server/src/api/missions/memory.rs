//! What missions remember.

use fleetbook_core::Page;
use fleetbook_model::{
    access::Ability,
    input,
    mission::{MemoryEntry, Proposal},
};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use crate::api::{
    extract::{Answer, Asking, Segments, Writing, created, ok},
    query::{Paging, Queries},
};

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct MemoryQuery {
    /// A project's name, or a lead's `memory_scope`.
    #[param(required = true)]
    scope: String,
}

/// List a scope's memory
#[utoipa::path(get, path = "/v1/memory", tag = "missions", params(Paging<String>, MemoryQuery), responses((status = OK, description = "A page of entries, newest first.", body = Page<MemoryEntry>)))]
pub async fn memory_list(
    Asking { app, caller }: Asking,
    Queries(paging, query): Queries<Paging<String>, MemoryQuery>,
) -> Answer<Page<MemoryEntry>> {
    ok(app.fleet.memory_list(&caller, query.scope, &paging.into()).await?)
}

#[derive(ToSchema)]
pub struct MemoryRequest {
    scope: String,
    text: String,
}

/// Write to memory
///
/// Only the memory keeper's own key may.
#[utoipa::path(post, path = "/v1/memory", tag = "missions", request_body = MemoryRequest, responses((status = CREATED, description = "The entry.", body = MemoryEntry)))]
pub async fn memory_write(Writing { app, caller, body }: Writing) -> Answer<MemoryEntry> {
    caller.actor().require(Ability::Mail)?;
    let MemoryRequest { scope, text } = input::read_request(&body, |field| {
        let mut object = field.object();
        let scope = object.required("scope", |it| it.text(1..=200));
        let request = MemoryRequest { scope, text: object.required("text", Proposal::read) };
        object.deny_unknown();
        request
    })?;
    created(app.fleet.memory_write(&caller, scope, text).await?)
}

/// Forget an entry
#[utoipa::path(delete, path = "/v1/memory/{number}", tag = "missions", params(("number" = i64, Path)), responses((status = OK, description = "The entry that is gone.", body = MemoryEntry)))]
pub async fn memory_delete(
    Segments(number): Segments<i64>,
    Writing { app, caller, .. }: Writing,
) -> Answer<MemoryEntry> {
    ok(app.fleet.memory_delete(&caller, number).await?)
}
