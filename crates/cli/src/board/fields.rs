//! Values that several board commands read or print in the same way.

use std::time::Duration;

use fleetbook_model::{input, time::Timestamp};
use serde_json::{Map, Value};

use super::session::Query;
use crate::{output, text};

#[derive(clap::Args)]
pub struct Metadata {
    /// A value in the metadata, read as JSON if it can be; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = member)]
    meta: Vec<(String, Value)>,
}

impl Metadata {
    pub fn members(self) -> Option<Map<String, Value>> {
        self.with([])
    }

    /// With the members that other flags stand for.
    pub fn with<const N: usize>(
        self,
        more: [(&str, Option<Value>); N],
    ) -> Option<Map<String, Value>> {
        let more = more.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?)));
        Some(self.meta.into_iter().chain(more).collect::<Map<_, _>>()).filter(|it| !it.is_empty())
    }

    pub fn parameter(self) -> (&'static str, Option<String>) {
        ("metadata_match", self.members().map(|members| Value::Object(members).to_string()))
    }
}

fn member(given: &str) -> Result<(String, Value), &'static str> {
    let (key, value) = given.split_once('=').ok_or("expected KEY=VALUE, such as phase=2")?;
    Ok((key.to_owned(), input::parse(value).unwrap_or_else(|_| value.into())))
}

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

/// A flag that was never given says nothing, which is not the same as an empty list.
pub fn given(values: Vec<String>) -> Option<Vec<String>> {
    (!values.is_empty()).then_some(values)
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

pub fn with_tags(mut query: Query, tags: Vec<String>) -> Query {
    query.extend(tags.into_iter().map(|tag| ("tag", Some(tag))));
    query
}

/// The start of a UUID, which commands take for the whole. A chosen id may share its start with
/// many others, so it stays whole.
pub fn short(id: &str) -> String {
    let is_uuid = id.len() == 36 && id.bytes().all(|it| it == b'-' || it.is_ascii_hexdigit());
    if is_uuid { &id[..8] } else { id }.to_owned()
}

/// Prints an id alone, for a script to keep, and tells the person what it is.
pub fn print_id(id: &str, note: &str) -> anyhow::Result<()> {
    output::note(note);
    print_line(id)
}

pub fn print_line(line: &str) -> anyhow::Result<()> {
    output::print(&(text::line(line) + "\n"))
}

/// Others' text of many lines, set in so that none of them can pose as a heading.
pub fn indented(words: &str) -> String {
    let lines = words.lines().map(|line| text::line(&line.replace('\t', "    ")));
    lines.map(|line| format!("  {line}").trim_end().to_owned() + "\n").collect()
}

pub fn json_text(members: &Map<String, Value>) -> String {
    text::optional(serde_json::to_string(members).ok().filter(|_| !members.is_empty()))
}
