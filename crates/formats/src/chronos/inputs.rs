//! A node's settings, which are crossed off as they are read so that none is lost in silence.

use std::{borrow::Cow, collections::HashSet};

use serde_json::Value;

const CREDENTIALS: [&str; 3] = ["credential", "CHRONOS_CREDENTIAL_ID", "FLOWISE_CREDENTIAL_ID"];

pub struct Inputs<'a> {
    values: &'a Value,
    read: HashSet<String>,
}

impl<'a> Inputs<'a> {
    pub fn new(values: &'a Value) -> Self {
        Self { values, read: HashSet::new() }
    }

    pub fn take(&mut self, key: &str) -> &'a Value {
        self.read.insert(key.to_owned());
        &self.values[key]
    }

    /// Takes all of `keys`, and gives the first that is set.
    pub fn take_any(&mut self, keys: &[&str]) -> &'a Value {
        let values: Vec<_> = keys.iter().map(|key| self.take(key)).collect();
        values.into_iter().find(|it| is_set(it)).unwrap_or(&Value::Null)
    }

    pub fn take_credential(&mut self) -> bool {
        is_set(self.take_any(&CREDENTIALS))
    }

    /// The names of those that are set and were not taken. Their values may be secrets.
    pub fn rest(&self) -> Option<String> {
        let rest = self.values.as_object()?.iter();
        let rest =
            rest.filter(|(key, it)| is_set(it) && **it != false && !self.read.contains(*key));
        let names: Vec<_> = rest.map(|(key, _)| format!("`{key}`")).collect();
        (!names.is_empty()).then(|| names.join(", "))
    }
}

/// The editor leaves `""` in a setting of any type, and `[]` in one whose choices were cleared.
pub fn is_set(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::String(text) => !matches!(text.trim(), "" | "[]" | "<p></p>"),
        Value::Array(items) => !items.is_empty(),
        Value::Object(members) => !members.is_empty(),
        _ => true,
    }
}

pub fn is_on(value: &Value) -> bool {
    value == true || value == "true"
}

pub fn text(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => "".into(),
        Value::String(text) => text.into(),
        _ => value.to_string().into(),
    }
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
