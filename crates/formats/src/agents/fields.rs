//! Takes the fields that a card has a place for out of another tool's file. The rest is kept.

use fleetbook_model::{
    card::{Card, Format, tools},
    declaration::FilePlace,
    identity::AgentId,
    text::prefix,
};
use serde_json::{Map, Value, json};

pub struct Fields(pub Map<String, Value>);

impl Fields {
    pub fn new(value: Value) -> Self {
        Self(if let Value::Object(members) = value { members } else { Map::new() })
    }

    /// The text under `key`, cut to `limit`. The field stays among the rest if that loses any of it.
    pub fn text(&mut self, key: &str, limit: usize) -> Option<String> {
        let value = self.0.get(key)?;
        let whole = prose(value);
        // The model counts UTF-16 code units, of which a character has at most two.
        let fits = whole.encode_utf16().count() <= limit;
        let text = if fits { whole } else { prefix(&whole, limit / 2).to_owned() };
        if fits && !value.is_array() && !value.is_object() {
            self.0.shift_remove(key);
        }
        Some(text).filter(|text| !text.is_empty())
    }

    pub fn line(&mut self, key: &str) -> Option<String> {
        self.text(key, Card::MAX_LINE)
    }

    /// The names under `key`. The field stays among the rest if it holds more than names.
    pub fn names(&mut self, key: &str) -> Vec<String> {
        let Some(value) = self.0.get(key) else { return Vec::new() };
        let names = names(value);
        if value.is_string() || *value == json!(names) {
            self.0.shift_remove(key);
        }
        names
    }

    /// Adds the rest to a `card` that is written as JSON.
    pub fn into_card(self, format: Format, mut card: Value) -> Value {
        card["original"] = json!({ "format": format, "fields": self.0 });
        card
    }
}

/// The names in a list, or in text with commas, that a card can hold.
pub fn names(value: &Value) -> Vec<String> {
    let mut names = tools::switches(value).on;
    names.retain(|name| (1..=Card::MAX_LINE).contains(&name.len()));
    names.truncate(Card::MAX_NAMES);
    names
}

/// A value as the text that its author meant. A sentence with a colon in it parses as a map.
pub fn prose(value: &Value) -> String {
    let joined = |parts: Vec<String>| parts.join("\n");
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.trim().to_owned(),
        Value::Array(items) => joined(items.iter().map(prose).collect()),
        Value::Object(members) => {
            joined(members.iter().map(|(key, value)| format!("{key}: {}", prose(value))).collect())
        }
        other => other.to_string(),
    }
}

/// The file's name without `.md`, `.agent.md` or the like.
pub fn stem(place: &FilePlace) -> &str {
    let name = place.file_name();
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let stem =
        [".agent", ".chatmode"].iter().find_map(|end| stem.strip_suffix(end)).unwrap_or(stem);
    prefix(if stem.is_empty() { name } else { stem }, AgentId::MAX_LENGTH)
}
