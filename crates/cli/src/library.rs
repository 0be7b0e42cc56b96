//! `fleetbook library`: the agents that wait off the roster.

use fleetbook_model::library::LibraryAgent;
use reqwest::Method;
use serde_json::Value;

use crate::{
    client::{Client, Connection},
    output, table, text,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// Put this agent on the roster
    #[arg(long, value_name = "ID", conflicts_with = "deactivate")]
    activate: Option<String>,

    /// Send this agent back to the library
    #[arg(long, value_name = "ID")]
    deactivate: Option<String>,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    connection: Connection,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let client = Client::new(arguments.connection)?;
    let (method, id, place) = match (arguments.activate, arguments.deactivate) {
        (Some(id), _) => (Method::PUT, id, "on the roster"),
        (_, Some(id)) => (Method::DELETE, id, "in the library"),
        _ => return list(&client, arguments.json).await,
    };
    let agent: Value = client.request(method, &["library", &id, "activation"])?.reply().await?;
    if arguments.json {
        return output::print_json(&agent);
    }
    output::print(&format!("{} is {place}.\n", text::line(&id)))
}

async fn list(client: &Client, is_json: bool) -> anyhow::Result<()> {
    let agents: Vec<LibraryAgent> = client.list("library", &[]).await?.items;
    if is_json {
        return output::print_json(&agents);
    }
    let row = |agent: &LibraryAgent| {
        [
            agent.id.to_string(),
            if agent.active { "active" } else { "waiting" }.to_owned(),
            text::optional(agent.tier.as_ref()),
            text::list(&agent.domains),
            text::optional(agent.description.as_ref()),
        ]
    };
    let empty = "The library is empty. It holds the agents in folders named `library`.";
    table::print(
        ["ID", "STATUS", "TIER", "DOMAINS", "DESCRIPTION"],
        3,
        agents.iter().map(row),
        empty,
    )
}
