//! The library: agents that wait off the roster until they are activated, and skills.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    card::{Format, HeldCard},
    declaration::FilePlace,
    discovery::{fold_case, is_same_name},
    identity::AgentId,
    text::TextId,
    view::CardView,
};

/// A `SKILL.md` file. Its body is loaded only on request.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Skill {
    pub about: SkillSummary,
    pub place: FilePlace,
    pub body: TextId,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SkillSummary {
    /// The name, with a suffix if another skill has that name too.
    pub id: String,
    pub name: String,
    /// The file's `summary`, or else the start of its `description`.
    pub summary: String,
    pub domain: Option<String>,
    pub cluster: Option<String>,
    pub tags: Vec<String>,
}

impl Skill {
    /// In characters: about 200 tokens, so that many summaries fit in one prompt.
    pub const MAX_SUMMARY: usize = 800;

    /// The ids that a card's `reference` may mean: itself, and what follows its `plugin:` prefix.
    pub fn meant_by(reference: &str) -> impl Iterator<Item = &str> {
        [reference].into_iter().chain(reference.rsplit_once(':').map(|(_, name)| name))
    }
}

/// Which skills a list holds. A skill must pass every part, in any case.
#[derive(Debug, Clone, Default)]
pub struct SkillFilter {
    pub domain: Option<String>,
    /// The start of the cluster's name, such as `cyber:`.
    pub cluster: Option<String>,
    pub tags: Vec<String>,
}

impl SkillFilter {
    pub fn matches(&self, skill: &SkillSummary) -> bool {
        let is_in = |start: &String| {
            skill.cluster.iter().any(|cluster| fold_case(cluster).starts_with(&fold_case(start)))
        };
        self.domain.iter().all(|wanted| skill.domain.iter().any(|own| is_same_name(wanted, own)))
            && self.cluster.iter().all(is_in)
            && self.tags.iter().all(|wanted| skill.tags.iter().any(|own| is_same_name(wanted, own)))
    }
}

/// An agent in the library, as lists show it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct LibraryAgent {
    pub id: AgentId,
    pub name: String,
    /// The start of the card's description.
    pub description: Option<String>,
    pub format: Format,
    pub tier: Option<String>,
    pub domains: Vec<String>,
    /// Whether it is on the roster.
    pub active: bool,
}

impl LibraryAgent {
    pub fn new(held: &HeldCard, active: bool) -> Self {
        let card = &held.card;
        Self {
            id: card.id.clone(),
            name: card.name.clone(),
            description: card.blurb(),
            format: held.format(),
            tier: card.tier.clone(),
            domains: card.domains.clone(),
            active,
        }
    }
}

/// An agent in the library, with its card.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct LibraryDetail {
    #[serde(flatten)]
    pub summary: LibraryAgent,
    #[serde(flatten)]
    pub card: CardView,
}

/// A skill, with its body.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct SkillDetail {
    #[serde(flatten)]
    pub summary: SkillSummary,
    pub body: String,
}
