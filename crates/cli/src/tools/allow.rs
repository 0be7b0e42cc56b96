//! `fleetbook allow`: adds tools to an agent's card, wherever that is kept.

use std::time::Duration;

use anyhow::{Context, bail, ensure};
use fleetbook_core::ServerView;
use fleetbook_formats::write::allowed;
use fleetbook_model::{
    authority::ToolPattern,
    card::{Card, CardSource, Format},
    input,
    tools::{ToolState, ToolView},
    view::AgentDetail,
};
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::folder::Folder;
use crate::{
    client::Client,
    gate::confirm,
    output::{self, print_line},
    session::Plain,
    text,
};

/// How long to wait for a server that has only just been added.
const START_PATIENCE: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Arguments {
    /// The agent's id
    agent: String,

    /// SERVER.TOOL, or SERVER.* for all of a server's
    #[arg(required = true, value_name = "TOOL", value_parser = pattern)]
    tools: Vec<ToolPattern>,

    #[command(flatten)]
    options: Plain,
}

fn pattern(text: &str) -> Result<ToolPattern, &'static str> {
    let (pattern, _) = input::read(&json!(text), ToolPattern::read);
    pattern.ok_or("expected SERVER.TOOL or SERVER.*, as `fleetbook tools` lists them")
}

pub async fn run(Arguments { agent, tools, options }: Arguments) -> anyhow::Result<()> {
    let session = options.open_for_waiting()?;
    let client = &session.client;
    let (agent, _) = holder(client, &agent).await?;
    let id = &agent.summary.id;
    let mut new = Vec::new();
    for tool in tools.iter().map(|tool| tool.text().to_owned()) {
        if !has(&agent, &tool) && !new.contains(&tool) {
            new.push(tool);
        }
    }
    let mut warnings = Vec::new();
    for tool in &tools {
        warnings.extend(doubt(client, tool).await?);
    }
    warnings.dedup();
    if agent.card.card.as_deref().is_some_and(Card::needs_grant) {
        warnings.push(format!(
            "`{id}` is not `autonomous`, so it has its tools only while it serves a call"
        ));
    }
    warnings.iter().for_each(|warning| output::note(&format!("warning: {warning}")));

    let mut path = None;
    if !new.is_empty() {
        if client.target()?.is_key_found() {
            let facts = text::section(id, &[("Has", text::list(listed(&agent)))]);
            let question = format!("Let `{id}` use {}?", text::list(&new));
            confirm::use_of_found_key("allow a tool", &facts, &question)?;
        }
        path = match agent.summary.card_source {
            Some(CardSource::File | CardSource::Scan) => {
                Some(file_edit(client, &agent, &new).await?)
            }
            _ => card_put(client, id, &new).await.map(|()| None)?,
        };
        let (after, _) = holder(client, id).await?;
        ensure!(
            new.iter().all(|tool| has(&after, tool)),
            "{} is saved, but `{id}` does not have the tools; `fleetbook apply` shows what is wrong",
            path.as_deref().unwrap_or("the card")
        );
    }
    let report = json!({ "agent": id, "added": new, "path": path, "warnings": warnings });
    session.print(report, |_: Value| {
        let place = path.as_deref().unwrap_or("its card");
        print_line(&match new.is_empty() {
            true => format!("`{id}` may already use {}.", text::list(&tools)),
            false => format!("`{id}` may now use {}. That is in {place}.", text::list(&new)),
        })
    })
}

/// The agent whose card `id` runs under, and that card with every field that the server sent.
async fn holder(client: &Client, id: &str) -> anyhow::Result<(AgentDetail, Value)> {
    let mut reply: Value = client.get(&["agents", id])?.reply().await?;
    let agent = AgentDetail::deserialize(&reply)?;
    match (agent.summary.card_source, &agent.parent) {
        (Some(CardSource::Instance), Some(parent)) => Box::pin(holder(client, parent)).await,
        (Some(CardSource::Spawn), _) => {
            bail!("`{id}` is a sub-agent, whose tools are set by `fleetbook spawn --tool`")
        }
        _ => Ok((agent, reply["card"].take())),
    }
}

fn has(agent: &AgentDetail, tool: &str) -> bool {
    agent.card.card.as_ref().is_some_and(|card| card.lists_tool(tool))
}

fn listed(agent: &AgentDetail) -> Vec<String> {
    let tools = agent.card.card.iter().flat_map(|card| card.allowed_tools());
    tools.map(ToString::to_string).collect()
}

/// The card is read again, since the question at the terminal may have waited long.
async fn card_put(client: &Client, id: &str, new: &[String]) -> anyhow::Result<()> {
    let (agent, mut card) = holder(client, id).await?;
    card["id"] = json!(id);
    card["allowedTools"] = json!([&listed(&agent), new].concat());
    client.request(Method::PUT, &["agents", id, "card"])?.body(&card).send().await?;
    Ok(())
}

/// Edits the fleet's own card. Another tool's file is left alone, and gets an overlay.
async fn file_edit(client: &Client, agent: &AgentDetail, new: &[String]) -> anyhow::Result<String> {
    let (folder, view) = (Folder::of(client).await?, &agent.card);
    let is_own = agent.summary.card_source == Some(CardSource::File)
        && view.card_format == Some(Format::Card);
    let (name, old, edited) =
        match view.card_overlay.clone().or(view.card_path.clone().filter(|_| is_own)) {
            Some(name) => {
                let old = folder
                    .read(&name)?
                    .with_context(|| format!("{name} is no longer in the fleet folder"))?;
                let inherited =
                    if view.card_overlay.is_some() { listed(agent) } else { Vec::new() };
                let edited =
                    allowed::extended(&name, &old, &inherited, new).with_context(|| {
                        format!(
                            "{name} cannot be edited safely; add {} to its `allowedTools`",
                            text::list(new)
                        )
                    })?;
                (name, Some(old), edited)
            }
            None => {
                let name = format!("{}.overlay.json", agent.summary.slug);
                ensure!(
                    !folder.path(&name).exists(),
                    "{name} exists, and is not in force for this agent; `fleetbook apply` shows why"
                );
                (name, None, allowed::overlay(&agent.summary.id, &[&listed(agent), new].concat()))
            }
        };
    folder.replace(client, &name, old.as_deref(), &edited).await?;
    folder.apply(client, &name).await?;
    Ok(folder.path(&name).display().to_string())
}

/// Why the tool will not work yet, even for an agent that has it.
async fn doubt(client: &Client, tool: &ToolPattern) -> anyhow::Result<Option<String>> {
    let (slug, name) = tool.text().split_once('.').unwrap_or_default();
    let mut server: ServerView = match client.get(&["servers", slug])?.reply().await {
        Err(error) if error.code() == Some("server_not_found") => {
            return Ok(Some(format!("there is no server `{slug}`")));
        }
        server => server?,
    };
    if !server.enabled {
        return Ok(Some(format!("the server `{slug}` is disabled")));
    }
    if server.tools.is_none() {
        let probe = client.post(&["servers", slug, "probe"])?.reply();
        server = timeout(START_PATIENCE, probe).await.unwrap_or(Ok(server))?;
    }
    if server.tools.is_none() {
        return Ok(Some(format!("the server `{slug}` has not listed its tools yet")));
    }
    let known = client.list_at::<ToolView>(&["servers", slug, "tools"], &(), usize::MAX).await?;
    Ok(match known.items.iter().find(|it| it.name == name && it.state != ToolState::Gone) {
        None => (name != "*").then(|| format!("the server `{slug}` has no tool `{name}`")),
        Some(it) if !it.is_allowed => {
            Some(format!("`{name}` is not in the `allowed_tools` of `{slug}`"))
        }
        Some(it) => (it.state != ToolState::Offered)
            .then(|| format!("`{name}` is withheld until `fleetbook server accept {slug}`")),
    })
}
