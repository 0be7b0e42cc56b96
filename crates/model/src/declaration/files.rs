//! Where a file is, and what is said about one.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::input::Severity;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FilePlace {
    /// As it is shown to people, with `/` between its parts.
    pub path: String,
    /// How many bytes at the start of `path` name the folder that was given.
    pub root_length: usize,
    /// Whether that folder only describes agents.
    pub is_scanned: bool,
}

impl FilePlace {
    /// The path below the folder that was given. It is the same wherever that folder is kept.
    pub fn relative(&self) -> &str {
        &self.path[self.root_length..]
    }

    pub fn root(&self) -> &str {
        &self.path[..self.root_length]
    }

    /// The folders between the one given and the file, nearest first.
    pub fn folders(&self) -> impl Iterator<Item = &str> + Clone {
        self.relative().rsplit('/').skip(1)
    }

    pub fn file_name(&self) -> &str {
        self.relative().rsplit('/').next().unwrap_or_default()
    }

    pub fn is_in_library(&self) -> bool {
        self.folders().any(|folder| folder == "library")
    }
}

/// Something wrong in a file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FileProblem {
    pub path: String,
    /// Counted from 1.
    pub line: usize,
    /// In characters, counted from 1.
    pub column: usize,
    pub severity: Severity,
    pub message: String,
    /// The message, the place and the source line, laid out for a terminal.
    pub report: String,
}

/// A file that describes no agent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SkippedFile {
    pub path: String,
    pub reason: String,
}

impl FileProblem {
    /// On one line, without the source.
    pub fn brief(&self) -> String {
        format!("{}:{}: {}", self.path, self.line, self.message)
    }
}
