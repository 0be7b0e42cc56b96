//! Patterns over the names of actions and resources.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::input::Field;

/// A name, or the start of one followed by `*`. Case does not matter.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Pattern(String);

impl Pattern {
    pub(crate) fn of(text: &str) -> Self {
        Self(text.to_owned())
    }

    /// One pattern, or a list of them.
    pub(crate) fn read_list(field: &Field) -> Vec<Self> {
        super::one_or_more(field, |field| Self::checked(field.trimmed(1..=200), field))
    }

    pub(super) fn read_some(field: &Field) -> Vec<Self> {
        let (names, is_sound) = field.sound(Self::read_list);
        if is_sound && names.is_empty() {
            field.refuse("can never match: it is empty");
        }
        names
    }

    /// What is wrong with `text` is said of `field`.
    pub(crate) fn checked(text: String, field: &Field) -> Self {
        if text.strip_suffix('*').unwrap_or(&text).contains('*') {
            field.refuse("may have `*` only at its end");
        }
        Self(text)
    }

    /// Of two patterns that match a name, the one that says more of it has the greater.
    pub(crate) fn closeness(&self) -> (usize, bool) {
        (self.stem().len(), !self.is_open())
    }

    pub(super) fn stem(&self) -> &str {
        self.0.strip_suffix('*').unwrap_or(&self.0)
    }

    pub fn matches(&self, name: &str) -> bool {
        self.matches_as(name.bytes().map(|it| it.to_ascii_lowercase()), |stem| {
            stem.bytes().map(|it| it.to_ascii_lowercase())
        })
    }

    /// As [`Self::matches`], but no other spelling of the name gets past it.
    pub fn forbids(&self, name: &str) -> bool {
        self.matches_as(loosely(name), loosely)
    }

    /// Whether this matches every name that `other` does.
    pub(super) fn covers(&self, other: &Self) -> bool {
        self.matches(other.stem()) && (self.is_open() || !other.is_open())
    }

    fn is_open(&self) -> bool {
        self.0.ends_with('*')
    }

    fn matches_as<'a, T: PartialEq, I: Iterator<Item = T>>(
        &'a self,
        mut name: impl Iterator<Item = T>,
        units: impl Fn(&'a str) -> I,
    ) -> bool {
        units(self.stem()).all(|unit| name.next() == Some(unit))
            && (self.is_open() || name.next().is_none())
    }
}

/// Whether two names differ only in case, in their separators or in the space around them.
pub(crate) fn is_loosely_same(left: &str, right: &str) -> bool {
    loosely(left).eq(loosely(right))
}

fn loosely(name: &str) -> impl Iterator<Item = char> {
    let letters = name.trim().chars().flat_map(char::to_lowercase);
    letters.map(|letter| if matches!(letter, '_' | '-' | ' ') { '.' } else { letter })
}

impl fmt::Display for Pattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}
