//! Notes: what agents write down for each other, the edges between notes, and who read which.

mod edge;
mod links;
mod table;
mod write;

pub use edge::{NoteEdge, NoteEdgeFilter, NoteEdgeUpsert};
pub use links::{Neighbour, Relations, WikiLink};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
pub use table::Notes;
use utoipa::ToSchema;
pub use write::{ACCESS_SCOPES, MetadataEdit, NoteWrite};

use crate::{
    agent::Agent,
    board::MetadataMatch,
    discovery::fold_case,
    identity::{AgentId, AgentUuid},
    time::Timestamp,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Note {
    pub id: String,
    pub title: String,
    /// A name to file it under, such as `pricing/vendors.md`. No file has it.
    pub path: String,
    /// Markdown.
    pub content: String,
    pub author: AgentId,
    /// Whose it is while it is private. It is stored, and neither shown nor imported.
    #[serde(skip)]
    pub owner: Owner,
    /// The others who have changed it.
    pub contributors: Vec<AgentId>,
    pub tags: Vec<String>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub version: i64,
    pub source_task: Option<String>,
    pub source_url: Option<String>,
    pub derived_from_ids: Vec<String>,
    /// After this it is marked as stale.
    pub expires_at: Option<Timestamp>,
    /// `confidence`, `namespace`, `access_scope`, `note_type`, `status`, `summaries`, `aliases` and the like.
    #[schema(value_type = HashMap<String, Value>)]
    pub traits: Map<String, Value>,
    #[schema(value_type = HashMap<String, Value>)]
    pub metadata: Map<String, Value>,
}

/// An id can pass to another agent, so a private note does not go by its author's id alone.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Owner {
    /// The agent with the author's id, if it is no younger than the note.
    #[default]
    Unrecorded,
    /// Its author is on no roster, as an operator is not.
    Nobody,
    Agent(AgentUuid),
}

impl Owner {
    pub fn of(agent: Option<&Agent>) -> Self {
        agent.map_or(Self::Nobody, |agent| Self::Agent(agent.uuid))
    }
}

impl Note {
    /// Whether `namesake`, which has the author's id, is that very author.
    pub fn is_owned_by(&self, namesake: &Agent) -> bool {
        match self.owner {
            Owner::Unrecorded => namesake.created_at <= self.created_at,
            owner => owner == Owner::Agent(namesake.uuid),
        }
    }

    pub fn is_stale(&self, now: Timestamp) -> bool {
        self.expires_at.is_some_and(|end| end <= now)
    }

    /// Whether only its author, and those who may speak for its author, may see it.
    pub fn is_private(&self) -> bool {
        self.traits.get("access_scope").is_some_and(|scope| scope == "agent_private")
    }

    /// This note with `heir` wherever it names `duplicate`, or `None` if it does not name it. A private
    /// note of an earlier agent with that id is left alone.
    pub fn reattributed(&self, duplicate: &Agent, heir: &Agent) -> Option<Self> {
        let (from, to) = (&duplicate.id, &heir.id);
        let is_author = self.author == *from && (!self.is_private() || self.is_owned_by(duplicate));
        (is_author || self.contributors.contains(from)).then(|| {
            let mut note = self.clone();
            note.contributors.retain(|id| id != from && id != to);
            if is_author {
                (note.author, note.owner) = (to.clone(), Owner::Agent(heir.uuid));
            }
            note.credit(to);
            note
        })
    }

    fn credit(&mut self, agent: &AgentId) {
        if self.author != *agent && !self.contributors.contains(agent) {
            self.contributors.push(agent.clone());
        }
    }
}

/// A note must pass every part.
#[derive(Debug, Clone, Default)]
pub struct NoteFilter {
    pub tags: Vec<String>,
    pub author: Option<AgentId>,
    pub path_prefix: Option<String>,
    /// In any case.
    pub title_contains: Option<String>,
    pub updated_since: Option<Timestamp>,
    pub metadata: MetadataMatch,
    /// Names that the note's title or content holds, in any case.
    pub mentions: Vec<String>,
}

impl NoteFilter {
    pub fn matches(&self, note: &Note) -> bool {
        let holds = |text: &str, part: &String| fold_case(text).contains(&fold_case(part));
        self.tags.iter().all(|tag| note.tags.contains(tag))
            && self.author.iter().all(|author| *author == note.author)
            && self.path_prefix.iter().all(|start| note.path.starts_with(start))
            && self.title_contains.iter().all(|part| holds(&note.title, part))
            && self.updated_since <= Some(note.updated_at)
            && self.metadata.matches(&note.metadata)
            && self
                .mentions
                .iter()
                .all(|name| holds(&note.title, name) || holds(&note.content, name))
    }
}

words! { Operation { Read = "read", SearchResult = "search_result" } }

/// That someone was shown a note.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = NoteAccess)]
pub struct Access {
    /// Its place in the log. An import leaves it out.
    #[serde(default)]
    pub id: i64,
    /// The agent that read it, or the name of a key that may not speak for the agent that it named.
    pub agent_id: AgentId,
    pub doc_id: String,
    pub operation: Operation,
    pub timestamp: Timestamp,
}

#[derive(Debug, Clone, Default)]
pub struct AccessFilter {
    pub agent_id: Option<AgentId>,
    pub doc_id: Option<String>,
    /// It leaves out its own moment.
    pub after: Option<Timestamp>,
}
