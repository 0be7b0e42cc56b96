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
use serde::{Deserialize, Serialize};

use crate::clock::Clocks;

const MAX_DEATHS: u8 = 3;

#[derive(Default)]
pub(crate) struct Pulse(Mutex<Beat>);

/// What one replica tells the others of an agent's last sign of life. Their clocks have nothing in
/// common, so it is given by its age.
#[derive(Serialize, Deserialize)]
pub(crate) struct Hearing(u64, Timestamp);

#[derive(Default)]
struct Beat {
    /// When any replica last heard it, as far as we know.
    heard: Option<RunningTime>,
    /// When it was last given a whole timeout.
    graced: RunningTime,
    /// Whether we have told the leader that we have not heard it.
    is_doubted: bool,
    /// How many replicas have died since it was last heard.
    deaths: u8,
    last_seen_at: Option<Timestamp>,
    /// The last-seen time that the database has.
    stored_at: Option<Timestamp>,
    steadiness: Steadiness,
    last_probe: Option<Box<ProbeResult>>,
    /// Whether a call has failed since then.
    is_suspect: bool,
    /// Whether the other replicas have yet to learn of that probe.
    has_new_probe: bool,
    tool_bucket: Bucket,
}

impl Beat {
    fn is_overdue(&self, timeout: Duration, now: RunningTime) -> bool {
        self.is_doubted || is_overdue(self.graced.max(self.heard.unwrap_or_default()), timeout, now)
    }

    fn hear(&mut self, now: RunningTime, at: Timestamp) {
        (self.heard, self.last_seen_at, self.is_doubted) = (Some(now), Some(at), false);
        self.deaths = 0;
    }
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
        self.0.lock().hear(clocks.running(), at);
    }

    /// Records a heartbeat, unless it comes too late to be one that changes nothing.
    pub fn renew(&self, clocks: &Clocks, timeout: Duration, at: Timestamp) -> bool {
        let mut beat = self.0.lock();
        let now = clocks.running();
        let is_in_time = !beat.is_overdue(timeout, now);
        if is_in_time {
            beat.hear(now, at);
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
            let is_in_time = !beat.is_overdue(timeout, now);
            beat.steadiness.beat(is_in_time);
            beat.hear(now, at);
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
        beat.hear(clocks.running(), at);
        beat.stored_at = Some(at);
    }

    /// Gives the agent a whole timeout from now, without claiming to have heard it.
    pub fn grant_grace(&self, clocks: &Clocks, stored_at: Option<Timestamp>) {
        let mut beat = self.0.lock();
        (beat.graced, beat.is_doubted) = (clocks.running(), false);
        beat.stored_at = stored_at.or(beat.stored_at);
        beat.last_seen_at = beat.last_seen_at.max(stored_at);
    }

    /// A replica that has died may have heard it last, so it gets a whole timeout from now. But one
    /// that keeps dying must not keep it alive for ever.
    pub fn allow_for_death(&self, clocks: &Clocks) {
        let mut beat = self.0.lock();
        if beat.deaths < MAX_DEATHS {
            (beat.graced, beat.is_doubted, beat.deaths) =
                (clocks.running(), false, beat.deaths + 1);
        }
    }

    /// Whether it has really been heard in time. If not, its next heartbeat goes to the writer.
    pub fn vouch(&self, clocks: &Clocks, timeout: Duration) -> bool {
        let mut beat = self.0.lock();
        beat.is_doubted =
            beat.heard.is_none_or(|heard| is_overdue(heard, timeout, clocks.running()));
        !beat.is_doubted
    }

    pub fn hearing(&self, clocks: &Clocks) -> Option<Hearing> {
        let beat = self.0.lock();
        Some(Hearing(clocks.running().since(beat.heard?).as_millis() as u64, beat.last_seen_at?))
    }

    /// Takes what another replica has heard, and will store.
    pub fn learn(&self, clocks: &Clocks, timeout: Duration, Hearing(age, at): Hearing) {
        let mut beat = self.0.lock();
        let then = clocks.running().before(Duration::from_millis(age));
        if beat.heard.is_none_or(|heard| heard <= then) {
            let is_in_time = !beat.is_overdue(timeout, then);
            beat.steadiness.beat(is_in_time);
            beat.hear(then, at);
            beat.stored_at = Some(at);
        }
    }

    pub fn probe_learn(&self, result: Option<ProbeResult>, is_suspect: bool) {
        let mut beat = self.0.lock();
        (beat.last_probe, beat.is_suspect) =
            (result.map(Box::new).or(beat.last_probe.take()), is_suspect);
    }

    /// Whether it has been probed since this was last asked.
    pub fn take_new_probe(&self) -> bool {
        std::mem::take(&mut self.0.lock().has_new_probe)
    }

    pub fn probed(&self, result: ProbeResult) {
        let mut beat = self.0.lock();
        (beat.last_probe, beat.is_suspect, beat.has_new_probe) = (Some(result.into()), false, true);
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
        beat.is_overdue(timeout, now())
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
