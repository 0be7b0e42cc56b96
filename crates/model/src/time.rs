//! The two kinds of time: wall time for people to read, running time for judging silence.

use std::{fmt, ops::Add, str::FromStr, time::Duration};

use chrono::{DateTime, SecondsFormat};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use utoipa::ToSchema;

/// A moment on the wall clock, in UTC, to the millisecond.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ToSchema)]
#[schema(value_type = String, format = DateTime)]
pub struct Timestamp(i64);

impl Timestamp {
    /// The last moment of the year 9999, where RFC 3339 ends.
    const LAST_MILLIS: i64 = 253_402_300_799_999;

    pub fn from_millis(millis: i64) -> Self {
        Self(millis.clamp(0, Self::LAST_MILLIS))
    }

    pub fn millis(self) -> i64 {
        self.0
    }

    /// The time since `earlier`, or zero if that is later.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis((self.0 - earlier.0).max(0).unsigned_abs())
    }

    fn text(self) -> String {
        let moment = DateTime::from_timestamp_millis(self.0).unwrap_or_default();
        moment.to_rfc3339_opts(SecondsFormat::Millis, true)
    }
}

impl Add<Duration> for Timestamp {
    type Output = Self;

    fn add(self, span: Duration) -> Self {
        let millis = i64::try_from(span.as_millis()).unwrap_or(i64::MAX);
        Self::from_millis(self.0.saturating_add(millis))
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.text())
    }
}

#[derive(Debug, thiserror::Error)]
#[error("expected a time such as 2027-01-01T12:00:00Z")]
pub struct NotATimestamp;

impl FromStr for Timestamp {
    type Err = NotATimestamp;

    fn from_str(text: &str) -> Result<Self, NotATimestamp> {
        let moment = DateTime::parse_from_rfc3339(text).map_err(|_| NotATimestamp)?;
        Ok(Self::from_millis(moment.timestamp_millis()))
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text())
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

/// How long this server has been able to listen. It stands still while the server cannot.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct RunningTime(Duration);

impl RunningTime {
    pub fn since(self, earlier: Self) -> Duration {
        self.0.saturating_sub(earlier.0)
    }
}

/// Turns readings of a monotonic clock into [`RunningTime`].
///
/// The server winds it every [`RunningClock::TICK`], and it runs only two ticks on one winding.
/// So a pause of any length (a stopped process, a frozen virtual machine, a stalled database)
/// counts as two ticks at most, and every reader agrees on that before anyone has noticed it.
#[derive(Debug, Clone, Copy)]
pub struct RunningClock {
    wound_at: Duration,
    reading: RunningTime,
}

impl RunningClock {
    pub const TICK: Duration = Duration::from_millis(50);

    pub fn start(monotonic: Duration) -> Self {
        Self { wound_at: monotonic, reading: RunningTime::default() }
    }

    pub fn now(&self, monotonic: Duration) -> RunningTime {
        RunningTime(self.reading.0 + monotonic.saturating_sub(self.wound_at).min(Self::TICK * 2))
    }

    pub fn wind(&mut self, monotonic: Duration) {
        *self = Self { wound_at: monotonic, reading: self.now(monotonic) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn timestamps_are_written_in_utc_with_three_decimals() {
        let moment: Timestamp = "2027-01-01T14:14:27.7+01:00".parse().unwrap();
        assert_eq!(moment.to_string(), "2027-01-01T13:14:27.700Z");
        assert_eq!((moment + Duration::MAX).to_string(), "9999-12-31T23:59:59.999Z");
    }

    #[test]
    fn a_pause_counts_as_two_ticks_before_and_after_it_is_noticed() {
        let mut clock = RunningClock::start(Duration::ZERO);
        let after_pause = Duration::from_secs(900);
        let before_winding = clock.now(after_pause);
        clock.wind(after_pause);
        assert_eq!(before_winding.since(RunningTime::default()), RunningClock::TICK * 2);
        assert_eq!(clock.now(after_pause), before_winding);
    }
}
