//! The shared board: tasks, the claims on them, the graph between them, and findings.
//!
//! A [`Board`] is a value. Each rule takes one and returns the [`Entry`] that should replace
//! another, or a refusal, so nothing can apply by half.

mod claim;
mod finding;
mod graph;
pub mod import;
mod labels;
mod query;
mod refusal;
pub mod request;
mod table;
mod task;
#[cfg(test)]
mod tests;

pub use claim::{Claim, ClaimState, Hold};
pub use finding::{Finding, FindingFilter, FindingPlace, FindingPost};
pub use graph::{Blocker, BlockerKind, Edge, EdgeType, Link};
pub use query::{Readiness, TaskFilter, TaskView};
pub use refusal::{BoardRefusal, Candidate};
pub use table::{Board, Entry, TaskNumber};
pub use task::{Task, TaskId, TaskStatus, TaskType};

use serde_json::{Map, Value};

use crate::{Word, input::members, refusal::Refusal, time::Timestamp};

/// An id of this length is taken as it is. A shorter one is the start of an id.
pub const FULL_ID_LENGTH: usize = 36;
const MIN_PREFIX_LENGTH: usize = 6;
const MAX_CANDIDATES: usize = 5;
const MAX_TAGS: usize = 1000;
const MAX_METADATA_BYTES: usize = 1024 * 1024;

/// The one id that starts with `given`, or `None`. `from` lists ids and titles in order, from
/// `given` on.
pub(crate) fn by_prefix<'a>(
    field: &str,
    given: &str,
    from: impl Iterator<Item = (&'a str, &'a str)>,
) -> Result<Option<&'a str>, Refusal> {
    let found: Vec<_> =
        from.take_while(|(id, _)| id.starts_with(given)).take(MAX_CANDIDATES).collect();
    let length = given.chars().count();
    match *found {
        [(id, _), ..] if id == given => Ok(Some(id)),
        _ if length >= FULL_ID_LENGTH => Ok(None),
        _ if length < MIN_PREFIX_LENGTH => Err(Refusal::invalid(
            field,
            format!("must be an id, or its first {MIN_PREFIX_LENGTH} or more characters"),
        )),
        [] => Ok(None),
        [(id, _)] => Ok(Some(id)),
        _ => {
            let candidates = found
                .iter()
                .map(|(id, title)| Candidate { id: (*id).into(), title: (*title).into() });
            Err(BoardRefusal::AmbiguousPrefix {
                given: given.to_owned(),
                candidates: candidates.collect(),
            }
            .into())
        }
    }
}

/// Reads one of `W`'s words. A wrong one is refused under `code`.
pub fn word<W: Word>(field: &'static str, code: &'static str, given: &str) -> Result<W, Refusal> {
    W::from_word(given)
        .map_err(|_| BoardRefusal::WrongWord { field, code, allowed: W::WORDS }.into())
}

/// Reads a time that may be left out or empty. One with no zone is in UTC.
pub fn time(field: &str, given: Option<&str>) -> Result<Option<Timestamp>, Refusal> {
    let read = |text| {
        Timestamp::from_iso(text).ok_or_else(|| {
            Refusal::invalid(field, "must be an ISO 8601 time, such as 2027-01-01T12:00:00Z")
        })
    };
    given.filter(|text| !text.is_empty()).map(read).transpose()
}

/// Updates add to these, so without a limit they could grow for ever.
pub(crate) fn check_size(tags: &[String], metadata: &Map<String, Value>) -> Result<(), Refusal> {
    if tags.len() > MAX_TAGS || tags.iter().any(|tag| tag.len() > 1000) {
        return Err(Refusal::invalid(
            "tags",
            format!("must be at most {MAX_TAGS}, each of at most 1000 bytes"),
        ));
    }
    if !metadata.is_empty()
        && serde_json::to_vec(metadata).map_or(0, |it| it.len()) > MAX_METADATA_BYTES
    {
        return Err(Refusal::invalid("metadata", "would pass its limit of 1 MiB once merged"));
    }
    Ok(())
}

/// Merges by key. A `null` removes.
pub(crate) fn merge(metadata: &mut Map<String, Value>, patch: &Map<String, Value>) {
    metadata.extend(patch.clone());
    metadata.retain(|key, _| patch.get(key) != Some(&Value::Null));
}

/// Values that metadata must have. Each matches an equal value, or a list that holds one.
#[derive(Debug, Clone, Default)]
pub struct MetadataMatch(Map<String, Value>);

impl MetadataMatch {
    pub fn new(wanted: Option<Map<String, Value>>) -> Result<Self, Refusal> {
        let wanted = wanted.unwrap_or_default();
        let is_plain = |value: &Value| value.is_string() || value.is_number() || value.is_boolean();
        if !wanted.iter().all(|(key, value)| !key.is_empty() && is_plain(value)) {
            return Err(Refusal::invalid(
                "metadata_match",
                "must give each key text, a number, true or false",
            ));
        }
        Ok(Self(wanted))
    }

    pub fn matches(&self, metadata: &Map<String, Value>) -> bool {
        self.0
            .iter()
            .all(|(key, wanted)| metadata.get(key).is_some_and(|own| members(own).contains(wanted)))
    }
}
