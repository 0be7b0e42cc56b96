//! An agent as others see it. Where card and profile both speak, the card wins on who the agent
//! is, and the profile on what it is running.

use std::{collections::HashSet, sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use crate::{
    agent::Agent,
    avatar::Emblem,
    call::Protocol,
    card::{Card, CardSource, Format, HeldCard},
    fiche,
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

    /// The name that the agent gave, or else its card's. With neither, it has none.
    pub fn given_name(&self) -> Option<&str> {
        self.said(|profile| &profile.name)
            .or(self.declared_card().map(|held| held.card.name.as_str()))
    }

    /// What sort of program it says it is.
    pub fn kind(&self) -> Option<&str> {
        self.said(|profile| &profile.kind)
    }

    pub fn role(&self) -> Option<&str> {
        self.declared(|card| &card.role).or(self.said(|profile| &profile.role))
    }

    pub fn team(&self) -> Option<&str> {
        self.declared(|card| &card.team)
    }

    pub fn tier(&self) -> Option<&str> {
        self.declared(|card| &card.tier)
    }

    pub fn emblem(&self) -> Emblem {
        let domains = self.card().into_iter().flat_map(|card| &card.domains).map(String::as_str);
        Emblem::of(&self.id, domains.chain(self.team()))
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
    /// The start of the card's description.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tier: Option<String>,
    /// The digest of the agent's own avatar, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub avatar: Option<String>,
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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// How Fleetbook calls it, if it can.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runtime: Option<CalledBy>,
    /// `false` if its fiche keeps its status out of the studio.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status_visible: Option<bool>,
    /// Whether the key that comes with the card is still to be collected.
    pub key_waiting: bool,
    /// Only under a runtime filter: the caveats with which the agent meets it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub runtime_warnings: Vec<String>,
}

words! {
    /// A `flow` is any built-in agent.
    CalledBy { Chat = "chat", A2a = "a2a", Flow = "flow" }
}

impl AgentSummary {
    pub fn new(agent: &Agent, last_seen_at: Option<Timestamp>) -> Self {
        Self {
            id: agent.id.clone(),
            uuid: agent.uuid,
            slug: agent.slug.clone(),
            name: agent.name().to_owned(),
            title: agent.declared(|card| &card.org.title).map(str::to_owned),
            description: agent.card().and_then(Card::blurb),
            tier: agent.tier().map(str::to_owned),
            avatar: agent.card.as_ref().and_then(|held| held.avatar).map(|id| id.to_string()),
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
            capabilities: distinct(agent.capabilities()),
            task_id: agent.said(|profile| &profile.task_id).map(str::to_owned),
            task_title: agent.said(|profile| &profile.task_title).map(str::to_owned),
            card_source: agent.card.as_ref().map(|held| held.source),
            owner: agent.card().and_then(|card| card.owner.clone()),
            runtime: agent.card().filter(|_| agent.is_callable()).map(|card| {
                match card.endpoint_for(Protocol::Chat) {
                    Some((Protocol::Chat, _)) => CalledBy::Chat,
                    Some((Protocol::A2a, _)) => CalledBy::A2a,
                    None => CalledBy::Flow,
                }
            }),
            status_visible: agent.card().and_then(fiche::status_visible),
            key_waiting: agent.is_key_waiting(),
            runtime_warnings: Vec::new(),
        }
    }
}

/// Most agents have so few capabilities that comparing them is quicker than hashing them.
fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    const FEW: usize = 16;
    let (mut kept, mut seen) = (Vec::<String>::new(), HashSet::new());
    for name in names {
        if !kept.iter().take(FEW).any(|own| own == name) && (kept.len() < FEW || seen.insert(name))
        {
            kept.push(name.to_owned());
        }
    }
    kept
}

/// Everything about one agent.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct AgentDetail {
    #[serde(flatten)]
    pub summary: AgentSummary,
    #[serde(flatten)]
    pub card: CardView,
    pub profile: Option<Profile>,
    /// The agent that this one is an instance or a sub-agent of.
    pub parent: Option<AgentId>,
    /// Whether its claims end when it lapses. They do once it has registered or sent a heartbeat.
    #[serde(default)]
    pub holds_lease: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub merged_into: Option<AgentId>,
    pub created_at: Timestamp,
    /// How long the agent may be silent before it lapses.
    pub timeout_ms: u64,
}

/// A card, and where it came from. Only operators, viewers and the agent itself see its
/// instructions, endpoints, unknown fields and paths.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct CardView {
    /// What is in force.
    pub card: Option<Arc<Card>>,
    /// Whether the card is shown without those parts.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub card_is_partial: bool,
    /// The card's file: relative to the fleet folder, or absolute if it was scanned.
    pub card_path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub card_format: Option<Format>,
    /// The overlay's file, relative to the fleet folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub card_overlay: Option<String>,
    /// For a flow, its page on the dashboard.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub canvas: Option<String>,
    /// What a scanned file asks for, which has no effect.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub card_inert: Map<String, Value>,
}

impl CardView {
    pub fn new(held: &HeldCard, is_whole: bool) -> Self {
        let public = Self { card_format: Some(held.format()), ..Self::default() };
        if !is_whole {
            return Self {
                card: Some(Arc::new(held.card.public())),
                card_is_partial: true,
                ..public
            };
        }
        Self {
            card: Some(Arc::clone(&held.card)),
            card_path: held.path().map(str::to_owned),
            card_overlay: held.overlay().map(|overlay| overlay.path.clone()),
            card_inert: held.inert(),
            ..public
        }
    }
}

/// An agent at one moment, for one reader.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(from = "StoredSighting", into = "StoredSighting")]
pub struct Sighting {
    /// Without its session key, unless the reader may speak for it.
    pub agent: Arc<Agent>,
    pub last_seen_at: Option<Timestamp>,
    pub timeout: Duration,
    pub shows_whole_card: bool,
}

impl Sighting {
    pub fn summary(&self) -> AgentSummary {
        AgentSummary::new(&self.agent, self.last_seen_at)
    }

    pub fn detail(&self) -> AgentDetail {
        let held = self.agent.card.as_deref();
        let card = held.map(|held| CardView::new(held, self.shows_whole_card)).unwrap_or_default();
        AgentDetail {
            summary: self.summary(),
            card: CardView { canvas: self.agent.canvas(), ..card },
            profile: self.agent.profile.as_deref().cloned(),
            parent: self.agent.parent().cloned(),
            holds_lease: self.agent.holds_lease,
            merged_into: self.agent.merged_into.clone(),
            created_at: self.agent.created_at,
            timeout_ms: self.timeout.as_millis() as u64,
        }
    }
}

/// A sighting with its card, which an [`Agent`] leaves out of its own stored form.
#[derive(Serialize, Deserialize)]
struct StoredSighting(Agent, Option<Arc<HeldCard>>, Option<Timestamp>, Duration, bool);

impl From<Sighting> for StoredSighting {
    fn from(Sighting { agent, last_seen_at, timeout, shows_whole_card }: Sighting) -> Self {
        Self((*agent).clone(), agent.card.clone(), last_seen_at, timeout, shows_whole_card)
    }
}

impl From<StoredSighting> for Sighting {
    fn from(stored: StoredSighting) -> Self {
        let StoredSighting(agent, card, last_seen_at, timeout, shows_whole_card) = stored;
        Self { agent: Arc::new(Agent { card, ..agent }), last_seen_at, timeout, shows_whole_card }
    }
}
