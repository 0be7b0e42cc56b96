//! `fleetbook agents`: the roster.

use fleetbook_model::{
    presence::{Activity, PresenceState},
    view::AgentSummary,
};
use serde_json::Value;

use crate::{
    client::{Client, Connection},
    output, table, text, words,
};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    filter: Filter,

    /// Print a JSON array
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Args)]
pub struct Filter {
    /// Only agents in any of these states
    #[arg(long, value_name = "STATE", value_delimiter = ',', value_parser = words::parser::<PresenceState>())]
    presence: Vec<PresenceState>,

    /// Only agents that last said any of these
    #[arg(long, value_delimiter = ',', value_parser = words::parser::<Activity>())]
    activity: Vec<Activity>,

    /// Only agents with this capability; repeat it to require several
    #[arg(long, value_name = "NAME")]
    capability: Vec<String>,

    /// Only agents with this role, such as lead
    #[arg(long)]
    role: Option<String>,

    /// Only agents in this team
    #[arg(long)]
    team: Option<String>,

    /// Only agents of this tier, A or B
    #[arg(long)]
    tier: Option<String>,

    /// Only those in this domain
    #[arg(long)]
    domain: Option<String>,

    /// Only those with this tag; repeat it to require several
    #[arg(long)]
    tag: Vec<String>,

    /// Only live agents whose runtime manifest supports all of these, such as tool.mcp
    #[arg(long, value_name = "CAPABILITY", value_delimiter = ',')]
    requires: Vec<String>,

    /// List archived agents too
    #[arg(long)]
    archived: bool,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let (client, query) = (Client::new(arguments.connection)?, arguments.filter.query());
    if arguments.json {
        return output::print_json(&client.list::<Value>("agents", &query).await?.items);
    }
    let agents = client.list("agents", &query).await?.items;
    if agents.is_empty() {
        output::note(if query.is_empty() {
            "No agents yet. `fleetbook run ID -- COMMAND` makes one of any program."
        } else {
            "No agent matches."
        });
        return Ok(());
    }
    output::print(&roster(&agents))
}

impl Filter {
    pub fn query(self) -> Vec<(&'static str, String)> {
        let mut query = Vec::new();
        query.extend(self.presence.iter().map(|state| ("presence", state.to_string())));
        query.extend(self.activity.iter().map(|activity| ("activity", activity.to_string())));
        query.extend(self.capability.into_iter().map(|name| ("capability", name)));
        query.extend(self.role.map(|role| ("role", role)));
        query.extend(self.team.map(|team| ("team", team)));
        query.extend(self.tier.map(|tier| ("tier", tier)));
        query.extend(self.domain.map(|domain| ("domain", domain)));
        query.extend(self.tag.into_iter().map(|tag| ("tag", tag)));
        query.extend(self.requires.into_iter().map(|name| ("requires", name)));
        query.extend(self.archived.then(|| ("archived", "true".to_owned())));
        query
    }
}

pub fn roster(agents: &[AgentSummary]) -> String {
    let now = text::now();
    let row = |agent: &AgentSummary| {
        [
            agent.id.to_string(),
            text::status(agent),
            text::optional(agent.last_seen_at.map(|at| text::relative(at, now))),
            text::optional(agent.role.as_ref()),
            text::optional(agent.team.as_ref()),
            text::list(&agent.capabilities),
            text::task(agent),
            text::list(&agent.runtime_warnings),
        ]
    };
    let headings = ["ID", "STATUS", "SEEN", "ROLE", "TEAM", "CAPABILITIES", "TASK", "CAVEATS"];
    table::render(headings, 3, &agents.iter().map(row).collect::<Vec<_>>())
}
