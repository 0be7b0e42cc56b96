//! Agents brought across from another registry.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use crate::{
    agent::Agent,
    identity::AgentId,
    presence::{Activity, Presence, PresenceState, Signal},
    profile::{Metadata, Profile},
    report::Registration,
    time::Timestamp,
};

/// What another registry knew of an agent.
#[derive(Debug, Clone)]
pub struct ImportedAgent {
    pub registration: Registration,
    /// `None` if the agent was offline.
    pub activity: Option<Activity>,
    pub registered_at: Timestamp,
    pub last_seen_at: Timestamp,
    pub task_id: Option<String>,
    pub task_title: Option<String>,
    /// The record's fields that neither registry knows.
    pub other: Map<String, Value>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ImportReport {
    /// Whether this only says what would happen.
    pub dry_run: bool,
    pub created: Vec<AgentId>,
    pub updated: Vec<AgentId>,
    /// The agents that Fleetbook has heard from, or imported, at least as lately as the file has.
    pub kept: Vec<AgentId>,
    pub warnings: Vec<String>,
}

impl ImportedAgent {
    /// `agent` as the other registry knew it. We have not heard it, so it is at best unconfirmed.
    pub fn over(&self, agent: Agent, now: Timestamp) -> Agent {
        let mut profile = Profile {
            task_id: self.task_id.clone(),
            task_title: self.task_title.clone(),
            imported: (!self.other.is_empty()).then(|| Metadata::from_members(&self.other)),
            ..Profile::empty(self.registered_at)
        };
        profile.register(&self.registration);
        let state = self.activity.map_or(PresenceState::Lapsed, |_| PresenceState::Unconfirmed);
        Agent {
            profile: Some(profile.into()),
            presence: Presence { state, reason: Signal::Imported, since: now },
            activity: self.activity.unwrap_or(Activity::Online),
            holds_lease: self.activity.is_some(),
            archived_at: None,
            merged_into: None,
            last_seen_at: Some(self.last_seen_at),
            ..agent
        }
    }
}
