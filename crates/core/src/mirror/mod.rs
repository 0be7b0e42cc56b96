//! Keeps the state in memory equal to the database.
//!
//! Our own commits are taken in as they end. Anyone else's are followed before each transaction, and
//! before a request is let in. What events name is loaded from its rows, and the rest comes in each
//! commit's [`Delta`]. Where that will not do, as after a commit of ours whose acknowledgement was
//! lost, it is loaded again.

mod delta;
mod load;

use std::sync::Arc;

use fleetbook_model::{event::EventCursor, mail::Inbox};
use fleetbook_store::{
    Sharing, StoreError, Tx, View,
    tables::{Commit, LoggedEvent},
};

use self::delta::Delta;
pub(crate) use self::delta::Item;
use crate::{
    calls::{Postings, Takings},
    cluster::Applicant,
    fleet::Shared,
    state::State,
};

/// Further behind than this, it is quicker to load everything.
const MAX_FOLLOWED: i64 = 100_000;

pub(crate) struct Mirror {
    shared: Arc<Shared>,
    applicant: Applicant,
    is_loaded: bool,
    /// Whether the last transaction failed. It may have been committed all the same.
    is_in_doubt: bool,
    /// Whether we must join, whatever the database says of us. Its history may be another, as after
    /// a restore, and our events in that must have an epoch of their own.
    is_stranger: bool,
    postings: Postings,
}

/// The state as the commands of one transaction have left it, and their events.
pub(crate) struct Batch {
    pub state: State,
    pub events: Vec<LoggedEvent>,
    /// The inboxes that got a message.
    pub rung: Vec<Inbox>,
    pub takings: Takings,
    /// What the other replicas must be told of.
    pub items: Vec<Item>,
}

impl View for Mirror {
    type Batch = Batch;

    fn follow(&mut self, tx: &mut Tx) -> Result<(), StoreError> {
        let old = self.shared.state.load_full();
        let commits = if self.is_loaded { tx.commits_after(old.commit)? } else { None };
        if !self.is_in_doubt && commits.as_ref().is_some_and(Vec::is_empty) {
            return Ok(());
        }
        let trusted = commits.as_deref().filter(|_| !self.is_in_doubt);
        let deltas =
            trusted.and_then(|all| all.iter().map(Delta::read).collect::<Option<Vec<_>>>());
        (self.is_in_doubt, self.is_stranger) = (true, self.is_stranger || commits.is_none());
        let head = match deltas.as_ref().and_then(|all| all.last()) {
            Some(last) => last.cursor,
            None => tx.format().and_then(|_| tx.event_head())?,
        };
        let events = match &commits {
            Some(_) if head == old.cursor => Some(Vec::new()),
            Some(_) if head.number - old.cursor.number <= MAX_FOLLOWED => {
                tx.events_after(old.cursor, MAX_FOLLOWED)?
            }
            _ => None,
        };
        let (clocks, mut rung) = (&self.shared.clocks, Vec::new());
        let mut state = match &events {
            Some(events) => load::named(tx, &old, events, clocks, deltas.is_some())?,
            None => load::logged(tx, &old, clocks)?,
        };
        let deltas = deltas.filter(|_| events.is_some());
        let knows_mail = deltas.is_some();
        match deltas {
            Some(deltas) => {
                for delta in deltas {
                    delta.apply(&mut state, &self.shared, &mut self.postings, &mut rung);
                }
            }
            None => self.postings = load::unlogged(tx, &old, &mut state, commits.is_some())?,
        }
        state.cursor = head;
        state.commit = match &commits {
            Some(commits) => commits.last().map_or(old.commit, |last| last.cursor),
            None => tx.commit_head()?,
        };
        if state.cluster.deaths != old.cluster.deaths {
            state.roster.allow_for_death(clocks);
        }
        let moved = Vec::from_iter(old.calls.moved_in(&state.calls));
        self.shared.publish(state, events);
        if knows_mail {
            self.shared.bells.ring(&rung);
        } else {
            self.shared.bells.ring_all();
        }
        moved.iter().for_each(|live| live.changed.notify_waiters());
        (self.is_loaded, self.is_in_doubt) = (true, false);
        Ok(())
    }

    fn begin(&mut self, tx: &mut Tx) -> Result<Batch, StoreError> {
        let mut state = State::clone(&self.shared.state.load());
        self.is_in_doubt = true;
        if self.is_stranger || !state.is_member() {
            self.applicant.join(tx, &mut state, &self.shared)?;
        }
        let (events, rung, takings, items) = Default::default();
        Ok(Batch { state, events, rung, takings, items })
    }

    fn end(&mut self, tx: &mut Tx, batch: &mut Batch) {
        let Batch { state, takings, items, .. } = batch;
        let today = self.shared.clocks.wall().day();
        let posted =
            takings.has_sums().then(|| self.postings.post(tx, takings, &mut state.calls, today));
        let before = self.shared.state.load();
        if !state.cluster.is(&before.cluster) {
            tx.cluster_set(&state.cluster);
            items.push(Item::Cluster);
        }
        // Even with no peers: one that we have given up may come back, and must see that it is behind.
        let has_news = posted.is_some()
            || !items.is_empty()
            || (state.cursor, state.journal) != (before.cursor, before.journal);
        if self.shared.sharing == Sharing::Shared && has_news {
            let delta = state.has_peers().then(|| Delta::of(state, &self.shared, items, posted));
            state.commit = EventCursor { epoch: state.epoch, number: state.commit.number + 1 };
            tx.commit_append(Commit { cursor: state.commit, record: delta.map(Delta::write) });
        }
    }

    fn publish(&mut self, Batch { state, events, rung, takings, .. }: Batch) {
        (self.is_in_doubt, self.is_stranger, self.applicant.may_rekey) = (false, false, false);
        self.shared.telemetry.record(takings.ended);
        self.shared.publish(state, Some(events));
        self.shared.bells.ring(&rung);
        takings.changed.iter().for_each(|live| live.changed.notify_waiters());
    }
}

impl Mirror {
    pub fn new(shared: Arc<Shared>, applicant: Applicant) -> Self {
        let postings = Postings::default();
        Self {
            shared,
            applicant,
            is_loaded: false,
            is_in_doubt: false,
            is_stranger: true,
            postings,
        }
    }
}
