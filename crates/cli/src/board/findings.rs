//! `fleetbook finding`: the running log of what agents learn.

use clap::ArgGroup;
use fleetbook_model::{
    board::{Finding, FindingPost},
    time::Timestamp,
};

use super::{
    Arguments,
    fields::{given, print_id, short, with_tags},
    session::Limit,
    tasks::OnTask,
};
use crate::{
    flags::{moment, parameter},
    output,
    text::{self, indented},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add to a task's log of what was found, and print the finding's id
    Post {
        #[command(flatten)]
        task: OnTask,

        /// What was found, in brief
        summary: String,

        /// The note that holds the detail
        #[arg(long)]
        note: Option<String>,

        /// A tag; may be repeated
        #[arg(long)]
        tag: Vec<String>,
    },
    /// List the findings of a task, a note or a tag, oldest first
    #[command(group(ArgGroup::new("under").args(["task", "note", "tag"]).required(true).multiple(true)))]
    List {
        /// The task's id, or its first 6 or more characters
        task: Option<String>,

        /// Only findings that link to this note
        #[arg(long)]
        note: Option<String>,

        /// Only findings with this tag; repeat it to require several
        #[arg(long)]
        tag: Vec<String>,

        /// Only findings after a time, or within a span such as 2h
        #[arg(long, value_name = "TIME", value_parser = moment)]
        since: Option<Timestamp>,

        #[command(flatten)]
        limit: Limit,
    },
}

pub async fn run(Arguments { options, command }: Arguments<Command>) -> anyhow::Result<()> {
    let board = options.open()?;
    match command {
        Command::Post { task, summary, note, tag } => {
            let body = FindingPost { summary, knowledge_id: note, tags: given(tag) };
            let show =
                |it: Finding| print_id(&it.id, &format!("Posted to {}.", short(&it.task_id)));
            board.answer(board.post(&["tasks", &task.id, "findings"], &body)?, show).await
        }
        Command::List { task, note, tag, since, limit } => {
            let query = vec![("task_id", task), ("knowledge_id", note), parameter("since", since)];
            board.list((&["findings"], with_tags(query, tag)), limit, print_log).await
        }
    }
}

/// A table would cut the summaries, which are what a reader came for.
fn print_log(findings: Vec<Finding>) -> anyhow::Result<()> {
    if findings.is_empty() {
        output::note("No finding matches.");
    }
    let now = text::now();
    let entry = |finding: &Finding| {
        let when = text::relative(finding.created_at, now);
        let mut heading = format!("{when}  {} on {}", finding.agent, short(&finding.task_id));
        heading.extend(finding.knowledge_id.iter().map(|id| format!("  note {}", short(id))));
        heading.extend(finding.tags.iter().map(|tag| format!("  #{tag}")));
        format!("{}\n{}", text::line(&heading), indented(&finding.summary))
    };
    output::print(&findings.iter().map(entry).collect::<String>())
}
