//! Applies the fleet folder as it is saved.

use std::{path::Path, sync::Arc, time::Duration};

use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::{sync::Notify, time::timeout};

use crate::Fleet;

/// An editor saves in several steps, so the folder is read once it has been quiet this long.
const SETTLE: Duration = Duration::from_millis(100);
/// A folder that is never quiet is read after this many of those.
const MAX_SETTLES: usize = 20;
/// Some file systems report no changes, and a folder that is replaced takes its watch with it.
const REREAD: Duration = Duration::from_secs(15);

impl Fleet {
    /// Loads the folder whenever it changes. It never ends.
    pub(crate) async fn folder_follow(&self) {
        let Some(folder) = self.0.folder.as_ref().filter(|_| self.0.reloads) else {
            return std::future::pending().await;
        };
        let changed = Arc::new(Notify::new());
        let mut has_warned = false;
        loop {
            // The watch comes before the reading, so that no edit falls between them.
            let watcher = watch(&folder.path, Arc::clone(&changed));
            if let (Err(error), false) = (&watcher, has_warned) {
                tracing::warn!(%error, "Cannot watch the fleet folder, so it is read every 15 s");
            }
            has_warned = watcher.is_err();
            if let Err(error) = self.folder_load(None).await {
                tracing::error!(
                    error = &error as &dyn std::error::Error,
                    "Could not apply the fleet folder"
                );
            }
            let patience = if folder.path.exists() { REREAD } else { SETTLE * 5 };
            let _ = timeout(patience, changed.notified()).await;
            for _ in 0..MAX_SETTLES {
                if timeout(SETTLE, changed.notified()).await.is_err() {
                    break;
                }
            }
        }
    }
}

fn watch(folder: &Path, changed: Arc<Notify>) -> notify::Result<RecommendedWatcher> {
    let root = folder.to_owned();
    let on_event = move |event: notify::Result<notify::Event>| {
        // The data folder may sit inside the fleet folder, and is written all the time.
        let is_database = |path: &std::path::PathBuf| {
            path.strip_prefix(&root)
                .is_ok_and(|path| path.to_string_lossy().contains("fleetbook.db"))
        };
        if !event.is_ok_and(|event| !event.paths.is_empty() && event.paths.iter().all(is_database))
        {
            changed.notify_one();
        }
    };
    // Reading the files must not count as a change.
    let mut watcher =
        RecommendedWatcher::new(on_event, Config::default().with_event_kinds(EventKindMask::CORE))?;
    watcher.watch(folder, RecursiveMode::Recursive)?;
    Ok(watcher)
}
