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
        ProbePassed = "probe_passed",
        ProbeFailed = "probe_failed",
        Answered = "answered",
        BuiltIn = "built_in",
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
            (_, Signal::ProbePassed | Signal::Answered) => Alive,
            (_, Signal::ProbeFailed) => Lapsed,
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

/// Most of the fleet has timed out within minutes. The cause is more likely a network than they.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = MassSilence)]
pub struct Silence {
    pub silent: usize,
    /// How many held a lease, these among them.
    pub of: usize,
}

/// Whether so many of the agents that held a lease are `silent` that the cause may be ours.
pub fn is_mass_silence(silent: usize, of: usize) -> bool {
    silent >= 2 && silent * 100 >= of * 55
}

/// How steadily an agent has been beating. One that keeps lapsing must prove itself before a
/// heartbeat brings it back, so that it is not given work between its silences.
#[derive(Debug, Clone, Copy, Default)]
pub struct Steadiness {
    /// Beats in a row, each within the timeout of the one before.
    beats: u32,
    /// Lapses with no long run of beats between them.
    lapses: u32,
    /// When it last lapsed while it held a lease.
    fell_at: Option<RunningTime>,
}

impl Steadiness {
    const LAPSES_TO_FLAP: u32 = 3;
    const BEATS_TO_RETURN: u32 = 3;
    const BEATS_TO_FORGIVE: u32 = 10;
    const LATELY: Duration = Duration::from_secs(15 * 60);

    pub fn beat(&mut self, is_in_time: bool) {
        self.beats = if is_in_time { self.beats.saturating_add(1) } else { 1 };
        if self.beats >= Self::BEATS_TO_FORGIVE {
            self.lapses = 0;
        }
    }

    pub fn lapse(&mut self, held_lease: bool, now: RunningTime) {
        *self = Self {
            beats: 0,
            lapses: self.lapses + u32::from(held_lease),
            fell_at: held_lease.then_some(now),
        };
    }

    pub fn is_flapping(self) -> bool {
        self.lapses >= Self::LAPSES_TO_FLAP && self.beats < Self::BEATS_TO_RETURN
    }

    pub fn fell_lately(self, now: RunningTime) -> bool {
        self.fell_at.is_some_and(|at| now.since(at) < Self::LATELY)
    }
}
