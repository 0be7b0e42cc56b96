//! What the leader does for all. Each term starts afresh, from what is stored.

use std::{sync::Arc, time::Duration};

use fleetbook_store::tables::Numbered;

use super::{Job, Schedule, repeat};
use crate::{
    Error, Fleet,
    broker::Courier,
    census::Census,
    gate::{Breakers, Indexer},
    roster::Prober,
    state::State,
};

const PRUNE_INTERVAL: Duration = Duration::from_secs(30);
/// How many events one transaction drops, so that pruning never holds up other writes for long.
const PRUNED_AT_ONCE: i64 = 2000;

pub(super) struct Duties {
    sweeper: Sweeper,
    cleaner: Cleaner,
    prober: Prober,
    indexer: Indexer,
    breakers: Breakers,
    courier: Courier,
}

impl Duties {
    pub fn new(fleet: &Fleet, sweep_interval: Duration) -> Self {
        Self {
            sweeper: Sweeper {
                fleet: fleet.clone(),
                sweep: Schedule::new(fleet, sweep_interval),
                swept: None,
            },
            cleaner: Cleaner {
                fleet: fleet.clone(),
                prune: Schedule::new(fleet, PRUNE_INTERVAL),
                calls: Census::new(Numbered::Calls),
                tool_calls: Census::new(Numbered::ToolCalls),
                commit: 0,
            },
            prober: Prober::new(fleet.clone()),
            indexer: Indexer::new(fleet.clone()),
            breakers: Breakers::new(fleet.clone()),
            courier: Courier::new(fleet.clone()),
        }
    }

    pub async fn tick(&mut self) -> Result<(), Error> {
        self.sweeper.tick().await?;
        self.cleaner.tick().await?;
        self.prober.tick().await?;
        self.prober.finish().await?;
        self.indexer.tick().await?;
        self.breakers.tick().await?;
        self.courier.tick().await
    }

    pub async fn run(self) {
        tokio::join!(
            repeat(self.sweeper),
            repeat(self.cleaner),
            repeat(self.prober),
            repeat(self.indexer),
            repeat(self.breakers),
            repeat(self.courier)
        );
    }
}

struct Sweeper {
    fleet: Fleet,
    sweep: Schedule,
    /// What the last sweep of standings saw.
    swept: Option<Arc<State>>,
}

impl Job for Sweeper {
    async fn tick(&mut self) -> Result<(), Error> {
        self.fleet.roll_call_close().await?;
        if self.sweep.take_if_due(&self.fleet) {
            self.fleet.sweep().await?;
            self.fleet.claims_sweep().await?;
            self.swept = Some(self.fleet.standings_sweep(self.swept.as_deref()).await?);
            self.fleet.approvals_sweep().await?;
            self.fleet.calls_adopt().await?;
            self.fleet.runs_resume().await?;
            self.fleet.health_sweep().await?;
            self.fleet.silence_sweep().await?;
        }
        Ok(())
    }
}

struct Cleaner {
    fleet: Fleet,
    prune: Schedule,
    calls: Census,
    tool_calls: Census,
    /// The last commit when it last pruned. A replica that is further behind loads everything.
    commit: i64,
}

impl Job for Cleaner {
    async fn tick(&mut self) -> Result<(), Error> {
        if !self.prune.take_if_due(&self.fleet) {
            return Ok(());
        }
        let followed = std::mem::replace(&mut self.commit, self.fleet.state().commit.number);
        let expired = self.fleet.maintain(move |draft| {
            draft.tx.commits_prune(followed.min(draft.state().commit.number));
            draft.tx.replies_prune(draft.now);
            draft.expired_keys_drop();
            Ok(draft.state().cursor.number - draft.state().settings().events_kept + 1)
        });
        let first_kept = expired.await?;
        while first_kept > 1
            && self
                .fleet
                .maintain(move |draft| Ok(draft.tx.events_prune(first_kept, PRUNED_AT_ONCE)?))
                .await?
        {}
        self.fleet.post_tidy().await?;
        self.fleet.calls_prune(&mut self.calls).await?;
        self.fleet.tools_prune(&mut self.tool_calls).await?;
        self.fleet.audit_prune().await
    }
}
