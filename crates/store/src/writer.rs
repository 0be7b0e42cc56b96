//! The one writer: it groups concurrent commands into one transaction and one sync.
//!
//! Commands run one after another, each on what the ones before it left, so anything exclusive
//! is decided here. Nobody is answered until the commit has ended and the [`View`] has it.
//!
//! Each command fails alone. One that is refused has written nothing (see [`Tx`]). If the
//! database refuses a statement, the group is rolled back and each command is run again by
//! itself, which is why a command must be safe to run twice.

use std::panic::{AssertUnwindSafe, catch_unwind};

use tokio::sync::oneshot;

use crate::{
    CommandError, Location, Progress, Sharing, StoreError, Tx,
    driver::{self, Connection},
    migrations,
    reserve::Reserve,
    worker::{Crew, Worker},
};

/// What is kept in memory of the database's contents.
pub trait View: Send + 'static {
    /// The view as one transaction's commands change it.
    type Batch: 'static;

    /// Takes in what other writers have committed. `tx` sees one moment of the database.
    fn follow(&mut self, _: &mut Tx) -> Result<(), StoreError> {
        Ok(())
    }

    /// Starts from what has just been followed.
    fn begin(&mut self, tx: &mut Tx) -> Result<Self::Batch, StoreError>;

    /// Makes the writes that are needed once for all of a transaction's commands.
    fn end(&mut self, _: &mut Tx, _: &mut Self::Batch) {}

    /// Takes in a batch that has been committed.
    fn publish(&mut self, batch: Self::Batch);
}

pub struct Writer<V: View>(Worker<Box<dyn Job<V::Batch>>>);

impl<V: View> Writer<V> {
    /// Opens the database, creating or upgrading it as needed.
    pub async fn open(location: Location, sharing: Sharing, view: V) -> Result<Self, StoreError> {
        let hire = move || {
            let mut connection = driver::connect(&location)?;
            // A replica's claim would keep the one that upgrades from doing so.
            if sharing == Sharing::Shared {
                migrations::run(&mut *connection, migrations::KNOWN)?;
            }
            connection.claim(sharing)?;
            migrations::run(&mut *connection, migrations::KNOWN)?;
            Ok(Committer { connection, view, reserve: Reserve::beside(&location) })
        };
        Worker::start("store-writer", hire).await.map(Self)
    }

    /// Runs `command` in the next transaction, and returns once that is on disk.
    ///
    /// A command that fails must leave the batch as it found it. It runs to its end even if
    /// the caller stops waiting.
    pub async fn run<T, F>(&self, command: F) -> Result<T, CommandError>
    where
        T: Send + 'static,
        F: FnMut(&mut Tx, &mut V::Batch) -> Result<T, CommandError> + Send + 'static,
    {
        let (reply, answer) = oneshot::channel();
        self.0.submit(Command::boxed(command, Some(reply)))?;
        answer.await.map_err(|_| StoreError::Closed)?
    }

    /// As [`Self::run`], for a command that takes access away. On a full disk it gets the room that
    /// is kept for such commands.
    pub async fn run_revoking<T, F>(&self, command: F) -> Result<T, CommandError>
    where
        T: Send + 'static,
        F: FnMut(&mut Tx, &mut V::Batch) -> Result<T, CommandError> + Send + 'static,
    {
        let (reply, answer) = oneshot::channel();
        let mut command = Command::boxed(command, Some(reply));
        command.revokes = true;
        self.0.submit(command)?;
        answer.await.map_err(|_| StoreError::Closed)?
    }

    /// Returns once the view has all that was committed before this call. It takes no lock.
    pub async fn follow(&self) -> Result<(), StoreError> {
        let (reply, answer) = oneshot::channel();
        self.0.submit(Box::new(Follow { outcome: Ok(()), reply }))?;
        answer.await.map_err(|_| StoreError::Closed)?
    }

    /// Runs `command` with the next one that somebody waits for, or by itself in a few milliseconds.
    pub fn run_later<F>(&self, command: F) -> Result<(), StoreError>
    where
        F: FnMut(&mut Tx, &mut V::Batch) -> Result<(), CommandError> + Send + 'static,
    {
        self.0.queue(Command::boxed(command, None))
    }

    pub fn progress(&self) -> Progress {
        self.0.progress()
    }

    pub async fn close(&self) {
        self.0.close().await;
    }
}

trait Job<B>: Send {
    /// Runs the command. An error spoils the transaction; a refusal does not.
    fn run(&mut self, connection: &mut dyn Connection, batch: &mut B) -> Result<(), StoreError>;

    fn fail(&mut self, error: &StoreError);

    fn is_awaited(&self) -> bool;

    fn writes(&self) -> bool {
        true
    }

    fn revokes(&self) -> bool {
        false
    }

    fn answer(self: Box<Self>);
}

struct Command<T, F> {
    command: F,
    outcome: Result<T, CommandError>,
    reply: Option<oneshot::Sender<Result<T, CommandError>>>,
    revokes: bool,
}

impl<T, F> Command<T, F> {
    fn boxed(command: F, reply: Option<oneshot::Sender<Result<T, CommandError>>>) -> Box<Self> {
        Box::new(Self { command, outcome: Err(StoreError::Closed.into()), reply, revokes: false })
    }
}

impl<B, T: Send, F: FnMut(&mut Tx, &mut B) -> Result<T, CommandError> + Send> Job<B>
    for Command<T, F>
{
    fn run(&mut self, connection: &mut dyn Connection, batch: &mut B) -> Result<(), StoreError> {
        let mut tx = Tx::new(connection);
        let outcome = catch_unwind(AssertUnwindSafe(|| (self.command)(&mut tx, batch)));
        self.outcome = outcome.map_err(|_| StoreError::Panicked)?;
        match &self.outcome {
            Ok(_) => tx.spill(),
            Err(CommandError::Refused(_)) if tx.has_spilled => Err(StoreError::Panicked),
            Err(CommandError::Refused(_)) => Ok(()),
            Err(CommandError::Store(error)) => Err(error.clone()),
        }
    }

    fn fail(&mut self, error: &StoreError) {
        self.outcome = Err(error.clone().into());
    }

    fn is_awaited(&self) -> bool {
        self.reply.is_some()
    }

    fn revokes(&self) -> bool {
        self.revokes
    }

    fn answer(self: Box<Self>) {
        if let Self { reply: Some(reply), outcome, .. } = *self {
            let _ = reply.send(outcome);
        }
    }
}

/// Every transaction begins by following, so this needs no more than to be in one.
struct Follow {
    outcome: Result<(), StoreError>,
    reply: oneshot::Sender<Result<(), StoreError>>,
}

impl<B> Job<B> for Follow {
    fn run(&mut self, _: &mut dyn Connection, _: &mut B) -> Result<(), StoreError> {
        Ok(())
    }

    fn fail(&mut self, error: &StoreError) {
        self.outcome = Err(error.clone());
    }

    fn is_awaited(&self) -> bool {
        true
    }

    fn writes(&self) -> bool {
        false
    }

    fn answer(self: Box<Self>) {
        let _ = self.reply.send(self.outcome);
    }
}

type Jobs<V> = Vec<Box<dyn Job<<V as View>::Batch>>>;

struct Committer<V> {
    connection: Box<dyn Connection>,
    view: V,
    reserve: Option<Reserve>,
}

enum Failure {
    /// One of the commands may be to blame, and nothing was committed.
    Command(StoreError),
    /// The database is to blame. A commit that failed this way may still have happened.
    Database(StoreError),
}

impl<V: View> Committer<V> {
    fn commit(
        &mut self,
        jobs: &mut Jobs<V>,
        top_up: &mut dyn FnMut(&mut Jobs<V>),
    ) -> Result<(), Failure> {
        let connection = &mut *self.connection;
        let writes = jobs.iter().any(|job| job.writes());
        let began = if writes { connection.begin() } else { connection.begin_reading() };
        began
            .and_then(|()| self.view.follow(&mut Tx::new(connection)))
            .map_err(Failure::Database)?;
        if !writes {
            connection.rollback();
            return Ok(());
        }
        // The wait for the lock may have been long, and the next will be as long again.
        top_up(jobs);
        jobs.extract_if(.., |job| !job.writes()).for_each(Job::answer);
        let mut tx = Tx::new(connection);
        let began = self.view.begin(&mut tx).and_then(|batch| tx.spill().map(|()| batch));
        let mut batch = began.map_err(Failure::Database)?;
        let ran = jobs.iter_mut().try_for_each(|job| job.run(connection, &mut batch));
        let ended = ran.and_then(|()| {
            let mut tx = Tx::new(connection);
            self.view.end(&mut tx, &mut batch);
            tx.spill()
        });
        ended.and_then(|()| connection.flush()).map_err(|error| match error {
            StoreError::Unreachable(_) => Failure::Database(error),
            _ => Failure::Command(error),
        })?;
        connection.commit().map_err(Failure::Database)?;
        self.view.publish(batch);
        self.reserve.iter_mut().for_each(Reserve::keep);
        Ok(())
    }

    /// Runs each revocation among `jobs` again by itself, with room from the reserve.
    fn rescue(&mut self, jobs: &mut Jobs<V>) {
        // It is away meanwhile, so an attempt that fails starts no rescue of its own.
        let Some(mut reserve) = self.reserve.take() else { return };
        for job in Vec::from_iter(jobs.extract_if(.., |job| job.revokes())) {
            let mut alone = vec![job];
            reserve.spend(|| self.work(&mut alone, &mut |_| ()));
            jobs.append(&mut alone);
        }
        self.reserve = Some(reserve);
    }
}

impl<V: View> Crew<Box<dyn Job<V::Batch>>> for Committer<V> {
    fn work(&mut self, jobs: &mut Jobs<V>, top_up: &mut dyn FnMut(&mut Jobs<V>)) -> bool {
        let Err(failure) = self.commit(jobs, top_up) else { return true };
        self.connection.rollback();
        match &failure {
            Failure::Command(_) if jobs.len() > 1 => {
                std::mem::take(jobs).into_iter().fold(true, |_, job| {
                    let mut alone = vec![job];
                    let is_in_order = self.work(&mut alone, &mut |_| ());
                    jobs.append(&mut alone);
                    is_in_order
                })
            }
            Failure::Command(error) | Failure::Database(error) => {
                jobs.iter_mut().for_each(|job| job.fail(error));
                if Reserve::may_mend(error) {
                    self.rescue(jobs);
                }
                matches!(failure, Failure::Command(_))
            }
        }
    }

    fn is_awaited(job: &Box<dyn Job<V::Batch>>) -> bool {
        job.is_awaited()
    }

    fn answer(job: Box<dyn Job<V::Batch>>) {
        job.answer();
    }
}
