//! The subcommands of `fleetbook task` that only read.

use fleetbook_core::BoardStats;
use fleetbook_model::{
    board::{Claim, Edge, Readiness, TaskStatus, TaskType, TaskView},
    time::Timestamp,
};

use super::{
    fields::{Metadata, json_text, short, with_tags},
    session::{Limit, Query, Session},
    tasks::OnTask,
};
use crate::{
    flags::{moment, parameter},
    output, table,
    text::{self, indented, optional, section},
    words,
};

#[derive(clap::Args)]
pub struct Filter {
    /// Only tasks in this project
    #[arg(long)]
    project: Option<String>,

    /// Only tasks with this tag; repeat it to require several
    #[arg(long)]
    tag: Vec<String>,

    /// Only tasks that this agent created
    #[arg(long, value_name = "ID")]
    created_by: Option<String>,

    /// Only tasks on which this agent holds a claim
    #[arg(long, value_name = "ID")]
    claimed_by: Option<String>,

    /// Only tasks created since a time, or within a span such as 2h
    #[arg(long, value_name = "TIME", value_parser = moment)]
    since: Option<Timestamp>,

    #[command(flatten)]
    metadata: Metadata,

    #[command(flatten)]
    limit: Limit,
}

#[derive(clap::Args)]
pub struct Status {
    /// Only tasks with this status
    #[arg(long, default_value = "open", value_parser = words::parser::<TaskStatus>())]
    status: TaskStatus,

    /// List tasks of every status
    #[arg(long, conflicts_with = "status")]
    all: bool,
}

#[derive(clap::Args)]
pub struct List {
    #[command(flatten)]
    status: Status,

    /// Only tasks of this type
    #[arg(long = "type", value_name = "TYPE", value_parser = words::parser::<TaskType>())]
    kind: Option<TaskType>,

    #[command(flatten)]
    filter: Filter,
}

#[derive(clap::Args)]
pub struct Children {
    #[command(flatten)]
    task: OnTask,

    /// List their children too, and so on
    #[arg(long)]
    recursive: bool,

    #[command(flatten)]
    status: Status,

    #[command(flatten)]
    limit: Limit,
}

impl Status {
    fn parameter(&self) -> (&'static str, Option<String>) {
        parameter("status", (!self.all).then_some(self.status))
    }
}

pub async fn list(board: &Session, List { status, kind, filter }: List) -> anyhow::Result<()> {
    find(board, vec![status.parameter(), parameter("task_type", kind)], filter).await
}

pub async fn frontier(board: &Session, readiness: Readiness, filter: Filter) -> anyhow::Result<()> {
    find(board, vec![parameter("readiness", Some(readiness))], filter).await
}

async fn find(board: &Session, mut query: Query, filter: Filter) -> anyhow::Result<()> {
    query.extend([
        ("project", filter.project),
        ("created_by", filter.created_by),
        ("claimed_by", filter.claimed_by),
        parameter("since", filter.since),
        filter.metadata.parameter(),
    ]);
    board.list((&["tasks"], with_tags(query, filter.tag)), filter.limit, print_table).await
}

pub async fn children(board: &Session, asked: Children) -> anyhow::Result<()> {
    let query = vec![asked.status.parameter(), parameter("recursive", Some(asked.recursive))];
    board.list((&["tasks", &asked.task.id, "children"], query), asked.limit, print_table).await
}

fn print_table(tasks: Vec<TaskView>) -> anyhow::Result<()> {
    let now = text::now();
    let row = |TaskView { task, claims, blockers }: &TaskView| {
        [
            short(&task.id),
            task.status.to_string(),
            text::relative(task.created_at, now),
            optional(Some(task.task_type).filter(|kind| *kind != TaskType::Task)),
            task.title.clone(),
            text::list(claims.iter().map(|claim| &claim.agent)),
            text::list(blockers.iter().map(|blocker| short(&blocker.task_id))),
            text::list(&task.tags),
        ]
    };
    let headings = ["ID", "STATUS", "CREATED", "TYPE", "TITLE", "CLAIMED BY", "WAITS FOR", "TAGS"];
    table::print(headings, 3, tasks.iter().map(row), "No task matches.")
}

pub async fn show(board: &Session, id: &str) -> anyhow::Result<()> {
    board.answer(board.client.get(&["tasks", id])?, |task| output::print(&detail(&task))).await
}

fn detail(TaskView { task, claims, blockers }: &TaskView) -> String {
    let now = text::now();
    let mut facts = vec![
        ("Id", task.id.to_string()),
        ("Status", task.status.to_string()),
        ("Type", task.task_type.to_string()),
        ("Created", format!("{} by {}", text::relative(task.created_at, now), task.created_by)),
        ("Closed", optional(task.resolved_at.map(|at| text::relative(at, now)))),
        ("Tags", text::list(&task.tags)),
        ("Metadata", json_text(&task.metadata)),
    ];
    facts.extend(claims.iter().map(|claim| ("Claim", claim_text(claim))));
    facts.extend(blockers.iter().map(|blocker| ("Blocker", blocker.message.clone())));
    let texts = [
        ("Description", &task.description),
        ("Outcome", &task.outcome),
        ("Reason for cancelling", &task.cancel_reason),
    ];
    let texts = texts
        .into_iter()
        .filter_map(|(heading, words)| Some(format!("\n{heading}\n{}", indented(words.as_ref()?))));
    section(&task.title, &facts) + &texts.collect::<String>()
}

pub fn claim_text(Claim { agent, aspect, expires_at, fence, .. }: &Claim) -> String {
    let end = text::relative(*expires_at, text::now());
    format!("{agent} holds `{aspect}`, which expires {end} (fence {fence})")
}

pub async fn edges(board: &Session, id: &str) -> anyhow::Result<()> {
    let show = |edges: Vec<Edge>| {
        let row = |edge: &Edge| {
            [
                short(&edge.from_task_id),
                edge.kind.to_string(),
                short(&edge.to_task_id),
                edge.created_by.to_string(),
                json_text(&edge.metadata),
            ]
        };
        let headings = ["FROM", "TYPE", "TO", "BY", "METADATA"];
        table::print(headings, 3, edges.iter().map(row), "The task has no edges.")
    };
    board.list((&["tasks", id, "edges"], Vec::new()), Limit::NONE, show).await
}

pub async fn stats(board: &Session) -> anyhow::Result<()> {
    let show = |stats: BoardStats| {
        let counts = [
            ("Agents", stats.agents),
            ("Open tasks", stats.open_tasks),
            ("Live claims", stats.live_claims),
            ("Expired claims", stats.expired_claims),
            ("Notes", stats.notes),
            ("Stale notes", stats.stale_notes),
        ];
        output::print(&section("Board", &counts.map(|(label, count)| (label, count.to_string()))))
    };
    board.answer(board.client.get(&["board"])?, show).await
}
