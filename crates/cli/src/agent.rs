//! `fleetbook agent`: everything about one agent.

use std::{fmt::Display, time::Duration};

use fleetbook_model::{
    card::{Card, CardSource, Format},
    manifest::{Manifest, Support},
    profile::Profile,
    text::abridged,
    view::AgentDetail,
};
use serde_json::Value;

use crate::{
    board,
    calls::endpoints,
    client::{Client, Connection},
    output,
    text::{self, list, optional, section},
    tools,
};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
#[command(disable_help_subcommand = true)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,

    /// The agent's id, in its exact case; put `--` before one that is also a command
    #[arg(required = true)]
    id: Option<String>,

    /// Print a JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Subcommand)]
enum Command {
    #[command(flatten)]
    Endpoint(endpoints::Command),
    #[command(flatten)]
    Roster(board::agents::Command),
}

pub async fn run(arguments: Arguments) -> anyhow::Result<()> {
    match arguments.command {
        Some(Command::Endpoint(command)) => return endpoints::run(command).await,
        Some(Command::Roster(command)) => return board::agents::run(command).await,
        None => {}
    }
    let id = arguments.id.unwrap_or_default();
    let client = Client::new(arguments.connection)?;
    let request = client.get(&["agents", &id])?;
    if arguments.json {
        return output::print_json(&request.reply::<Value>().await?);
    }
    let agent: AgentDetail = request.reply().await?;
    let card = match &agent.card.card {
        Some(card) => card_section(&agent, card, &client.target()?.url),
        None => "Card\n  None, so it has no money, low risk and no tools.\n".to_owned(),
    };
    let mut sections = vec![overview(&agent), card];
    sections.extend(endpoints::section(&client, &agent.summary.id).await?);
    let tool_calls = tools::records::of_agent(&client, &agent.summary.id).await?;
    sections.extend(Some(tool_calls).filter(|it| !it.is_empty()));
    sections.extend(agent.profile.as_ref().map(profile_section));
    let manifest = agent.profile.as_ref().and_then(|profile| profile.manifest.as_deref());
    sections.extend(manifest.map(manifest_section));
    output::print(&sections.join("\n"))
}

fn overview(detail: &AgentDetail) -> String {
    let (agent, now) = (&detail.summary, text::now());
    let since = text::relative(agent.presence.since, now);
    let timeout = humantime::format_duration(Duration::from_millis(detail.timeout_ms));
    section(
        &agent.id,
        &[
            ("Name", optional((*agent.name != *agent.id).then_some(&agent.name))),
            ("Slug", optional((*agent.slug != *agent.id).then_some(&agent.slug))),
            ("Status", text::status(agent)),
            ("Since", format!("{since} ({})", text::reason(agent))),
            ("Last seen", optional(agent.last_seen_at.map(|at| text::relative(at, now)))),
            ("Timeout", timeout.to_string()),
            ("Task", text::task(agent)),
            ("Role", optional(agent.role.as_ref())),
            ("Team", optional(agent.team.as_ref())),
            ("Model", optional(agent.model.as_ref())),
            ("Capabilities", list(&agent.capabilities)),
        ],
    )
}

/// `url` is the server's.
fn card_section(agent: &AgentDetail, card: &Card, url: &str) -> String {
    let (parent, view) = (agent.parent.as_deref(), &agent.card);
    let source = match agent.summary.card_source {
        Some(CardSource::Spawn) => format!("spawned by {}", parent.unwrap_or("an operator")),
        Some(CardSource::Instance) => format!("shared with {}", optional(parent)),
        _ => match (&view.card_path, view.card_format) {
            (Some(path), Some(format)) if format != Format::Card => format!("{path} ({format})"),
            (Some(path), _) => path.clone(),
            _ if agent.summary.card_source == Some(CardSource::Api) => "the API".to_owned(),
            _ => "a file".to_owned(),
        },
    };
    let (authority, tools) = (&card.authority, card.allowed_tools());
    let collect = format!("fleetbook key collect {}", text::shell_word(&card.id));
    section(
        "Card",
        &[
            ("Source", source),
            ("Canvas", optional(view.canvas.as_ref().map(|page| format!("{url}{page}")))),
            ("Overlay", optional(view.card_overlay.as_ref())),
            ("Without effect", list(view.card_inert.keys())),
            ("Title", optional(card.org.title.as_ref())),
            ("Description", optional(card.description.as_deref().map(|it| abridged(it, 600)))),
            ("Tier", optional(card.tier.as_ref())),
            ("Domains", list(&card.domains)),
            ("Skills", list(&card.skills)),
            ("Endpoint", optional(card.endpoint())),
            ("May call", optional(card.delegates.as_deref().map(list_or_none))),
            ("Owner", optional(card.owner.as_ref())),
            ("Reports to", card.org.reports_to.as_deref().unwrap_or("a human").to_owned()),
            ("May spend", authority.max_autonomous_dollars.to_string()),
            ("Highest risk", authority.max_risk_tier.to_string()),
            ("Can modify", list(&authority.can_modify)),
            ("Cannot modify", list(&authority.cannot_modify)),
            ("Needs approval", list(&authority.requires_approval_for)),
            ("Tools", list_or_none(tools)),
            (
                "Tool limit",
                optional(card.tool_calls_per_minute.map(|it| format!("{it} calls a minute"))),
            ),
            (
                "Tool search",
                optional(card.tool_search.filter(|it| *it).map(|_| "in place of the list")),
            ),
            ("Harness tools", optional(card.tools.as_deref().map(list_or_none))),
            ("Never", list(&card.disallowed_tools)),
            ("May spawn", if card.may_spawn() { "yes" } else { "no" }.to_owned()),
            (
                "Key",
                optional(agent.summary.key_waiting.then(|| format!("waiting for `{collect}`"))),
            ),
        ],
    )
}

fn list_or_none(items: &[impl Display]) -> String {
    if items.is_empty() { "none".to_owned() } else { list(items) }
}

fn profile_section(profile: &Profile) -> String {
    let metadata = profile.metadata.as_ref().and_then(|data| serde_json::to_string(data).ok());
    section(
        "Profile",
        &[
            ("Registered", text::relative(profile.registered_at, text::now())),
            ("Name", optional(profile.name.as_ref())),
            ("Provider", optional(profile.provider.as_ref())),
            ("Version", optional(profile.version.as_ref())),
            ("Metadata", optional(metadata)),
        ],
    )
}

fn manifest_section(manifest: &Manifest) -> String {
    let with = |state| {
        let evidence = manifest.capabilities.iter().filter(|evidence| evidence.state == state);
        list(evidence.map(|evidence| &evidence.id))
    };
    section(
        "Runtime manifest",
        &[
            ("Provider", format!("{} {}", manifest.provider, manifest.provider_version)),
            ("Probe", manifest.probe.state.to_string()),
            ("Models", list(&manifest.models)),
            ("Supported", with(Support::Supported)),
            ("Advisory", with(Support::Advisory)),
        ],
    )
}
