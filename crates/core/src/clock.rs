//! The only place that reads the time.

use std::{
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use fleetbook_model::time::{RunningClock, RunningTime, Timestamp};
use parking_lot::Mutex;

/// A pair of clocks. Tests supply their own.
pub trait Clock: Send + Sync + 'static {
    /// The time since some fixed moment. It never goes back.
    fn monotonic(&self) -> Duration;

    fn wall(&self) -> Timestamp;
}

pub struct SystemClock(Instant);

impl Default for SystemClock {
    fn default() -> Self {
        Self(Instant::now())
    }
}

impl Clock for SystemClock {
    fn monotonic(&self) -> Duration {
        self.0.elapsed()
    }

    #[expect(clippy::disallowed_methods, reason = "this is the clock module")]
    fn wall(&self) -> Timestamp {
        Timestamp::from_millis(0)
            + SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
    }
}

/// The fleet's clocks, with the running time derived from the monotonic one.
pub(crate) struct Clocks {
    clock: Arc<dyn Clock>,
    running: Mutex<RunningClock>,
    last_stamp: Mutex<Timestamp>,
}

impl Clocks {
    pub fn start(clock: Arc<dyn Clock>) -> Self {
        Self {
            running: Mutex::new(RunningClock::start(clock.monotonic())),
            last_stamp: Mutex::new(Timestamp::from_millis(0)),
            clock,
        }
    }

    pub fn wall(&self) -> Timestamp {
        self.clock.wall()
    }

    pub fn stamp(&self, now: Timestamp) -> Timestamp {
        let mut last = self.last_stamp.lock();
        *last = now.max(last.next());
        *last
    }

    pub fn last_stamp(&self) -> Timestamp {
        *self.last_stamp.lock()
    }

    pub fn running(&self) -> RunningTime {
        self.running.lock().now(self.clock.monotonic())
    }

    pub fn wind(&self) {
        self.running.lock().wind(self.clock.monotonic());
    }
}
