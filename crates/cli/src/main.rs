//! The `fleetbook` binary. Every command but `serve`, `check` and `completions` talks to a running
//! server, and only through the native API. No rule is decided here.

mod agent;
mod agents;
mod apply;
mod check;
mod client;
mod completions;
mod data_folder;
mod key;
mod org;
mod output;
mod run;
mod serve;
mod sign_in;
mod spawn;
mod table;
mod text;
mod watch;
mod words;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use tokio::runtime;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const GETTING_STARTED: &str = "Start with `fleetbook serve`. The other commands find that server \
    by themselves; to use another, set FLEETBOOK_URL and FLEETBOOK_KEY.";

/// The registry and control plane for a fleet of AI agents.
#[derive(Parser)]
#[command(name = "fleetbook", version, max_term_width = 100, after_help = GETTING_STARTED)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the server and its dashboard
    Serve(Box<serve::Arguments>),
    /// Report every problem in agent files, without a server
    Check(check::Arguments),
    /// List agents
    Agents(agents::Arguments),
    /// Show one agent, with its card and profile
    Agent(agent::Arguments),
    /// Show who reports to whom
    Org(org::Arguments),
    /// Print events as they happen
    Watch(watch::Arguments),
    /// Make the server read its fleet folder now
    Apply(apply::Arguments),
    /// Run a program as an agent
    Run(run::Arguments),
    /// Create a sub-agent, and print the prompt that tells it how to report
    Spawn(spawn::Arguments),
    /// Create, collect, list and revoke keys
    #[command(subcommand)]
    Key(key::Command),
    /// Print a link that signs one browser in to the dashboard
    SignIn(sign_in::Arguments),
    /// Print a shell's completion script
    Completions(completions::Arguments),
}

fn main() -> ExitCode {
    let command = Arguments::parse().command;
    let (mut runtime, failure) = match command {
        Command::Serve(_) => (runtime::Builder::new_multi_thread(), ExitCode::FAILURE),
        Command::Run(_) => (runtime::Builder::new_current_thread(), run::OWN_FAILURE.into()),
        _ => (runtime::Builder::new_current_thread(), ExitCode::FAILURE),
    };
    let runtime = runtime.enable_all().build().map_err(anyhow::Error::from);
    runtime.and_then(|runtime| runtime.block_on(dispatch(command))).unwrap_or_else(|error| {
        output::error(&error);
        failure
    })
}

async fn dispatch(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Serve(arguments) => return serve::run(*arguments).await,
        Command::Check(arguments) => return check::run(&arguments),
        Command::Apply(arguments) => return apply::run(arguments).await,
        Command::Run(arguments) => return run::run(arguments).await,
        Command::Agents(arguments) => agents::run(arguments).await?,
        Command::Agent(arguments) => agent::run(arguments).await?,
        Command::Org(arguments) => org::run(arguments).await?,
        Command::Watch(arguments) => watch::run(arguments).await?,
        Command::Spawn(arguments) => spawn::run(arguments).await?,
        Command::Key(command) => key::run(command).await?,
        Command::SignIn(arguments) => sign_in::run(arguments).await?,
        Command::Completions(arguments) => completions::run(&arguments)?,
    }
    Ok(ExitCode::SUCCESS)
}
