//! A thread that owns a connection and takes its work in groups.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
    thread::{self, Thread},
    time::{Duration, Instant},
};

use tokio::sync::{mpsc, oneshot};

use crate::StoreError;

/// How many jobs may wait. Past this, a job is refused at once.
const MAX_WAITING: usize = 10_000;
const MAX_GROUP: usize = 512;
/// How long jobs that nobody waits for are held, in the hope of sharing a sync with one that somebody does.
const LINGER: Duration = Duration::from_millis(5);

pub(crate) struct Worker<J> {
    /// `None` asks the thread to end.
    jobs: mpsc::Sender<Option<J>>,
    thread: Thread,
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
    /// Returns whether the database was in order. `top_up` adds the jobs that have come meanwhile.
    fn work(&mut self, jobs: &mut Vec<J>, top_up: &mut dyn FnMut(&mut Vec<J>)) -> bool;

    fn is_awaited(_: &J) -> bool {
        true
    }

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
        let shown = Arc::clone(&health);
        let run = move || match hire() {
            Ok(crew) => {
                let _ = hired.send(Ok(()));
                serve(crew, queue, &health);
            }
            Err(error) => drop(hired.send(Err(error))),
        };
        let spawned = thread::Builder::new().name(name.to_owned()).spawn(run);
        let thread = spawned.map_err(StoreError::unreachable)?.thread().clone();
        is_hired.await.map_err(|_| StoreError::Panicked)?.map(|()| Self {
            jobs,
            thread,
            health: shown,
        })
    }

    /// For a job that is awaited.
    pub fn submit(&self, job: J) -> Result<(), StoreError> {
        self.queue(job).inspect(|()| self.thread.unpark())
    }

    pub fn queue(&self, job: J) -> Result<(), StoreError> {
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
        linger(&mut queue, &mut received, C::is_awaited);
        is_open = received.iter().all(Option::is_some);
        let mut jobs: Vec<J> = received.drain(..).flatten().collect();
        if jobs.is_empty() {
            continue;
        }
        health.steps.fetch_add(1, Ordering::Release);
        let mut top_up = |jobs: &mut Vec<J>| {
            while is_open
                && jobs.len() < MAX_GROUP
                && let Ok(job) = queue.try_recv()
            {
                is_open = job.is_some();
                jobs.extend(job);
            }
        };
        health.is_failing.store(!crew.work(&mut jobs, &mut top_up), Ordering::Release);
        health.steps.fetch_add(1, Ordering::Release);
        jobs.into_iter().for_each(C::answer);
    }
    // Whoever waits for the queue to close may then open the database again.
    drop(crew);
}

/// Takes more jobs until one of them is awaited, or it has waited long enough.
fn linger<J>(
    queue: &mut mpsc::Receiver<Option<J>>,
    received: &mut Vec<Option<J>>,
    is_awaited: fn(&J) -> bool,
) {
    let mut until = None;
    while received.len() < MAX_GROUP
        && !received.iter().any(|job| job.as_ref().is_none_or(is_awaited))
    {
        let rest = until
            .get_or_insert_with(|| Instant::now() + LINGER)
            .saturating_duration_since(Instant::now());
        if rest.is_zero() {
            return;
        }
        if queue.is_empty() {
            thread::park_timeout(rest);
        }
        let room = MAX_GROUP - received.len();
        received.extend(std::iter::from_fn(|| queue.try_recv().ok()).take(room));
    }
}
