//! `fleetbook reach` and `fleetbook unused`.

use fleetbook_model::{
    plan::{PowerKind, Reacher, Unused, UnusedList},
    time::Timestamp,
};

use crate::{
    flags::{moment, parameter},
    output,
    session::Plain,
    table, words,
};

#[derive(clap::Args)]
pub struct ReachArguments {
    /// A tool as server.tool, a whole server as server.*, or with --kind a model or a resource
    name: String,

    /// What the name is of
    #[arg(long, default_value = "tool", value_parser = words::parser::<PowerKind>())]
    kind: PowerKind,

    #[command(flatten)]
    options: Plain,
}

#[derive(clap::Args)]
pub struct UnusedArguments {
    /// Only this agent's
    agent: Option<String>,

    /// Count only the acts from this time on, or from this long ago, such as 30d
    #[arg(long, value_name = "TIME", value_parser = moment)]
    since: Option<Timestamp>,

    #[command(flatten)]
    options: Plain,
}

#[derive(serde::Deserialize)]
struct Reachers {
    items: Vec<Reacher>,
}

pub async fn reach(ReachArguments { name, kind, options }: ReachArguments) -> anyhow::Result<()> {
    let show = |Reachers { items }| {
        let rows = items.into_iter().map(|Reacher { agent, via, ruling, cause }| {
            let path = if via.is_empty() { "its own card".to_owned() } else { via.join(" → ") };
            [agent.to_string(), path, ruling.to_string(), cause]
        });
        table::print(["AGENT", "THROUGH", "RULING", "WHY"], 3, rows, "No agent can reach it.")
    };
    let (session, query) =
        (options.open()?, [parameter("name", Some(name)), parameter("kind", Some(kind))]);
    session.answer(session.client.get(&["reach"])?.with(|http| http.query(&query)), show).await
}

pub async fn unused(
    UnusedArguments { agent, since, options }: UnusedArguments,
) -> anyhow::Result<()> {
    let session = options.open_for_waiting()?;
    let query = [parameter("agent", agent), parameter("since", since)];
    let request = session.client.get(&["unused-permissions"])?.with(|http| http.query(&query));
    let show = |UnusedList { since, items, total }| {
        let left = total - items.len();
        let rows = items
            .into_iter()
            .map(|Unused { agent, kind, name }| [agent.to_string(), kind.to_string(), name]);
        table::print(["AGENT", "KIND", "PERMISSION"], 3, rows, "Every permission has been used.")?;
        since.iter().for_each(|at| output::note(&format!("Acts were counted from {at} on.")));
        if left > 0 {
            output::note(&format!("There are {left} more. Name an agent to see its own."));
        }
        Ok(())
    };
    session.answer(request, show).await
}
