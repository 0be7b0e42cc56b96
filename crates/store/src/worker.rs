//! A thread that owns a connection and takes its work in groups.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
    thread,
};

use tokio::sync::{mpsc, oneshot};

use crate::StoreError;

/// How many jobs may wait. Past this, a job is refused at once.
const MAX_WAITING: usize = 10_000;
const MAX_GROUP: usize = 512;

pub(crate) struct Worker<J> {
    /// `None` asks the thread to end.
    jobs: mpsc::Sender<Option<J>>,
    health: Arc<Health>,
}

#[derive(Default)]
struct Health {
    /// Goes up when a group starts and when it ends, so it is odd while one is under way.
    steps: AtomicU64,
    is_failing: AtomicBool,
}

/// A reading of how a connection's work is going.
#[derive(Debug, Clone, Copy, Default)]
pub struct Progress {
    steps: u64,
    is_failing: bool,
}

impl Progress {
    /// Whether the last group of work found the database out of order.
    pub fn is_failing(self) -> bool {
        self.is_failing
    }

    /// Whether the database is failing, or is still on the work that it had at `earlier`.
    pub fn is_stalled_since(self, earlier: Self) -> bool {
        self.is_failing || (self.steps == earlier.steps && self.is_busy())
    }

    pub fn is_busy(self) -> bool {
        self.steps % 2 == 1
    }

    /// How many groups of work have ended.
    pub fn groups(self) -> u64 {
        self.steps / 2
    }
}

/// Does a group of jobs, and leaves each ready to be answered.
pub(crate) trait Crew<J>: 'static {
    /// Returns whether the database was in order.
    fn work(&mut self, jobs: &mut [J]) -> bool;

    fn answer(job: J);
}

impl<J: Send + 'static> Worker<J> {
    /// Starts the thread. `hire` runs on it, since a connection stays on the thread that made it.
    pub async fn start<C: Crew<J>>(
        name: &str,
        hire: impl FnOnce() -> Result<C, StoreError> + Send + 'static,
    ) -> Result<Self, StoreError> {
        let (jobs, queue) = mpsc::channel(MAX_WAITING);
        let (hired, is_hired) = oneshot::channel();
        let health = Arc::<Health>::default();
        let worker = Self { jobs, health: Arc::clone(&health) };
        let run = move || match hire() {
            Ok(crew) => {
                let _ = hired.send(Ok(()));
                serve(crew, queue, &health);
            }
            Err(error) => drop(hired.send(Err(error))),
        };
        thread::Builder::new().name(name.to_owned()).spawn(run).map_err(StoreError::unreachable)?;
        is_hired.await.map_err(|_| StoreError::Panicked)?.map(|()| worker)
    }

    pub fn submit(&self, job: J) -> Result<(), StoreError> {
        self.jobs.try_send(Some(job)).map_err(|error| match error {
            mpsc::error::TrySendError::Full(_) => StoreError::Overloaded(MAX_WAITING),
            mpsc::error::TrySendError::Closed(_) => StoreError::Closed,
        })
    }

    pub fn progress(&self) -> Progress {
        Progress {
            steps: self.health.steps.load(Ordering::Acquire),
            is_failing: self.health.is_failing.load(Ordering::Acquire),
        }
    }

    /// Does the jobs that are waiting, then closes the connection.
    pub async fn close(&self) {
        let _ = self.jobs.send(None).await;
        self.jobs.closed().await;
    }
}

fn serve<J, C: Crew<J>>(mut crew: C, mut queue: mpsc::Receiver<Option<J>>, health: &Health) {
    let mut received = Vec::new();
    let mut is_open = true;
    while is_open && queue.blocking_recv_many(&mut received, MAX_GROUP) > 0 {
        is_open = received.iter().all(Option::is_some);
        let mut jobs: Vec<J> = received.drain(..).flatten().collect();
        if jobs.is_empty() {
            continue;
        }
        health.steps.fetch_add(1, Ordering::Release);
        health.is_failing.store(!crew.work(&mut jobs), Ordering::Release);
        health.steps.fetch_add(1, Ordering::Release);
        jobs.into_iter().for_each(C::answer);
    }
    // Whoever waits for the queue to close may then open the database again.
    drop(crew);
}
