//! `fleetbook task`: its subcommands, and those that change a task or the graph.

use fleetbook_core::TaskChanged;
use fleetbook_model::board::{
    EdgeType, Readiness, TaskType, TaskView,
    request::{TaskCancel, TaskCreate, TaskSpawn, TaskUpdate},
};
use reqwest::Method;
use serde_json::{Value, json};

use super::{
    Arguments, claims,
    fields::{Metadata, given, print_id, short},
    session::Session,
    task_views,
};
use crate::{client::Request, output::print_line, text, words};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Put a task on the board, and print its id
    Create(Create),
    /// Create a task that follows from another, with its project and tags
    Spawn(Spawn),
    /// List the open tasks, newest first
    List(task_views::List),
    /// List the tasks that wait for nothing
    Ready(task_views::Filter),
    /// List the tasks that wait for others
    Blocked(task_views::Filter),
    /// List a task's children
    Children(task_views::Children),
    /// Show one task, with its claims and blockers
    Show(OnTask),
    /// List the edges that start or end at a task
    Edges(OnTask),
    /// Change a task's title, description, tags or metadata
    Update(Update),
    /// Claim a task before working on it
    Claim(claims::Claim),
    /// Claim the oldest ready task that fits the agent, and print its id
    Next(claims::Next),
    /// Keep a claim for longer
    Renew(claims::Claim),
    /// Give up a claim, and leave the task open
    Release(claims::Release),
    /// Close a task as done
    Complete {
        #[command(flatten)]
        task: OnTask,

        /// What came of it
        #[arg(long, value_name = "TEXT")]
        outcome: Option<String>,
    },
    /// Close a task as not to be done
    Cancel {
        #[command(flatten)]
        task: OnTask,

        /// Why; it is kept with the task
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
    /// Open a closed task again
    Reopen(OnTask),
    /// Join two tasks by an edge
    Link(Ends),
    /// Delete an edge between two tasks
    Unlink(Ends),
    /// Count the agents, open tasks, claims and notes
    Stats,
}

#[derive(clap::Args)]
pub struct OnTask {
    /// The task's id, or its first 6 or more characters
    #[arg(value_name = "TASK")]
    pub id: String,
}

#[derive(clap::Args)]
pub struct Create {
    /// What is to be done, in a line
    title: String,

    /// The detail
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,

    /// An epic groups tasks, and a gate holds them up [default: task]
    #[arg(long = "type", value_name = "TYPE", value_parser = words::parser::<TaskType>())]
    kind: Option<TaskType>,

    /// A tag; may be repeated
    #[arg(long)]
    tag: Vec<String>,

    /// The project that it belongs to
    #[arg(long)]
    project: Option<String>,

    /// A capability that `task next` asks of an agent; may be repeated
    #[arg(long, value_name = "CAPABILITY")]
    needs: Vec<String>,

    /// A task that must be completed first; may be repeated
    #[arg(long, value_name = "TASK")]
    after: Vec<String>,

    /// The task that it is part of
    #[arg(long, value_name = "TASK")]
    parent: Option<String>,

    #[command(flatten)]
    metadata: Metadata,
}

#[derive(clap::Args)]
pub struct Spawn {
    #[command(flatten)]
    source: OnTask,

    /// The new task's title
    title: String,

    /// The detail
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,

    /// Make the new task wait until its source is completed
    #[arg(long)]
    blocked: bool,

    #[command(flatten)]
    metadata: Metadata,
}

#[derive(clap::Args)]
pub struct Update {
    #[command(flatten)]
    task: OnTask,

    /// The new title
    #[arg(long)]
    title: Option<String>,

    /// The new description
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,

    /// A tag to add; may be repeated
    #[arg(long)]
    tag: Vec<String>,

    /// A tag to remove; may be repeated
    #[arg(long, value_name = "TAG")]
    untag: Vec<String>,

    #[command(flatten)]
    metadata: Metadata,
}

#[derive(clap::Args)]
pub struct Ends {
    /// The blocker, gate, parent or source
    from: String,

    /// The task that waits for it, is part of it, or came from it
    to: String,

    /// The kind of edge
    #[arg(long = "type", value_name = "TYPE", default_value = "blocks", value_parser = words::parser::<EdgeType>())]
    kind: EdgeType,
}

pub async fn run(Arguments { options, command }: Arguments<Command>) -> anyhow::Result<()> {
    let is_waiting = matches!(command, Command::Next(_));
    let board = &if is_waiting { options.open_for_waiting() } else { options.open() }?;
    match command {
        Command::Create(task) => add(board, board.post(&["tasks"], &task.body())?).await,
        Command::Spawn(task) => {
            let source = task.source.id.clone();
            add(board, board.post(&["tasks", &source, "spawn"], &task.body())?).await
        }
        Command::List(list) => task_views::list(board, list).await,
        Command::Ready(filter) => task_views::frontier(board, Readiness::Ready, filter).await,
        Command::Blocked(filter) => task_views::frontier(board, Readiness::Blocked, filter).await,
        Command::Children(children) => task_views::children(board, children).await,
        Command::Show(OnTask { id }) => task_views::show(board, &id).await,
        Command::Edges(OnTask { id }) => task_views::edges(board, &id).await,
        Command::Stats => task_views::stats(board).await,
        Command::Claim(claim) => claims::take(board, "claim", claim).await,
        Command::Renew(claim) => claims::take(board, "renew", claim).await,
        Command::Next(next) => claims::next(board, next).await,
        Command::Release(release) => claims::release(board, release).await,
        Command::Update(update) => {
            let request = board.act(Method::PATCH, &["tasks", &update.task.id])?;
            change(board, "Updated", request.body(&update.body())).await
        }
        Command::Complete { task, outcome } => {
            let body = json!({ "outcome": outcome });
            change(board, "Completed", board.post(&["tasks", &task.id, "complete"], &body)?).await
        }
        Command::Cancel { task, reason } => {
            let request = board.post(&["tasks", &task.id, "cancel"], &TaskCancel { reason })?;
            change(board, "Cancelled", request).await
        }
        Command::Reopen(OnTask { id }) => {
            change(board, "Reopened", board.act(Method::POST, &["tasks", &id, "reopen"])?).await
        }
        Command::Link(ends) => edge_change(board, Method::PUT, "Added", ends).await,
        Command::Unlink(ends) => edge_change(board, Method::DELETE, "Deleted", ends).await,
    }
}

async fn add(board: &Session, request: Request) -> anyhow::Result<()> {
    let show = |TaskView { task, blockers, .. }| {
        let ids = text::list(blockers.iter().map(|blocker| short(&blocker.task_id)));
        let wait = (!ids.is_empty()).then(|| format!(" It waits for {ids}."));
        print_id(&task.id, &format!("Created `{}`.{}", task.title, text::optional(wait)))
    };
    board.answer(request, show).await
}

async fn change(board: &Session, done: &str, request: Request) -> anyhow::Result<()> {
    let show = |TaskChanged { task: TaskView { task, .. }, unblocked, reblocked }| {
        let mut line = format!("{done} {} `{}`.", short(&task.id), task.title);
        for (state, ids) in [("Now ready", unblocked), ("Blocked again", reblocked)] {
            if !ids.is_empty() {
                line += &format!(" {state}: {}.", text::list(ids.iter().map(|id| short(id))));
            }
        }
        print_line(&line)
    };
    board.answer(request, show).await
}

async fn edge_change(
    board: &Session,
    method: Method,
    done: &str,
    Ends { from, to, kind }: Ends,
) -> anyhow::Result<()> {
    let request = board.act(method, &["tasks", &from, "edges", &kind.to_string(), &to])?;
    let show = |pair: Value| {
        let [from, to] = ["from", "to"].map(|end| pair[end]["title"].as_str().unwrap_or_default());
        print_line(&format!("{done} the `{kind}` edge from `{from}` to `{to}`."))
    };
    board.answer(request, show).await
}

impl Create {
    fn body(self) -> TaskCreate {
        let (project, needs) = (self.project.map(Value::from), given(self.needs).map(Value::from));
        TaskCreate {
            title: self.title,
            description: self.description,
            tags: given(self.tag),
            metadata: self.metadata.with([("project", project), ("capabilities", needs)]),
            task_type: self.kind.map(|kind| kind.to_string()),
            depends_on: given(self.after),
            parent_task_id: self.parent,
            task_id: None,
        }
    }
}

impl Spawn {
    fn body(self) -> TaskSpawn {
        TaskSpawn {
            title: self.title,
            description: self.description,
            relation_type: self.blocked.then(|| EdgeType::Blocks.to_string()),
            metadata: self.metadata.members(),
            ..TaskSpawn::default()
        }
    }
}

impl Update {
    fn body(self) -> TaskUpdate {
        TaskUpdate {
            title: self.title,
            description: self.description,
            add_tags: given(self.tag),
            remove_tags: given(self.untag),
            metadata: self.metadata.members(),
            ..TaskUpdate::default()
        }
    }
}
