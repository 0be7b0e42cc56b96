//! This server among those that share its database.
//!
//! A server joins in its first transaction, and again in any that finds it gone. The one that has
//! been there longest leads: it alone does the work that must happen once. Each keeps raising its
//! beacon, and one whose beacon stops is cut off and buried by whoever sees that. On SQLite a server
//! is a cluster of one.

mod beacon;
mod joining;

use std::{sync::atomic::Ordering, time::Duration};

use fleetbook_model::{
    access::Ability,
    cluster::{Doorway, Replica, ReplicaId, ReplicaView},
    refusal::Refusal,
};
use fleetbook_outbound::Peers;
use fleetbook_store::Sharing;
use tokio::sync::watch;

pub(crate) use self::joining::Applicant;
use crate::{Caller, Error, Fleet, draft::Draft, state::State};

const READY_PATIENCE: Duration = Duration::from_secs(2);

impl State {
    pub fn is_member(&self) -> bool {
        self.cluster.get(self.own).is_some_and(|own| own.epoch == self.epoch)
    }

    pub fn has_peers(&self) -> bool {
        self.cluster.peers_of(self.own).next().is_some()
    }

    /// Our epoch, while we lead.
    pub fn term(&self) -> Option<u32> {
        self.cluster.leader().map(|leader| leader.epoch).filter(|epoch| *epoch == self.epoch)
    }
}

impl Fleet {
    pub fn replica_list(&self, caller: &Caller) -> Result<Vec<ReplicaView>, Refusal> {
        let state = self.read(caller, Ability::FleetRead)?;
        Ok(state.cluster.views(state.own))
    }

    pub fn replica_id(&self) -> ReplicaId {
        self.0.shared.state.load().own
    }

    pub fn has_peers(&self) -> bool {
        self.0.shared.state.load().has_peers()
    }

    /// The other replicas.
    pub fn peers(&self) -> Vec<(ReplicaId, Doorway)> {
        let state = self.0.shared.state.load();
        state.cluster.peers_of(state.own).map(|peer| (peer.id, peer.doorway)).collect()
    }

    /// What passes requests on to them. Their certificates must name `host`.
    pub fn peer_dialler(&self, host: String) -> Peers {
        Peers::new(self.0.guard, host)
    }

    /// Runs what `duty` makes whenever this server leads, and drops it when it no longer does.
    pub async fn while_leading<F: Future>(&self, mut duty: impl FnMut() -> F) {
        let mut terms: watch::Receiver<_> = self.0.shared.term.subscribe();
        loop {
            let leads = terms.borrow_and_update().is_some();
            tokio::select! {
                _ = terms.changed() => {}
                _ = async { duty().await }, if leads => return,
            }
        }
    }

    /// Whether the database answers now, and took what it was last given.
    pub async fn is_ready(&self) -> bool {
        let asked = tokio::time::timeout(READY_PATIENCE, self.refresh()).await;
        matches!(asked, Ok(Ok(()))) && self.is_healthy()
    }

    /// Waits until the state holds everything that any replica had acknowledged before this call.
    pub(crate) async fn catch_up(&self) -> Result<(), Error> {
        match self.0.shared.sharing {
            Sharing::Shared => self.refresh().await,
            Sharing::Sole => Ok(()),
        }
    }

    /// As [`Self::catch_up`], for a server on its own too, whose database may have been restored.
    pub(crate) async fn refresh(&self) -> Result<(), Error> {
        let before = self.0.shared.state.load().commit;
        let (head, now) = (self.0.sentry.head().await?, self.0.shared.state.load().commit);
        if head != now && !(before.number..now.number).contains(&head.number) {
            self.0.writer.follow().await?;
        }
        Ok(())
    }

    /// With peers, waits for the commands that have been queued, since the next request may go to one.
    pub(crate) async fn outcomes_share(&self) {
        if self.has_peers() && self.is_healthy() {
            let _ = self.maintain(|_| Ok(())).await;
        }
    }

    /// Follows each joining. Nobody was listening before the first of a cluster.
    pub(crate) async fn settle_in(&self) -> Result<(), Error> {
        let state = self.state();
        if state.cluster.replicas.first().is_some_and(|first| first.id == state.own) {
            self.0.earlier_entries.store(state.journal.number, Ordering::Relaxed);
            self.unconfirm_all().await?;
        }
        self.local_key_mend().await?;
        self.calls_adopt().await
    }

    /// Hands on the lead, and returns when no call that this server has sent is running.
    pub async fn drain(&self) {
        let _ = self
            .maintain(|draft| {
                draft.own_edit(|own| own.is_draining = true);
                Ok(())
            })
            .await;
        self.calls_drain().await;
    }

    pub(crate) async fn leave(&self) -> Result<(), Error> {
        let own = self.replica_id();
        self.0.shared.is_leaving.store(true, Ordering::Relaxed);
        let leave = self.maintain(move |draft| {
            draft.cluster_mut().leave(own);
            Ok(())
        });
        leave.await?;
        Ok(self.0.sentry.read(move |tx| tx.beacon_delete(own)).await?)
    }
}

impl Draft<'_, '_> {
    pub fn own_edit(&mut self, edit: impl FnOnce(&mut Replica)) {
        let own = self.state().own;
        if let Some(own) = self.cluster_mut().replicas.iter_mut().find(|it| it.id == own) {
            edit(own);
        }
    }
}
