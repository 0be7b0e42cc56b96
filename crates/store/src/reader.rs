//! Reads that do not wait for the writer.

use fleetbook_model::event::EventCursor;
use tokio::sync::oneshot;

use crate::{
    Location, Progress, StoreError, Tx,
    driver::{self, Connection},
    worker::{Crew, Worker},
};

pub struct Reader(Worker<Box<dyn Read>>);

impl Reader {
    pub async fn open(location: Location) -> Result<Self, StoreError> {
        let hire = move || driver::connect(&location).map(Follower);
        Worker::start("store-reader", hire).await.map(Self)
    }

    /// The last commit that any replica had made when this was called. Concurrent callers
    /// share one query.
    pub async fn head(&self) -> Result<EventCursor, StoreError> {
        self.submit(|tx, head| head.get_or_insert_with(|| tx.commit_head()).clone()).await
    }

    /// Runs queries on what has been committed. Writes to the transaction are dropped.
    pub async fn read<T: Send + 'static>(
        &self,
        read: impl Fn(&mut Tx) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, StoreError> {
        self.submit(move |tx, _| read(tx)).await
    }

    async fn submit<T: Send + 'static>(
        &self,
        read: impl Fn(&mut Tx, &mut Head) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, StoreError> {
        let (reply, answer) = oneshot::channel();
        self.0.submit(Box::new(Query { read, result: Err(StoreError::Closed), reply }))?;
        answer.await.map_err(|_| StoreError::Closed)?
    }

    pub fn progress(&self) -> Progress {
        self.0.progress()
    }

    pub async fn close(&self) {
        self.0.close().await;
    }
}

/// The last commit, once one read of a group has asked for it.
type Head = Option<Result<EventCursor, StoreError>>;

trait Read: Send {
    fn run(&mut self, tx: &mut Tx, head: &mut Head) -> Option<&StoreError>;

    fn fail(&mut self, error: &StoreError);

    fn answer(self: Box<Self>);
}

struct Query<T, F> {
    read: F,
    result: Result<T, StoreError>,
    reply: oneshot::Sender<Result<T, StoreError>>,
}

impl<T: Send, F: Fn(&mut Tx, &mut Head) -> Result<T, StoreError> + Send> Read for Query<T, F> {
    fn run(&mut self, tx: &mut Tx, head: &mut Head) -> Option<&StoreError> {
        self.result = (self.read)(tx, head);
        self.result.as_ref().err()
    }

    fn fail(&mut self, error: &StoreError) {
        self.result = Err(error.clone());
    }

    fn answer(self: Box<Self>) {
        let _ = self.reply.send(self.result);
    }
}

struct Follower(Box<dyn Connection>);

impl Crew<Box<dyn Read>> for Follower {
    fn work(
        &mut self,
        reads: &mut Vec<Box<dyn Read>>,
        _: &mut dyn FnMut(&mut Vec<Box<dyn Read>>),
    ) -> bool {
        let (mut tx, mut head) = (Tx::new(&mut *self.0), None);
        let mut last = None;
        for read in reads {
            match &last {
                // Each of the rest would wait as long, and fail alike.
                Some(error @ StoreError::Unreachable(_)) => read.fail(error),
                _ => last = read.run(&mut tx, &mut head).cloned(),
            }
        }
        matches!(last, None | Some(StoreError::Damaged(_)))
    }

    fn answer(read: Box<dyn Read>) {
        read.answer();
    }
}
