//! Values that several board commands read or print in the same way.

use fleetbook_model::input;
use serde_json::{Map, Value};

use crate::{output, session::Query, text};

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

/// A flag that was never given says nothing, which is not the same as an empty list.
pub fn given(values: Vec<String>) -> Option<Vec<String>> {
    (!values.is_empty()).then_some(values)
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
    output::print_line(id)
}

pub fn json_text(members: &Map<String, Value>) -> String {
    text::optional(serde_json::to_string(members).ok().filter(|_| !members.is_empty()))
}
