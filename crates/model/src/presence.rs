//! The one state machine that decides whether an agent is alive.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::time::{RunningTime, Timestamp};

/// Whether an agent is alive, since when, and why we think so.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Presence {
    pub state: PresenceState,
    pub reason: Signal,
    pub since: Timestamp,
}

words! {
    /// `unconfirmed` was alive when the server last ran, and has not been heard from since.
    PresenceState { Unseen = "unseen", Alive = "alive", Unconfirmed = "unconfirmed", Lapsed = "lapsed" }
}

words! {
    /// What last changed an agent's presence.
    Signal {
        NeverHeard = "never_heard",
        Registered = "registered",
        Heartbeat = "heartbeat",
        Wrote = "wrote",
        ServerRestarted = "server_restarted",
        TimedOut = "timed_out",
        Deregistered = "deregistered",
        Exited = "exited",
        Imported = "imported",
    }
}

words! {
    /// What an agent last said it was doing.
    Activity { Online = "online", Busy = "busy", Idle = "idle" }
}

words! {
    /// Whether an agent is allowed to act.
    Standing { Active = "active", Disabled = "disabled", Frozen = "frozen" }
}

impl Presence {
    pub fn unseen(at: Timestamp) -> Self {
        Self { state: PresenceState::Unseen, reason: Signal::NeverHeard, since: at }
    }

    /// The presence after `signal`. A signal that leaves the state as it is changes nothing.
    pub fn after(self, signal: Signal, at: Timestamp) -> Self {
        use PresenceState::{Alive, Lapsed, Unconfirmed};
        let state = match (self.state, signal) {
            (_, Signal::Registered | Signal::Heartbeat | Signal::Wrote) => Alive,
            (Alive, Signal::ServerRestarted) => Unconfirmed,
            (Alive | Unconfirmed, Signal::TimedOut | Signal::Deregistered | Signal::Exited) => {
                Lapsed
            }
            (state, _) => state,
        };
        if state == self.state { self } else { Self { state, reason: signal, since: at } }
    }

    /// Whether the agent counts as there: it is found by discovery, and can time out.
    pub fn is_live(self) -> bool {
        matches!(self.state, PresenceState::Alive | PresenceState::Unconfirmed)
    }
}

/// Whether an agent last heard at `heard` has been silent for its whole `timeout`.
pub fn is_overdue(heard: RunningTime, timeout: Duration, now: RunningTime) -> bool {
    now.since(heard) >= timeout
}
