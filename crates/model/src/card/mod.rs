//! The card: what an operator says an agent is and may do.

mod held;
mod overlay;
mod read;
mod runtime;
pub mod tools;

use std::{sync::Arc, time::Duration};

pub use held::{CardFile, CardSource, HeldCard};
pub use overlay::Overlay;
pub use runtime::{Delegate, Dialect, Runtime};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use utoipa::ToSchema;

use crate::{
    Word,
    authority::{Authority, ToolPattern},
    budget::Budget,
    call::Protocol,
    identity::AgentId,
    text::abridged,
};

/// Principal Broker's agent card, with Fleetbook's additions. Unknown fields are kept.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Card {
    pub id: AgentId,
    /// Defaults to the id.
    #[serde(default)]
    pub name: String,
    pub description: Option<String>,
    pub version: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    /// `orchestrator`, `lead`, `specialist` or `intern`.
    pub role: Option<String>,
    pub team: Option<String>,
    pub model: Option<String>,
    #[serde(default)]
    pub org: Org,
    #[serde(default)]
    pub capabilities: Vec<String>,
    #[serde(default)]
    pub skills: Vec<String>,
    #[serde(default)]
    pub authority: Authority,
    /// Absent or empty, the agent may use none.
    pub allowed_tools: Option<Vec<ToolPattern>>,
    /// The fleet's models that it may use through `/v1/chat/completions`, by name, or `*`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allowed_models: Vec<String>,
    /// How many tools it may call in a minute, with its instances and sub-agents.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_calls_per_minute: Option<u64>,
    /// Whether it is given a tool to search its tools and one to call them, in place of their list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_search: Option<bool>,
    /// Defaults to true for an orchestrator, and otherwise to false.
    pub may_spawn: Option<bool>,
    /// Overrides the fleet's timeout for this agent.
    pub heartbeat_timeout_ms: Option<u64>,
    pub sla: Option<Box<Sla>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub endpoints: Option<Box<Endpoints>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runtime: Option<Box<Runtime>>,
    /// Whom it may call. By default, those below it; for Tier A, Tier B; for Tier B, nobody.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delegates: Option<Vec<Delegate>>,
    /// Whether an agent with an endpoint may call others while nobody is calling it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub autonomous: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget: Option<Box<Budget>>,
    /// The person to ask about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub domains: Vec<String>,
    /// `A` for an agent that plans and checks, `B` for one that executes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tier: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub emoji: Option<String>,
    /// The path of an SVG file in the card's own folder tree.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub avatar: Option<String>,
    /// The tools that the agent's own harness gives it, such as `Read`. They grant nothing here.
    /// Absent means that the card does not say, and empty means none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tools: Option<Vec<String>>,
    /// The harness's tools that the agent must not have.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub disallowed_tools: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub original: Option<Arc<Original>>,
    /// The agent's prompt. In a Markdown card, it is the text below the front matter.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions: Option<String>,
    #[serde(flatten)]
    pub other: Map<String, Value>,
}

/// Where an agent is reached.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Endpoints {
    /// An OpenAI-compatible chat endpoint.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chat: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub a2a: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub health: Option<String>,
    #[serde(flatten)]
    pub other: Map<String, Value>,
}

/// What another tool's file said that a card has no field for. Only a fiche's has any effect, in missions.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Original {
    pub format: Format,
    #[serde(default)]
    pub fields: Map<String, Value>,
}

words! {
    /// A way of writing an agent down. `card` is Fleetbook's own, and Principal Broker's.
    Format {
        Card = "card",
        Fiche = "fiche",
        Claude = "claude",
        Copilot = "copilot",
        Gemini = "gemini",
        OpenCode = "opencode",
        Codex = "codex",
        A2a = "a2a",
    }
}

/// An agent's place in the org chart.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Org {
    pub title: Option<String>,
    pub level: Option<String>,
    /// The manager. With none, the agent answers to a human.
    pub reports_to: Option<AgentId>,
    /// Checked against the others' `reportsTo`, which is what counts.
    pub direct_reports: Option<Vec<AgentId>>,
    pub business_unit: Option<String>,
    #[serde(flatten)]
    pub other: Map<String, Value>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Sla {
    /// In percent.
    pub uptime_target: f64,
    pub response_time_ms: u64,
    /// The agents that depend on this one.
    pub critical_dependencies: Vec<AgentId>,
    #[serde(flatten)]
    pub other: Map<String, Value>,
}

words! {
    /// An agent's rank in a team of agents.
    AgentRole {
        Orchestrator = "orchestrator",
        Lead = "lead",
        Specialist = "specialist",
        Intern = "intern",
    }
}

impl Card {
    pub fn may_spawn(&self) -> bool {
        self.may_spawn.unwrap_or(self.role.as_deref() == Some(AgentRole::Orchestrator.word()))
    }

    pub fn allowed_tools(&self) -> &[ToolPattern] {
        self.allowed_tools.as_deref().unwrap_or_default()
    }

    pub fn heartbeat_timeout(&self) -> Option<Duration> {
        self.heartbeat_timeout_ms.map(Duration::from_millis)
    }

    /// The start of the description, for lists.
    pub fn blurb(&self) -> Option<String> {
        self.description.as_deref().map(|description| abridged(description, 200))
    }

    /// Where the agent is called, if anywhere.
    pub fn endpoint(&self) -> Option<&str> {
        self.endpoint_for(Protocol::Chat).map(|(_, url)| url)
    }

    /// The endpoint that speaks `protocol`, or else the other.
    pub fn endpoint_for(&self, protocol: Protocol) -> Option<(Protocol, &str)> {
        let Endpoints { chat, a2a, .. } = self.endpoints.as_deref()?;
        let both = [(Protocol::Chat, chat), (Protocol::A2a, a2a)].into_iter();
        let given =
            both.filter_map(|(its, url)| Some((its, url.as_deref().filter(|it| !it.is_empty())?)));
        given.max_by_key(|(its, _)| *its == protocol)
    }

    /// The card as JSON, without the fields that only repeat a default.
    pub fn stated(&self) -> Map<String, Value> {
        without_defaults(json!(self), &json!(Self::default()))
    }

    pub fn is_of_tier_a(&self) -> bool {
        matches!(self.tier.as_deref(), Some("A" | "a"))
    }

    /// The part of the card that only describes. A field that is not listed here is left out, so
    /// a new or unknown one has no effect from a scanned folder until someone decides that it may.
    pub fn described(&self) -> Self {
        let org = &self.org;
        Self {
            role: self.role.clone().filter(|role| role != AgentRole::Orchestrator.word()),
            org: Org { title: org.title.clone(), level: org.level.clone(), ..Org::default() },
            id: self.id.clone(),
            name: self.name.clone(),
            description: self.description.clone(),
            version: self.version.clone(),
            model: self.model.clone(),
            capabilities: self.capabilities.clone(),
            skills: self.skills.clone(),
            tags: self.tags.clone(),
            domains: self.domains.clone(),
            tier: self.tier.clone(),
            emoji: self.emoji.clone(),
            avatar: self.avatar.clone(),
            tools: self.tools.clone(),
            disallowed_tools: self.disallowed_tools.clone(),
            original: self.original.clone(),
            ..Self::default()
        }
    }

    /// The card without what may hold a secret or say where the agent runs: its prompt, its
    /// endpoints, and the fields that Fleetbook does not know.
    pub fn public(&self) -> Self {
        Self {
            instructions: None,
            endpoints: None,
            runtime: None,
            original: None,
            other: Map::new(),
            ..self.clone()
        }
    }
}

fn without_defaults(value: Value, defaults: &Value) -> Map<String, Value> {
    let Value::Object(members) = value else { return Map::new() };
    let stated = members.into_iter().filter_map(|(key, value)| match defaults.get(&key) {
        Some(default) if *default == value => None,
        Some(default) if default.is_object() => {
            Some((key, without_defaults(value, default).into()))
        }
        _ => Some((key, value)),
    });
    stated.collect()
}
