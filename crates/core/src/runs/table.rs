//! The runs that are paused, by call, conversation and approval.

use std::sync::Arc;

use fleetbook_model::{call::CallId, flow::PausedRun};
use imbl::OrdMap;
use uuid::Uuid;

use crate::index::Index;

#[derive(Clone, Default)]
pub(crate) struct Pauses {
    by_call: OrdMap<i64, Arc<PausedRun>>,
    by_conversation: Index<Uuid, i64>,
    by_approval: Index<i64, i64>,
}

impl Pauses {
    pub fn get(&self, id: CallId) -> Option<&Arc<PausedRun>> {
        self.by_call.get(&id.number()).filter(|paused| paused.call.id == id)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<PausedRun>> {
        self.by_call.values()
    }

    pub(super) fn of(&self, conversation: Uuid) -> impl Iterator<Item = &Arc<PausedRun>> {
        self.by_conversation.get(&conversation).filter_map(|it| self.by_call.get(it))
    }

    /// The calls in which the runs that `run` has called are paused.
    pub fn below(&self, run: CallId) -> Vec<CallId> {
        let calls = self.by_call.values().map(|it| &it.call);
        calls
            .filter(|it| it.run.as_ref().is_some_and(|it| it.above == Some(run)))
            .map(|it| it.id)
            .collect()
    }

    pub fn awaits(&self, approval: i64) -> bool {
        self.by_approval.set(&approval).is_some()
    }

    pub fn put(&mut self, paused: PausedRun) {
        let number = paused.call.id.number();
        paused.call.run.iter().for_each(|it| self.by_conversation.insert(it.conversation, number));
        self.by_approval.insert(paused.pause.approval, number);
        self.by_call.insert(number, paused.into());
    }

    pub fn remove(&mut self, id: CallId) {
        let Some(paused) = self.by_call.remove(&id.number()) else { return };
        paused
            .call
            .run
            .iter()
            .for_each(|it| self.by_conversation.remove(&it.conversation, &id.number()));
        self.by_approval.remove(&paused.pause.approval, &id.number());
    }
}
