//! The fleet folder and the scanned ones: reading them, and putting them in force.

mod apply;
mod reload;
mod status;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU32, Ordering},
    },
};

use fleetbook_formats::folder::{Files, FolderError, Root};
use fleetbook_model::{access::Ability, refusal::Refusal, text::Text};
use fleetbook_store::StoreError;
use parking_lot::Mutex;
use status::Findings;
pub use status::FolderStatus;
use tokio::sync::mpsc;

use crate::{Caller, Error, Fleet, draft::Draft, state::State};

const TEXTS_AT_ONCE: usize = 500;

type Loaded = (Arc<Files>, Arc<Findings>);

pub(crate) struct Folders {
    roots: Arc<[Root]>,
    /// The last reading that was applied. It is held from reading to committing, so that an older
    /// reading never lands last.
    files: tokio::sync::Mutex<Option<Arc<Files>>>,
    /// Our epoch at that reading. A restore since then may have dropped the texts that it stored.
    epoch: AtomicU32,
    findings: Mutex<Arc<Findings>>,
}

impl Folders {
    pub fn open(fleet: Option<PathBuf>, scans: &[PathBuf]) -> Result<Self, FolderError> {
        let roots =
            fleet.iter().map(|it| Root::fleet(it)).chain(scans.iter().map(|it| Root::scan(it)));
        Ok(Self {
            roots: roots.collect::<Result<_, _>>()?,
            files: Default::default(),
            epoch: 0.into(),
            findings: Mutex::default(),
        })
    }

    /// The fleet folder.
    pub fn fleet(&self) -> Option<&Path> {
        self.roots.first().filter(|root| !root.is_scanned()).map(|root| &*root.path)
    }

    pub async fn line_of(&self, path: Option<&str>, pointer: &str) -> Option<usize> {
        self.files.lock().await.as_ref()?.line_of(path?, pointer)
    }

    pub fn error_count(&self) -> usize {
        self.findings.lock().errors
    }
}

impl Fleet {
    pub fn folder_status(&self, caller: &Caller) -> Result<FolderStatus, Refusal> {
        let state = self.read(caller, Ability::FleetRead)?;
        let findings = Arc::clone(&self.0.folders.findings.lock());
        Ok(FolderStatus::new(&self.0, &state, &findings))
    }

    /// Reads the server's folders now, and puts what is good in them in force.
    pub async fn folder_apply(&self, caller: &Caller) -> Result<FolderStatus, Error> {
        caller.actor().require(Ability::Administer)?;
        self.0.folders.roots.first().ok_or(Refusal::NoFleetFolder)?;
        let (_, findings) = self.folder_load(Some(caller)).await?;
        Ok(FolderStatus::new(&self.0, &self.state(), &findings))
    }

    /// What the folders hold now, with `documents` in place of the fleet folder if they are given.
    pub(crate) async fn folder_preview(
        &self,
        state: Arc<State>,
        documents: Option<BTreeMap<String, String>>,
    ) -> Result<Files, Error> {
        let folders = &self.0.folders;
        if documents.is_none() && folders.roots.is_empty() {
            return Err(Refusal::NoFleetFolder.into());
        }
        let (mut roots, earlier) = (folders.roots.to_vec(), folders.files.lock().await.clone());
        let fleet = (documents.is_some() && folders.fleet().is_some()).then(|| roots.remove(0));
        let read = tokio::task::spawn_blocking(move || {
            let files = Files::read(&roots, &earlier.unwrap_or_default(), &state.in_force(), drop);
            documents
                .into_iter()
                .fold(files, |files, all| files.with_documents(fleet.as_ref(), all))
        });
        Ok(read.await.map_err(|_| StoreError::Panicked)?)
    }

    /// The load at a start. Where edits wait for an operator, only the very first one happens.
    pub(crate) async fn folder_load_first(
        &self,
        before: impl Future<Output = Result<(), Error>>,
    ) -> Result<(), Error> {
        if self.0.folders.roots.is_empty() || !self.0.reloads && self.state().revision.is_some() {
            return before.await;
        }
        self.folder_load_after(before, None).await.map(drop)
    }

    /// A text is stored under its digest, so storing it ahead of its card changes nothing.
    async fn texts_store(&self, mut texts: mpsc::Receiver<Text>) -> Result<(), Error> {
        loop {
            let mut part = Vec::new();
            if texts.recv_many(&mut part, TEXTS_AT_ONCE).await == 0 {
                return Ok(());
            }
            let store = self.maintain(move |draft| {
                part.iter().for_each(|text| draft.tx.text_put(text));
                Ok(())
            });
            store.await?;
        }
    }

    async fn folder_load(&self, caller: Option<&Caller>) -> Result<Loaded, Error> {
        self.folder_load_after(async { Ok(()) }, caller).await
    }

    /// The files are read while `before` runs, and applied once it has ended.
    async fn folder_load_after(
        &self,
        before: impl Future<Output = Result<(), Error>>,
        caller: Option<&Caller>,
    ) -> Result<Loaded, Error> {
        let folders = &self.0.folders;
        let mut applied = folders.files.lock().await;
        let epoch = self.state().epoch;
        if folders.epoch.swap(epoch, Ordering::Relaxed) != epoch {
            *applied = None;
        }
        let (roots, earlier, state) = (Arc::clone(&folders.roots), applied.clone(), self.state());
        let (keep, texts) = mpsc::channel(TEXTS_AT_ONCE);
        let read = tokio::task::spawn_blocking(move || {
            let keep = |text| drop(keep.blocking_send(text));
            Files::read(&roots, &earlier.unwrap_or_default(), &state.in_force(), keep)
        });
        tokio::try_join!(before, self.texts_store(texts))?;
        let files = read.await.map_err(|_| StoreError::Panicked)?;
        let files = Arc::new(files);
        if !files.has_changed && applied.is_some() && caller.is_none() {
            return Ok((files, Arc::clone(&folders.findings.lock())));
        }
        // A repeated request gets its first findings back, which say nothing of the folders now.
        let has_run = Arc::new(AtomicBool::new(false));
        let apply = {
            let (files, has_run) = (Arc::clone(&files), Arc::clone(&has_run));
            let is_first_only = caller.is_none() && !self.0.reloads;
            move |draft: &mut Draft| {
                // Another replica that started with us may have been quicker.
                if is_first_only && draft.state().revision.is_some() {
                    return Ok(Findings::default());
                }
                has_run.store(true, Ordering::Relaxed);
                Ok(draft.files_apply(&files)?)
            }
        };
        let findings = Arc::new(match caller {
            Some(caller) => self.write(caller, Ability::Administer, apply).await?,
            None => self.maintain(apply).await?,
        });
        if has_run.load(Ordering::Relaxed) {
            let mut last = folders.findings.lock();
            findings.log_after(&last);
            (*last, *applied) = (Arc::clone(&findings), Some(Arc::clone(&files)));
        }
        Ok((files, findings))
    }
}
