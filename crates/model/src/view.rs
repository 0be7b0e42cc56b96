//! An agent as others see it. Where card and profile both speak, the card wins on who the agent
//! is, and the profile on what it is running.

use std::{collections::HashSet, sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    agent::Agent,
    card::{Card, CardSource},
    identity::{AgentId, AgentUuid, Slug},
    presence::{Activity, Presence, Standing},
    profile::Profile,
    time::Timestamp,
};

impl Agent {
    pub fn name(&self) -> &str {
        let declared = self.declared_card().map(|held| held.card.name.as_str());
        declared.or(self.said(|profile| &profile.name)).unwrap_or(&self.id)
    }

    pub fn role(&self) -> Option<&str> {
        self.declared(|card| &card.role).or(self.said(|profile| &profile.role))
    }

    pub fn team(&self) -> Option<&str> {
        self.declared(|card| &card.team)
    }

    pub fn model(&self) -> Option<&str> {
        self.said(|profile| &profile.model).or(self.declared(|card| &card.model))
    }

    /// The names of the capabilities in the profile and then in the card, repeats included.
    pub fn capabilities(&self) -> impl Iterator<Item = &str> {
        let said = self.profile.iter().flat_map(|profile| profile.capabilities.iter());
        let declared = self.card().into_iter().flat_map(|card| &card.capabilities);
        said.map(|capability| &capability.name).chain(declared).map(String::as_str)
    }

    fn declared(&self, field: fn(&Card) -> &Option<String>) -> Option<&str> {
        field(self.card()?).as_deref()
    }

    fn said(&self, field: fn(&Profile) -> &Option<String>) -> Option<&str> {
        field(self.profile.as_ref()?).as_deref()
    }
}

/// An agent as lists and events show it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AgentSummary {
    pub id: AgentId,
    pub uuid: AgentUuid,
    pub slug: Slug,
    pub name: String,
    pub title: Option<String>,
    pub presence: Presence,
    pub activity: Activity,
    pub standing: Standing,
    pub archived_at: Option<Timestamp>,
    pub last_seen_at: Option<Timestamp>,
    pub role: Option<String>,
    pub team: Option<String>,
    pub reports_to: Option<AgentId>,
    pub model: Option<String>,
    pub provider: Option<String>,
    /// From the profile and the card together.
    pub capabilities: Vec<String>,
    pub task_id: Option<String>,
    pub task_title: Option<String>,
    pub card_source: Option<CardSource>,
    /// Whether the key that comes with the card is still to be collected.
    pub key_waiting: bool,
    /// Only under a runtime filter: the caveats with which the agent meets it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub runtime_warnings: Vec<String>,
}

impl AgentSummary {
    pub fn new(agent: &Agent, last_seen_at: Option<Timestamp>) -> Self {
        let mut seen = HashSet::new();
        Self {
            id: agent.id.clone(),
            uuid: agent.uuid,
            slug: agent.slug.clone(),
            name: agent.name().to_owned(),
            title: agent.declared(|card| &card.org.title).map(str::to_owned),
            presence: agent.presence,
            activity: agent.activity,
            standing: agent.standing,
            archived_at: agent.archived_at,
            last_seen_at,
            role: agent.role().map(str::to_owned),
            team: agent.team().map(str::to_owned),
            reports_to: agent.card().and_then(|card| card.org.reports_to.clone()),
            model: agent.model().map(str::to_owned),
            provider: agent.said(|profile| &profile.provider).map(str::to_owned),
            capabilities: agent
                .capabilities()
                .filter(|name| seen.insert(*name))
                .map(str::to_owned)
                .collect(),
            task_id: agent.said(|profile| &profile.task_id).map(str::to_owned),
            task_title: agent.said(|profile| &profile.task_title).map(str::to_owned),
            card_source: agent.card.as_ref().map(|held| held.source),
            key_waiting: agent.is_key_waiting(),
            runtime_warnings: Vec::new(),
        }
    }
}

/// Everything about one agent.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct AgentDetail {
    #[serde(flatten)]
    pub summary: AgentSummary,
    pub card: Option<Arc<Card>>,
    /// The card's file, relative to the fleet folder.
    pub card_path: Option<String>,
    pub profile: Option<Profile>,
    /// The agent that this one is an instance or a sub-agent of.
    pub parent: Option<AgentId>,
    pub created_at: Timestamp,
    /// How long the agent may be silent before it lapses.
    pub timeout_ms: u64,
}

/// An agent at one moment, for one reader.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(from = "StoredSighting", into = "StoredSighting")]
pub struct Sighting {
    /// Without its session key, unless the reader may speak for it.
    pub agent: Arc<Agent>,
    pub last_seen_at: Option<Timestamp>,
    pub timeout: Duration,
}

impl Sighting {
    pub fn summary(&self) -> AgentSummary {
        AgentSummary::new(&self.agent, self.last_seen_at)
    }

    pub fn detail(&self) -> AgentDetail {
        let held = self.agent.card.as_ref();
        AgentDetail {
            summary: self.summary(),
            card: held.map(|held| Arc::clone(&held.card)),
            card_path: held.and_then(|held| held.path.clone()),
            profile: self.agent.profile.clone(),
            parent: self.agent.parent().cloned(),
            created_at: self.agent.created_at,
            timeout_ms: self.timeout.as_millis() as u64,
        }
    }
}

/// A sighting with its card, which an [`Agent`] leaves out of its own stored form.
#[derive(Serialize, Deserialize)]
struct StoredSighting(Agent, Option<Arc<crate::card::HeldCard>>, Option<Timestamp>, Duration);

impl From<Sighting> for StoredSighting {
    fn from(Sighting { agent, last_seen_at, timeout }: Sighting) -> Self {
        Self((*agent).clone(), agent.card.clone(), last_seen_at, timeout)
    }
}

impl From<StoredSighting> for Sighting {
    fn from(StoredSighting(agent, card, last_seen_at, timeout): StoredSighting) -> Self {
        Self { agent: Arc::new(Agent { card, ..agent }), last_seen_at, timeout }
    }
}
