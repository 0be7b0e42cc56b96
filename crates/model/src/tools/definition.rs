//! A tool's definition, as its server lists it.

use std::{collections::HashSet, sync::OnceLock};

use serde::{Deserialize, Serialize};
use serde_json::{
    Value,
    value::{RawValue, to_raw_value},
};

use super::{Tool, digest, legacy};
use crate::input;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Definition {
    pub digest: String,
    /// Every member but the name.
    pub(super) rest: Box<RawValue>,
    pub is_read_only: bool,
    /// Whether some of its arguments are also sent as headers.
    pub has_headers: bool,
    #[serde(skip)]
    pub(super) stems: OnceLock<Box<[HashSet<String>; 2]>>,
    /// `rest` as a legacy client gets it, if that differs.
    #[serde(skip)]
    legacy: OnceLock<Option<Box<str>>>,
}

impl PartialEq for Definition {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest
    }
}

impl Definition {
    /// A strict client refuses a whole list for one malformed tool, so those are left out.
    pub(super) fn read(value: Value) -> Option<(String, Self)> {
        let is_absent_or = |key, fits: fn(&Value) -> bool| value.get(key).is_none_or(fits);
        let name = value["name"].as_str().filter(|name| {
            (1..=Tool::MAX_NAME).contains(&name.len())
                && !name.contains(|it: char| it.is_control() || it == '*')
        })?;
        let is_sound = value["inputSchema"]["type"] == "object"
            && ["title", "description"]
                .iter()
                .all(|key| is_absent_or(key, |it| it.is_string() || it.is_null()))
            && ["annotations", "outputSchema"]
                .iter()
                .all(|key| is_absent_or(key, |it| it.is_object() || it.is_null()))
            && input::is_storable("", &value);
        let mut rest = value.as_object().filter(|_| is_sound)?.clone();
        rest.retain(|key, member| {
            key != "name" && !(member.is_null() && OPTIONAL.contains(&&**key))
        });
        let rest = to_raw_value(&rest).ok()?;
        let definition = Self {
            is_read_only: value["annotations"]["readOnlyHint"] == true,
            has_headers: rest.get().contains("x-mcp-header"),
            digest: digest(value.clone()),
            rest,
            stems: OnceLock::new(),
            legacy: OnceLock::new(),
        };
        Some((name.to_owned(), definition))
    }

    pub(super) fn legacy(&self) -> &str {
        let changed = self.legacy.get_or_init(|| {
            let whole: Value = serde_json::from_str(self.rest.get()).ok()?;
            let mut narrowed = whole.clone();
            legacy::narrow(&mut narrowed);
            (narrowed != whole).then(|| narrowed.to_string().into())
        });
        changed.as_deref().unwrap_or(self.rest.get())
    }

    pub(super) fn value(&self, name: &str) -> Value {
        let mut members: serde_json::Map<_, _> =
            serde_json::from_str(self.rest.get()).unwrap_or_default();
        members.shift_insert(0, "name".to_owned(), name.into());
        members.into()
    }
}

/// Some servers write `null` for these, which no revision allows.
const OPTIONAL: [&str; 4] = ["title", "description", "annotations", "outputSchema"];
