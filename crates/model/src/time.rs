//! The two kinds of time: wall time for people to read, running time for judging silence.

use std::{fmt, ops::Add, str::FromStr, time::Duration};

use jiff::{
    civil::{DateTime, ISOWeekDate, Time},
    fmt::temporal::{DateTimePrinter, Pieces},
    tz::Offset,
};
use serde::{Deserialize, Serialize, Serializer};
use serde_with::DeserializeFromStr;
use utoipa::ToSchema;

/// A moment on the wall clock, in UTC.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, DeserializeFromStr, ToSchema,
)]
#[schema(value_type = String, format = DateTime)]
pub struct Timestamp(i64);

impl Timestamp {
    /// The clock gives milliseconds. The microseconds put moments in order, and keep imported ones whole.
    pub fn from_micros(micros: i64) -> Self {
        Self(micros.clamp(0, jiff::Timestamp::MAX.as_second() * 1_000_000))
    }

    pub fn from_millis(millis: i64) -> Self {
        Self::from_micros(millis.saturating_mul(1000))
    }

    /// Reads any ISO 8601 date, with or without a time. One with no zone is in UTC.
    pub fn from_iso(text: &str) -> Option<Self> {
        let (moment, offset) = match Pieces::parse(text) {
            Ok(it) => (
                DateTime::from_parts(it.date(), it.time().unwrap_or(Time::MIN)),
                it.to_numeric_offset(),
            ),
            Err(_) => (text.parse::<ISOWeekDate>().ok()?.date().into(), None),
        };
        let since_1970 = moment.duration_since(DateTime::constant(1970, 1, 1, 0, 0, 0, 0));
        let micros =
            since_1970.as_micros() - i128::from(offset.map_or(0, Offset::seconds)) * 1_000_000;
        micros.try_into().ok().map(Self::from_micros)
    }

    pub fn micros(self) -> i64 {
        self.0
    }

    pub fn millis(self) -> i64 {
        self.0 / 1000
    }

    pub fn day(self) -> Day {
        Day(self.0 / Day::MICROS)
    }

    /// The nearest moment after this one.
    pub fn next(self) -> Self {
        Self::from_micros(self.0 + 1)
    }

    /// The time since `earlier`, or zero if that is later.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_micros((self.0 - earlier.0).max(0).unsigned_abs())
    }

    /// As Python writes it: `2027-01-01T12:00:00.500000+00:00`, with no fraction for a whole second.
    pub fn with_offset(self) -> String {
        let mut text = self.with_digits(if self.0 % 1_000_000 == 0 { 0 } else { 6 });
        text.pop();
        text + "+00:00"
    }

    fn text(self) -> String {
        self.with_digits(if self.0 % 1000 == 0 { 3 } else { 6 })
    }

    fn with_digits(self, digits: u8) -> String {
        let moment = jiff::Timestamp::from_microsecond(self.0).unwrap_or_default();
        // The printer asks for more room than it takes.
        let mut text = String::with_capacity(64);
        let _ = DateTimePrinter::new().precision(Some(digits)).print_timestamp(&moment, &mut text);
        text
    }
}

impl Add<Duration> for Timestamp {
    type Output = Self;

    fn add(self, span: Duration) -> Self {
        let millis = i64::try_from(span.as_millis()).unwrap_or(i64::MAX);
        Self::from_micros(self.0.saturating_add(millis.saturating_mul(1000)))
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
        let moment: jiff::Timestamp = text.parse().map_err(|_| NotATimestamp)?;
        Ok(Self::from_micros(moment.as_microsecond()))
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text())
    }
}

/// A day in UTC, counted from 1970.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Day(pub i64);

impl Day {
    const MICROS: i64 = 24 * 60 * 60 * 1_000_000;

    pub fn monday(self) -> Self {
        // The count starts on a Thursday.
        Self(self.0 - (self.0 + 3) % 7)
    }

    pub fn first_of_month(self) -> Self {
        Self(self.0 + 1 - i64::from(self.date().day()))
    }

    fn date(self) -> jiff::civil::Date {
        let moment = jiff::Timestamp::from_microsecond(self.0 * Self::MICROS).unwrap_or_default();
        Offset::UTC.to_datetime(moment).date()
    }
}

impl fmt::Display for Day {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.date().fmt(formatter)
    }
}

impl FromStr for Day {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Timestamp::from_iso(text).map(Timestamp::day).ok_or("expected a day such as 2027-01-31")
    }
}

/// How long this server has been able to listen. It stands still while the server cannot.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct RunningTime(Duration);

impl RunningTime {
    /// The reading `span` ago, or the first one.
    pub fn before(self, span: Duration) -> Self {
        Self(self.0.saturating_sub(span))
    }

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
        assert_eq!((moment + Duration::MAX).to_string(), "9999-12-30T22:00:00.000Z");
        assert_eq!(moment.next().to_string(), "2027-01-01T13:14:27.700001Z");
        assert_eq!(moment.with_offset(), "2027-01-01T13:14:27.700000+00:00");
    }

    #[test]
    fn iso_times_are_read_in_each_form_that_python_takes() {
        let read = |text| Timestamp::from_iso(text).map(Timestamp::with_offset);
        for text in [
            "2019-12-30",
            "20191230",
            "2020-W01-1",
            "2019-12-30T00",
            "2019-12-30 00:00",
            "2019-12-30T02:00+0200",
            "2019-12-30T05:30:00,000000001+05:30",
            "2019-12-30T00:00:00Z",
        ] {
            assert_eq!(read(text).as_deref(), Some("2019-12-30T00:00:00+00:00"), "{text}");
        }
        for text in ["2020-01", "1577836800", " 2020-01-01", "last tuesday", "2020-02-30"] {
            assert_eq!(read(text), None, "{text}");
        }
        assert!(read("0001-01-01") < read("2001-01-01") && read("9999-12-31T23:59:59").is_some());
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
