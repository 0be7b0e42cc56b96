//! `fleetbook new`: a file to start from.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, anyhow};
use fleetbook_formats::write::starter;
use fleetbook_model::identity::{AgentId, Slug};

use crate::{output, text};

#[derive(clap::Args)]
pub struct Arguments {
    kind: Kind,

    /// The agent's id
    id: String,

    /// A new file that ends in .json, .yaml or .md [default: named after the id]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    /// A card of Fleetbook's own
    Card,
    /// A manager, authority and tools for an agent that another tool's file describes
    Overlay,
    /// A MultiAgentOS fiche of Tier A
    Fiche,
}

pub fn run(Arguments { kind, id, output }: Arguments) -> anyhow::Result<()> {
    let id = AgentId::from(&*id);
    id.check_length()?;
    let (write, ending, endings): (fn(&_, &_) -> _, _, _) = match kind {
        Kind::Card => (starter::card, "json", ".json, .yaml or .md"),
        Kind::Overlay => (starter::overlay, "overlay.json", ".json, .yaml or .md"),
        Kind::Fiche => (starter::fiche, "md", ".md"),
    };
    let path =
        output.unwrap_or_else(|| format!("{}.{ending}", Slug::choose(&id, |_| false)).into());
    let shown = path.display().to_string();
    let contents = write(&id, &shown).with_context(|| format!("{shown} must end in {endings}"))?;
    create(&path, contents.as_bytes()).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => anyhow!("{shown} exists already; pass another --output FILE"),
        _ => anyhow!(error).context(format!("cannot write {shown}")),
    })?;
    output::print(&format!("Wrote {}\n", text::line(&shown)))
}

/// Never replaces a file, and leaves no part of one, which a second try would take for the user's.
pub fn create(path: &Path, contents: &[u8]) -> io::Result<()> {
    path.parent().into_iter().try_for_each(fs::create_dir_all)?;
    File::create_new(path)?.write_all(contents).inspect_err(|_| drop(fs::remove_file(path)))
}
