//! Waiting for a call to start or end, on whichever replica runs it.

use std::sync::Arc;

use fleetbook_model::call::CallId;
use tokio::task::JoinSet;

use super::Live;
use crate::{Fleet, state::State};

impl Fleet {
    /// Returns once the call has its outcome on disk.
    pub(super) async fn call_wait(&self, id: CallId) {
        while let Some(live) = self.live_of(id) {
            self.call_wait_while(&live, |state| state.calls.served(id, &live).is_some()).await;
        }
    }

    /// Returns once one of `calls` has.
    pub(crate) async fn calls_wait_any(&self, calls: Vec<CallId>) {
        let waits = calls.into_iter().map(|id| {
            let fleet = self.clone();
            async move { fleet.call_wait(id).await }
        });
        waits.collect::<JoinSet<()>>().join_next().await;
    }

    fn live_of(&self, id: CallId) -> Option<Arc<Live>> {
        self.state().calls.get(id).map(|open| Arc::clone(&open.live))
    }

    pub(super) async fn call_wait_while(&self, live: &Live, holds: impl Fn(&State) -> bool) {
        loop {
            let changed = live.changed.notified();
            if !holds(&self.0.shared.state.load()) {
                return;
            }
            changed.await;
        }
    }
}
