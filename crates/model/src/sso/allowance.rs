//! A bound on the work that people without a key can cause.

use std::time::Duration;

use crate::time::Timestamp;

/// So many turns in each minute.
#[derive(Debug, Default)]
pub struct Allowance {
    since: Option<Timestamp>,
    taken: usize,
    denied: usize,
}

impl Allowance {
    const SPAN: Duration = Duration::from_secs(60);

    /// Takes a turn if fewer than `limit` are taken, and says how many were denied since the last.
    pub fn take(&mut self, limit: usize, now: Timestamp) -> Option<usize> {
        if !self.since.is_some_and(|since| (since..since + Self::SPAN).contains(&now)) {
            (self.since, self.taken) = (Some(now), 0);
        }
        if self.taken >= limit {
            self.denied += 1;
            return None;
        }
        self.taken += 1;
        Some(std::mem::take(&mut self.denied))
    }
}
