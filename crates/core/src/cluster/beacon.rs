//! Shows the other replicas that this one is alive, and buries those that are not.
//!
//! It needs neither the writer nor the write lock, since a replica that has frozen may hold that.

use fleetbook_model::cluster::{Lookout, ReplicaId};

use crate::{Error, Fleet};

/// How many looks in a row may find the database there and our writer failing.
const MAX_FAILURES: u64 = 10;

impl Fleet {
    /// It never ends.
    pub(crate) async fn beacon_keep(&self) {
        let (mut lookout, mut failures) = (Lookout::default(), 0);
        loop {
            failures = if self.0.writer.progress().is_failing() { failures + 1 } else { 0 };
            // One that cannot write must not go on leading. Whatever else fails, other work reports.
            if failures < MAX_FAILURES && self.look(&mut lookout).await.is_err() {
                failures = 0;
            }
            tokio::time::sleep(Lookout::INTERVAL).await;
        }
    }

    async fn look(&self, lookout: &mut Lookout) -> Result<(), Error> {
        let own = self.replica_id();
        let mut counts = self.0.sentry.read(move |tx| tx.beacon_raise(own)).await?;
        self.peers().into_iter().for_each(|(peer, _)| _ = counts.entry(peer).or_default());
        for dead in lookout.look(counts) {
            self.0.sentry.read(move |tx| tx.disconnect(dead)).await?;
            self.bury(dead);
            self.0.sentry.read(move |tx| tx.beacon_delete(dead)).await?;
        }
        Ok(())
    }

    /// If this is not committed, the replica is found dead again.
    fn bury(&self, dead: ReplicaId) {
        self.maintain_later(move |draft| {
            if let Some(replica) = draft.state().cluster.get(dead) {
                let address = replica.doorway.address;
                tracing::warn!(replica = %dead, %address, "A replica has stopped, and the others take over");
                draft.cluster_mut().bury(dead);
                draft.state().roster.allow_for_death(&draft.shared.clocks);
            }
            Ok(())
        });
    }
}
