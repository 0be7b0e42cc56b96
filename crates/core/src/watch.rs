//! Watching the event log.
//!
//! A watcher is only a cursor. It pulls what follows from the recent events in memory or, if it
//! has fallen behind those, from the database. So a slow watcher holds up nobody, and nothing
//! piles up for it.

use std::{borrow::Cow, collections::VecDeque, sync::Arc, time::Duration};

use fleetbook_model::{access::Ability, event::EventCursor, refusal::Refusal};
use fleetbook_store::tables::LoggedEvent;
use parking_lot::Mutex;
use tokio::sync::watch;

use crate::{Caller, Error, Fleet};

const MAX_WATCHERS: usize = 2000;
const RECENT_BYTES: usize = 2 * 1024 * 1024;
const PAGE: usize = 256;
/// How often a quiet watcher checks that its key has not expired, and looks for others' writes.
const RECHECK: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct Feed {
    recent: Mutex<Recent>,
    signal: watch::Sender<()>,
}

/// The latest events, with no gap between them.
#[derive(Default)]
struct Recent {
    events: VecDeque<Arc<LoggedEvent>>,
    bytes: usize,
}

impl Feed {
    pub fn extend(&self, events: Vec<LoggedEvent>) {
        let mut recent = self.recent.lock();
        let next = recent.events.back().map(|last| last.cursor.number + 1);
        if events.first().map(|first| first.cursor.number) != next {
            *recent = Recent::default();
        }
        for event in events {
            recent.bytes += event.body.len();
            recent.events.push_back(Arc::new(event));
            while recent.bytes > RECENT_BYTES {
                recent.bytes -= recent.events.pop_front().map_or(0, |oldest| oldest.body.len());
            }
        }
    }

    pub fn wake(&self) {
        self.signal.send_replace(());
    }

    /// What is woken by each commit.
    pub fn subscribe(&self) -> Result<watch::Receiver<()>, Refusal> {
        Refusal::check_limit(
            "open event streams and waiting claims",
            self.watchers(),
            MAX_WATCHERS,
        )?;
        Ok(self.signal.subscribe())
    }

    pub fn watchers(&self) -> usize {
        self.signal.receiver_count()
    }

    fn after(&self, cursor: EventCursor) -> Option<Vec<Arc<LoggedEvent>>> {
        let events = &self.recent.lock().events;
        let place = usize::try_from(cursor.number - events.front()?.cursor.number).ok()?;
        (events.get(place)?.cursor == cursor)
            .then(|| events.range(place + 1..).take(PAGE).cloned().collect())
    }
}

pub struct Watch {
    fleet: Fleet,
    caller: Caller,
    cursor: EventCursor,
    signal: watch::Receiver<()>,
}

impl Fleet {
    /// Watches the events that follow `after`, or with `None` those from now on.
    pub async fn watch(&self, caller: &Caller, after: Option<EventCursor>) -> Result<Watch, Error> {
        let head = self.read(caller, Ability::RosterRead)?.cursor;
        let (cursor, signal) = (after.unwrap_or(head), self.0.shared.feed.subscribe()?);
        let watch = Watch { fleet: self.clone(), caller: caller.clone(), cursor, signal };
        watch.page().await?;
        Ok(watch)
    }
}

impl Watch {
    /// Where this watch stands.
    pub fn cursor(&self) -> EventCursor {
        self.cursor
    }

    /// Waits for the next events that the caller may see. Dropping the future loses none.
    ///
    /// It fails once the caller's key is dead, or the log no longer holds the cursor.
    pub async fn next(&mut self) -> Result<Vec<Arc<LoggedEvent>>, Error> {
        loop {
            self.signal.mark_unchanged();
            let mut events = self.page().await?;
            // Checked after the page is read, so that nothing later than a revocation is sent.
            let state = self.fleet.read(&self.caller, Ability::RosterRead)?;
            let Some(last) = events.last() else {
                drop(state);
                if tokio::time::timeout(RECHECK, self.signal.changed()).await.is_err() {
                    self.fleet.catch_up().await?;
                }
                continue;
            };
            self.cursor = last.cursor;
            let (actor, now) = (self.caller.actor(), self.fleet.now());
            events.retain(|event| state.shows_event(event, actor, now));
            if let Some(veil) = self.fleet.veil() {
                for event in &mut events {
                    if let Cow::Owned(body) = veil.over(&event.body) {
                        Arc::make_mut(event).body = body;
                    }
                }
            }
            if !events.is_empty() {
                return Ok(events);
            }
        }
    }

    async fn page(&self) -> Result<Vec<Arc<LoggedEvent>>, Error> {
        let head = self.fleet.state().cursor;
        if self.cursor == head {
            return Ok(Vec::new());
        }
        let mut events = match self.fleet.0.shared.feed.after(self.cursor) {
            Some(events) => events,
            None => {
                let after = self.cursor;
                let stored =
                    self.fleet.0.reader.read(move |tx| tx.events_after(after, PAGE as i64)).await?;
                stored.ok_or(Refusal::CursorGone)?.into_iter().map(Arc::new).collect()
            }
        };
        // A watcher that hears of a change must find it when it reads.
        events.retain(|event| event.cursor.number <= head.number);
        Ok(events)
    }
}
