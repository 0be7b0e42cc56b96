//! Where a reader has got to in the event log.

use std::{fmt, str::FromStr};

use serde_with::{DeserializeFromStr, SerializeDisplay};
use utoipa::ToSchema;

/// A place in the event log, written `EPOCH-NUMBER`.
///
/// Numbers have no gaps. The epoch is drawn by the server run that wrote the event, so after a
/// backup is restored, an old cursor cannot be mistaken for a new event with the same number.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub struct EventCursor {
    pub epoch: u32,
    pub number: i64,
}

impl utoipa::PartialSchema for EventCursor {
    fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
        String::schema()
    }
}

impl ToSchema for EventCursor {}

impl fmt::Display for EventCursor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:08x}-{}", self.epoch, self.number)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("expected a cursor from an event or from a list's `events_cursor`")]
pub struct NotACursor;

impl FromStr for EventCursor {
    type Err = NotACursor;

    fn from_str(text: &str) -> Result<Self, NotACursor> {
        let (epoch, number) = text.split_once('-').ok_or(NotACursor)?;
        let epoch = u32::from_str_radix(epoch, 16).map_err(|_| NotACursor)?;
        let number = number.parse().ok().filter(|number| *number >= 0).ok_or(NotACursor)?;
        Ok(Self { epoch, number })
    }
}
