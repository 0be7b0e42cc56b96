//! Applies the folders as they are saved.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use fleetbook_formats::folder::Files;
use notify::{
    Config, Event, EventKind, EventKindMask, PathOp, RecommendedWatcher, Watcher, event::ModifyKind,
};
use tokio::{sync::Notify, time::timeout};

use crate::Fleet;

/// An editor saves in several steps, so the folders are read once they have been quiet this long.
const SETTLE: Duration = Duration::from_millis(100);
/// Folders that are never quiet are read after this many of those.
const MAX_SETTLES: usize = 20;
/// Some file systems report no changes.
const REREAD: Duration = Duration::from_secs(15);
/// Very large folders are read less often than that: after this many times as long as it took to find no change.
const REST: u32 = 100;
const MAX_REREAD: Duration = Duration::from_secs(120);

type Folder = (PathBuf, Option<SystemTime>);

impl Fleet {
    /// Loads the folders whenever they change. It never ends.
    pub(crate) async fn folder_follow(&self) {
        let roots = &self.0.folders.roots;
        if roots.is_empty() || !self.0.reloads {
            return std::future::pending().await;
        }
        let changed = Arc::new(Notify::new());
        let (mut watched, mut watcher) = (Vec::new(), None);
        loop {
            let started = Instant::now();
            let loaded = self.folder_load(None).await;
            let was_idle = loaded.as_ref().is_ok_and(|(files, _)| !files.has_changed);
            let rest = if was_idle { started.elapsed() * REST } else { Duration::ZERO };
            let rest = rest.clamp(REREAD, MAX_REREAD);
            match loaded {
                Ok((files, _)) if files.folders != watched => {
                    watched.clone_from(&files.folders);
                    let wake = Arc::clone(&changed);
                    let new =
                        tokio::task::spawn_blocking(move || watch(&files.folders, wake)).await;
                    if let (Ok(Err(error)), None | Some(Ok(Ok(_)))) = (&new, &watcher) {
                        tracing::warn!(%error, "Cannot watch the folders, so an edit may wait 15 s or more");
                    }
                    watcher = Some(new);
                    // An edit may have fallen between the reading and the watch.
                    changed.notify_one();
                }
                Ok(_) => {}
                Err(error) => {
                    tracing::error!(
                        error = &error as &dyn std::error::Error,
                        "Could not apply the folders"
                    );
                }
            }
            let is_whole = roots.iter().all(|root| root.path.exists());
            let _ = timeout(if is_whole { rest } else { SETTLE * 5 }, changed.notified()).await;
            for _ in 0..MAX_SETTLES {
                if timeout(SETTLE, changed.notified()).await.is_err() {
                    break;
                }
            }
        }
    }
}

/// Watches each folder by itself, since a recursive watch would take in every build folder.
fn watch(folders: &[Folder], changed: Arc<Notify>) -> notify::Result<RecommendedWatcher> {
    let on_event = move |event: notify::Result<Event>| {
        // Databases and logs are written all the time, and may sit among the files.
        let is_noise = |event: Event| {
            matches!(event.kind, EventKind::Modify(ModifyKind::Data(_)))
                && !event.paths.iter().any(|path| Files::reads(path))
        };
        if !event.is_ok_and(is_noise) {
            changed.notify_one();
        }
    };
    // Reading the files must not count as a change.
    let config = Config::default().with_event_kinds(EventKindMask::CORE);
    let mut watcher = RecommendedWatcher::new(on_event, config)?;
    let each = folders.iter().filter(|(path, _)| path.exists());
    let watches = each.map(|(path, _)| PathOp::watch_non_recursive(path));
    watcher.update_paths(watches.collect()).map_err(|failure| failure.source)?;
    Ok(watcher)
}
