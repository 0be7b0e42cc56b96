//! `fleetbook note`: its subcommands, and those that change a note.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::Context;
use fleetbook_model::notes::{Note, NoteEdge, NoteEdgeUpsert, NoteWrite};
use reqwest::Method;

use super::{
    Arguments,
    fields::{Metadata, given, print_id, short},
    note_views,
};
use crate::output::print_line;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write a note for the whole fleet, and print its id
    #[command(mut_group("Content", |group| group.required(true)))]
    Write {
        /// No two notes have one title
        title: String,

        /// A folder to file it under, or a whole path that ends in .md
        #[arg(long)]
        path: Option<String>,

        #[command(flatten)]
        fields: Fields,
    },
    /// Change a note; what is not given stays
    Update {
        #[command(flatten)]
        note: OnNote,

        /// The new title
        #[arg(long)]
        title: Option<String>,

        /// Refuse unless the note still has this version
        #[arg(long, value_name = "VERSION")]
        if_version: Option<i64>,

        #[command(flatten)]
        fields: Fields,
    },
    /// List notes, oldest first; `fleetbook search --kind note` searches their text
    List(note_views::List),
    /// Show one note
    Show(OnNote),
    /// Delete a note for good
    Delete(OnNote),
    /// Say how two notes relate
    Link {
        /// The note that the edge starts at
        from: String,

        /// The note that it ends at
        to: String,

        /// Such as supports or contradicts
        #[arg(long = "type", value_name = "TYPE", default_value = "related_to")]
        kind: String,

        /// How strong the relation is
        #[arg(long, default_value_t = 1.0, allow_negative_numbers = true)]
        weight: f64,
    },
    /// List the notes around one: by links in their text, by sources, and by edges
    Related(OnNote),
    /// List who was shown which note, newest first
    Readers(note_views::Readers),
}

#[derive(clap::Args)]
pub struct OnNote {
    /// The note's id, or its first 6 or more characters
    #[arg(value_name = "NOTE")]
    id: String,
}

#[derive(clap::Args)]
#[group(multiple = false)]
struct Content {
    /// The text, in Markdown; [[Title]] links to another note
    #[arg(long, allow_hyphen_values = true)]
    text: Option<String>,

    /// A file that holds the text, or - for standard input
    #[arg(long)]
    file: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Fields {
    #[command(flatten)]
    content: Content,

    /// A tag; may be repeated, and together they replace the note's
    #[arg(long)]
    tag: Vec<String>,

    /// The task that the note came from
    #[arg(long)]
    task: Option<String>,

    /// A note that this one draws on; may be repeated
    #[arg(long, value_name = "NOTE")]
    source: Vec<String>,

    /// How long until the note is stale, such as 30d
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    ttl: Option<Duration>,

    /// Hide it from other agents' keys
    #[arg(long)]
    private: bool,

    #[command(flatten)]
    metadata: Metadata,
}

pub async fn run(Arguments { options, command }: Arguments<Command>) -> anyhow::Result<()> {
    let board = &options.open()?;
    match command {
        Command::Write { title, path, fields } => {
            let body = NoteWrite { title: Some(title), path, ..fields.body()? };
            let show = |note: Note| print_id(&note.id, &format!("Wrote {}.", note.path));
            board.answer(board.post(&["notes"], &body)?, show).await
        }
        Command::Update { note, title, if_version, fields } => {
            let body = NoteWrite { title, expected_version: if_version, ..fields.body()? };
            let show = |Note { id, title, version, .. }| {
                print_line(&format!("Updated {} `{title}` to version {version}.", short(&id)))
            };
            board.answer(board.act(Method::PATCH, &["notes", &note.id])?.body(&body), show).await
        }
        Command::Delete(OnNote { id }) => {
            let show = |it: Note| print_line(&format!("Deleted {} `{}`.", short(&it.id), it.title));
            board.answer(board.act(Method::DELETE, &["notes", &id])?, show).await
        }
        Command::Link { from: from_id, to: to_id, kind, weight } => {
            let namespace = "default".to_owned();
            let body =
                NoteEdgeUpsert { from_id, to_id, kind, weight, namespace, ..Default::default() };
            let show = |NoteEdge { from_id, to_id, kind, .. }| {
                let (from, to) = (short(&from_id), short(&to_id));
                print_line(&format!("Set the `{kind}` edge from {from} to {to}."))
            };
            board.answer(board.act(Method::PUT, &["note-edges"])?.body(&body), show).await
        }
        Command::List(list) => note_views::list(board, list).await,
        Command::Show(OnNote { id }) => note_views::show(board, &id).await,
        Command::Related(OnNote { id }) => note_views::related(board, &id).await,
        Command::Readers(readers) => note_views::readers(board, readers).await,
    }
}

impl Fields {
    fn body(self) -> anyhow::Result<NoteWrite> {
        let Content { text, file } = self.content;
        Ok(NoteWrite {
            content: file.as_deref().map(read).transpose()?.or(text),
            tags: given(self.tag),
            source_task: self.task,
            derived_from_ids: given(self.source),
            ttl_hours: self.ttl.map(|ttl| ttl.as_secs_f64() / 3600.0),
            access_scope: self.private.then(|| "agent_private".to_owned()),
            metadata: self.metadata.members(),
            ..NoteWrite::default()
        })
    }
}

fn read(file: &Path) -> anyhow::Result<String> {
    if file == Path::new("-") {
        return io::read_to_string(io::stdin()).context("cannot read standard input");
    }
    fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))
}
