//! What the writer's thread and the request handlers both use.

use std::{
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
    time::Duration,
};

use arc_swap::ArcSwap;
use fleetbook_model::{agent::Agent, event::EventKind, probe::Failures, time::RunningTime};
use fleetbook_store::{
    Sharing,
    tables::{LoggedEvent, StoredKey},
};
use tokio::sync::watch;

use crate::{
    GivenModel, SealingKey,
    broker::Bells,
    calls::{GrantKey, Telemetry},
    clock::Clocks,
    roster::Few,
    state::State,
    watch::Feed,
};

pub(crate) struct Shared {
    pub state: ArcSwap<State>,
    pub feed: Feed,
    pub bells: Bells,
    /// Rung when a mission changes, or an approval is settled.
    pub mission_bell: watch::Sender<()>,
    /// As [`State::term`].
    pub term: watch::Sender<Option<u32>>,
    pub sharing: Sharing,
    pub is_leaving: AtomicBool,
    pub local_key: OnceLock<StoredKey>,
    pub clocks: Clocks,
    /// For how many milliseconds other servers have watched this fleet while we have not.
    pub(super) watched_before: AtomicU64,
    pub(super) timeout: Option<Duration>,
    pub(super) probe_interval: Option<Duration>,
    pub master_key: SealingKey,
    pub grant_key: GrantKey,
    pub telemetry: Telemetry,
    pub model: Option<GivenModel>,
}

impl Shared {
    /// With no `events`, those that led to `state` are not known.
    pub fn publish(&self, mut state: State, events: Option<Vec<LoggedEvent>>) {
        let is_for_missions = |it: &LoggedEvent| {
            matches!(it.kind, EventKind::MissionChanged | EventKind::ApprovalSettled)
        };
        let moves_missions = events.as_ref().is_none_or(|all| all.iter().any(is_for_missions));
        let (has_events, term) = (events.as_ref().is_none_or(|all| !all.is_empty()), state.term());
        if has_events {
            self.feed.extend(events.unwrap_or_default());
        }
        state.publish();
        self.state.store(Arc::new(state));
        if has_events {
            self.feed.wake();
        }
        let is_new_term = self.term.send_if_modified(|last| std::mem::replace(last, term) != term);
        if moves_missions || is_new_term {
            self.mission_bell.send_replace(());
        }
    }

    /// In milliseconds, over all runs.
    pub fn watched_time(&self) -> u64 {
        self.watched_before.load(Ordering::Relaxed) + self.running_millis()
    }

    pub fn watched_time_raise(&self, to: u64) {
        self.watched_before.fetch_max(to.saturating_sub(self.running_millis()), Ordering::Relaxed);
    }

    fn running_millis(&self) -> u64 {
        self.clocks.running().since(RunningTime::default()).as_millis() as u64
    }

    /// How long `agent` may be silent.
    pub fn timeout_of(&self, state: &State, agent: &Agent) -> Duration {
        let own = agent.card().and_then(|card| card.heartbeat_timeout());
        let timeout = own.unwrap_or_else(|| self.usual_timeout(state));
        let is_probed = agent.card.is_some() && state.roster.is_among(Few::Probed, agent);
        if is_probed {
            timeout.max(Failures::least_timeout(self.probe_interval(state)))
        } else {
            timeout
        }
    }

    pub fn usual_timeout(&self, state: &State) -> Duration {
        self.timeout.unwrap_or(state.settings().presence_timeout)
    }

    pub fn probe_interval(&self, state: &State) -> Duration {
        self.probe_interval.unwrap_or(state.settings().calls.probe_interval)
    }
}
