//! What lies between notes.

use fleetbook_core::Page;
use fleetbook_model::notes::{NoteEdge, NoteEdgeFilter, NoteEdgeUpsert, Relations};
use serde::Deserialize;
use utoipa::IntoParams;

use super::request::{Acting, Working};
use crate::api::{
    extract::{Answer, Asking, Segments, ok},
    query::{Paging, Queries, Query},
};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct RelationQuery {
    /// How many steps to follow: 1 by default, and kept within 1 to 3.
    depth: Option<usize>,
}

/// List the notes around one
///
/// They are found by the `[[links]]` in their text, and by what they draw on.
#[utoipa::path(get, path = "/v1/notes/{id}/relations", tag = "notes", params(("id" = String, Path), RelationQuery), responses((status = OK, description = "The notes within `depth` steps.", body = Relations)))]
pub async fn note_relations(
    Asking { app, caller }: Asking,
    Segments(id): Segments<String>,
    Query(RelationQuery { depth }): Query<RelationQuery>,
) -> Answer<Relations> {
    let (_, relations) = app.fleet.note_relations(&caller, &id, depth.unwrap_or(1))?;
    ok(relations)
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct NoteEdgeQuery {
    from_id: Option<String>,
    to_id: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
    namespace: Option<String>,
}

/// List the edges between notes
#[utoipa::path(get, path = "/v1/note-edges", tag = "notes", params(Paging<String>, NoteEdgeQuery), responses((status = OK, description = "A page of edges, oldest first.", body = Page<NoteEdge>)))]
pub async fn note_edge_list(
    Asking { app, caller }: Asking,
    Queries(paging, query): Queries<Paging<String>, NoteEdgeQuery>,
) -> Answer<Page<NoteEdge>> {
    let NoteEdgeQuery { from_id, to_id, kind, namespace } = query;
    let filter = NoteEdgeFilter { from_id, to_id, kind, namespace };
    ok(app.fleet.note_edge_list(&caller, filter, &paging.into()).await?)
}

/// Say how two notes relate, or change what was said
#[utoipa::path(put, path = "/v1/note-edges", tag = "notes", params(Acting), request_body = NoteEdgeUpsert, responses((status = OK, description = "The edge.", body = NoteEdge)))]
pub async fn note_edge_upsert(work: Working) -> Answer<NoteEdge> {
    ok(work.app.fleet.note_edge_upsert(&work.worker, work.read()?).await?)
}
