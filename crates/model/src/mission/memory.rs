//! What a project's missions leave for later ones.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::{identity::AgentId, input::Field, scrub, time::Timestamp};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = MemoryProposal)]
pub struct Proposal {
    pub text: String,
    pub by: AgentId,
    /// `null` until the memory keeper has decided.
    pub is_kept: Option<bool>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct MemoryEntry {
    /// That of its entry in the audit log.
    pub number: i64,
    pub scope: String,
    pub text: String,
    /// The memory keeper that wrote it.
    pub by: AgentId,
    pub mission: Option<i64>,
    pub at: Timestamp,
}

impl Proposal {
    pub const MAX_COUNT: usize = 100;

    /// A text, or an object that has one. It goes to later missions, so secrets are taken out.
    pub fn read(field: &Field) -> String {
        let text = |it: &Field| scrub::excerpt(&super::answer::prose(it, 1000));
        if field.value().is_some_and(Value::is_object) {
            text(&field.get("text"))
        } else {
            text(field)
        }
    }
}

impl MemoryEntry {
    /// How many of the newest a mission is given.
    pub const RECALLED: usize = 50;
}
