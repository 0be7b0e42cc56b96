//! A parsed file in any syntax: its value, and where each part of it stands.

use std::ops::Range;

use fleetbook_model::{
    declaration::FileProblem,
    input::{self, Field, Issue, IssueKind, Step},
};
use serde_json::Value;

use crate::source::{Fault, Source};

pub struct Document {
    pub value: Value,
    pub outline: Outline,
}

/// Where a value stands, and its members or items.
#[derive(Debug, Default)]
pub struct Outline {
    /// For a member, from the start of its key.
    pub span: Range<usize>,
    pub children: Vec<(Step, Outline)>,
}

impl Document {
    /// Reads the value with one of the model's readers, and places what it finds wrong.
    pub fn read<T>(
        &self,
        source: &Source,
        reader: impl FnOnce(&Field) -> T,
    ) -> (Option<T>, Vec<FileProblem>) {
        let (result, issues) = input::read(&self.value, reader);
        (result, issues.iter().map(|issue| self.problem(source, issue)).collect())
    }

    /// Shows `issue` at its value, or at the nearest one around it if that is missing.
    pub fn problem(&self, source: &Source, issue: &Issue) -> FileProblem {
        let unknown_key = match &issue.kind {
            IssueKind::UnknownKeys { keys, .. } => keys.first().cloned().map(Step::Key),
            _ => None,
        };
        let mut outline = &self.outline;
        for step in issue.path.iter().chain(&unknown_key) {
            match outline.children.iter().find(|(place, _)| place == step) {
                Some((_, child)) => outline = child,
                None => break,
            }
        }
        source.problem(
            issue.severity,
            Fault { span: outline.span.clone(), message: issue.to_string() },
        )
    }
}
