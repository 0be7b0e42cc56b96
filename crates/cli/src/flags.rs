//! Values that flags take, and the query parameters that they become.

use std::time::Duration;

use fleetbook_model::time::Timestamp;

use crate::text;

/// Reads a time, or how long ago it was.
pub fn moment(given: &str) -> Result<Timestamp, &'static str> {
    let ago = |span: Duration| {
        let span = i64::try_from(span.as_micros()).unwrap_or(i64::MAX);
        Timestamp::from_micros(text::now().micros().saturating_sub(span))
    };
    Timestamp::from_iso(given)
        .or_else(|| humantime::parse_duration(given).ok().map(ago))
        .ok_or("expected a time such as 2027-01-01T12:00Z, or a span such as 2h")
}

pub fn parameter(
    name: &'static str,
    value: Option<impl ToString>,
) -> (&'static str, Option<String>) {
    (name, value.map(|value| value.to_string()))
}

/// A parameter that takes a comma list, and is left out if that is empty.
pub fn any_of(name: &'static str, values: &[impl ToString]) -> (&'static str, Option<String>) {
    let values: Vec<_> = values.iter().map(ToString::to_string).collect();
    (name, (!values.is_empty()).then(|| values.join(",")))
}

#[derive(clap::Args)]
pub struct Span {
    /// Only from this time on, or from this long ago, such as 2h
    #[arg(long, value_name = "TIME", value_parser = moment)]
    pub since: Option<Timestamp>,

    /// Only before this time, or before this long ago
    #[arg(long, value_name = "TIME", value_parser = moment)]
    pub until: Option<Timestamp>,
}
