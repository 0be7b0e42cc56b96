//! Reads of the event log that do not wait for the writer.

use fleetbook_model::event::EventCursor;
use tokio::sync::oneshot;

use crate::{
    Location, Progress, Sharing, StoreError, Tx,
    driver::{self, Connection},
    tables::LoggedEvent,
    worker::{Crew, Worker},
};

pub struct Reader(Worker<Read>);

impl Reader {
    pub async fn open(location: Location) -> Result<Self, StoreError> {
        let hire = move || driver::connect(&location, Sharing::Shared).map(Follower);
        Worker::start("store-reader", hire).await.map(Self)
    }

    /// The last event that any writer had committed when this was called. Concurrent callers
    /// share one query.
    pub async fn head(&self) -> Result<EventCursor, StoreError> {
        let (reply, answer) = oneshot::channel();
        self.0.submit(Read::Head(Slot { reply, result: Err(StoreError::Closed) }))?;
        answer.await.map_err(|_| StoreError::Closed)?
    }

    /// See [`Tx::events_after`].
    pub async fn events_after(
        &self,
        cursor: EventCursor,
        limit: i64,
    ) -> Result<Option<Vec<LoggedEvent>>, StoreError> {
        let (reply, answer) = oneshot::channel();
        self.0.submit(Read::Events(
            cursor,
            limit,
            Slot { reply, result: Err(StoreError::Closed) },
        ))?;
        answer.await.map_err(|_| StoreError::Closed)?
    }

    pub fn progress(&self) -> Progress {
        self.0.progress()
    }

    pub async fn close(&self) {
        self.0.close().await;
    }
}

enum Read {
    Head(Slot<EventCursor>),
    Events(EventCursor, i64, Slot<Option<Vec<LoggedEvent>>>),
}

struct Slot<T> {
    result: Result<T, StoreError>,
    reply: oneshot::Sender<Result<T, StoreError>>,
}

impl<T> Slot<T> {
    fn fill(&mut self, result: Result<T, StoreError>) -> bool {
        self.result = result;
        self.result.is_ok()
    }

    fn answer(self) {
        let _ = self.reply.send(self.result);
    }
}

struct Follower(Box<dyn Connection>);

impl Crew<Read> for Follower {
    fn work(&mut self, reads: &mut [Read]) -> bool {
        let mut tx = Tx::new(&mut *self.0);
        let mut head = None;
        reads.iter_mut().fold(true, |_, read| match read {
            Read::Head(slot) => slot.fill(head.get_or_insert_with(|| tx.event_head()).clone()),
            Read::Events(cursor, limit, slot) => slot.fill(tx.events_after(*cursor, *limit)),
        })
    }

    fn answer(read: Read) {
        match read {
            Read::Head(slot) => slot.answer(),
            Read::Events(_, _, slot) => slot.answer(),
        }
    }
}
