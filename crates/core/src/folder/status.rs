//! What came of the last loading.

use fleetbook_model::{
    declaration::{FileProblem, SkippedFile},
    input::Severity,
    time::Timestamp,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use fleetbook_model::presence::Silence;

use crate::{fleet::Parts, state::State};

/// A scanned project may have any number of each. `fleetbook check` lists them all.
const MAX_LISTED: usize = 1000;
const MAX_LOGGED: usize = 20;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = FleetStatus)]
pub struct FolderStatus {
    /// The server's fleet folder, if it was given one.
    pub folder: Option<String>,
    /// The folders that only describe agents.
    pub scans: Vec<String>,
    /// Whether edits apply as they are saved.
    pub reloads: bool,
    pub revision: Option<i64>,
    pub applied_at: Option<Timestamp>,
    /// How many cards from files are on the roster.
    pub cards: usize,
    /// How many agents the library has, active or not.
    pub library: usize,
    pub skills: usize,
    /// An alert, while most agents have just timed out.
    pub mass_silence: Option<Silence>,
    #[serde(flatten)]
    pub findings: Findings,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Findings {
    /// How many files the last loading had to read.
    pub read: usize,
    /// How many cards and skills it added, changed or removed.
    pub changed: usize,
    pub errors: usize,
    pub warnings: usize,
    /// The first 1,000, errors first. A file with an error keeps its last good card.
    pub problems: Vec<FileProblem>,
    /// The first 1,000.
    pub skipped: Vec<SkippedFile>,
}

impl FolderStatus {
    pub(super) fn new(parts: &Parts, state: &State, findings: &Findings) -> Self {
        let paths = |is_scanned| {
            let roots =
                parts.folders.roots.iter().filter(move |root| root.is_scanned() == is_scanned);
            roots.map(|root| root.path.display().to_string())
        };
        Self {
            folder: paths(false).next(),
            scans: paths(true).collect(),
            reloads: parts.reloads,
            revision: state.revision_number(),
            applied_at: state.revision.as_ref().map(|revision| revision.applied_at),
            cards: state
                .roster
                .iter()
                .filter_map(|entry| entry.agent.card.as_ref()?.path())
                .count(),
            library: state.library.agents.len(),
            skills: state.library.skills.len(),
            mass_silence: state.cluster.silence,
            findings: findings.clone(),
        }
    }
}

impl Findings {
    pub(super) fn new(
        read: usize,
        changed: usize,
        mut problems: Vec<FileProblem>,
        mut skipped: Vec<SkippedFile>,
    ) -> Self {
        problems.sort_by_key(|problem| problem.severity);
        let errors = problems.partition_point(|problem| problem.severity == Severity::Error);
        let warnings = problems.len() - errors;
        problems.truncate(MAX_LISTED);
        skipped.truncate(MAX_LISTED);
        Self { read, changed, errors, warnings, problems, skipped }
    }

    pub(super) fn log_after(&self, last: &Self) {
        if self.changed > 0 {
            tracing::info!(files_read = self.read, cards = self.changed, "Applied changed cards");
        }
        let new = self.problems.iter().filter(|problem| !last.problems.contains(problem));
        for FileProblem { path, line, severity, message, .. } in new.take(MAX_LOGGED) {
            tracing::warn!(file = path, line, %severity, problem = message, "A file has a problem");
        }
    }
}
