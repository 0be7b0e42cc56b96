//! `fleetbook spawn`: a sub-agent, and the prompt that it starts from.

use std::time::Duration;

use fleetbook_model::{authority::RiskTier, card::AgentRole, key::Key};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    client::{Client, Connection},
    output, text, words,
};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    request: SubAgentRequest,

    /// Spawn nobody, and start the sequence of names again
    #[arg(long, conflicts_with_all = ["SubAgentRequest", "json"])]
    reset: bool,

    /// Print the agent, its key and the prompt as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Args)]
struct SubAgentRequest {
    /// The sub-agent's rank [default: specialist]
    #[arg(long, value_parser = words::parser::<AgentRole>())]
    role: Option<AgentRole>,

    /// The title of its task
    #[arg(long, value_name = "TITLE")]
    task: Option<String>,

    /// The id of its task
    #[arg(long, value_name = "ID")]
    task_id: Option<String>,

    /// The model that it runs on
    #[arg(long)]
    model: Option<String>,

    /// Something that it can do; may be repeated
    #[arg(long, value_name = "NAME")]
    capability: Vec<String>,

    /// A tool that it may use, as server.tool or server.*; may be repeated
    #[arg(long)]
    tool: Vec<String>,

    /// A resource that it may change; may be repeated
    #[arg(long, value_name = "RESOURCE")]
    can_modify: Vec<String>,

    /// The most that it may spend in one act [default: 0]
    #[arg(long, value_name = "DOLLARS", allow_negative_numbers = true)]
    max_dollars: Option<serde_json::Number>,

    /// The highest risk that it may take [default: low]
    #[arg(long, value_name = "TIER", value_parser = words::parser::<RiskTier>())]
    max_risk: Option<RiskTier>,

    /// How long its key lasts, such as 30m [default: fleetbook.toml, or 8h]
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    ttl: Option<Duration>,

    /// The agent that it reports to and may not exceed [default: the key's own agent, if any]
    #[arg(long, value_name = "ID")]
    spawner: Option<String>,
}

#[derive(Deserialize)]
struct SubAgent {
    key: Key,
    prompt: String,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let client = Client::new(arguments.connection)?;
    if arguments.reset {
        client.post(&["spawns", "reset"])?.send().await?;
        output::note("The next sub-agent takes the first name that is not in use.");
        return Ok(());
    }
    let request = client.post(&["spawns"])?.body(&arguments.request.body());
    if arguments.json {
        return output::print_json(&request.reply::<Value>().await?);
    }
    let SubAgent { key, prompt } = request.reply().await?;
    let end =
        key.expires_at.map(|at| format!(", which expires {}", text::relative(at, text::now())));
    output::note(&format!(
        "Spawned `{}`. The prompt holds its key{}.",
        key.name,
        text::optional(end)
    ));
    // Others' text stands in the prompt only as JSON, so with JSON's escapes its commands still work.
    output::print(&text::json(&prompt))
}

impl SubAgentRequest {
    fn body(&self) -> Value {
        json!({
            "role": self.role,
            "model": self.model,
            "capabilities": self.capability,
            "task_id": self.task_id,
            "task_title": self.task,
            "authority": {
                "maxAutonomousDollars": self.max_dollars,
                "maxRiskTier": self.max_risk,
                "canModify": self.can_modify,
            },
            "allowed_tools": self.tool,
            "ttl_seconds": self.ttl.map(|ttl| ttl.as_secs()),
            "spawner": self.spawner,
        })
    }
}
