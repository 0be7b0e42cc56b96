//! `fleetbook tools log`, and what other commands show of tool calls.

use fleetbook_model::tools::{ToolCall, ToolCallState, ToolCallView};

use crate::{
    calls::{endpoints::if_allowed, wording::duration},
    client::Client,
    flags::{Span, any_of, parameter},
    output,
    session::{Limit, Plain},
    table,
    text::{self, indented, optional},
    words,
};

/// How many tool calls another command shows.
const MAX_SHOWN: usize = 100;

#[derive(clap::Args)]
pub struct Arguments {
    /// Show the call with this request id
    #[arg(conflicts_with_all = ["agent", "server", "tool", "state", "execution", "since", "until", "limit"])]
    number: Option<i64>,

    /// Only this agent's
    #[arg(long, value_name = "ID")]
    agent: Option<String>,

    /// Only those to this server
    #[arg(long, value_name = "SLUG")]
    server: Option<String>,

    /// Only those of this tool: SERVER.TOOL, or with --server its own name
    #[arg(long)]
    tool: Option<String>,

    /// Only those in any of these states
    #[arg(long, value_delimiter = ',', value_parser = words::parser::<ToolCallState>())]
    state: Vec<ToolCallState>,

    /// Only those made while serving this call
    #[arg(long, value_name = "ID")]
    execution: Option<String>,

    #[command(flatten)]
    span: Span,

    /// The most to show, newest first
    #[arg(long, value_name = "COUNT", default_value_t = 50)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,

    #[command(flatten)]
    options: Plain,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let Arguments { number, agent, server, tool, state, execution, span, limit, options } =
        arguments;
    let session = options.open()?;
    if let Some(number) = number {
        let request = session.client.get(&["tool-calls", &number.to_string()])?;
        return session.answer(request, |call| output::print(&described(&call))).await;
    }
    let dotted = tool.as_deref().filter(|_| server.is_none()).and_then(|it| it.split_once('.'));
    let (server, tool) = dotted
        .map_or((server.as_deref(), tool.as_deref()), |(server, tool)| (Some(server), Some(tool)));
    let query = vec![
        parameter("agent", agent),
        parameter("server", server),
        parameter("tool", tool),
        any_of("state", &state),
        parameter("call", execution),
        parameter("since", span.since),
        parameter("until", span.until),
    ];
    session.list((&["tool-calls"], query), Limit::of(limit), print_table).await
}

fn print_table(calls: Vec<ToolCallView>) -> anyhow::Result<()> {
    let now = text::now();
    let rows = calls.iter().map(|ToolCallView { call, outcome }| {
        [
            call.number.to_string(),
            outcome.state.to_string(),
            call.agent.as_deref().unwrap_or(&call.caller).to_owned(),
            name(call),
            optional(outcome.reason),
            text::relative(call.at, now),
            optional(outcome.latency_ms.map(duration)),
            optional(outcome.error.as_ref()),
        ]
    });
    let headings = ["NUMBER", "STATE", "BY", "TOOL", "REASON", "WHEN", "TOOK", "DETAIL"];
    table::print(headings, 5, rows, "No tool calls.")?;
    let mut said = Vec::new();
    for (place, ToolCallView { call, outcome }) in calls.iter().enumerate() {
        let has_passed_since = calls[..place].iter().any(|later| {
            later.call.agent == call.agent
                && name(&later.call) == name(call)
                && later.outcome.hint.is_none()
        });
        if let Some(hint) =
            outcome.hint.as_ref().filter(|it| !has_passed_since && !said.contains(it))
        {
            output::note(&format!("To allow {}: {hint}", call.number));
            said.push(hint);
        }
    }
    Ok(())
}

fn described(ToolCallView { call, outcome }: &ToolCallView) -> String {
    let facts = [
        ("Tool", name(call)),
        ("Agent", optional(call.agent.as_ref())),
        ("Caller", format!("{} ({})", call.caller, call.door)),
        ("Under the call", optional(call.call)),
        ("Made", text::relative(call.at, text::now())),
        ("Took", optional(outcome.latency_ms.map(duration))),
        ("Approval", optional(call.approval)),
        ("Reason", optional(outcome.reason)),
        ("Detail", optional(outcome.error.as_ref())),
        ("To allow it", optional(outcome.hint.as_ref())),
        ("Verdict", format!("fleetbook why {}", call.number)),
    ];
    let arguments =
        call.arguments.as_ref().map(|it| format!("Arguments\n{}", indented(&format!("{it:#}"))));
    text::section(&format!("Tool call {}: {}", call.number, outcome.state), &facts)
        + &optional(arguments)
}

fn name(call: &ToolCall) -> String {
    if call.server.is_empty() {
        call.tool.clone()
    } else {
        format!("{}.{}", call.server, call.tool)
    }
}

/// The tool calls made under an execution, oldest first. It is empty if the key may not see them.
pub async fn of_execution(client: &Client, id: &str) -> anyhow::Result<String> {
    section(client, "Tool calls", ("call", id), MAX_SHOWN).await
}

/// As [`of_execution`], for an agent's last few.
pub async fn of_agent(client: &Client, id: &str) -> anyhow::Result<String> {
    section(client, "Last tool calls", ("agent", id), 5).await
}

async fn section(
    client: &Client,
    heading: &str,
    filter: (&str, &str),
    most: usize,
) -> anyhow::Result<String> {
    let listing = if_allowed(client.list_at(&["tool-calls"], &[filter], most).await)?;
    let Some(listing) = listing.filter(|it| !it.items.is_empty()) else { return Ok(String::new()) };
    let lines = listing.items.iter().rev().map(|ToolCallView { call, outcome }| {
        let facts = [
            Some(outcome.state.to_string()),
            outcome.reason.map(|it| it.to_string()),
            outcome.latency_ms.map(duration),
        ];
        let line = format!(
            "  {:<16}{}: {}",
            call.number,
            name(call),
            text::list(facts.into_iter().flatten())
        );
        text::line(&line) + "\n"
    });
    let more = if listing.has_more { "  `fleetbook tools log` has the earlier ones\n" } else { "" };
    Ok(format!("{heading}\n{more}{}", lines.collect::<String>()))
}
