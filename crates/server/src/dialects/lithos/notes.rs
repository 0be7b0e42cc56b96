//! The tools for notes.

use std::sync::Arc;

use fleetbook_core::{Error, NoteHit, NoteReading, Window};
use fleetbook_model::{
    board::{self, BoardRefusal, MetadataMatch},
    identity::AgentId,
    notes::{MetadataEdit, Note, NoteFilter, NoteWrite},
    refusal::Refusal,
    search::Search,
    text::prefix,
};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use utoipa::ToSchema;

use super::{
    Answer,
    arguments::{given, reader, writer},
    envelope, recoded,
    records::Iso,
};
use crate::mcp::{Call, Tool, ToolError};

const MAX_RESULTS: usize = 1000;

pub fn tools() -> Vec<Tool> {
    vec![
        writer("lithos_write", write, "Write a note for the whole fleet, or with an id replace one. Search first: no two notes have one title.").takes::<NoteWrite>().asks_for("title").asks_for("content").destructive(),
        writer("lithos_note_update", update, "Change a note's title, tags, status or metadata, and leave its text.").takes::<Patch>().destructive(),
        writer("lithos_delete", delete, "Delete a note for good.").takes::<OnNote>().destructive(),
        reader("lithos_read", read, "One note, by its id or its path.").takes::<Reading>().takes::<Reader>(),
        reader("lithos_search", search, "Search the notes, best first.").takes::<Query>().takes::<GraphQuery>().takes::<Which>().takes::<Reader>(),
        reader("lithos_list", list, "The notes without their text, oldest first, and how many there are.").takes::<Listing>().takes::<Which>(),
        reader("lithos_tags", tags, "How many notes have each tag.").takes::<Prefix>(),
    ]
}

#[derive(Deserialize, ToSchema)]
pub(super) struct OnNote {
    /// The note's id, or its first 6 or more characters.
    pub id: String,
}

pub(super) fn is_missing(refusal: &BoardRefusal) -> bool {
    matches!(refusal, BoardRefusal::NoteNotFound(_))
}

async fn write(call: Call) -> Answer {
    written(
        call.app.fleet.note_write(&call.worker()?, call.part()?, MetadataEdit::Replace).await,
        &call,
    )
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "it is the part of a write's fields that this tool takes")]
struct Patch {
    /// The note's id, or its first 6 or more characters.
    id: String,
    /// Replaces the title.
    title: Option<String>,
    /// Replaces all the tags.
    tags: Option<Vec<String>>,
    /// `active`, `archived` or `quarantined`.
    status: Option<String>,
    /// Merged by key. A null removes.
    #[schema(value_type = Option<HashMap<String, Value>>)]
    metadata: Option<Map<String, Value>>,
    /// If given, the update is refused unless this is still the note's version.
    expected_version: Option<i64>,
}

async fn update(call: Call) -> Answer {
    written(
        call.app.fleet.note_write(&call.worker()?, call.part()?, MetadataEdit::Merge).await,
        &call,
    )
}

/// A clash is no error here, but a `status` of its own.
fn written(result: Result<Arc<Note>, Error>, call: &Call) -> Answer {
    let mut answer = match result {
        Ok(note) => {
            let status = if call.arguments.get("id").is_some() { "updated" } else { "created" };
            json!({ "status": status, "id": note.id, "title": note.title, "path": note.path, "version": note.version })
        }
        Err(
            clash @ Error::Refused(Refusal::Board(
                BoardRefusal::NoteExists { .. } | BoardRefusal::NoteChanged(_),
            )),
        ) => {
            let mut answer = envelope(clash, None);
            answer["status"] = answer["code"].clone();
            if answer["status"] == "duplicate" {
                answer["duplicate_of"] = json!({ "id": answer["existing_id"], "source_url": call.arguments["source_url"] });
            }
            answer
        }
        Err(error) => return Err(error.into()),
    };
    answer["warnings"] = json!([]);
    Ok(answer.into())
}

async fn delete(call: Call) -> Answer {
    let deleted = call.app.fleet.note_delete(&call.worker()?, &call.part::<OnNote>()?.id).await;
    recoded(deleted.map(|note| json!({ "success": true, "id": note.id, "title": note.title, "path": note.path })), "doc_not_found", is_missing)
}

#[derive(Deserialize, ToSchema)]
struct Reader {
    /// Your agent id, for the log of who read what.
    agent_id: Option<AgentId>,
}

#[derive(Deserialize, ToSchema)]
struct Reading {
    /// The note's id, or its first 6 or more characters.
    id: Option<String>,
    /// The note's path, in place of its id.
    path: Option<String>,
    /// The most characters of the text to return.
    max_length: Option<usize>,
}

async fn read(call: Call) -> Answer {
    let (fleet, Reading { id, path, max_length }, Reader { agent_id }) =
        (&call.app.fleet, call.part()?, call.part()?);
    let id = match (id, path) {
        (Some(id), _) => Ok(id),
        (None, Some(path)) => fleet.note_at(&call.caller, &path),
        (None, None) => Err(Refusal::invalid("id", "or `path` is required")),
    };
    let reading = async { fleet.note_read(&call.caller, &id?, agent_id).await }.await;
    let record = reading.map(|NoteReading { note, read_count }| {
        let content = prefix(&note.content, max_length.unwrap_or(usize::MAX));
        json!({
            "id": note.id,
            "title": note.title,
            "path": note.path,
            "content": content,
            "metadata": front_matter(&note),
            "links": note.links().collect::<Vec<_>>(),
            "truncated": content.len() < note.content.len(),
            "retrieval_count": read_count,
        })
    });
    recoded(record, "doc_not_found", is_missing)
}

/// The note's own metadata is both beside its fields and under `extra`.
fn front_matter(note: &Note) -> Value {
    let mut all = json!({
        "id": note.id,
        "title": note.title,
        "author": note.author,
        "created_at": Iso(note.created_at),
        "updated_at": Iso(note.updated_at),
        "tags": note.tags,
        "aliases": [],
        "contributors": note.contributors,
        "source": note.source_task,
        "supersedes": null,
        "version": note.version,
        "source_url": note.source_url,
        "derived_from_ids": note.derived_from_ids,
    });
    note.expires_at.iter().for_each(|at| all["expires_at"] = json!(Iso(*at)));
    note.traits.iter().chain(&note.metadata).for_each(|(key, value)| all[key] = value.clone());
    all["extra"] = json!(note.metadata);
    all
}

#[derive(Deserialize, ToSchema)]
struct Which {
    /// Only notes with all of these.
    tags: Option<Vec<String>>,
    /// Only notes by this agent.
    author: Option<String>,
    /// Only notes whose path starts with this.
    path_prefix: Option<String>,
    /// Only notes that mention all of these.
    entities: Option<Vec<String>>,
    /// The most to return: 10 for a search and 50 for a list, by default.
    limit: Option<usize>,
}

fn filter(call: &Call, default_limit: usize) -> Result<(NoteFilter, usize), ToolError> {
    let Which { tags, author, path_prefix, entities, limit } = call.part()?;
    let (tags, mentions) = (tags.unwrap_or_default(), entities.unwrap_or_default());
    let author = given(author).map(|id| id.as_str().into());
    Ok((
        NoteFilter { tags, author, path_prefix, mentions, ..NoteFilter::default() },
        limit.unwrap_or(default_limit),
    ))
}

#[derive(Deserialize, ToSchema)]
struct Query {
    /// What to look for, in words.
    query: String,
    /// `hybrid`, `fulltext` or `semantic`. Each ranks by words, and by meaning if the server can.
    mode: Option<String>,
    /// The least score, from 0 to 1.
    threshold: Option<f32>,
}

/// Some clients send these whatever the mode.
#[derive(ToSchema)]
#[expect(dead_code, reason = "only the graph mode has a use for them")]
struct GraphQuery {
    /// Ignored.
    seed_ids: Option<Vec<String>>,
    /// Ignored.
    graph_depth: Option<i64>,
}

async fn search(call: Call) -> Answer {
    let (fleet, Query { query, mode, threshold }, Reader { agent_id }) =
        (&call.app.fleet, call.part()?, call.part()?);
    let allowed = &["hybrid", "fulltext", "semantic"];
    if mode.is_some_and(|mode| !allowed.contains(&&*mode)) {
        return Err(Refusal::from(BoardRefusal::WrongWord {
            field: "mode",
            code: "invalid_mode",
            allowed,
        })
        .into());
    }
    let (notes, limit) = filter(&call, 10)?;
    let search = Search { text: query, notes, limit: limit.min(MAX_RESULTS), ..Search::default() };
    let hits = fleet.note_search(&call.caller, search, threshold.unwrap_or(0.0), agent_id).await?;
    let rows = hits.iter().map(|NoteHit { note, score, snippet }| {
        json!({
            "id": note.id,
            "title": note.title,
            "snippet": snippet,
            "score": score,
            "path": note.path,
            "source_url": note.source_url.as_deref().unwrap_or_default(),
            "updated_at": Iso(note.updated_at),
            "is_stale": note.is_stale(fleet.now()),
            "derived_from_ids": note.derived_from_ids,
        })
    });
    Ok(json!({ "results": rows.collect::<Value>() }).into())
}

#[derive(Deserialize, ToSchema)]
struct Listing {
    /// Only notes changed at or after this ISO 8601 time.
    since: Option<String>,
    /// Only notes whose title holds this text.
    title_contains: Option<String>,
    /// Only notes that hold each of these words.
    content_query: Option<String>,
    /// Only notes whose metadata has these values, alone or in a list.
    #[schema(value_type = Option<HashMap<String, Value>>)]
    metadata_match: Option<Map<String, Value>>,
    /// How many to skip.
    offset: Option<usize>,
}

async fn list(call: Call) -> Answer {
    let (
        Listing { since, title_contains, content_query, metadata_match, offset },
        (mut filter, limit),
    ) = (call.part()?, filter(&call, 50)?);
    filter
        .mentions
        .extend(content_query.iter().flat_map(|words| words.split_whitespace()).map(str::to_owned));
    (filter.updated_since, filter.metadata) =
        (board::time("since", since.as_deref())?, MetadataMatch::new(metadata_match)?);
    let window = Window { cursor: offset.map(|offset| offset.to_string()), limit };
    let (page, total) = call.app.fleet.note_list(
        &call.caller,
        &NoteFilter { title_contains, ..filter },
        &window,
    )?;
    let rows = page.items.iter().map(|note| {
        json!({
            "id": note.id,
            "title": note.title,
            "path": note.path,
            "updated": Iso(note.updated_at),
            "tags": note.tags,
            "source_url": note.source_url.as_deref().unwrap_or_default(),
            "derived_from_ids": note.derived_from_ids,
            "metadata": note.metadata,
        })
    });
    Ok(json!({ "items": rows.collect::<Value>(), "total": total }).into())
}

#[derive(Deserialize, ToSchema)]
struct Prefix {
    /// Only tags that start with this, in any case.
    prefix: Option<String>,
}

async fn tags(call: Call) -> Answer {
    let start = call.part::<Prefix>()?.prefix.unwrap_or_default().to_lowercase();
    let mut tags = call.app.fleet.board_stats(&call.caller)?.tags;
    tags.retain(|tag, _| tag.to_lowercase().starts_with(&start));
    Ok(json!({ "tags": tags }).into())
}
