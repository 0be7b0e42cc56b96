//! `fleetbook mission` and `fleetbook memory`.

mod accept;
pub mod follow;
pub mod memory;
mod start;
mod views;

use std::process::ExitCode;

use fleetbook_model::mission::MissionView;
use serde_json::{Number, Value, json};

use crate::{
    gate::{confirm, dollars},
    output::{self, print_line},
    session::{Limit, Plain, Session},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Start a mission, and follow it to its end
    Run(start::Arguments),
    /// List missions, newest first
    List {
        #[command(flatten)]
        limit: Limit,
        #[command(flatten)]
        options: Plain,
    },
    /// Show a mission and its tasks
    Show(Named),
    /// Print a mission's log, and follow it to its end
    Watch(Named),
    /// Print a mission's report, in Markdown
    Report(Named),
    /// Print what a mission's finished tasks change
    Diff(Named),
    /// Apply a validated mission's diff to its project
    Accept {
        #[command(flatten)]
        named: Named,
        /// The digest that `mission diff` gave [default: show the diff, and ask]
        #[arg(long)]
        digest: Option<String>,
    },
    /// Let no further turn begin
    Pause(Named),
    /// Go on with a mission that is paused or blocked
    Resume {
        #[command(flatten)]
        named: Named,
        #[command(flatten)]
        budget: Budget,
    },
    /// End a mission, or reject its diff
    Cancel(Named),
}

#[derive(clap::Args)]
pub struct Named {
    /// The mission's id
    id: i64,

    #[command(flatten)]
    options: Plain,
}

#[derive(clap::Args)]
pub struct Budget {
    /// The most that the whole mission may cost
    #[arg(long, value_name = "DOLLARS", value_parser = dollars)]
    budget_dollars: Option<Number>,

    /// The most tokens that the whole mission may use
    #[arg(long, value_name = "COUNT")]
    budget_tokens: Option<u64>,
}

pub async fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Run(arguments) => return start::run(arguments).await,
        Command::Watch(Named { id, options }) => {
            let session = options.open()?;
            let mission = session.client.get(&["missions", &id.to_string()])?.reply().await?;
            return follow::run(&session, &mission).await;
        }
        Command::List { limit, options } => {
            options.open()?.list((&["missions"], Vec::new()), limit, views::print_table).await?;
        }
        Command::Show(Named { id, options }) => show(&options.open()?, id).await?,
        Command::Report(Named { id, options }) => {
            let session = options.open()?;
            let request = session.client.get(&["missions", &id.to_string(), "report"])?;
            session.answer(request, |it: views::Report| output::print_file(&it.markdown)).await?;
        }
        Command::Diff(Named { id, options }) => accept::diff(&options.open()?, id).await?,
        Command::Accept { named: Named { id, options }, digest } => {
            accept::run(&options.open()?, id, digest).await?;
        }
        Command::Pause(Named { id, options }) => {
            steer(&options.open()?, id, "pause", json!({})).await?;
        }
        Command::Resume { named: Named { id, options }, budget } => {
            resume(&options.open()?, id, budget).await?;
        }
        Command::Cancel(Named { id, options }) => {
            steer(&options.open()?, id, "cancel", json!({})).await?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

async fn show(session: &Session, id: i64) -> anyhow::Result<()> {
    let (client, id) = (&session.client, id.to_string());
    let mut shown: Value = client.get(&["missions", &id])?.reply().await?;
    let tasks = client.list_at::<Value>(&["missions", &id, "tasks"], &(), usize::MAX).await?;
    shown["tasks"] = tasks.items.into();
    session.print(shown, |whole| output::print(&views::described(&whole)))
}

async fn resume(session: &Session, id: i64, budget: Budget) -> anyhow::Result<()> {
    if session.client.target()?.is_key_found() {
        let view = session.client.get(&["missions", &id.to_string()])?.reply().await?;
        let question = format!("Resume mission {id}?");
        confirm::use_of_found_key("resume a mission", &views::facts(&view), &question)?;
    }
    steer(session, id, "resume", budget.body()).await
}

async fn steer(session: &Session, id: i64, verb: &str, body: Value) -> anyhow::Result<()> {
    let request = session.client.post(&["missions", &id.to_string(), verb])?.body(&body);
    let say = |MissionView { mission, .. }| {
        print_line(&format!(
            "Mission {id} is {}. {}",
            views::state(&mission),
            views::next(&mission)
        ))
    };
    session.answer(request, say).await
}

impl Budget {
    fn body(self) -> Value {
        json!({ "budget_usd": self.budget_dollars, "budget_tokens": self.budget_tokens })
    }
}
