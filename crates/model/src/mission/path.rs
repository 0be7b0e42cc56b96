//! A place in a project.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::input::Field;

/// Below the project's root, with `/` between its parts. It is empty for the root itself.
#[derive(
    Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema,
)]
pub struct ProjectPath(String);

impl ProjectPath {
    /// The error follows a name for the path. What a diff would have to quote is refused.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let parts: Vec<_> = text.split('/').filter(|it| !matches!(*it, "" | ".")).collect();
        let is_gits = |part: &&str| part.trim_end_matches(['.', ' ']).eq_ignore_ascii_case(".git");
        if text.starts_with('/') || parts.contains(&"..") {
            Err("must start at the project's root, and stay below it")
        } else if parts.iter().any(is_gits) {
            Err("may not be in `.git`")
        } else if text.len() > 1000
            || text.contains(|it: char| it.is_control() || "\"\\".contains(it))
        {
            Err("must have at most 1000 bytes, and no quote, backslash or control character")
        } else if parts.iter().any(|it| it.len() > 255) {
            Err("has a name of more than 255 bytes")
        } else {
            Ok(Self(parts.join("/")))
        }
    }

    pub(super) fn read(field: &Field) -> Self {
        Self::parse(&field.text(0..=usize::MAX))
            .map_err(|why| field.refuse(why))
            .unwrap_or_default()
    }

    /// The rest of `other`, if that is this or below it.
    pub fn leads_to<'a>(&self, other: &'a Self) -> Option<&'a str> {
        match other.0.strip_prefix(&self.0)? {
            rest if rest.is_empty() || self.0.is_empty() => Some(rest),
            rest => rest.strip_prefix('/'),
        }
    }

    /// Those that it is in, outermost first, without the root.
    pub fn folders(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.match_indices('/').map(|(end, _)| &self.0[..end])
    }

    pub fn holds(&self, other: &Self) -> bool {
        self.leads_to(other).is_some()
    }
}

impl std::ops::Deref for ProjectPath {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for ProjectPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}
