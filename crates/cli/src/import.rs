//! `fleetbook import`: another system's data.

use std::{env, fs, path::PathBuf};

use anyhow::Context;
use fleetbook_model::{identity::AgentId, import::ImportReport};

use crate::{
    client::{Client, Connection},
    output, text,
};

const REGISTRY: &str = "agent-registry.json";
const MAX_NAMED: usize = 10;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Import Veritas Kanban's agent registry, all or nothing
    Veritas(Veritas),
}

#[derive(clap::Args)]
pub struct Veritas {
    /// [default: .veritas-kanban/agent-registry.json in DATA_DIR, VERITAS_DATA_DIR or this folder]
    file: Option<PathBuf>,

    /// Only say what would happen
    #[arg(long)]
    dry_run: bool,

    /// Print the result as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    connection: Connection,
}

pub async fn run(Command::Veritas(arguments): Command) -> anyhow::Result<()> {
    let file = arguments.file.unwrap_or_else(default_file);
    let bytes = fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?;
    let request = Client::new(arguments.connection)?.post(&["imports", "veritas"])?;
    let request = request.with(|http| http.query(&[("dry_run", arguments.dry_run)]).body(bytes));
    let report: ImportReport =
        request.reply().await.with_context(|| format!("cannot import {}", file.display()))?;
    if arguments.json {
        return output::print_json(&report);
    }
    report.warnings.iter().for_each(|warning| output::note(&format!("warning: {warning}")));
    let verbs = match report.dry_run {
        true => ["Would create", "Would update", "Would keep"],
        false => ["Created", "Updated", "Kept"],
    };
    let lines = verbs.into_iter().zip([&report.created, &report.updated, &report.kept]);
    output::print(&lines.map(|(verb, ids)| line(verb, ids)).collect::<String>())
}

fn line(verb: &str, ids: &[AgentId]) -> String {
    let named = ids.iter().take(MAX_NAMED).map(|id| text::line(id));
    let named = text::list(named.chain((ids.len() > MAX_NAMED).then(|| "...".to_owned())));
    let colon = if ids.is_empty() { "" } else { ": " };
    format!("{verb} {}{colon}{named}\n", text::counted(ids.len(), "agent"))
}

/// Where Veritas keeps the file. Its older releases kept it directly in `VERITAS_DATA_DIR`.
fn default_file() -> PathBuf {
    let folder = |name| env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
    let root = folder("DATA_DIR").or_else(|| folder("VERITAS_DATA_DIR")).unwrap_or_default();
    let file = root.join(".veritas-kanban").join(REGISTRY);
    let older = folder("VERITAS_DATA_DIR").map(|folder| folder.join(REGISTRY));
    older.filter(|older| !file.exists() && older.exists()).unwrap_or(file)
}
