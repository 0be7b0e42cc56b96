//! `fleetbook audit`: listing, exporting and verifying the audit log.

use std::io::{IsTerminal, stdout};

use anyhow::{Context, bail};
use fleetbook_model::journal::{Entry, Verification};

use super::wording;
use crate::{
    client::{Client, Connection},
    flags::{Span, parameter},
    output::{self, Pipe, print_line},
    session::{Limit, Plain, Query},
    table, text,
};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,

    #[command(flatten)]
    filter: Filter,

    /// The most to show, newest first
    #[arg(long, value_name = "COUNT", default_value_t = 50)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,

    #[command(flatten)]
    options: Plain,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print every entry that matches, oldest first
    Export {
        /// The form to print them in
        #[arg(long, default_value = "jsonl", value_parser = ["jsonl", "csv"])]
        format: String,
        /// Redact nothing, so that each line is what the next one has the digest of; for operators
        #[arg(long)]
        exact: bool,

        #[command(flatten)]
        filter: Box<Filter>,
        #[command(flatten)]
        connection: Connection,
    },
    /// Check the hash chain, and exit with 1 if it is broken
    Verify(Plain),
}

#[derive(clap::Args)]
struct Filter {
    /// Only this kind, such as message.denied, or this family, such as message
    #[arg(long)]
    kind: Option<String>,

    /// Only what this agent did, or what is about it
    #[arg(long, value_name = "ID")]
    agent: Option<String>,

    /// Only what has this subject, such as a message's id
    #[arg(long)]
    subject: Option<String>,

    /// Only what the key of this name did
    #[arg(long, value_name = "NAME")]
    actor: Option<String>,

    #[command(flatten)]
    span: Span,

    /// Only acts outside their agent's declared capabilities
    #[arg(long)]
    flagged: bool,
}

impl Filter {
    fn query(self) -> Query {
        vec![
            parameter("kind", self.kind),
            parameter("agent", self.agent),
            parameter("subject", self.subject),
            parameter("actor", self.actor),
            parameter("since", self.span.since),
            parameter("until", self.span.until),
            parameter("flagged", Some(self.flagged)),
        ]
    }
}

pub async fn run(Arguments { command, filter, limit, options }: Arguments) -> anyhow::Result<()> {
    match command {
        None => {
            options.open()?.list((&["audit"], filter.query()), Limit::of(limit), print_table).await
        }
        Some(Command::Export { format, exact, filter, connection }) => {
            let query = [filter.query(), vec![parameter("exact", Some(exact))]].concat();
            export(&Client::for_long_calls(connection)?, &format, query).await
        }
        Some(Command::Verify(options)) => verify(options).await,
    }
}

fn print_table(entries: Vec<Entry>) -> anyhow::Result<()> {
    let now = text::now();
    let rows = entries.into_iter().map(|Entry { number, at, kind, actor, facts, .. }| {
        let cause = facts.verdict.map(|verdict| verdict.cause()).filter(|it| !it.is_empty());
        [
            number.to_string(),
            text::relative(at, now),
            kind,
            actor,
            text::optional(facts.agent),
            text::optional(facts.act.as_ref().map(wording::act).or(facts.subject)),
            text::optional(facts.detail.or(cause)),
        ]
    });
    table::print(
        ["NUMBER", "WHEN", "KIND", "KEY", "AGENT", "WHAT", "DETAIL"],
        3,
        rows,
        "No entries.",
    )
}

async fn export(client: &Client, format: &str, query: Query) -> anyhow::Result<()> {
    let request = client.get(&["audit", "export"])?;
    let request = request.with(|http| http.query(&query).query(&[("format", format)]));
    let (mut response, mut pending, mut is_quoted) = (request.send().await?, Vec::new(), false);
    while let Some(chunk) = response.chunk().await.context("the export was cut short")? {
        pending.extend_from_slice(&chunk);
        // A chunk may end inside a character, and a line never does.
        let whole = pending.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
        let lines = String::from_utf8(pending.drain(..whole).collect())?;
        let lines =
            if stdout().is_terminal() { inert(&lines, format, &mut is_quoted) } else { lines };
        if output::print_part(&lines)? == Pipe::Closed {
            return Ok(());
        }
    }
    anyhow::ensure!(pending.is_empty(), "the export was cut short");
    Ok(())
}

/// A line break inside a CSV field is spelt out too, since what follows could pose as a row.
fn inert(lines: &str, format: &str, is_quoted: &mut bool) -> String {
    let shown = lines.lines().map(|line| {
        *is_quoted ^= format == "csv" && line.matches('"').count() % 2 == 1;
        text::line(line) + if *is_quoted { "\\n" } else { "\n" }
    });
    shown.collect()
}

async fn verify(options: Plain) -> anyhow::Result<()> {
    let session = options.open_for_waiting()?;
    let verification: Verification =
        session.client.get(&["audit", "verification"])?.reply().await?;
    session.print(serde_json::json!(verification), |checked: Verification| {
        let Verification { first, last, digest, fault: None, .. } = checked else { return Ok(()) };
        print_line(&match first {
            Some(first) => {
                format!("Entries {first} to {last} are intact. The last digest is {digest}.")
            }
            None => "The audit log is empty.".to_owned(),
        })
    })?;
    match verification.fault {
        Some(fault) => bail!("the audit log's chain is broken: {fault}"),
        None => Ok(()),
    }
}
