//! The calls that are open, and the money that they hold.

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicBool, AtomicU64},
};

use bytes::Bytes;
use fleetbook_model::{
    budget::{Account, Ledger, Spend},
    call::{
        Call, CallId, Outcome,
        usage::{Spender, Tally},
    },
    identity::AgentId,
    staged::Staged,
    time::Day,
};
use fleetbook_store::{StoreError, Tx};
use fleetbook_wire::Transcript;
use imbl::{HashMap, OrdMap, ordmap::DiffItem};
use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::{
    index::Index,
    runs::{Pauses, RunLog},
};

#[derive(Clone, Default)]
pub(crate) struct Calls {
    open: OrdMap<i64, Open>,
    by_parent: Index<CallId, i64>,
    /// How many running calls each agent serves, and how many other open ones it is an end of.
    counts: HashMap<AgentId, [usize; 2]>,
    /// Of the open calls' requests.
    pub open_bytes: usize,
    /// Of all the requests and responses that have been kept.
    pub kept_bytes: i64,
    pub ledger: Ledger,
    pub pauses: Pauses,
    /// The latest day on which anything was counted, and its sums.
    pub day: Day,
    pub tallies: Staged<Spender, Tally>,
}

#[derive(Clone)]
pub(crate) struct Open {
    pub call: Arc<Call>,
    pub live: Arc<Live>,
    /// The epoch of the server that runs it. Anywhere else, `live` only tells of changes.
    pub owner: u32,
}

impl PartialEq for Open {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.call, &other.call) && Arc::ptr_eq(&self.live, &other.live)
    }
}

/// What the writer and the task that runs a call share.
#[derive(Default)]
pub(crate) struct Live {
    /// Set by the command that admits the call. It may be run again, or never committed.
    pub call: Mutex<Option<Arc<Call>>>,
    /// Whether an [`super::OpenCall`] has been made for it.
    pub has_task: AtomicBool,
    /// Set just before the request is sent.
    pub transcript: OnceLock<Transcript>,
    /// Set once the task has seen the end, until that is stored.
    pub end: OnceLock<(Outcome, Option<Bytes>)>,
    /// For a built-in agent.
    pub run: OnceLock<Box<Mutex<RunLog>>>,
    /// A digest of the progress that the other replicas have been shown.
    pub shared: AtomicU64,
    /// Rung when the call starts or ends in the state.
    pub changed: Notify,
}

impl Calls {
    /// Those that are also in `old` keep their tasks.
    pub fn load(tx: &mut Tx, old: &Self) -> Result<Self, StoreError> {
        let day = tx.tally_day(Day(i64::MAX))?.unwrap_or_default();
        let ledger = Ledger(Staged::from_iter(tx.balances()?));
        let tallies = Staged::from_iter(tx.tallies(day)?);
        let mut calls =
            Self { ledger, day, tallies, kept_bytes: tx.call_last_mark()?, ..Self::default() };
        tx.pauses()?.into_iter().for_each(|paused| calls.pauses.put(paused));
        for (call, owner) in tx.calls_open()? {
            calls.put(Open { live: old.live_of(call.id, owner), call: call.into(), owner });
        }
        Ok(calls)
    }

    /// Takes a call as another replica has left it. What it was charged comes in a posting.
    pub fn follow(&mut self, id: CallId, open: Option<(Arc<Call>, u32)>) {
        let open = open.map(|(call, owner)| Open { live: self.live_of(id, owner), call, owner });
        if let Some(Open { call, .. }) = self.get(id).cloned() {
            self.remove(&call);
            let held = call.act.spend().unwrap_or_default();
            call.start.iter().for_each(|start| self.ledger.release(&start.accounts, held));
        }
        open.into_iter().for_each(|open| self.put(open));
    }

    fn live_of(&self, id: CallId, owner: u32) -> Arc<Live> {
        let same = self.get(id).filter(|open| open.owner == owner);
        same.map_or_else(Arc::default, |open| Arc::clone(&open.live))
    }

    /// Those of the calls that have started, ended or changed hands by the time of `later`.
    pub fn moved_in<'a>(&'a self, later: &'a Self) -> impl Iterator<Item = Arc<Live>> {
        self.open.diff(&later.open).filter_map(|change| match change {
            DiffItem::Add(..) => None,
            DiffItem::Remove(_, old) => Some(Arc::clone(&old.live)),
            DiffItem::Update { old: (_, old), new: (_, new) } => {
                *old.live.call.lock() = Some(Arc::clone(&new.call));
                Some(Arc::clone(&old.live))
            }
        })
    }

    /// The call that `live` belongs to, unless it has ended or passed to another task.
    pub fn served(&self, id: CallId, live: &Arc<Live>) -> Option<&Open> {
        self.get(id).filter(|open| Arc::ptr_eq(&open.live, live))
    }

    pub fn len(&self) -> usize {
        self.open.len()
    }

    pub fn get(&self, id: CallId) -> Option<&Open> {
        self.open.get(&id.number()).filter(|open| open.call.id == id)
    }

    /// The call, while its grant holds.
    pub fn running(&self, id: CallId) -> Option<&Arc<Call>> {
        let open = self.get(id).filter(|open| open.live.end.get().is_none())?;
        Some(&open.call).filter(|call| call.start.is_some())
    }

    pub fn iter(&self) -> impl Iterator<Item = &Open> {
        self.open.values()
    }

    pub fn children(&self, parent: CallId) -> Vec<Open> {
        self.by_parent.get(&parent).filter_map(|number| self.open.get(number)).cloned().collect()
    }

    /// The calls that hold some of what `account` has.
    pub fn holding(&self, account: &Account) -> Vec<CallId> {
        let calls = self.iter().map(|open| &open.call);
        calls
            .filter(|call| call.start.as_ref().is_some_and(|it| it.accounts.contains(account)))
            .filter(|call| call.act.spend().is_some_and(|held| held != Spend::default()))
            .map(|call| call.id)
            .collect()
    }

    pub fn served_by(&self, agent: &AgentId) -> usize {
        self.counts.get(agent).map_or(0, |[served, _]| *served)
    }

    pub fn involves(&self, agent: &AgentId) -> bool {
        self.counts.contains_key(agent)
    }

    /// Adds a call, or replaces one that was waiting. One that has started holds its money.
    pub fn put(&mut self, open: Open) {
        let call = Arc::clone(&open.call);
        if let Some(start) = &call.start {
            self.ledger.hold(&start.accounts, call.act.spend().unwrap_or_default());
        }
        match self.open.insert(call.id.number(), open) {
            Some(waiting) => self.count(&waiting.call, -1),
            None => call.parent.iter().for_each(|it| self.by_parent.insert(*it, call.id.number())),
        }
        self.count(&call, 1);
    }

    /// Its money is still held.
    pub fn remove(&mut self, call: &Call) {
        self.open.remove(&call.id.number());
        call.parent.iter().for_each(|parent| self.by_parent.remove(parent, &call.id.number()));
        self.count(call, -1);
    }

    fn count(&mut self, call: &Call, change: isize) {
        self.open_bytes = self.open_bytes.saturating_add_signed(change * call.size as isize);
        let callee = (usize::from(call.start.is_none() || call.model.is_some()), Some(&call.agent));
        for (side, agent) in [callee, (1, call.asker())] {
            let Some(agent) = agent else { continue };
            let counts = self.counts.entry(agent.clone()).or_default();
            counts[side] = counts[side].saturating_add_signed(change);
            if *counts == [0, 0] {
                self.counts.remove(agent);
            }
        }
    }
}
