//! What each server does for itself.

use std::time::Duration;

use fleetbook_store::Progress;

use super::{Job, Schedule};
use crate::{Error, Fleet};

const FLUSH_INTERVAL: Duration = Duration::from_secs(5);
/// The flush is also how the other replicas learn of heartbeats, and of answers under way.
const FLUSH_INTERVAL_WITH_PEERS: Duration = Duration::from_secs(1);

/// Lets running time pass, but only while the database keeps up: an agent that is waiting for
/// our reply is silent because of us.
pub(super) struct Winder {
    fleet: Fleet,
    seen: [Progress; 3],
}

impl Winder {
    pub fn new(fleet: &Fleet) -> Self {
        Self { fleet: fleet.clone(), seen: Default::default() }
    }
}

impl Job for Winder {
    async fn tick(&mut self) -> Result<(), Error> {
        let now = self.fleet.progress();
        if !now.iter().zip(self.seen).any(|(now, earlier)| now.is_stalled_since(earlier)) {
            self.fleet.0.shared.clocks.wind();
        }
        self.seen = now;
        Ok(())
    }
}

/// Keeps up with the other replicas while no request makes us, and stays one of them.
pub(super) struct Follower {
    fleet: Fleet,
    sweep: Schedule,
    /// The epoch that has been settled in.
    epoch: u32,
}

impl Follower {
    pub fn new(fleet: &Fleet, sweep_interval: Duration) -> Self {
        let (sweep, epoch) = (Schedule::new(fleet, sweep_interval), fleet.state().epoch);
        Self { fleet: fleet.clone(), sweep, epoch }
    }
}

impl Job for Follower {
    async fn tick(&mut self) -> Result<(), Error> {
        let fleet = &self.fleet;
        let (is_due, is_failing) = (self.sweep.take_if_due(fleet), !fleet.is_healthy());
        if is_due || is_failing || fleet.has_peers() {
            fleet.refresh().await?;
        }
        // Running time stands still until the database is seen to work, so someone must try.
        if is_failing {
            fleet.0.reader.head().await?;
        }
        if is_failing || !fleet.state().is_member() {
            fleet.maintain(|_| Ok(())).await?;
        }
        let epoch = fleet.state().epoch;
        if epoch != self.epoch {
            tracing::warn!(
                "This server had been given up, or its database restored, and has joined again"
            );
            fleet.settle_in().await?;
            self.epoch = epoch;
        }
        fleet.roll_call_answer().await?;
        if is_due {
            fleet.calls_sweep().await?;
        }
        Ok(())
    }
}

pub(super) struct Flusher {
    fleet: Fleet,
    flush: Schedule,
}

impl Flusher {
    pub fn new(fleet: &Fleet) -> Self {
        Self { fleet: fleet.clone(), flush: Schedule::new(fleet, FLUSH_INTERVAL) }
    }
}

impl Job for Flusher {
    async fn tick(&mut self) -> Result<(), Error> {
        let has_peers = self.fleet.has_peers();
        self.flush.interval = if has_peers { FLUSH_INTERVAL_WITH_PEERS } else { FLUSH_INTERVAL };
        if self.flush.take_if_due(&self.fleet) {
            self.fleet.0.shared.bells.forget_unused();
            self.fleet.last_seen_flush().await?;
            if has_peers {
                self.fleet.progress_share().await?;
            }
        }
        Ok(())
    }
}
