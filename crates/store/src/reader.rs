//! Reads that do not wait for the writer.

use fleetbook_model::event::EventCursor;
use tokio::sync::oneshot;

use crate::{
    Location, Progress, Sharing, StoreError, Tx,
    driver::{self, Connection},
    worker::{Crew, Worker},
};

pub struct Reader(Worker<Box<dyn Read>>);

impl Reader {
    pub async fn open(location: Location) -> Result<Self, StoreError> {
        let hire = move || driver::connect(&location, Sharing::Shared).map(Follower);
        Worker::start("store-reader", hire).await.map(Self)
    }

    /// The last event that any writer had committed when this was called. Concurrent callers
    /// share one query.
    pub async fn head(&self) -> Result<EventCursor, StoreError> {
        self.submit(|tx, head| head.get_or_insert_with(|| tx.event_head()).clone()).await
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

/// The head of the event log, once one read of a group has asked for it.
type Head = Option<Result<EventCursor, StoreError>>;

trait Read: Send {
    /// Says whether the database answered.
    fn run(&mut self, tx: &mut Tx, head: &mut Head) -> bool;

    fn answer(self: Box<Self>);
}

struct Query<T, F> {
    read: F,
    result: Result<T, StoreError>,
    reply: oneshot::Sender<Result<T, StoreError>>,
}

impl<T: Send, F: Fn(&mut Tx, &mut Head) -> Result<T, StoreError> + Send> Read for Query<T, F> {
    fn run(&mut self, tx: &mut Tx, head: &mut Head) -> bool {
        self.result = (self.read)(tx, head);
        matches!(self.result, Ok(_) | Err(StoreError::Damaged(_)))
    }

    fn answer(self: Box<Self>) {
        let _ = self.reply.send(self.result);
    }
}

struct Follower(Box<dyn Connection>);

impl Crew<Box<dyn Read>> for Follower {
    fn work(&mut self, reads: &mut [Box<dyn Read>]) -> bool {
        let (mut tx, mut head) = (Tx::new(&mut *self.0), None);
        reads.iter_mut().fold(true, |_, read| read.run(&mut tx, &mut head))
    }

    fn answer(read: Box<dyn Read>) {
        read.answer();
    }
}
