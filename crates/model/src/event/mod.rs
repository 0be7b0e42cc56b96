//! Events: the ordered record of every change of state.

mod cursor;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::cursor::{EventCursor, NotACursor};
use crate::{
    access::{Ability, Actor, Role},
    board::{
        Claim, TaskId, TaskStatus,
        request::{EdgeEnds, TaskComplete},
    },
    gate::Switch,
    identity::{AgentId, AgentUuid},
    key::Key,
    mail::Approval,
    mission::MissionNews,
    notes::NoteEdge,
    time::Timestamp,
    tools::ServerSlug,
    vault::HeldCredential,
    view::AgentSummary,
};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Event {
    pub cursor: EventCursor,
    #[serde(rename = "type")]
    pub kind: EventKind,
    pub at: Timestamp,
    /// The name of the key behind the change, or `fleetbook` for the server's own.
    pub actor: String,
    /// The agent after the change; for `agent.removed`, as it last was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<AgentSummary>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<Key>,
    /// The fleet's new revision, for `fleet.applied`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<i64>,
    /// For what happened on the board.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub board: Option<Box<BoardChange>>,
    /// Without its message's payload.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<Box<Approval>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub switch: Option<Box<Switch>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credential: Option<Box<HeldCredential>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<ServerSlug>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mission: Option<Box<MissionNews>>,
    /// The team that the key, approval, switch, credential or server belongs to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub team: Option<String>,
}

impl Event {
    pub fn team(&self) -> Option<&str> {
        self.team.as_deref().or(self.agent.as_ref().and_then(|agent| agent.team.as_deref()))
    }
}

/// Each kind of event fills in the fields that apply to it.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct BoardChange {
    /// The agent that did it; for `claim.expired`, the one that held the claim.
    pub by: AgentId,
    pub task_id: Option<TaskId>,
    /// Of a new task or a note, or the name that an agent gave.
    pub title: Option<String>,
    pub updated_at: Option<Timestamp>,
    pub claim: Option<Claim>,
    /// Why a task was cancelled. For `claim.expired`: `ttl`, or `lease_ended`.
    pub reason: Option<String>,
    pub completion: Option<TaskComplete>,
    pub prior_status: Option<TaskStatus>,
    pub prior_outcome: Option<String>,
    pub finding_id: Option<String>,
    /// The note that changed, or that a finding links to.
    pub note_id: Option<String>,
    pub path: Option<String>,
    pub tags: Option<Vec<String>>,
    pub task_edge: Option<EdgeEnds>,
    pub note_edge: Option<NoteEdge>,
    /// The authors of the private notes that this tells of. Only who may read those is sent it.
    /// It is empty if an author is not on the roster.
    pub private_to: Option<Vec<AgentId>>,
    /// Their UUIDs, which tell them from later agents with the same ids.
    pub private_uuids: Option<Vec<AgentUuid>>,
    /// The duplicate, and the agent that now has its history.
    #[schema(value_type = Option<Vec<AgentId>>)]
    pub merged: Option<[AgentId; 2]>,
}

impl BoardChange {
    pub fn by(agent: &AgentId) -> Self {
        Self { by: agent.clone(), ..Self::default() }
    }
}

words! {
    EventKind {
        AgentCreated = "agent.created",
        AgentRegistered = "agent.registered",
        AgentUpdated = "agent.updated",
        AgentAlive = "agent.alive",
        AgentUnconfirmed = "agent.unconfirmed",
        AgentLapsed = "agent.lapsed",
        AgentCardChanged = "agent.card_changed",
        AgentDisabled = "agent.disabled",
        AgentEnabled = "agent.enabled",
        AgentDeregistered = "agent.deregistered",
        AgentRemoved = "agent.removed",
        AgentArchived = "agent.archived",
        TaskCreated = "task.created",
        TaskUpdated = "task.updated",
        TaskClaimed = "task.claimed",
        TaskReleased = "task.released",
        TaskCompleted = "task.completed",
        TaskCancelled = "task.cancelled",
        TaskReopened = "task.reopened",
        TaskLinked = "task.linked",
        TaskUnlinked = "task.unlinked",
        ClaimRenewed = "claim.renewed",
        ClaimExpired = "claim.expired",
        FindingPosted = "finding.posted",
        NoteCreated = "note.created",
        NoteUpdated = "note.updated",
        NoteDeleted = "note.deleted",
        NoteEdgeUpserted = "edge.upserted",
        BoardImported = "board.imported",
        BoardReattributed = "board.reattributed",
        ApprovalRequested = "approval.requested",
        ApprovalMoved = "approval.moved",
        ApprovalSettled = "approval.settled",
        MissionChanged = "mission.changed",
        SwitchSet = "switch.set",
        SwitchLifted = "switch.lifted",
        WebhookChanged = "webhook.changed",
        ServerSet = "server.set",
        ServerRemoved = "server.removed",
        ServerListed = "server.tools_changed",
        ServerAccepted = "server.tools_accepted",
        CredentialSet = "credential.set",
        CredentialDeleted = "credential.deleted",
        VaultResealed = "vault.resealed",
        KeyIssued = "key.issued",
        KeyShortened = "key.shortened",
        KeyRevoked = "key.revoked",
        KeyRemoved = "key.removed",
        FleetApplied = "fleet.applied",
        SpawnSequenceMoved = "spawn.sequence_moved",
    }
}

/// The part of the state that an event changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Topic {
    Agent,
    Key,
    Fleet,
    Task,
    Note,
    /// Findings and the edges between notes, which are not kept in memory.
    Log,
    /// Any number of tasks and notes.
    Board,
    Approval,
    Mission,
    /// The stop switches, the webhook, the vault and the MCP servers.
    Control,
}

impl EventKind {
    pub fn topic(self) -> Topic {
        match self {
            Self::KeyIssued | Self::KeyShortened | Self::KeyRevoked | Self::KeyRemoved => {
                Topic::Key
            }
            Self::FleetApplied | Self::SpawnSequenceMoved => Topic::Fleet,
            Self::AgentCreated
            | Self::AgentRegistered
            | Self::AgentUpdated
            | Self::AgentAlive
            | Self::AgentUnconfirmed
            | Self::AgentLapsed
            | Self::AgentCardChanged
            | Self::AgentDisabled
            | Self::AgentEnabled
            | Self::AgentDeregistered
            | Self::AgentArchived
            | Self::AgentRemoved => Topic::Agent,
            Self::TaskCreated
            | Self::TaskUpdated
            | Self::TaskClaimed
            | Self::TaskReleased
            | Self::TaskCompleted
            | Self::TaskCancelled
            | Self::TaskReopened
            | Self::TaskLinked
            | Self::TaskUnlinked
            | Self::ClaimRenewed
            | Self::ClaimExpired => Topic::Task,
            Self::NoteCreated | Self::NoteUpdated | Self::NoteDeleted => Topic::Note,
            Self::FindingPosted | Self::NoteEdgeUpserted => Topic::Log,
            Self::BoardImported | Self::BoardReattributed => Topic::Board,
            Self::ApprovalRequested | Self::ApprovalMoved | Self::ApprovalSettled => {
                Topic::Approval
            }
            Self::MissionChanged => Topic::Mission,
            Self::SwitchSet
            | Self::SwitchLifted
            | Self::WebhookChanged
            | Self::CredentialSet
            | Self::CredentialDeleted
            | Self::VaultResealed
            | Self::ServerSet
            | Self::ServerRemoved
            | Self::ServerListed
            | Self::ServerAccepted => Topic::Control,
        }
    }

    /// Whether the audit log gets an entry for each such event. Approvals write their own, and
    /// agents' everyday reports and their work on the board get none.
    pub fn is_administrative(self) -> bool {
        matches!(self.topic(), Topic::Key | Topic::Fleet | Topic::Board | Topic::Control)
            || matches!(self, Self::AgentCardChanged | Self::AgentRemoved | Self::AgentArchived)
            || matches!(self, Self::AgentDisabled | Self::AgentEnabled)
    }

    /// Whether a call that was allowed before such an event may be allowed no longer.
    pub fn may_revoke(self) -> bool {
        matches!(
            self,
            Self::KeyRevoked
                | Self::KeyRemoved
                | Self::SwitchSet
                | Self::FleetApplied
                | Self::AgentCardChanged
                | Self::AgentDisabled
                | Self::AgentRemoved
        )
    }

    /// Whether `actor` may see such an event, if it is about one of its teams.
    pub fn is_for(self, actor: Actor) -> bool {
        match self.topic() {
            Topic::Agent => true,
            Topic::Approval => actor.may(Ability::Oversee) || actor.role() == Role::Approver,
            Topic::Key | Topic::Control => actor.may(Ability::Oversee),
            Topic::Fleet | Topic::Mission => actor.may(Ability::FleetRead),
            Topic::Task | Topic::Note | Topic::Log | Topic::Board => actor.may(Ability::BoardRead),
        }
    }

    /// All teams share the board.
    pub fn is_of_board(self) -> bool {
        matches!(self.topic(), Topic::Task | Topic::Note | Topic::Log | Topic::Board)
    }
}
