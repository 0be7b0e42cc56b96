//! Rate limits and circuit breakers. Times are running time.

use std::time::Duration;

use super::ServerSpec;
use crate::time::RunningTime;

/// When the calls so far will have been paid off.
#[derive(Debug, Clone, Copy, Default)]
pub struct Bucket(Duration);

impl Bucket {
    /// The bucket after one more call, or how long to wait before that.
    pub fn after(
        self,
        per_minute: Option<u64>,
        burst: Option<u64>,
        now: RunningTime,
    ) -> Result<Self, Duration> {
        let Some(per_minute) = per_minute else { return Ok(self) };
        let (cost, now) =
            (Duration::from_secs(60) / per_minute as u32, now.since(RunningTime::default()));
        let next = self.0.max(now) + cost;
        let wait = next.saturating_sub(now + cost * burst.unwrap_or(per_minute) as u32);
        if wait.is_zero() { Ok(Self(next)) } else { Err(wait) }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Breaker {
    failures: u64,
    /// When it last failed, or was last given a try while open.
    since: RunningTime,
}

impl Breaker {
    /// Lets a call through, or says how long to wait. After its rest, one call tries the server.
    pub fn admit(&mut self, spec: &ServerSpec, now: RunningTime) -> Result<(), Duration> {
        if self.is_open(spec) {
            let wait = spec.breaker_rest().saturating_sub(now.since(self.since));
            if !wait.is_zero() {
                return Err(wait);
            }
            self.since = now;
        }
        Ok(())
    }

    /// A tool's own error is an answer.
    pub fn count(&mut self, has_answered: bool, now: RunningTime) {
        *self = Self { failures: if has_answered { 0 } else { self.failures + 1 }, since: now };
    }

    pub fn is_open(self, spec: &ServerSpec) -> bool {
        self.failures >= spec.breaker_limit()
    }
}
