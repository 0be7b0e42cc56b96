//! `fleetbook executions`: the records of calls.

use std::time::Duration;

use anyhow::ensure;
use fleetbook_model::call::{CallState, Comparison, Execution};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{call::print_handle, execution_views as views, wording};
use crate::{
    flags::{Span, any_of, parameter},
    output::{self, print_line},
    session::{Limit, Plain},
    tools, words,
};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,

    #[command(flatten)]
    listing: Listing,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List executions, newest first
    List(Box<Listing>),
    /// Show one, with its steps, the calls and tool calls made under it and its answer
    Show {
        /// The execution's id
        id: String,
        /// Wait this long for the call to end, up to 5m
        #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
        wait: Option<Duration>,
        #[command(flatten)]
        options: Plain,
    },
    /// End a call, and every call made under it
    Cancel {
        /// The execution's id
        id: String,
        #[command(flatten)]
        options: Plain,
    },
    /// Send a call's request again, as a new call, and compare the answers
    Replay {
        /// The execution's id
        id: String,
        /// An agent's id, or capability:NAME [default: the agent that was called]
        #[arg(long, value_name = "AGENT")]
        to: Option<String>,
        /// Print the new execution's id at once, and let the call go on
        #[arg(long)]
        detach: bool,
        #[command(flatten)]
        options: Plain,
    },
}

#[derive(clap::Args)]
struct Listing {
    /// Only calls to this agent
    #[arg(long, value_name = "ID")]
    agent: Option<String>,

    /// Only calls to the agents of this team
    #[arg(long)]
    team: Option<String>,

    /// Only those in any of these states
    #[arg(long, value_delimiter = ',', value_parser = words::parser::<CallState>())]
    state: Vec<CallState>,

    /// Only those of this conversation
    #[arg(long, value_name = "NAME")]
    session: Option<String>,

    #[command(flatten)]
    span: Span,

    /// The most to show
    #[arg(long, value_name = "COUNT", default_value_t = 50)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,

    #[command(flatten)]
    options: Plain,
}

pub async fn run(Arguments { command, listing }: Arguments) -> anyhow::Result<()> {
    match command {
        None => list(listing).await,
        Some(Command::List(listing)) => list(*listing).await,
        Some(Command::Show { id, wait, options }) => show(&id, wait, options).await,
        Some(Command::Cancel { id, options }) => {
            let session = options.open()?;
            let request = session.client.post(&["executions", &id, "cancel"])?;
            let say = |it: Execution| print_line(&format!("Cancelled the call to `{}`.", it.agent));
            session.answer(request, say).await
        }
        Some(Command::Replay { id, to, detach, options }) => replay(&id, to, detach, options).await,
    }
}

async fn list(listing: Listing) -> anyhow::Result<()> {
    let Listing { agent, team, state, session, span, limit, options } = listing;
    let query = vec![
        parameter("agent", agent),
        parameter("team", team),
        any_of("state", &state),
        parameter("session", session),
        parameter("since", span.since),
        parameter("until", span.until),
    ];
    options.open()?.list((&["executions"], query), Limit::of(limit), views::print_table).await
}

async fn show(id: &str, wait: Option<Duration>, options: Plain) -> anyhow::Result<()> {
    let session = options.open_for_waiting()?;
    let seconds = wait.map(|wait| wait.as_secs_f64().ceil() as u32);
    let request = session.client.get(&["executions", id])?;
    let request = request.with(|http| http.query(&[("wait", seconds)]));
    if session.is_json() {
        return output::print_json(&request.reply::<Value>().await?);
    }
    let execution = request.reply().await?;
    let tree = session.client.list_at(&["executions", id, "tree"], &(), views::MAX_TREE).await?;
    let tools = tools::records::of_execution(&session.client, id).await?;
    output::print(&views::described(&execution, &tree, &tools))
}

async fn replay(id: &str, to: Option<String>, detach: bool, options: Plain) -> anyhow::Result<()> {
    let session = options.open_for_calling()?;
    let request = session.client.post(&["executions", id, "replay"])?;
    let request = request.body(&json!({ "to": to, "wait": !detach }));
    if detach {
        return session.answer(request, print_handle).await;
    }
    let reply: Value = request.reply().await?;
    let state = CallState::deserialize(&reply["replay"]["state"])?;
    session.print(reply, |comparison: Comparison| output::print(&views::compared(&comparison)))?;
    ensure!(state == CallState::Finished, "the replay did not finish: {}", wording::state(state));
    Ok(())
}
