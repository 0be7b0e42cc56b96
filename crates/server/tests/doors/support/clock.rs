//! A pair of clocks that move only when a test moves them.

use std::{
    sync::atomic::{AtomicI64, AtomicU64, Ordering::SeqCst},
    time::Duration,
};

use fleetbook_core::clock::Clock;
use fleetbook_model::time::Timestamp;

pub struct ManualClock {
    monotonic_millis: AtomicU64,
    wall_millis: AtomicI64,
}

impl ManualClock {
    pub fn at(wall: Timestamp) -> Self {
        Self { monotonic_millis: 0.into(), wall_millis: wall.millis().into() }
    }

    /// Lets time pass that the server sleeps through.
    pub fn jump(&self, span: Duration) {
        self.monotonic_millis.fetch_add(span.as_millis() as u64, SeqCst);
        self.wall_millis.fetch_add(span.as_millis() as i64, SeqCst);
    }

    /// Sets the wall clock forward or back, while no time passes.
    pub fn step_wall(&self, hours: i64) {
        self.wall_millis.fetch_add(hours * 60 * 60 * 1000, SeqCst);
    }
}

impl Clock for ManualClock {
    fn monotonic(&self) -> Duration {
        Duration::from_millis(self.monotonic_millis.load(SeqCst))
    }

    fn wall(&self) -> Timestamp {
        Timestamp::from_millis(self.wall_millis.load(SeqCst))
    }
}
