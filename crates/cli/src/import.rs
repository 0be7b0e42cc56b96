//! `fleetbook import`: another system's data.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use fleetbook_core::lithos as databases;
use fleetbook_formats::lithos::{self, Layout};
use fleetbook_model::{
    board::import::{BoardImport, BoardImportReport},
    identity::AgentId,
    import::ImportReport,
};

use crate::{
    client::{Client, Connection},
    output, text,
};

const REGISTRY: &str = "agent-registry.json";
const MAX_NAMED: usize = 10;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Import Veritas Kanban's agent registry, all or nothing
    Veritas {
        /// [default: .veritas-kanban/agent-registry.json in DATA_DIR, VERITAS_DATA_DIR or this folder]
        file: Option<PathBuf>,

        #[command(flatten)]
        options: Options,
    },

    /// Import Lithos's agents, tasks, claims, findings and notes, all or nothing
    Lithos {
        /// The folder that holds .lithos and knowledge, or coordination.db to import that alone
        data_dir: PathBuf,

        #[command(flatten)]
        options: Options,
    },
}

#[derive(clap::Args)]
pub struct Options {
    /// Only say what would happen
    #[arg(long)]
    dry_run: bool,

    /// Print the result as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    connection: Connection,
}

pub async fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Veritas { file, options } => {
            veritas(&file.unwrap_or_else(default_file), options).await
        }
        Command::Lithos { data_dir, options } => {
            lithos(&data_dir, options).await.context("cannot import from Lithos")
        }
    }
}

async fn lithos(path: &Path, options: Options) -> anyhow::Result<()> {
    let (layout, client) = (Layout::find(path)?, Client::for_long_calls(options.connection)?);
    let send = async |body: Vec<u8>, is_dry_run: bool| {
        let request = client.post(&["imports", "board"])?;
        let request = request.with(|http| http.query(&[("dry_run", is_dry_run)]).body(body));
        request.reply::<BoardImportReport>().await
    };
    // A refusal in the middle of a large upload would show only as a broken connection.
    send("{}".into(), true).await?;
    let mut warnings = Vec::new();
    let body = serde_json::to_vec(&board(&layout, &mut warnings)?)?;
    let (mib, limit) = (body.len().div_ceil(1024 * 1024), BoardImport::MAX_MIB);
    ensure!(mib <= limit, "the board comes to {mib} MiB, and the limit is {limit} MiB");
    let mut report = send(body, options.dry_run).await?;
    report.warnings.splice(0..0, warnings);
    if options.json {
        return output::print_json(&report);
    }
    warn(&report.warnings);
    let counts = [
        (report.agents, "agent"),
        (report.tasks, "task"),
        (report.edges, "task edge"),
        (report.claims, "claim"),
        (report.findings, "finding"),
        (report.notes, "note"),
        (report.note_edges, "note edge"),
        (report.accesses, "audit record"),
    ];
    let verb = if report.dry_run { "Would import" } else { "Imported" };
    let counts = text::list(counts.map(|(count, thing)| text::counted(count, thing)));
    output::print(&format!("{verb} {counts}\n"))
}

fn board(layout: &Layout, warnings: &mut Vec<String>) -> anyhow::Result<BoardImport> {
    let mut board = databases::coordination(&layout.coordination, warnings)?;
    if let Some(file) = &layout.edges {
        board.note_edges = databases::note_edges(file, warnings)?;
    }
    if let Some(folder) = &layout.knowledge {
        board.notes = lithos::notes(folder, warnings)?;
    }
    Ok(board)
}

fn warn(warnings: &[String]) {
    warnings.iter().for_each(|warning| output::note(&format!("warning: {warning}")));
}

async fn veritas(file: &Path, arguments: Options) -> anyhow::Result<()> {
    let bytes = fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    let request = Client::new(arguments.connection)?.post(&["imports", "veritas"])?;
    let request = request.with(|http| http.query(&[("dry_run", arguments.dry_run)]).body(bytes));
    let report: ImportReport =
        request.reply().await.with_context(|| format!("cannot import {}", file.display()))?;
    if arguments.json {
        return output::print_json(&report);
    }
    warn(&report.warnings);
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
