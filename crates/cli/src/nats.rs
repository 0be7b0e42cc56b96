//! `fleetbook nats`: the set-up of a NATS server for this fleet.

use std::path::{self, PathBuf};

use anyhow::Context;
use fleetbook_model::view::AgentSummary;
use fleetbook_outbound::nats::Setup;

use crate::{
    client::{Client, Connection},
    output,
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a configuration for nats-server, with an account for each agent
    Config {
        /// Where nats-server is to keep its streams
        #[arg(long, env = "FLEETBOOK_NATS_STORE", value_name = "DIR")]
        store: PathBuf,

        #[command(flatten)]
        servers: Servers,
    },
    /// Print the URL, with its password, by which an agent connects to NATS
    Url {
        /// The agent's id
        id: String,

        #[command(flatten)]
        servers: Servers,
    },
}

#[derive(clap::Args)]
pub struct Servers {
    /// The URL that `fleetbook serve --nats` is given
    #[arg(long, env = "FLEETBOOK_NATS", value_name = "URL", hide_env_values = true)]
    nats: String,

    #[command(flatten)]
    connection: Connection,
}

pub async fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Config { store, servers } => {
            let (setup, agents) = servers.read().await?;
            output::print(&setup.configuration(&path::absolute(store)?.to_string_lossy(), &agents))
        }
        Command::Url { id, servers } => {
            let (setup, agents) = servers.read().await?;
            let agent = agents.iter().find(|agent| *agent.id == *id);
            let agent = agent.with_context(|| format!("There is no agent `{id}`."))?;
            output::print(&(setup.url(agent) + "\n"))
        }
    }
}

impl Servers {
    async fn read(self) -> anyhow::Result<(Setup, Vec<AgentSummary>)> {
        let setup = self.nats.parse().and_then(Setup::new).map_err(anyhow::Error::msg)?;
        let query = [("archived", "true".to_owned())];
        Ok((setup, Client::new(self.connection)?.list("agents", &query).await?.items))
    }
}
