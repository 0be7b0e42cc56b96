//! What a command of the board or the gate has: a server, an agent to act as, and a form of output.

use anyhow::Context;
use reqwest::Method;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{
    client::{Client, Connection, Request},
    output,
};

/// In help, these come after a subcommand's own options.
const LAST: usize = 100;

#[derive(clap::Args)]
pub struct Options {
    /// The agent to act as; an agent's key always acts as its own
    #[arg(long = "as", value_name = "ID", env = "FLEETBOOK_AGENT_ID", hide_env_values = true)]
    #[arg(display_order = LAST)]
    agent: Option<String>,

    /// Print JSON
    #[arg(long, display_order = LAST)]
    json: bool,

    #[command(flatten)]
    connection: Connection,
}

// For a command that acts as no agent. A doc comment here would become its help.
#[derive(clap::Args)]
pub struct Plain {
    /// Print JSON
    #[arg(long, display_order = LAST)]
    json: bool,

    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Args)]
pub struct Limit {
    /// The most to show [default: all]
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u32).range(1..))]
    limit: Option<u32>,
}

impl Limit {
    pub const NONE: Self = Self { limit: None };

    pub fn of(limit: u32) -> Self {
        Self { limit: Some(limit) }
    }
}

pub type Query = Vec<(&'static str, Option<String>)>;

pub struct Session {
    pub client: Client,
    agent: Option<String>,
    json: bool,
}

impl Options {
    pub fn open(self) -> anyhow::Result<Session> {
        Ok(Session { client: Client::new(self.connection)?, agent: self.agent, json: self.json })
    }

    pub fn open_for_waiting(self) -> anyhow::Result<Session> {
        let client = Client::for_long_calls(self.connection)?;
        Ok(Session { client, agent: self.agent, json: self.json })
    }
}

impl Plain {
    pub fn is_json(&self) -> bool {
        self.json
    }

    pub fn open(self) -> anyhow::Result<Session> {
        Options { agent: None, json: self.json, connection: self.connection }.open()
    }

    pub fn open_for_waiting(self) -> anyhow::Result<Session> {
        Options { agent: None, json: self.json, connection: self.connection }.open_for_waiting()
    }

    pub fn open_for_calling(self) -> anyhow::Result<Session> {
        let client = Client::for_agent_calls(self.connection)?;
        Ok(Session { client, agent: None, json: self.json })
    }
}

impl Session {
    pub fn agent(&self) -> Option<&str> {
        self.agent.as_deref()
    }

    pub fn is_json(&self) -> bool {
        self.json
    }

    /// A request in the name of the acting agent.
    pub fn act(&self, method: Method, segments: &[&str]) -> anyhow::Result<Request> {
        let request = self.client.request(method, segments)?;
        Ok(request.with(|http| http.query(&[("agent", &self.agent)])))
    }

    pub fn post(&self, segments: &[&str], body: &impl Serialize) -> anyhow::Result<Request> {
        Ok(self.act(Method::POST, segments)?.body(body))
    }

    /// Sends `request`, and prints its reply as JSON or else by `show`.
    pub async fn answer<T: DeserializeOwned>(
        &self,
        request: Request,
        show: impl FnOnce(T) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        self.print(request.reply().await?, show)
    }

    /// As [`Self::answer`], for the pages of a list.
    pub async fn list<T: DeserializeOwned>(
        &self,
        (segments, query): (&[&str], Query),
        Limit { limit }: Limit,
        show: impl FnOnce(Vec<T>) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let most = limit.map_or(usize::MAX, |limit| limit as usize);
        let listing = self.client.list_at::<Value>(segments, &query, most).await?;
        self.print(listing.items.into(), show)?;
        if listing.has_more {
            output::note("There are more than --limit lets through.");
        }
        Ok(())
    }

    pub fn print<T: DeserializeOwned>(
        &self,
        reply: Value,
        show: impl FnOnce(T) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        if self.json { output::print_json(&reply) } else { show(read(reply)?) }
    }
}

fn read<T: DeserializeOwned>(reply: Value) -> anyhow::Result<T> {
    serde_json::from_value(reply).context("the reply is not what this version of Fleetbook expects")
}
