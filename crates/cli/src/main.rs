//! The `fleetbook` binary. A command that needs a running server talks to it only
//! through the native API. No rule is decided here.

mod add;
mod agent;
mod agents;
mod apply;
mod backup;
mod board;
mod calls;
mod check;
mod client;
mod completions;
mod connect;
mod data_folder;
mod demo;
mod export;
mod flags;
mod flows;
mod gate;
mod import;
mod init;
mod key;
mod library;
mod mcp;
mod mission;
mod nats;
mod new;
mod org;
mod output;
mod plan;
mod redact;
mod replicas;
mod run;
mod search;
mod serve;
mod session;
mod sign_in;
mod skills;
mod spawn;
mod table;
mod text;
mod tools;
mod watch;
mod words;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use tokio::runtime;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const GETTING_STARTED: &str = "Start with `fleetbook serve`, or watch `fleetbook demo`. The other \
    commands find a server by themselves; to use another, set FLEETBOOK_URL and FLEETBOOK_KEY.";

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
    /// Watch a simulated fleet at work, with no key or model of your own
    Demo(demo::Arguments),
    /// Write a fleet folder to start from; with --team, one that runs missions
    Init(init::Arguments),
    /// Report every problem in agent files, without a server
    Check(check::Arguments),
    /// Write a card, an overlay or a fiche to start from
    New(new::Arguments),
    /// Print the JSON Schema of a card, for editors
    Schema,
    /// Add an A2A agent from the URL of its card
    Add(add::Arguments),
    /// List agents
    Agents(agents::Arguments),
    /// Show one agent, or disable, enable, test, archive or merge agents
    Agent(agent::Arguments),
    /// Find agents, skills and notes by what they are for
    Search(search::Arguments),
    /// List the agents that wait in the library, or activate one
    Library(library::Arguments),
    /// List skills, or print one
    Skills(skills::Arguments),
    /// Show who reports to whom
    Org(org::Arguments),
    /// Create, claim, close and list the board's tasks
    Task(board::Arguments<board::tasks::Command>),
    /// Post and list what was found on a task
    Finding(board::Arguments<board::findings::Command>),
    /// Write, read and list the fleet's notes
    Note(board::Arguments<board::notes::Command>),
    /// Give a team an objective, follow its work, and accept its diff
    #[command(subcommand)]
    Mission(Box<mission::Command>),
    /// List what missions have remembered, or forget an entry
    #[command(subcommand)]
    Memory(mission::memory::Command),
    /// List, import, export, publish and roll back flows
    #[command(subcommand)]
    Flow(flows::keeping::Command),
    /// List the models that built-in agents can ask
    Models(session::Plain),
    /// Hand a slug to another agent, so that its callers get that one
    Slug(calls::slug::Arguments),
    /// Call an agent, and print its answer as it comes
    Call(Box<calls::call::Arguments>),
    /// List, show, cancel and replay calls
    Executions(Box<calls::executions::Arguments>),
    /// Sum calls, tokens and cost by agent, team or day
    Usage(calls::spending::UsageArguments),
    /// List the budgets, and how much of each is spent
    Budgets(calls::spending::BudgetArguments),
    /// Report what an agent has spent elsewhere
    Spend(calls::spending::SpendArguments),
    /// Set, list and delete the secrets with which agents and servers are called
    #[command(subcommand)]
    Credential(calls::credentials::Command),
    /// List, add, import, probe and accept the MCP servers behind the gateway
    #[command(subcommand)]
    Server(tools::servers::Command),
    /// List or search tools, call one, or list their calls
    Tools(Box<tools::using::Arguments>),
    /// Let an agent use tools, by editing its card or its overlay
    Allow(tools::allow::Arguments),
    /// Send a message through the gate
    Send(Box<gate::send::Arguments>),
    /// Print the messages in an inbox
    Inbox(gate::inbox::Arguments),
    /// Take messages out of an inbox
    Ack(gate::inbox::AckArguments),
    /// List the messages, calls, tool calls and flows' questions that wait, or show one
    Approvals(gate::approvals::Arguments),
    /// Approve a message or a call, or answer yes to a flow
    Approve(gate::approvals::ApproveArguments),
    /// Refuse a message or a call, or answer no to a flow, and say why
    Refuse(gate::approvals::RefuseArguments),
    /// Stop an agent, a part of the fleet or all of it
    Freeze(gate::switches::FreezeArguments),
    /// Report what an agent has done since some time, and who took it in
    Radius(gate::radius::Arguments),
    /// Lift a stop switch
    Resume(gate::switches::ResumeArguments),
    /// List the stop switches that are set
    Switches(session::Plain),
    /// Explain how the gate judged an act, or would judge a message
    Why(Box<gate::why::Arguments>),
    /// List, export or verify the audit log
    Audit(Box<gate::audit::Arguments>),
    /// Print the policy in force, with the built-in rules
    Policy(session::Plain),
    /// Redact a text as the policy in force would
    Redact(redact::Arguments),
    /// List how agents keep their SLAs
    Sla(session::Plain),
    /// Set, show or remove the webhook that tells a human
    #[command(subcommand)]
    Webhook(gate::webhook::Command),
    /// Print events as they happen
    Watch(watch::Arguments),
    /// Show who would gain or lose what by a fleet folder; exit with 2 for a gain
    Plan(plan::Arguments),
    /// List who can reach a tool, and by what path
    Reach(plan::questions::ReachArguments),
    /// List the permissions that no recorded act has needed
    Unused(plan::questions::UnusedArguments),
    /// List the servers that share the database
    Replicas(session::Plain),
    /// Write the whole database to one file, while servers run
    Backup(backup::BackupArguments),
    /// Put a backup in a database, or check one
    Restore(backup::RestoreArguments),
    /// Copy a stopped server's SQLite database to PostgreSQL, and verify the copy
    Move(backup::MoveArguments),
    /// Make the server read its folders now
    Apply(apply::Arguments),
    /// Run a program as an agent
    Run(run::Arguments),
    /// Print the configuration that connects an assistant as an agent
    Connect(connect::Arguments),
    /// Serve MCP on standard input and output, as an agent
    Mcp(mcp::Arguments),
    /// Create a sub-agent, and print the prompt that tells it how to report
    Spawn(spawn::Arguments),
    /// Bring another system's data across
    #[command(subcommand)]
    Import(import::Command),
    /// Print an agent in another format, or the roster as a Veritas registry
    Export(export::Arguments),
    /// Create, collect, rotate, list and revoke keys
    #[command(subcommand)]
    Key(key::Command),
    /// Print the set-up of a NATS server for this fleet
    #[command(subcommand)]
    Nats(nats::Command),
    /// Print a link that signs one browser in to the dashboard
    SignIn(sign_in::Arguments),
    /// Print a shell's completion script
    Completions(completions::Arguments),
}

fn main() -> ExitCode {
    let command = Arguments::parse().command;
    let (mut runtime, failure) = match command {
        Command::Serve(_) => (serve::runtime(), ExitCode::FAILURE),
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
        Command::Mission(command) => return mission::run(*command).await,
        Command::Plan(arguments) => return plan::run(arguments).await,
        Command::Reach(arguments) => plan::questions::reach(arguments).await?,
        Command::Unused(arguments) => plan::questions::unused(arguments).await?,
        Command::Memory(command) => mission::memory::run(command).await?,
        Command::Demo(arguments) => demo::run(arguments).await?,
        Command::Init(arguments) => init::run(arguments).await?,
        Command::Add(arguments) => add::run(arguments).await?,
        Command::Agents(arguments) => agents::run(arguments).await?,
        Command::Agent(arguments) => agent::run(arguments).await?,
        Command::New(arguments) => new::run(arguments)?,
        Command::Schema => output::print(&fleetbook_formats::write::schema::card())?,
        Command::Search(arguments) => search::run(arguments).await?,
        Command::Library(arguments) => library::run(arguments).await?,
        Command::Skills(arguments) => skills::run(arguments).await?,
        Command::Import(command) => import::run(command).await?,
        Command::Export(arguments) => export::run(arguments).await?,
        Command::Org(arguments) => org::run(arguments).await?,
        Command::Task(arguments) => board::tasks::run(arguments).await?,
        Command::Finding(arguments) => board::findings::run(arguments).await?,
        Command::Note(arguments) => board::notes::run(arguments).await?,
        Command::Flow(command) => flows::keeping::run(command).await?,
        Command::Models(options) => flows::models::run(options).await?,
        Command::Slug(arguments) => calls::slug::run(arguments).await?,
        Command::Call(arguments) => calls::call::run(*arguments).await?,
        Command::Executions(arguments) => calls::executions::run(*arguments).await?,
        Command::Usage(arguments) => calls::spending::usage(arguments).await?,
        Command::Budgets(arguments) => calls::spending::budgets(arguments).await?,
        Command::Spend(arguments) => calls::spending::spend(arguments).await?,
        Command::Credential(command) => calls::credentials::run(command).await?,
        Command::Server(command) => tools::servers::run(command).await?,
        Command::Tools(arguments) => tools::using::run(*arguments).await?,
        Command::Allow(arguments) => tools::allow::run(arguments).await?,
        Command::Send(arguments) => gate::send::run(*arguments).await?,
        Command::Inbox(arguments) => gate::inbox::run(arguments).await?,
        Command::Ack(arguments) => gate::inbox::ack(arguments).await?,
        Command::Approvals(arguments) => gate::approvals::run(arguments).await?,
        Command::Approve(arguments) => gate::approvals::approve(arguments).await?,
        Command::Refuse(arguments) => gate::approvals::refuse(arguments).await?,
        Command::Freeze(arguments) => gate::switches::freeze(arguments).await?,
        Command::Radius(arguments) => gate::radius::run(arguments).await?,
        Command::Resume(arguments) => gate::switches::resume(arguments).await?,
        Command::Switches(options) => gate::switches::list(options).await?,
        Command::Why(arguments) => gate::why::run(*arguments).await?,
        Command::Audit(arguments) => gate::audit::run(*arguments).await?,
        Command::Policy(options) => gate::policy::run(options).await?,
        Command::Redact(arguments) => redact::run(arguments).await?,
        Command::Replicas(options) => replicas::run(options).await?,
        Command::Backup(arguments) => backup::backup(arguments).await?,
        Command::Restore(arguments) => backup::restore(arguments).await?,
        Command::Move(arguments) => backup::relocate(arguments).await?,
        Command::Sla(options) => gate::sla::run(options).await?,
        Command::Webhook(command) => gate::webhook::run(command).await?,
        Command::Watch(arguments) => watch::run(arguments).await?,
        Command::Connect(arguments) => connect::run(arguments).await?,
        Command::Mcp(arguments) => mcp::run(arguments).await?,
        Command::Spawn(arguments) => spawn::run(arguments).await?,
        Command::Key(command) => key::run(command).await?,
        Command::Nats(command) => nats::run(command).await?,
        Command::SignIn(arguments) => sign_in::run(arguments).await?,
        Command::Completions(arguments) => completions::run(&arguments)?,
    }
    Ok(ExitCode::SUCCESS)
}
