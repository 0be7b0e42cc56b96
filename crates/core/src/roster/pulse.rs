//! When an agent was last heard. This is all that an unchanged heartbeat touches.
//!
//! A heartbeat and a sweep both read the clock while they hold the pulse. So once a sweep has
//! found an agent overdue, no heartbeat can renew it here: it goes to the writer, after the lapse.

use std::{sync::Arc, time::Duration};

use fleetbook_model::{
    presence::{Steadiness, is_overdue},
    probe::ProbeResult,
    time::{RunningTime, Timestamp},
    tools::Bucket,
};
use parking_lot::Mutex;

use crate::clock::Clocks;

#[derive(Default)]
pub(crate) struct Pulse(Mutex<Beat>);

#[derive(Default)]
struct Beat {
    heard: RunningTime,
    last_seen_at: Option<Timestamp>,
    /// The last-seen time that the database has.
    stored_at: Option<Timestamp>,
    steadiness: Steadiness,
    last_probe: Option<Box<ProbeResult>>,
    /// Whether a call has failed since then.
    is_suspect: bool,
    tool_bucket: Bucket,
}

impl Pulse {
    /// For an agent that another registry last heard `at`. It is a new pulse, since the old one
    /// would keep the change if the import failed.
    pub fn imported(clocks: &Clocks, at: Timestamp) -> Arc<Self> {
        let pulse = Arc::<Self>::default();
        pulse.grant_grace(clocks, Some(at));
        pulse
    }

    /// Records a sign of life in the writer, where no sweep can be halfway through.
    pub fn hear(&self, clocks: &Clocks, at: Timestamp) {
        let mut beat = self.0.lock();
        (beat.heard, beat.last_seen_at) = (clocks.running(), Some(at));
    }

    /// Records a heartbeat, unless it comes too late to be one that changes nothing.
    pub fn renew(&self, clocks: &Clocks, timeout: Duration, at: Timestamp) -> bool {
        let mut beat = self.0.lock();
        let now = clocks.running();
        let is_in_time = !is_overdue(beat.heard, timeout, now);
        if is_in_time {
            (beat.heard, beat.last_seen_at) = (now, Some(at));
            beat.steadiness.beat(true);
        }
        is_in_time
    }

    /// Records a heartbeat from an agent that has lapsed, and says whether it must go on beating
    /// before it counts as back.
    pub fn holds_back(&self, clocks: &Clocks, timeout: Duration, at: Timestamp) -> bool {
        let mut beat = self.0.lock();
        if beat.steadiness.is_flapping() {
            let now = clocks.running();
            let is_in_time = !is_overdue(beat.heard, timeout, now);
            beat.steadiness.beat(is_in_time);
            (beat.heard, beat.last_seen_at) = (now, Some(at));
        }
        beat.steadiness.is_flapping()
    }

    pub fn lapse(&self, clocks: &Clocks, held_lease: bool) {
        self.0.lock().steadiness.lapse(held_lease, clocks.running());
    }

    pub fn steadiness(&self) -> Steadiness {
        self.0.lock().steadiness
    }

    /// Records a sign of life that the writer is storing with the agent.
    pub fn restart(&self, clocks: &Clocks, at: Timestamp) {
        let mut beat = self.0.lock();
        (beat.heard, beat.last_seen_at, beat.stored_at) = (clocks.running(), Some(at), Some(at));
    }

    /// Gives the agent a whole timeout from now, without claiming to have heard it.
    pub fn grant_grace(&self, clocks: &Clocks, stored_at: Option<Timestamp>) {
        let mut beat = self.0.lock();
        (beat.heard, beat.stored_at) = (clocks.running(), stored_at);
        beat.last_seen_at = beat.last_seen_at.max(stored_at);
    }

    pub fn probed(&self, result: ProbeResult) {
        let mut beat = self.0.lock();
        (beat.last_probe, beat.is_suspect) = (Some(result.into()), false);
    }

    pub fn last_probe(&self) -> Option<ProbeResult> {
        self.0.lock().last_probe.as_deref().cloned()
    }

    pub fn suspect(&self) {
        self.0.lock().is_suspect = true;
    }

    pub fn is_suspect(&self) -> bool {
        self.0.lock().is_suspect
    }

    pub fn tool_bucket(&self) -> Bucket {
        self.0.lock().tool_bucket
    }

    pub fn tool_bucket_set(&self, bucket: Bucket) {
        self.0.lock().tool_bucket = bucket;
    }

    pub fn is_overdue(&self, timeout: Duration, now: impl FnOnce() -> RunningTime) -> bool {
        let beat = self.0.lock();
        is_overdue(beat.heard, timeout, now())
    }

    pub fn last_seen_at(&self) -> Option<Timestamp> {
        self.0.lock().last_seen_at
    }

    /// The last-seen time, if the database lacks it.
    pub fn unstored(&self) -> Option<Timestamp> {
        let beat = self.0.lock();
        beat.last_seen_at.filter(|at| Some(*at) != beat.stored_at)
    }

    pub fn mark_stored(&self, at: Timestamp) {
        self.0.lock().stored_at = Some(at);
    }
}
