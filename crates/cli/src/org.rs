//! `fleetbook org`: the org chart as a tree.

use std::collections::{HashMap, HashSet};

use fleetbook_model::{identity::AgentId, view::AgentSummary};
use serde::Serialize;

use crate::{
    client::{Client, Connection},
    output, table, text,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// Print a JSON array in the order of the tree, with each agent's `depth`
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    connection: Connection,
}

#[derive(Serialize)]
struct Place<'a> {
    #[serde(flatten)]
    agent: &'a AgentSummary,
    depth: usize,
    /// The lines that lead to this agent from its managers.
    #[serde(skip)]
    branch: String,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let agents = Client::new(arguments.connection)?.list::<AgentSummary>("agents", &[]).await?;
    let (mut charted, others): (Vec<_>, Vec<_>) =
        agents.items.into_iter().partition(|agent| agent.card_source.is_some());
    charted.sort_by(|left, right| left.id.cmp(&right.id));
    let places = tree(&charted);
    if arguments.json {
        return output::print_json(&places);
    }
    let row = |Place { agent, depth, branch }: &Place| {
        [
            format!("{branch}{}", agent.id),
            text::status(agent),
            text::optional(agent.title.as_ref().or(agent.role.as_ref())),
            text::optional(agent.reports_to.as_ref().filter(|_| *depth == 0)),
        ]
    };
    if places.is_empty() {
        output::note("No agent has a card, so there is no chart.");
        return Ok(());
    }
    let rows: Vec<_> = places.iter().map(row).collect();
    output::print(&table::render(["AGENT", "STATUS", "TITLE", "REPORTS TO"], 2, &rows))?;
    if !others.is_empty() {
        output::note(&format!("Not shown: {} with no card.", text::counted(others.len(), "agent")));
    }
    Ok(())
}

/// Every agent once, each before those who report to it.
fn tree(agents: &[AgentSummary]) -> Vec<Place<'_>> {
    let ids: HashSet<&AgentId> = agents.iter().map(|agent| &agent.id).collect();
    let mut reports: HashMap<Option<&AgentId>, Vec<&AgentSummary>> = HashMap::new();
    for agent in agents {
        let manager = agent.reports_to.as_ref().filter(|manager| ids.contains(manager));
        reports.entry(manager).or_default().push(agent);
    }
    let roots = reports.remove(&None).unwrap_or_default();
    let (mut places, mut placed) = (Vec::new(), HashSet::new());
    // Pages are read at different moments, so they can show a loop, which no root leads to.
    for root in roots.into_iter().chain(agents) {
        let mut pending =
            vec![(Place { agent: root, depth: 0, branch: String::new() }, String::new())];
        while let Some((place, indent)) = pending.pop() {
            if !placed.insert(&place.agent.id) {
                continue;
            }
            let below = reports.remove(&Some(&place.agent.id)).unwrap_or_default();
            for (from_last, agent) in below.into_iter().rev().enumerate() {
                let (fork, rail) =
                    if from_last == 0 { ("└─ ", "   ") } else { ("├─ ", "│  ") };
                let branch = format!("{indent}{fork}");
                pending.push((
                    Place { agent, depth: place.depth + 1, branch },
                    format!("{indent}{rail}"),
                ));
            }
            places.push(place);
        }
    }
    places
}
