//! `fleetbook agent enable`, `disable` and `test`, and what `fleetbook agent` shows of calls.

use anyhow::ensure;
use fleetbook_model::{
    budget::BudgetLine, call::usage::UsageRow, probe::ProbeResult, view::AgentSummary,
};
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::wording;
use crate::{
    client::{Client, ClientError},
    gate::confirm,
    output::print_line,
    session::Plain,
    text,
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Stop an agent from being called, probed or heard, and end its open calls
    #[command(mut_arg("id", |it| it.help("The agent's id, UUID or slug")))]
    Disable(Named),
    /// Let a disabled agent work again
    Enable(Named),
    /// Probe an agent's endpoint now, and exit with 1 if it does not answer well
    Test(Named),
}

#[derive(clap::Args)]
pub struct Named {
    /// The agent's id
    id: String,

    #[command(flatten)]
    options: Plain,
}

pub async fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Disable(named) => enable(named, false).await,
        Command::Enable(named) => enable(named, true).await,
        Command::Test(named) => test(named).await,
    }
}

async fn enable(Named { id, options }: Named, enabled: bool) -> anyhow::Result<()> {
    let session = options.open()?;
    if enabled && session.client.target()?.is_key_found() {
        let agent: AgentSummary = session.client.get(&["agents", &id])?.reply().await?;
        let facts = text::section(&agent.id, &[("Status", text::status(&agent))]);
        confirm::use_of_found_key("enable an agent", &facts, &format!("Enable `{id}`?"))?;
    }
    let request = session.client.request(Method::PUT, &["agents", &id, "standing"])?;
    let say = |it: AgentSummary| print_line(&format!("`{}` is {}.", it.id, it.standing));
    session.answer(request.body(&json!({ "enabled": enabled })), say).await
}

async fn test(Named { id, options }: Named) -> anyhow::Result<()> {
    let session = options.open_for_waiting()?;
    let reply: Value = session.client.post(&["agents", &id, "probe"])?.reply().await?;
    let result = ProbeResult::deserialize(&reply)?;
    let finding = format!("`{id}` is {}", probe(&result));
    let say =
        |_: Value| if result.is_healthy { print_line(&format!("{finding}.")) } else { Ok(()) };
    session.print(reply, say)?;
    ensure!(result.is_healthy, "{finding}");
    Ok(())
}

fn probe(result: &ProbeResult) -> String {
    let answer = result.status.map(|status| format!("answered {status}"));
    let facts = [result.error.clone().or(answer), result.latency_ms.map(wording::duration)];
    let health = if result.is_healthy { "healthy" } else { "unhealthy" };
    format!("{health} ({})", text::list(facts.into_iter().flatten()))
}

/// It leaves out what the key may not see, and is `None` if that leaves nothing.
pub async fn section(client: &Client, id: &str) -> anyhow::Result<Option<String>> {
    let filter = [("agent", id.to_owned())];
    let (last, usage, budgets) = tokio::join!(
        client.get(&["agents", id, "probe"])?.reply::<Option<ProbeResult>>(),
        client.list::<UsageRow>("usage", &filter),
        client.list::<BudgetLine>("budgets", &filter),
    );
    let mut facts = Vec::from_iter(if_allowed(last)?.flatten().map(|it| {
        ("Last probe", format!("{}, {}", probe(&it), text::relative(it.at, text::now())))
    }));
    let sums = if_allowed(usage)?.into_iter().flat_map(|listing| listing.items);
    for UsageRow { tally, .. } in sums.filter(|it| it.is_metered || it.tally.calls > 0) {
        let calls = text::counted(tally.calls as usize, "call");
        facts.push(("Last 30 days", format!("{calls}, {} failed", tally.failed)));
        facts.push(("Cost", wording::total_cost(&tally)));
        facts.push(("Committed", text::optional(tally.amount_usd)));
    }
    for line in if_allowed(budgets)?.into_iter().flat_map(|listing| listing.items) {
        let [spent, limit] = [line.spent, line.limit].map(|it| wording::quantity(&line, it));
        let BudgetLine { period, scope, name, .. } = line;
        facts.push(("Budget", format!("{spent} of {limit} a {period}, for the {scope} `{name}`")));
    }
    Ok((!facts.is_empty()).then(|| text::section("Calls and spending", &facts)))
}

pub fn if_allowed<T>(reply: Result<T, ClientError>) -> Result<Option<T>, ClientError> {
    match reply {
        Err(ClientError::Refused { status: 400..500, .. }) => Ok(None),
        reply => reply.map(Some),
    }
}
