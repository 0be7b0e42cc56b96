//! The `fleet_*` tools of the roster.

use fleetbook_core::Error;
use fleetbook_model::{
    Word,
    access::Ability,
    discovery::AgentFilter,
    identity::AgentId,
    presence::{Activity, PresenceState},
    refusal::Refusal,
    report::Spelling,
    search::{HitKind, Search},
    view::{AgentSummary, Sighting},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::{Call, Group, Output, Tool, ToolError, ToolSet};
use crate::failure::Failure;

const DEFAULT_LIMIT: usize = 10;
const MAX_LIMIT: usize = 100;

pub fn set() -> ToolSet {
    let tools = vec![
        Tool::new(
            "fleet_whoami",
            Ability::RosterRead,
            whoami,
            "Who you are in this fleet and what you may do: your agent id, your key's role, your \
             card (authority, allowed tools), your manager, and the tools that you can call here.",
        )
        .read_only(),
        Tool::new(
            "fleet_find_agent",
            Ability::RosterRead,
            find_agent,
            "Find agents by what they are for, by a capability, or both. Live agents come first. \
             With neither, it lists the roster.",
        )
        .takes::<Wanted>()
        .read_only(),
        Tool::new(
            "fleet_heartbeat",
            Ability::AgentReport,
            heartbeat,
            "Say that you are alive, and what you are doing. After a heartbeat, a silence longer \
             than the `timeout_ms` it returns marks you as gone and frees your claims. If you are \
             connected through `fleetbook mcp`, that keeps you alive: call this only to report.",
        )
        .takes::<Speaker>()
        .takes::<Beat>(),
    ];
    ToolSet { group: Group::Fleet, render_error, tools }
}

pub fn render_error(error: Error) -> Output {
    let Failure { code, detail, .. } = error.into();
    Output::json(&json!({ "status": "error", "code": code, "message": detail })).failed()
}

/// An agent, in as few words as a model needs to choose one.
#[derive(Serialize)]
struct Colleague {
    id: AgentId,
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    presence: PresenceState,
    activity: Activity,
    capabilities: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    team: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    task_title: Option<String>,
}

impl From<&Sighting> for Colleague {
    fn from(sighting: &Sighting) -> Self {
        let AgentSummary {
            id,
            name,
            description,
            presence,
            activity,
            capabilities,
            team,
            task_title,
            ..
        } = sighting.summary();
        let presence = presence.state;
        Self { id, name, description, presence, activity, capabilities, team, task_title }
    }
}

async fn whoami(Call { app, caller, .. }: Call) -> Result<Value, ToolError> {
    let (actor, role) = (caller.actor(), caller.actor().role());
    let own = actor.agent().map(|id| app.fleet.agent_get(&caller, id)).transpose()?;
    let card = own.as_ref().and_then(|own| own.agent.card());
    let manager = card.and_then(|card| card.org.reports_to.as_ref()).map(|id| {
        let sighting = app.fleet.agent_get(&caller, id);
        sighting.map_or_else(|_| json!({ "id": id }), |it| json!(Colleague::from(&it)))
    });
    let may = Ability::ALL.iter().filter(|ability| match ability {
        Ability::Spawn if own.is_some() => card.is_some_and(|card| card.may_spawn()),
        _ => actor.may(**ability),
    });
    let tools = app.mcp.registry.offered(actor, None).map(|entry| entry.name);
    Ok(json!({
        "key": { "name": actor.name(), "role": role, "teams": actor.teams() },
        "agent": own.as_ref().map(Colleague::from),
        "instance_or_sub_agent_of": own.as_ref().and_then(|own| own.agent.parent()),
        "manager": manager,
        "card": card,
        "may": may.collect::<Vec<_>>(),
        "tools": tools.collect::<Vec<_>>(),
    }))
}

#[derive(Deserialize, ToSchema)]
struct Wanted {
    /// A few words, or the whole task that you need done.
    query: Option<String>,
    /// The whole name of a capability that the agent must have, in any case.
    capability: Option<String>,
    /// 10 by default, and at most 100.
    limit: Option<usize>,
}

async fn find_agent(call: Call) -> Result<Value, ToolError> {
    let Wanted { query, capability, limit } = call.part()?;
    let (fleet, caller) = (&call.app.fleet, &call.caller);
    let limit = limit.unwrap_or(DEFAULT_LIMIT).clamp(1, MAX_LIMIT);
    let is_given = |text: &String| !text.trim().is_empty();
    let capabilities = capability.into_iter().filter(is_given).collect();
    let filter = AgentFilter { capabilities, ..AgentFilter::default() };
    let mut found = Vec::new();
    if let Some(text) = query.filter(is_given) {
        let kinds = vec![HitKind::Agent];
        let search = Search { text, kinds, agents: filter, limit, ..Search::default() };
        let (hits, _) = fleet.search(caller, search).await?;
        // An agent may have left since the search.
        found.extend(hits.iter().flat_map(|hit| fleet.agent_get(caller, &hit.id.as_str().into())));
    } else {
        for presence in [AgentFilter::LIVE, AgentFilter::NOT_LIVE] {
            let filter = AgentFilter { presence: presence.into(), ..filter.clone() };
            found.extend(fleet.agent_list(caller, &filter, None, limit - found.len())?.sightings);
        }
    }
    Ok(json!({ "agents": found.iter().map(Colleague::from).collect::<Vec<_>>() }))
}

#[derive(Deserialize, ToSchema)]
struct Speaker {
    /// Your agent id. An agent's own key needs none, and ignores it.
    agent: Option<String>,
}

#[derive(Deserialize, Serialize, ToSchema)]
struct Beat {
    /// Left out, it stays as it was.
    #[serde(skip_serializing_if = "Option::is_none")]
    activity: Option<Activity>,
    /// The id of the task that you are working on. Empty text clears it.
    #[serde(skip_serializing_if = "Option::is_none")]
    task_id: Option<String>,
    /// What you are working on, in a few words. Empty text clears it.
    #[serde(skip_serializing_if = "Option::is_none")]
    task_title: Option<String>,
}

async fn heartbeat(call: Call) -> Result<Value, ToolError> {
    let (Speaker { agent }, beat, caller) = (call.part()?, call.part::<Beat>()?, &call.caller);
    let id = caller.actor().agent().cloned().or(agent.as_deref().map(AgentId::from));
    let id =
        id.ok_or_else(|| Refusal::invalid("agent", "is needed, since this key is no agent's"))?;
    let (fleet, body) = (&call.app.fleet, json!(beat));
    let send = || fleet.agent_heartbeat(caller, id.clone(), &body, &Spelling::NATIVE);
    let Sighting { agent, timeout, .. } = match send().await {
        // A model has no tool for the registration that the refusal asks for.
        Err(Error::Refused(Refusal::NotRegistered(_))) => {
            fleet.agent_register(caller, &json!({ "id": id }), &Spelling::NATIVE).await?;
            send().await?
        }
        answer => answer?,
    };
    Ok(json!({
        "id": agent.id,
        "presence": agent.presence.state,
        "activity": agent.activity,
        "timeout_ms": timeout.as_millis() as u64,
    }))
}
