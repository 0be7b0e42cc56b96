//! `fleetbook agent archive` and `fleetbook agent merge`: tidying the roster.

use std::time::Duration;

use fleetbook_server::api::{AgentArchived, AgentMerged, IdleArchived};
use reqwest::Method;
use serde_json::json;

use super::{Options, session::Session};
use crate::{
    output::{self, print_line},
    text,
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Take an agent, or all idle ones, off the lists until their next write
    Archive {
        /// The agent's id
        #[arg(required_unless_present = "idle", conflicts_with_all = ["idle", "dry_run"])]
        id: Option<String>,

        /// Archive every agent that holds no claim and has been silent this long, such as 30d
        #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
        idle: Option<Duration>,

        /// With --idle, only list them
        #[arg(long)]
        dry_run: bool,

        #[command(flatten)]
        options: Options,
    },
    /// Give a duplicate's tasks, claims, findings and notes to another agent, for good
    Merge {
        /// The duplicate
        id: String,

        /// The agent to keep
        #[arg(long, value_name = "ID")]
        into: String,

        #[command(flatten)]
        options: Options,
    },
}

pub async fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Archive { idle: Some(span), dry_run, options, .. } => {
            archive_idle(&options.open()?, span, dry_run).await
        }
        Command::Archive { id, options, .. } => {
            let (board, id) = (options.open()?, id.unwrap_or_default());
            let show = |AgentArchived { id, already_archived, .. }| match already_archived {
                true => print_line(&format!("{id} was archived already.")),
                false => print_line(&format!("Archived {id}. Its next write brings it back.")),
            };
            board.answer(board.act(Method::POST, &["agents", &id, "archive"])?, show).await
        }
        Command::Merge { id, into, options } => {
            let board = options.open()?;
            let request = board.post(&["agents", &id, "merge"], &json!({ "into": into }))?;
            let show = |AgentMerged { id, into }| print_line(&format!("Merged {id} into {into}."));
            board.answer(request, show).await
        }
    }
}

async fn archive_idle(board: &Session, span: Duration, dry_run: bool) -> anyhow::Result<()> {
    let body = json!({ "idle_seconds": span.as_secs(), "dry_run": dry_run });
    let show = |IdleArchived { archived, dry_run }| {
        let done = if dry_run { "Would archive" } else { "Archived" };
        output::note(&format!("{done} {}.", text::counted(archived.len(), "agent")));
        output::print(&archived.iter().map(|id| text::line(id) + "\n").collect::<String>())
    };
    board.answer(board.post(&["board", "archive-idle"], &body)?, show).await
}
