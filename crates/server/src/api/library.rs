//! The agents that wait in the library.

use fleetbook_core::Page;
use fleetbook_model::{
    identity::AgentId,
    library::{LibraryAgent, LibraryDetail},
};

use super::{
    extract::{Answer, Asking, Segments, Writing, ok},
    query::{Paging, Query, page_size},
};

/// List the library's agents
#[utoipa::path(get, path = "/v1/library", tag = "library", params(Paging<String>), responses((status = OK, description = "A page of agents, in order of id.", body = Page<LibraryAgent>)))]
pub async fn library_list(
    Asking { app, caller }: Asking,
    Query(paging): Query<Paging<String>>,
) -> Answer<Page<LibraryAgent>> {
    ok(app.fleet.library_list(&caller, paging.cursor.as_deref(), page_size(paging.limit))?)
}

/// Get a library agent, with its card
#[utoipa::path(get, path = "/v1/library/{id}", tag = "library", params(("id" = String, Path)), responses((status = OK, description = "The agent.", body = LibraryDetail)))]
pub async fn library_get(
    Asking { app, caller }: Asking,
    Segments(id): Segments<AgentId>,
) -> Answer<LibraryDetail> {
    ok(app.fleet.library_get(&caller, &id).await?)
}

/// Put a library agent on the roster
#[utoipa::path(put, path = "/v1/library/{id}/activation", tag = "library", params(("id" = String, Path)), responses((status = OK, description = "The agent on the roster.", body = LibraryAgent)))]
pub async fn library_activate(
    Segments(id): Segments<AgentId>,
    Writing { app, caller, .. }: Writing,
) -> Answer<LibraryAgent> {
    ok(app.fleet.library_activate(&caller, id).await?)
}

/// Send an agent back to the library
///
/// It keeps its history. Unless it is running, it is archived.
#[utoipa::path(delete, path = "/v1/library/{id}/activation", tag = "library", params(("id" = String, Path)), responses((status = OK, description = "The agent, back in the library.", body = LibraryAgent)))]
pub async fn library_deactivate(
    Segments(id): Segments<AgentId>,
    Writing { app, caller, .. }: Writing,
) -> Answer<LibraryAgent> {
    ok(app.fleet.library_deactivate(&caller, id).await?)
}
