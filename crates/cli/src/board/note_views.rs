//! The subcommands of `fleetbook note` that only read.

use fleetbook_core::NoteReading;
use fleetbook_model::{
    notes::{Access, NoteEdge, Relations},
    time::Timestamp,
};
use fleetbook_server::api::NoteSummary;
use reqwest::Method;
use serde::Deserialize;
use serde_json::Value;

use super::{
    fields::{Metadata, json_text, short, with_tags},
    session::{Limit, Session},
};
use crate::{
    flags::{moment, parameter},
    output, table,
    text::{self, indented, optional},
};

#[derive(clap::Args)]
pub struct List {
    /// Only notes with this tag; repeat it to require several
    #[arg(long)]
    tag: Vec<String>,

    /// Only notes that this agent wrote
    #[arg(long, value_name = "ID")]
    author: Option<String>,

    /// Only notes whose path starts so
    #[arg(long, value_name = "PREFIX")]
    path: Option<String>,

    /// Only notes whose title holds this, in any case
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,

    /// Only notes changed since a time, or within a span such as 2h
    #[arg(long, value_name = "TIME", value_parser = moment)]
    since: Option<Timestamp>,

    #[command(flatten)]
    metadata: Metadata,

    #[command(flatten)]
    limit: Limit,
}

#[derive(clap::Args)]
pub struct Readers {
    /// Only for this note
    note: Option<String>,

    /// Only what this agent was shown
    #[arg(long, value_name = "ID")]
    reader: Option<String>,

    /// Only after a time, or within a span such as 2h
    #[arg(long, value_name = "TIME", value_parser = moment)]
    since: Option<Timestamp>,

    #[command(flatten)]
    limit: Limit,
}

pub async fn list(board: &Session, asked: List) -> anyhow::Result<()> {
    let query = vec![
        ("author", asked.author),
        ("path_prefix", asked.path),
        ("title_contains", asked.title),
        parameter("since", asked.since),
        asked.metadata.parameter(),
    ];
    let now = text::now();
    let row = |note: NoteSummary| {
        let changed = text::relative(note.updated_at, now);
        let changed = if note.stale { changed + ", stale" } else { changed };
        let (id, tags) = (short(&note.id), text::list(note.tags));
        [id, changed, note.author.to_string(), note.title, note.path, tags]
    };
    let show = |notes: Vec<NoteSummary>| {
        let headings = ["ID", "CHANGED", "AUTHOR", "TITLE", "PATH", "TAGS"];
        table::print(headings, 2, notes.into_iter().map(row), "No note matches.")
    };
    board.list((&["notes"], with_tags(query, asked.tag)), asked.limit, show).await
}

pub async fn show(board: &Session, id: &str) -> anyhow::Result<()> {
    let show = |NoteReading { note, read_count }| {
        let ago = |at| text::relative(at, text::now());
        let facts = [
            ("Id", note.id.clone()),
            ("Path", note.path.clone()),
            ("Author", note.author.to_string()),
            ("Contributors", text::list(&note.contributors)),
            ("Version", format!("{}, {}", note.version, ago(note.updated_at))),
            ("Stale", optional(note.expires_at.map(ago))),
            ("Private", optional(note.is_private().then_some("yes"))),
            ("Tags", text::list(&note.tags)),
            ("Task", optional(note.source_task.as_deref().map(short))),
            ("URL", optional(note.source_url.as_ref())),
            ("Sources", text::list(note.derived_from_ids.iter().map(|id| short(id)))),
            ("Metadata", json_text(&note.metadata)),
            ("Readings", read_count.to_string()),
        ];
        output::print(&(text::section(&note.title, &facts) + "\nText\n" + &indented(&note.content)))
    };
    board.answer(board.act(Method::GET, &["notes", id])?, show).await
}

#[derive(Deserialize)]
struct Surroundings {
    #[serde(flatten)]
    relations: Relations,
    edges_out: Vec<NoteEdge>,
    edges_in: Vec<NoteEdge>,
}

pub async fn related(board: &Session, id: &str) -> anyhow::Result<()> {
    let mut reply: serde_json::Map<_, _> =
        board.client.get(&["notes", id, "relations"])?.reply().await?;
    for (key, end) in [("edges_out", "from_id"), ("edges_in", "to_id")] {
        let edges = board.client.list::<Value>("note-edges", &[(end, id.to_owned())]).await?;
        reply.insert(key.to_owned(), edges.items.into());
    }
    board.print(reply.into(), |Surroundings { relations, edges_out, edges_in }| {
        let named = [
            ("links to", relations.outgoing),
            ("is linked from", relations.incoming),
            ("draws on", relations.sources),
            ("is a source of", relations.derived),
        ];
        let named = named.into_iter().flat_map(|(how, notes)| {
            notes.into_iter().map(move |note| [how.to_owned(), short(&note.id), note.title])
        });
        let untitled = (relations.unresolved_sources.into_iter())
            .map(|id| ("draws on".to_owned(), id))
            .chain(edges_out.into_iter().map(|it| (format!("{} edge to", it.kind), it.to_id)))
            .chain(edges_in.into_iter().map(|it| (format!("{} edge from", it.kind), it.from_id)));
        let rows = named.chain(untitled.map(|(how, id)| [how, short(&id), String::new()]));
        table::print(["RELATION", "NOTE", "TITLE"], 2, rows, "No note is related to it.")
    })
}

pub async fn readers(board: &Session, asked: Readers) -> anyhow::Result<()> {
    let query =
        vec![("doc_id", asked.note), ("agent_id", asked.reader), parameter("since", asked.since)];
    let now = text::now();
    let row = |Access { agent_id, doc_id, operation, timestamp, .. }| {
        let when = text::relative(timestamp, now);
        [when, short(&doc_id), operation.to_string(), agent_id.to_string()]
    };
    let show = |log: Vec<Access>| {
        let headings = ["WHEN", "NOTE", "HOW", "READER"];
        table::print(headings, 3, log.into_iter().map(row), "No reading matches.")
    };
    board.list((&["note-accesses"], query), asked.limit, show).await
}
