//! Events: the ordered record of every change of state.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use utoipa::ToSchema;

use crate::{access::Ability, key::Key, time::Timestamp, view::AgentSummary};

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
        AgentDeregistered = "agent.deregistered",
        AgentRemoved = "agent.removed",
        KeyIssued = "key.issued",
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
}

impl EventKind {
    pub fn topic(self) -> Topic {
        match self {
            Self::KeyIssued | Self::KeyRevoked | Self::KeyRemoved => Topic::Key,
            Self::FleetApplied | Self::SpawnSequenceMoved => Topic::Fleet,
            Self::AgentCreated
            | Self::AgentRegistered
            | Self::AgentUpdated
            | Self::AgentAlive
            | Self::AgentUnconfirmed
            | Self::AgentLapsed
            | Self::AgentCardChanged
            | Self::AgentDeregistered
            | Self::AgentRemoved => Topic::Agent,
        }
    }

    /// What a watcher must be able to do to see such an event.
    pub fn ability(self) -> Ability {
        if self.topic() == Topic::Agent { Ability::RosterRead } else { Ability::FleetRead }
    }
}

/// A place in the event log, written `EPOCH-NUMBER`.
///
/// Numbers have no gaps. The epoch is drawn by the server run that wrote the event, so after a
/// backup is restored, an old cursor cannot be mistaken for a new event with the same number.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct EventCursor {
    pub epoch: u32,
    pub number: i64,
}

impl utoipa::PartialSchema for EventCursor {
    fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
        String::schema()
    }
}

impl ToSchema for EventCursor {}

impl fmt::Display for EventCursor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:08x}-{}", self.epoch, self.number)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("expected a cursor from an event or from a list's `events_cursor`")]
pub struct NotACursor;

impl FromStr for EventCursor {
    type Err = NotACursor;

    fn from_str(text: &str) -> Result<Self, NotACursor> {
        let (epoch, number) = text.split_once('-').ok_or(NotACursor)?;
        let epoch = u32::from_str_radix(epoch, 16).map_err(|_| NotACursor)?;
        let number = number.parse().ok().filter(|number| *number >= 0).ok_or(NotACursor)?;
        Ok(Self { epoch, number })
    }
}

impl Serialize for EventCursor {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for EventCursor {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
