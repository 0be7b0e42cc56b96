//! Finding agents and skills by what they are for.
//!
//! [`Index`] ranks by words, and [`Vector`] by meaning. [`Ranking`] joins the two, and puts live
//! agents first.

mod index;
mod ranking;
mod subject;
mod vector;
pub(crate) mod words;

pub use index::Index;
pub use ranking::Ranking;
use serde::{Deserialize, Serialize};
pub use subject::Passage;
use utoipa::ToSchema;
pub use vector::Vector;
pub use words::snippet;

use crate::{
    discovery::AgentFilter, library::SkillFilter, notes::NoteFilter, presence::Presence,
    refusal::Refusal,
};

words! {
    /// An agent on the roster, one that waits in the library, a skill, or a note on the board.
    HitKind { Agent = "agent", Library = "library", Skill = "skill", Note = "note" }
}

words! {
    /// `hybrid` ranks by meaning too. It needs an embeddings endpoint that answers.
    Method { Words = "words", Hybrid = "hybrid" }
}

#[derive(Debug, Clone, Default)]
pub struct Search {
    pub text: String,
    /// With none, agents on the roster and in the library.
    pub kinds: Vec<HitKind>,
    pub agents: AgentFilter,
    pub skills: SkillFilter,
    pub notes: NoteFilter,
    pub limit: usize,
}

impl Search {
    /// In characters. It leaves room for a task's whole brief.
    pub const MAX_TEXT: usize = 2000;

    pub fn check(&self) -> Result<(), Refusal> {
        match self.text.trim().chars().count() {
            0 => Err(Refusal::invalid("q", "must not be empty")),
            1..=Self::MAX_TEXT => Ok(()),
            _ => Err(Refusal::invalid(
                "q",
                format!("must have at most {} characters", Self::MAX_TEXT),
            )),
        }
    }

    pub fn wants(&self, kind: HitKind) -> bool {
        if self.kinds.is_empty() {
            matches!(kind, HitKind::Agent | HitKind::Library)
        } else {
            self.kinds.contains(&kind)
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Hit {
    pub id: String,
    pub name: String,
    /// From 0 to 1. It compares only with the other scores of one search.
    pub score: f32,
    pub kind: HitKind,
    /// The start of the description, a skill's summary, or the part of a note that matches.
    pub description: Option<String>,
    /// Only for an agent on the roster.
    pub presence: Option<Presence>,
}
