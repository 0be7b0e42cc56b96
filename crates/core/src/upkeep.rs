//! The server's own recurring work. Each job looks at what is due; none is told.

use std::time::Duration;

use fleetbook_model::time::{RunningClock, RunningTime};
use fleetbook_store::{Progress, tables::Numbered};
use tokio::time::{MissedTickBehavior, interval};
use tokio_util::sync::CancellationToken;

use crate::{
    Error, Fleet,
    broker::Courier,
    census::Census,
    gate::{Breakers, Indexer},
    roster::Prober,
    tools::Keeper,
};

const FLUSH_INTERVAL: Duration = Duration::from_secs(5);
const PRUNE_INTERVAL: Duration = Duration::from_secs(30);
/// How many events one transaction drops, so that pruning never holds up other writes for long.
const PRUNED_AT_ONCE: i64 = 2000;

/// Keeps running time, probes agents and lapses silent ones, flushes last-seen times and drops what has expired.
pub struct Upkeep {
    winder: Winder,
    sweeper: Sweeper,
    cleaner: Cleaner,
    courier: Courier,
    prober: Prober,
    keeper: Keeper,
    indexer: Indexer,
    breakers: Breakers,
}

impl Upkeep {
    pub fn new(fleet: &Fleet, sweep_interval: Duration) -> Self {
        let every = |interval| Schedule { interval, last: fleet.0.shared.clocks.running() };
        Self {
            winder: Winder { fleet: fleet.clone(), seen: Default::default() },
            sweeper: Sweeper { fleet: fleet.clone(), sweep: every(sweep_interval) },
            courier: Courier::new(fleet.clone()),
            prober: Prober::new(fleet.clone()),
            keeper: Keeper::new(fleet.clone()),
            indexer: Indexer::new(fleet.clone()),
            breakers: Breakers::new(fleet.clone()),
            cleaner: Cleaner {
                fleet: fleet.clone(),
                flush: every(FLUSH_INTERVAL),
                prune: every(PRUNE_INTERVAL),
                calls: Census::new(Numbered::Calls),
                tool_calls: Census::new(Numbered::ToolCalls),
            },
        }
    }

    /// Does everything that is due. Whoever moves the clock calls it every [`RunningClock::TICK`].
    pub async fn tick(&mut self) -> Result<(), Error> {
        self.winder.tick().await?;
        self.sweeper.tick().await?;
        self.cleaner.tick().await?;
        self.prober.tick().await?;
        self.prober.finish().await?;
        self.keeper.tick().await?;
        self.keeper.finish().await?;
        self.indexer.tick().await?;
        self.breakers.tick().await?;
        self.courier.tick().await
    }

    /// Ticks in real time until `stop`, and follows the folders and the embeddings. The jobs do not wait for each other.
    pub async fn run(self, stop: CancellationToken) {
        let Self { winder, sweeper, cleaner, courier, prober, keeper, indexer, breakers } = self;
        let fleet = winder.fleet.clone();
        let jobs = async {
            let ticking = async {
                tokio::join!(
                    repeat(winder),
                    repeat(sweeper),
                    repeat(cleaner),
                    repeat(courier),
                    repeat(prober),
                    repeat(keeper),
                    repeat(indexer),
                    repeat(breakers)
                )
            };
            tokio::join!(ticking, fleet.folder_follow(), fleet.meaning_follow())
        };
        stop.run_until_cancelled(jobs).await;
    }
}

pub(crate) trait Job {
    async fn tick(&mut self) -> Result<(), Error>;
}

/// Runs `job` at each tick, and rests after a failure.
async fn repeat(mut job: impl Job) {
    let mut ticks = interval(RunningClock::TICK);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        ticks.tick().await;
        if let Err(error) = job.tick().await {
            tracing::error!(
                error = &error as &dyn std::error::Error,
                "Upkeep failed, and will try again"
            );
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }
}

struct Schedule {
    interval: Duration,
    last: RunningTime,
}

impl Schedule {
    fn take_if_due(&mut self, fleet: &Fleet) -> bool {
        let now = fleet.0.shared.clocks.running();
        let is_due = now.since(self.last) >= self.interval;
        if is_due {
            self.last = now;
        }
        is_due
    }
}

/// Lets running time pass, but only while the database keeps up: an agent that is waiting for
/// our reply is silent because of us.
struct Winder {
    fleet: Fleet,
    seen: [Progress; 2],
}

impl Job for Winder {
    async fn tick(&mut self) -> Result<(), Error> {
        let now = [self.fleet.0.writer.progress(), self.fleet.0.reader.progress()];
        if !now.iter().zip(self.seen).any(|(now, earlier)| now.is_stalled_since(earlier)) {
            self.fleet.0.shared.clocks.wind();
        }
        self.seen = now;
        Ok(())
    }
}

struct Sweeper {
    fleet: Fleet,
    sweep: Schedule,
}

impl Job for Sweeper {
    async fn tick(&mut self) -> Result<(), Error> {
        if !self.fleet.is_healthy() {
            // Running time stands still until the database is seen to work, so someone must try.
            self.fleet.0.reader.head().await?;
            self.fleet.maintain(|_| Ok(())).await?;
        }
        if self.sweep.take_if_due(&self.fleet) {
            self.fleet.sweep().await?;
            self.fleet.claims_sweep().await?;
            self.fleet.standings_sweep().await?;
            self.fleet.approvals_sweep().await?;
            self.fleet.calls_sweep().await?;
            self.fleet.runs_resume().await?;
            self.fleet.missions_follow();
            self.fleet.health_sweep().await?;
            self.fleet.silence_sweep().await?;
        }
        Ok(())
    }
}

struct Cleaner {
    fleet: Fleet,
    flush: Schedule,
    prune: Schedule,
    calls: Census,
    tool_calls: Census,
}

impl Job for Cleaner {
    async fn tick(&mut self) -> Result<(), Error> {
        if self.flush.take_if_due(&self.fleet) {
            self.fleet.last_seen_flush().await?;
        }
        if self.prune.take_if_due(&self.fleet) {
            let expired = self.fleet.maintain(|draft| {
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
            self.fleet.audit_prune().await?;
        }
        Ok(())
    }
}
