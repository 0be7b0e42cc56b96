//! Flows as people see them.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::{
    agent::Agent,
    identity::{AgentId, AgentUuid, Slug},
    input::{Issue, Step},
    time::Timestamp,
};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct FlowSummary {
    /// Its agent's UUID.
    pub id: AgentUuid,
    pub agent: AgentId,
    pub slug: Slug,
    pub name: String,
    pub description: Option<String>,
    /// The version that callers get. A file's flow has none.
    pub version: Option<i64>,
    pub is_published: bool,
    /// Whether the draft differs from what callers get.
    pub has_changes: bool,
    /// The file that it belongs to, if it comes from one.
    pub path: Option<String>,
    /// Its page on the dashboard.
    pub canvas: String,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

impl FlowSummary {
    pub fn of(agent: &Agent) -> Option<Self> {
        let (held, link) = (agent.declared_card()?, agent.flow()?);
        Some(Self {
            id: agent.uuid,
            agent: agent.id.clone(),
            slug: agent.slug.clone(),
            name: held.card.name.clone(),
            description: held.card.blurb(),
            version: link.version,
            is_published: link.published.is_some(),
            has_changes: link.published != Some(link.draft.id),
            path: held.path().map(str::to_owned),
            canvas: agent.canvas()?,
            created_at: agent.created_at,
            updated_at: agent.card_changed_at.unwrap_or(agent.created_at),
        })
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct FlowView {
    #[serde(flatten)]
    pub summary: FlowSummary,
    /// The draft.
    pub flow: Value,
    /// Of the draft. Give it as `base`, so that a save undoes nobody else's.
    pub digest: String,
    pub problems: Vec<FlowProblem>,
    /// The text that the draft was converted from, if it was saved in another system's form.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub original: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct VersionView {
    pub number: i64,
    pub at: Timestamp,
    /// The name of the key that published it.
    pub by: String,
    /// A list leaves out this and the next.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flow: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub original: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FlowProblem {
    /// `null` for the flow as a whole.
    pub step: Option<String>,
    /// Within the step, such as `cases[0].next`.
    pub field: Option<String>,
    pub message: String,
    /// `null` for a warning.
    pub blocks: Option<Blocks>,
    /// In an import: the entry of `map` that would solve it, such as `gmail=SERVER.TOOL`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mapping: Option<String>,
}

words! {
    /// What a problem stands in the way of. One that blocks `publish` also keeps the draft from running.
    Blocks { Save = "save", Publish = "publish" }
}

impl FlowProblem {
    pub fn new(issue: &Issue, blocks: Option<Blocks>) -> Self {
        let (step, rest) = match &issue.path[..] {
            [Step::Key(key), Step::Key(id), rest @ ..] if key == "steps" => {
                (Some(id.clone()), rest)
            }
            whole => (None, whole),
        };
        let inner = Issue { path: rest.to_vec(), ..issue.clone() };
        let message = match (&step, rest) {
            (Some(_), []) => format!("the step {}", issue.kind),
            _ => inner.to_string(),
        };
        Self {
            step,
            field: Some(inner.place()).filter(|it| !it.is_empty()),
            message,
            blocks,
            mapping: None,
        }
    }
}
