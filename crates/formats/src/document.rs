//! A parsed file in any syntax: its value, and where each part of it stands.

use std::ops::Range;

use fleetbook_model::{
    declaration::FileProblem,
    input::{Issue, IssueKind, Step},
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

/// A file's text with its outline, which together can show where an issue is.
#[derive(Debug)]
pub struct Page {
    pub source: Source,
    pub outline: Outline,
}

impl Page {
    /// Shows `issue` at its value, or at the nearest one around it if that is missing.
    pub fn problem(&self, issue: &Issue) -> FileProblem {
        let mut outline = &self.outline;
        for step in steps_to(issue) {
            match outline.child(&step) {
                Some(child) => outline = child,
                None => break,
            }
        }
        let fault = Fault { span: outline.span.clone(), message: issue.to_string() };
        self.source.problem(issue.severity, fault)
    }
}

impl Outline {
    pub fn child(&self, step: &Step) -> Option<&Self> {
        self.children.iter().find(|(place, _)| place == step).map(|(_, child)| child)
    }
}

/// The path to what `issue` is about. Of unknown keys, that is the first.
pub fn steps_to(issue: &Issue) -> impl Iterator<Item = Step> {
    let unknown_key = match &issue.kind {
        IssueKind::UnknownKeys { keys, .. } => keys.first().cloned().map(Step::Key),
        _ => None,
    };
    issue.path.iter().cloned().chain(unknown_key)
}
