//! A parsed file in any syntax: its value, and where each part of it stands.

use std::ops::Range;

use fleetbook_model::{
    declaration::FileProblem,
    input::{Issue, IssueKind, Step},
};
use serde_json::Value;

use crate::source::{Fault, Source};

/// The keys that a problem between files, or a verdict, can be about.
const LANDMARKS: [&str; 9] =
    ["id", "name", "extends", "org", "sla", "skills", "avatar", "authority", "allowedTools"];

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
        let unknown_key = match &issue.kind {
            IssueKind::UnknownKeys { keys, .. } => keys.first().cloned().map(Step::Key),
            _ => None,
        };
        let mut outline = &self.outline;
        for step in issue.path.iter().chain(&unknown_key) {
            match outline.child(step) {
                Some(child) => outline = child,
                None => break,
            }
        }
        let fault = Fault { span: outline.span.clone(), message: issue.to_string() };
        self.source.problem(issue.severity, fault)
    }

    /// The line of the value at a JSON `pointer`, if the file gives it.
    pub fn line_of(&self, pointer: &str) -> Option<usize> {
        let found = pointer.split('/').skip(1).try_fold(&self.outline, |outline, name| {
            let step = name.parse().map_or_else(|_| Step::Key(name.to_owned()), Step::Index);
            outline.child(&step)
        })?;
        Some(
            self.source.text.bytes().take(found.span.start).filter(|byte| *byte == b'\n').count()
                + 1,
        )
    }

    /// Only what is needed to show problems between files, which is small enough to keep.
    pub fn landmarks(mut self) -> Self {
        let children = &mut self.outline.children;
        children.retain(|(step, _)| matches!(step, Step::Key(key) if LANDMARKS.contains(&&**key)));
        for (step, child) in children.iter_mut() {
            if !matches!(step, Step::Key(key) if ["org", "sla", "authority", "allowedTools"].contains(&&**key))
            {
                child.children = Vec::new();
            }
        }
        children.shrink_to_fit();
        let text = &self.source.text;
        let last = text.floor_char_boundary(self.outline.last_start());
        let end = text[last..].find('\n').map_or(text.len(), |length| last + length);
        self.source.text = text[..end].to_owned();
        self
    }
}

impl Outline {
    pub fn child(&self, step: &Step) -> Option<&Self> {
        self.children.iter().find(|(place, _)| place == step).map(|(_, child)| child)
    }

    fn last_start(&self) -> usize {
        self.children.iter().map(|(_, child)| child.last_start()).fold(self.span.start, usize::max)
    }
}
