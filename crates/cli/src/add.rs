//! `fleetbook add`: an agent, from the A2A card that it publishes.

use serde_json::{Value, json};

use crate::{
    client::{Client, Connection},
    output,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// The URL of the card, or of the agent that has one at the well-known path
    #[arg(value_name = "CARD_URL")]
    card_url: String,

    /// The agent's id [default: made from the card's name]
    #[arg(long)]
    id: Option<String>,

    /// Its name [default: the card's]
    #[arg(long)]
    name: Option<String>,

    /// The team that it belongs to
    #[arg(long)]
    team: Option<String>,

    /// The person to ask about it
    #[arg(long)]
    owner: Option<String>,

    /// The agent that it reports to
    #[arg(long, value_name = "ID")]
    manager: Option<String>,

    /// A credential in the vault, which is sent to it as a bearer token
    #[arg(long, value_name = "NAME")]
    credential: Option<String>,

    /// Send the credential in this header instead
    #[arg(long, value_name = "NAME", requires = "credential")]
    header: Option<String>,

    /// Accept a card whose endpoint is on another origin than the card
    #[arg(long)]
    allow_other_origin: bool,

    /// Replace the whole card of the agent with that id
    #[arg(long, requires = "id")]
    replace: bool,

    /// Print the agent as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    connection: Connection,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let auth = arguments.credential.map(|credential| match arguments.header {
        Some(name) => json!({ "type": "header", "name": name, "credential": credential }),
        None => json!({ "type": "bearer", "credential": credential }),
    });
    let body = json!({
        "url": arguments.card_url,
        "id": arguments.id,
        "name": arguments.name,
        "team": arguments.team,
        "owner": arguments.owner,
        "manager": arguments.manager,
        "auth": auth,
        "allow_other_origin": arguments.allow_other_origin,
        "replace": arguments.replace,
    });
    let client = Client::new(arguments.connection)?;
    let agent: Value = client.post(&["imports", "a2a"])?.body(&body).reply().await?;
    if arguments.json {
        return output::print_json(&agent);
    }
    let [id, slug] = ["id", "slug"].map(|key| agent[key].as_str().unwrap_or_default());
    output::note(&format!("Added, with the least authority. Its A2A address is /a2a/{slug}."));
    output::print(&format!("{id}\n"))
}
