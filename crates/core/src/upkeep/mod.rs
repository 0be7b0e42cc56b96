//! The server's own recurring work. Each job looks at what is due; none is told.

mod leading;
mod own;

use std::time::Duration;

use fleetbook_model::time::{RunningClock, RunningTime};
use tokio::time::{MissedTickBehavior, interval};
use tokio_util::sync::CancellationToken;

use self::{
    leading::Duties,
    own::{Flusher, Follower, Winder},
};
use crate::{Error, Fleet, tools::Keeper};

/// What each server does for itself, and the duties that the leader does for all.
pub struct Upkeep {
    fleet: Fleet,
    sweep_interval: Duration,
    winder: Winder,
    follower: Follower,
    flusher: Flusher,
    keeper: Keeper,
    /// With the term that they are of.
    duties: Option<(u32, Duties)>,
}

impl Upkeep {
    pub fn new(fleet: &Fleet, sweep_interval: Duration) -> Self {
        Self {
            fleet: fleet.clone(),
            sweep_interval,
            winder: Winder::new(fleet),
            follower: Follower::new(fleet, sweep_interval),
            flusher: Flusher::new(fleet),
            keeper: Keeper::new(fleet.clone()),
            duties: fleet.state().term().map(|term| (term, Duties::new(fleet, sweep_interval))),
        }
    }

    /// Does everything that is due. Whoever moves the clock calls it every [`RunningClock::TICK`].
    pub async fn tick(&mut self) -> Result<(), Error> {
        self.winder.tick().await?;
        self.follower.tick().await?;
        self.flusher.tick().await?;
        self.keeper.tick().await?;
        self.keeper.finish().await?;
        let term = self.fleet.state().term();
        self.duties.take_if(|(own, _)| Some(*own) != term);
        let Some(term) = term else { return Ok(()) };
        let new = || (term, Duties::new(&self.fleet, self.sweep_interval));
        self.duties.get_or_insert_with(new).1.tick().await
    }

    /// Ticks in real time until `stop`, and follows the folders and the embeddings. The jobs do not wait for each other.
    pub async fn run(self, stop: CancellationToken) {
        let Self { fleet, sweep_interval, winder, follower, flusher, keeper, .. } = self;
        let jobs = async {
            tokio::join!(
                repeat(winder),
                repeat(follower),
                repeat(flusher),
                repeat(keeper),
                fleet.while_leading(|| Duties::new(&fleet, sweep_interval).run()),
                fleet.folder_follow(),
                fleet.meaning_follow()
            )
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
    fn new(fleet: &Fleet, interval: Duration) -> Self {
        Self { interval, last: fleet.0.shared.clocks.running() }
    }

    fn take_if_due(&mut self, fleet: &Fleet) -> bool {
        let now = fleet.0.shared.clocks.running();
        let is_due = now.since(self.last) >= self.interval;
        if is_due {
            self.last = now;
        }
        is_due
    }
}
