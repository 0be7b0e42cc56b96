//! Notes, and who read which.

use std::sync::Arc;

use fleetbook_core::{NoteReading, Page};
use fleetbook_model::{
    board::{self, MetadataMatch},
    identity::AgentId,
    notes::{Access, AccessFilter, MetadataEdit, Note, NoteFilter, NoteWrite},
    refusal::Refusal,
    time::Timestamp,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::{IntoParams, ToSchema};

use super::request::{Acting, Nothing, Working, json_object};
use crate::api::{
    extract::{Answer, Asking, Segments, created, ok},
    query::{Paging, Queries, Query},
};

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct NoteQuery {
    /// All of these.
    tag: Vec<String>,
    author: Option<AgentId>,
    path_prefix: Option<String>,
    /// In any case.
    title_contains: Option<String>,
    /// A JSON object of values that its metadata must have, alone or in a list.
    #[serde(deserialize_with = "json_object")]
    #[param(value_type = Option<String>)]
    metadata_match: Option<Map<String, Value>>,
    /// Changed at or after this ISO 8601 time.
    since: Option<String>,
}

/// A note without its text.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct NoteSummary {
    pub id: String,
    pub title: String,
    pub path: String,
    pub author: AgentId,
    pub tags: Vec<String>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub version: i64,
    /// Whether its `expires_at` has passed.
    pub stale: bool,
}

/// List notes
///
/// To search their text, use `/v1/search` with `kind=note`.
#[utoipa::path(get, path = "/v1/notes", tag = "notes", params(Paging<String>, NoteQuery), responses((status = OK, description = "A page of notes, oldest first.", body = Page<NoteSummary>)))]
pub async fn note_list(
    Asking { app, caller }: Asking,
    Queries(paging, query): Queries<Paging<String>, NoteQuery>,
) -> Answer<Page<NoteSummary>> {
    let filter = NoteFilter {
        tags: query.tag,
        author: query.author,
        path_prefix: query.path_prefix,
        title_contains: query.title_contains,
        updated_since: board::time("since", query.since.as_deref())?,
        metadata: MetadataMatch::new(query.metadata_match)?,
        ..NoteFilter::default()
    };
    let (Page { items, next }, _) = app.fleet.note_list(&caller, &filter, &paging.into())?;
    let now = app.fleet.now();
    let summary = |note: &Arc<Note>| NoteSummary {
        id: note.id.clone(),
        title: note.title.clone(),
        path: note.path.clone(),
        author: note.author.clone(),
        tags: note.tags.clone(),
        created_at: note.created_at,
        updated_at: note.updated_at,
        version: note.version,
        stale: note.is_stale(now),
    };
    ok(Page { items: items.iter().map(summary).collect(), next })
}

/// Write a note
///
/// With an `id`, it changes that note, and `metadata` replaces all of the note's.
#[utoipa::path(post, path = "/v1/notes", tag = "notes", params(Acting), request_body = NoteWrite, responses((status = CREATED, description = "The new note.", body = Note), (status = OK, description = "The changed note.", body = Note)))]
pub async fn note_write(work: Working) -> Answer<Arc<Note>> {
    let write: NoteWrite = work.read()?;
    let reply = if write.id.is_some() { ok } else { created };
    reply(work.app.fleet.note_write(&work.worker, write, MetadataEdit::Replace).await?)
}

/// Read a note
///
/// The reading is logged under the acting agent. The first 6 or more characters of an id will do.
#[utoipa::path(get, path = "/v1/notes/{id}", tag = "notes", params(("id" = String, Path), Acting), responses((status = OK, description = "The note.", body = NoteReading)))]
pub async fn note_read(
    Asking { app, caller }: Asking,
    Segments(id): Segments<String>,
    Query(Acting { agent }): Query<Acting>,
) -> Answer<NoteReading> {
    ok(app.fleet.note_read(&caller, &id, agent).await?)
}

/// Change a note
///
/// `metadata` is merged by key, and a null removes. The body has no `id`.
#[utoipa::path(patch, path = "/v1/notes/{id}", tag = "notes", params(("id" = String, Path), Acting), request_body = NoteWrite, responses((status = OK, description = "The note.", body = Note)))]
pub async fn note_update(Segments(id): Segments<String>, work: Working) -> Answer<Arc<Note>> {
    let mut write: NoteWrite = work.read()?;
    if write.id.replace(id).is_some() {
        return Err(Refusal::invalid("id", "must be left out, since the path gives it").into());
    }
    ok(work.app.fleet.note_write(&work.worker, write, MetadataEdit::Merge).await?)
}

/// Delete a note for good
#[utoipa::path(delete, path = "/v1/notes/{id}", tag = "notes", params(("id" = String, Path), Acting), responses((status = OK, description = "The note as it last was.", body = Note)))]
pub async fn note_delete(Segments(id): Segments<String>, work: Working) -> Answer<Arc<Note>> {
    let Nothing {} = work.read()?;
    ok(work.app.fleet.note_delete(&work.worker, &id).await?)
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct AccessQuery {
    /// The reader.
    agent_id: Option<AgentId>,
    /// The note.
    doc_id: Option<String>,
    /// After this ISO 8601 time.
    since: Option<String>,
}

/// List who was shown which note
#[utoipa::path(get, path = "/v1/note-accesses", tag = "notes", params(Paging<String>, AccessQuery), responses((status = OK, description = "A page of the log, newest first.", body = Page<Access>)))]
pub async fn note_access_list(
    Asking { app, caller }: Asking,
    Queries(paging, query): Queries<Paging<String>, AccessQuery>,
) -> Answer<Page<Access>> {
    let AccessQuery { agent_id, doc_id, since } = query;
    let filter = AccessFilter { agent_id, doc_id, after: board::time("since", since.as_deref())? };
    ok(app.fleet.access_list(&caller, filter, &paging.into()).await?)
}
