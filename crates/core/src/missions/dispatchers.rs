//! Keeps a dispatcher at work on each mission that is under way, while this server leads.

use std::{collections::HashMap, path::PathBuf, sync::Arc};

use fleetbook_model::{
    mission::{Mission, MissionRefusal},
    refusal::Refusal,
};
use fleetbook_outbound::project::Tree;
use parking_lot::Mutex;
use tokio::sync::OnceCell;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::Desk;
use crate::Fleet;

#[derive(Default)]
pub(crate) struct Dispatchers {
    at_work: Mutex<HashMap<i64, Arc<View>>>,
    stop: CancellationToken,
    tasks: TaskTracker,
    /// Held while a diff is applied, so that its mission is not cancelled meanwhile.
    pub(super) applying: tokio::sync::Mutex<()>,
}

/// A mission's project, which is opened when it is first needed.
type View = OnceCell<Arc<Tree>>;

impl Fleet {
    /// Follows the missions and the lead until the server closes, wherever they are changed.
    pub(crate) fn missions_open(&self) {
        let (fleet, mut changes) = (self.clone(), self.0.shared.mission_bell.subscribe());
        let Dispatchers { stop, tasks, .. } = &self.0.dispatchers;
        changes.mark_changed();
        tasks.spawn(stop.clone().run_until_cancelled_owned(async move {
            while changes.changed().await.is_ok() {
                fleet.missions_follow();
            }
        }));
    }

    fn missions_follow(&self) {
        let Dispatchers { at_work, stop, tasks, .. } = &self.0.dispatchers;
        let state = self.state();
        let Some(term) = state.term() else { return };
        for &id in state.missions.0.keys().filter(|_| !stop.is_cancelled()) {
            let mut at_work = at_work.lock();
            if at_work.contains_key(&id) {
                continue;
            }
            at_work.insert(id, Arc::default());
            let (fleet, stop) = (self.clone(), stop.clone());
            tasks.spawn(async move {
                stop.run_until_cancelled(fleet.0.engine.dispatch(&Desk::new(
                    fleet.clone(),
                    id,
                    term,
                )))
                .await;
                fleet.0.dispatchers.at_work.lock().remove(&id);
                // It may have been resumed just as its dispatcher left.
                fleet.missions_follow();
            });
        }
    }

    /// The turns that are under way are cut, and are taken again at the next start.
    pub(crate) async fn missions_close(&self) {
        let Dispatchers { stop, tasks, .. } = &self.0.dispatchers;
        stop.cancel();
        tasks.close();
        tasks.wait().await;
    }

    fn view(&self, mission: &Mission) -> Arc<View> {
        self.0.dispatchers.at_work.lock().get(&mission.id).cloned().unwrap_or_default()
    }

    pub(super) async fn tree(&self, mission: &Mission) -> Result<Arc<Tree>, Refusal> {
        self.view(mission)
            .get_or_try_init(async || self.tree_open(&mission.project).await.map(Arc::new))
            .await
            .cloned()
    }

    pub(super) async fn tree_open(&self, project: &str) -> Result<Tree, Refusal> {
        let root = self.project_root(project)?;
        Ok(Tree::open(root).await.map_err(MissionRefusal::ProjectUnusable)?)
    }

    /// Only the fleet folder's settings name one.
    pub(super) fn project_root(&self, name: &str) -> Result<PathBuf, MissionRefusal> {
        let state = self.state();
        let found = state.settings().missions.projects.get(name).zip(self.0.folders.fleet());
        let (project, folder) =
            found.ok_or_else(|| MissionRefusal::UnknownProject(name.to_owned()))?;
        let unusable = |error: std::io::Error| {
            MissionRefusal::ProjectUnusable(format!(
                "its folder cannot be opened: {}",
                error.kind()
            ))
        };
        folder.join(&project.path).canonicalize().map_err(unusable)
    }
}
