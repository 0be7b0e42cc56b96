//! The missions that are under way.

use std::sync::Arc;

use fleetbook_model::{
    mission::{Mission, MissionRefusal, MissionTask},
    refusal::Refusal,
};
use fleetbook_store::{StoreError, Tx};
use imbl::{OrdMap, Vector};

#[derive(Clone, Default)]
pub(crate) struct Missions(pub OrdMap<i64, Underway>);

#[derive(Clone)]
pub struct Underway {
    pub mission: Arc<Mission>,
    /// Each is at its number.
    pub tasks: Vector<Arc<MissionTask>>,
}

impl Underway {
    /// A task, and each that has delegated the one before.
    pub fn lineage(&self, number: usize) -> impl Iterator<Item = &MissionTask> {
        std::iter::successors(Some(number), |it| self.tasks[*it].parent).map(|it| &*self.tasks[it])
    }

    pub(crate) fn load(tx: &mut Tx, mission: Mission) -> Result<Self, StoreError> {
        let tasks = tx.mission_tasks(mission.id, 0, i32::MAX as usize)?;
        Ok(Self { mission: mission.into(), tasks: tasks.into_iter().map(Arc::new).collect() })
    }
}

impl Missions {
    pub fn load(tx: &mut Tx) -> Result<Self, StoreError> {
        let each = tx.missions_active()?.into_iter().map(|it| Ok((it.id, Underway::load(tx, it)?)));
        each.collect::<Result<_, _>>().map(Self)
    }

    pub fn require(&self, id: i64) -> Result<&Underway, Refusal> {
        Ok(self.0.get(&id).ok_or(MissionRefusal::NotFound(id))?)
    }
}
