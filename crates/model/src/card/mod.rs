//! The card: what an operator says an agent is and may do.

mod read;

use std::{sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use crate::{
    Word,
    authority::{Authority, ToolPattern},
    identity::AgentId,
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
    /// Defaults to true for an orchestrator, and otherwise to false.
    pub may_spawn: Option<bool>,
    /// Overrides the fleet's timeout for this agent.
    pub heartbeat_timeout_ms: Option<u64>,
    pub sla: Option<Sla>,
    #[serde(flatten)]
    pub other: Map<String, Value>,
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
}

/// A card in force, with where it came from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HeldCard {
    pub card: Arc<Card>,
    pub source: CardSource,
    /// The file, relative to the fleet folder, when the source is one.
    pub path: Option<String>,
}

words! {
    /// A `spawn` card is made for a sub-agent; an `instance` runs under another agent's card.
    CardSource { File = "file", Api = "api", Spawn = "spawn", Instance = "instance" }
}

impl HeldCard {
    pub fn from_file(card: Arc<Card>, path: &str) -> Self {
        Self { card, source: CardSource::File, path: Some(path.to_owned()) }
    }

    pub fn new(card: Arc<Card>, source: CardSource) -> Self {
        Self { card, source, path: None }
    }

    /// Whether an operator wrote this card, rather than Fleetbook deriving it from another.
    pub fn is_declared(&self) -> bool {
        matches!(self.source, CardSource::File | CardSource::Api)
    }
}
