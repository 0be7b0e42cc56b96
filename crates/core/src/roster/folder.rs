//! Applying the fleet folder.

use std::{
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use fleetbook_formats::{FleetFiles, FolderError, Verdict};
use fleetbook_model::{
    access::Ability,
    declaration::{FileProblem, SkippedFile},
    input::Severity,
    refusal::Refusal,
    time::Timestamp,
};
use fleetbook_store::StoreError;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::{Caller, Error, Fleet, draft::Draft, state::State};

pub(crate) struct Folder {
    pub path: PathBuf,
    /// Held from reading to committing, so that an older reading never lands last.
    loading: tokio::sync::Mutex<()>,
    findings: Mutex<Arc<Findings>>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Findings {
    problems: Vec<FileProblem>,
    skipped: Vec<SkippedFile>,
    changed: usize,
}

/// The fleet folder, and what came of its last loading.
#[derive(Debug, Clone)]
pub struct FolderStatus {
    pub folder: Option<PathBuf>,
    /// Whether edits apply by themselves.
    pub reloads: bool,
    pub revision: Option<i64>,
    pub applied_at: Option<Timestamp>,
    /// How many cards from files are in force.
    pub cards: usize,
    /// How many cards the last loading added, changed or removed.
    pub changed: usize,
    pub problems: Vec<FileProblem>,
    pub skipped: Vec<SkippedFile>,
}

impl Folder {
    pub fn open(path: PathBuf) -> Result<Self, FolderError> {
        let path = fleetbook_formats::fleet_folder(&path)?;
        Ok(Self { path, loading: Default::default(), findings: Mutex::default() })
    }

    pub fn error_count(&self) -> usize {
        self.findings
            .lock()
            .problems
            .iter()
            .filter(|problem| problem.severity == Severity::Error)
            .count()
    }
}

impl Fleet {
    pub fn folder_status(&self, caller: &Caller) -> Result<FolderStatus, Refusal> {
        let state = self.read(caller, Ability::FleetRead)?;
        let findings = self
            .0
            .folder
            .as_ref()
            .map(|folder| Arc::clone(&folder.findings.lock()))
            .unwrap_or_default();
        Ok(self.folder_status_with(&state, &findings))
    }

    fn folder_status_with(&self, state: &State, findings: &Findings) -> FolderStatus {
        let from_files =
            state.roster.iter().filter_map(|entry| entry.agent.card.as_ref()?.path.as_ref());
        FolderStatus {
            folder: self.0.folder.as_ref().map(|folder| folder.path.clone()),
            reloads: self.0.reloads,
            revision: state.revision.as_ref().map(|revision| revision.number),
            applied_at: state.revision.as_ref().map(|revision| revision.applied_at),
            cards: from_files.count(),
            changed: findings.changed,
            problems: findings.problems.clone(),
            skipped: findings.skipped.clone(),
        }
    }

    /// Reads the server's fleet folder now, and puts what is good in it in force.
    pub async fn folder_apply(&self, caller: &Caller) -> Result<FolderStatus, Error> {
        caller.actor().require(Ability::Administer)?;
        self.0.folder.as_ref().ok_or(Refusal::NoFleetFolder)?;
        let findings = self.folder_load(Some(caller)).await?;
        Ok(self.folder_status_with(&self.state(), &findings))
    }

    /// The load at a start. Where edits wait for an operator, only the very first one happens.
    pub(crate) async fn folder_load_first(&self) -> Result<(), Error> {
        if self.0.reloads || self.state().revision.is_none() {
            self.folder_load(None).await?;
        }
        Ok(())
    }

    pub(super) async fn folder_load(
        &self,
        caller: Option<&Caller>,
    ) -> Result<Arc<Findings>, Error> {
        let Some(folder) = &self.0.folder else { return Ok(Arc::default()) };
        let _loading = folder.loading.lock().await;
        let path = folder.path.clone();
        let files = tokio::task::spawn_blocking(move || FleetFiles::read_folder(&path));
        // A repeated request gets its first findings back, which say nothing of the folder now.
        let is_repeat = Arc::new(AtomicBool::new(false));
        let findings = match files.await.map_err(|_| StoreError::Panicked)? {
            Ok(files) => {
                let is_repeat = Arc::clone(&is_repeat);
                is_repeat.store(true, Ordering::Relaxed);
                let apply = move |draft: &mut Draft| {
                    is_repeat.store(false, Ordering::Relaxed);
                    Ok(draft.files_apply(&files)?)
                };
                match caller {
                    Some(caller) => self.write(caller, Ability::Administer, apply).await?,
                    None => self.maintain(apply).await?,
                }
            }
            // A folder that is gone for the moment is a bad edit, not the removal of every card.
            Err(error) => Findings { problems: vec![error.problem()], ..Findings::default() },
        };
        let findings = Arc::new(findings);
        if !is_repeat.load(Ordering::Relaxed) {
            let mut last = folder.findings.lock();
            log(&findings, &last, &folder.path);
            *last = Arc::clone(&findings);
        }
        Ok(findings)
    }
}

fn log(findings: &Findings, last: &Findings, folder: &Path) {
    if findings.changed > 0 {
        tracing::info!(folder = %folder.display(), cards = findings.changed, "Applied changed cards");
    }
    if findings.problems != last.problems {
        for FileProblem { path, line, severity, message, .. } in &findings.problems {
            tracing::warn!(file = path, line, %severity, problem = message, "A file in the fleet folder has a problem");
        }
    }
}

impl Draft<'_, '_> {
    fn files_apply(&mut self, files: &FleetFiles) -> Result<Findings, Refusal> {
        let before = self.state().clone();
        let in_force: Vec<_> =
            before.roster.iter().filter_map(|entry| entry.agent.declared_card()).collect();
        let Verdict { cards, settings, problems, skipped } = files.judge(&in_force);

        let gone = in_force
            .iter()
            .filter(|held| held.path.is_some() && !cards.contains_key(&held.card.id));
        let mut changes: Vec<_> = gone.map(|held| (held.card.id.clone(), None)).collect();
        let held_now = |id: &_| before.roster.get(id).and_then(|entry| entry.agent.card.as_deref());
        changes.extend(
            cards
                .into_iter()
                .filter(|(id, card)| held_now(id) != Some(card))
                .map(|(id, card)| (id, Some(card))),
        );
        for (id, card) in &changes {
            self.card_declare(id, card.clone())?;
        }
        let settings = settings.unwrap_or_else(|| before.settings().clone());
        if !changes.is_empty() || before.revision.is_none() || settings != *before.settings() {
            self.revision_add(settings, &changes);
        }
        Ok(Findings { problems, skipped, changed: changes.len() })
    }
}
