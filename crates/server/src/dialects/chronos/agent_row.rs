//! An agent as Chronos's API shows it.

use std::{collections::HashMap, sync::Arc};

use fleetbook_model::{
    access::Ability,
    agent::Agent,
    call::usage::UsageFilter,
    card::{Card, HeldCard},
    identity::{AgentId, AgentUuid},
    presence::{PresenceState, Standing},
    refusal::Refusal,
    time::Timestamp,
};
use serde_json::{Value, json};

use super::{Asked, Fault, agent_card, json_text, paging};

pub const STATUSES: [&str; 4] = ["UNKNOWN", "HEALTHY", "UNHEALTHY", "DISABLED"];
pub const HTTP: &str = "HTTP";
pub const BUILT_IN: &str = "BUILT_IN";

/// Makes rows for one reader.
pub struct Rows<'a> {
    asked: &'a Asked,
    /// The calls of the last thirty days, by agent. `None` for a key that may read only the roster.
    calls: Option<HashMap<String, u64>>,
}

impl<'a> Rows<'a> {
    /// For one agent, or for all.
    pub async fn load(asked: &'a Asked, only: Option<&Agent>) -> Result<Self, Fault> {
        if asked.require(Ability::FleetRead).is_err() {
            return Ok(Self { asked, calls: None });
        }
        let filter = UsageFilter { agent: only.map(|it| it.id.clone()), ..UsageFilter::default() };
        let usage = asked.app.fleet.usage_sums(&asked.caller, &filter).await?;
        let calls = usage.into_iter().map(|(name, tally)| (name, tally.calls));
        Ok(Self { asked, calls: Some(calls.collect()) })
    }

    /// For an operator who has just made the agent.
    pub fn of_new(asked: &'a Asked) -> Self {
        Self { asked, calls: Some(HashMap::new()) }
    }

    pub fn row(&self, agent: &Agent) -> Value {
        let Asked { app, caller, .. } = self.asked;
        let probe = app.fleet.agent_last_probe(caller, &agent.id).ok().flatten();
        let calls = self.calls.as_ref().map(|all| all.get(&*agent.id).copied().unwrap_or(0));
        let mut row = json!({
            "id": agent.uuid,
            "slug": agent.slug,
            "fleetbookId": agent.id,
            "runtimeType": runtime_type(agent),
            "builtinAgentflowId": agent.flow().map(|_| agent.uuid),
            "enabled": agent.standing != Standing::Disabled,
            "status": status(agent),
            "lastHealthCheckAt": probe.as_ref().map(|it| it.at),
            "lastHealthError": probe.and_then(|it| it.error),
            "callCount": calls,
            "createdDate": agent.created_at,
            "updatedDate": updated_at(agent),
        });
        let shown = |card: &Card| match self.calls {
            Some(_) => agent_card::columns(card),
            None => agent_card::columns(&card.public()),
        };
        let as_text = agent_card::json_columns();
        for (column, value) in agent.card().into_iter().flat_map(shown) {
            row[&column] =
                if as_text.contains(&&*column) { json_text::write(value) } else { value };
        }
        row
    }
}

/// Those that can be called, and for a key that may read flows, those that are yet to be published.
pub fn all(Asked { app, caller, .. }: &Asked) -> Result<Vec<Arc<Agent>>, Refusal> {
    let flows = app.fleet.flow_list(caller, &paging::WHOLE).into_iter().flat_map(|page| page.items);
    let drafts = flows.filter(|flow| !flow.is_published);
    let drafts =
        drafts.filter_map(|flow| Some(app.fleet.agent_get(caller, &flow.agent).ok()?.agent));
    Ok(app.fleet.callable_list(caller)?.into_iter().chain(drafts).collect())
}

/// The agent that the path names.
pub fn find(Asked { app, caller, id, .. }: &Asked) -> Result<Arc<Agent>, Refusal> {
    known(app.fleet.agent_find(caller, id)?.agent, id)
}

/// As [`find`], for a change.
pub fn meant(Asked { app, caller, id, .. }: &Asked) -> Result<Arc<Agent>, Refusal> {
    known(app.fleet.agent_meant(caller, id)?.agent, id)
}

/// The dialect knows only the agents whose own cards say how they run.
fn known(agent: Arc<Agent>, name: &str) -> Result<Arc<Agent>, Refusal> {
    let runs = |held: &HeldCard| held.card.endpoint().is_some() || held.is_built_in();
    let agent = Some(agent).filter(|it| it.declared_card().is_some_and(runs));
    agent.ok_or_else(|| Refusal::AgentNotFound(name.into()))
}

pub fn runtime_type(agent: &Agent) -> &'static str {
    if agent.declared_card().is_some_and(HeldCard::is_built_in) { BUILT_IN } else { HTTP }
}

/// What the records of the agent `name` are found by. Those of a deleted one still have its UUID.
pub fn recorded(asked: &Asked, name: &str) -> (Option<AgentId>, Option<AgentUuid>) {
    match asked.app.fleet.agent_find(&asked.caller, name) {
        Ok(found) => (Some(found.agent.id.clone()), Some(found.agent.uuid)),
        Err(_) => (None, name.parse().ok().map(AgentUuid)),
    }
}

pub fn status(agent: &Agent) -> &'static str {
    let [unknown, healthy, unhealthy, disabled] = STATUSES;
    match agent.presence.state {
        _ if agent.standing != Standing::Active => disabled,
        _ if runtime_type(agent) == BUILT_IN => healthy,
        PresenceState::Unseen => unknown,
        PresenceState::Alive | PresenceState::Unconfirmed => healthy,
        PresenceState::Lapsed => unhealthy,
    }
}

pub fn updated_at(agent: &Agent) -> Timestamp {
    agent.card_changed_at.unwrap_or(agent.created_at)
}
