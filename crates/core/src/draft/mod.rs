//! A command's private copy of the state.
//!
//! Each of the methods here makes one change three times over: in the state, in its row and in
//! the event log. Commands change things through them alone, so the three cannot drift apart.

mod board;
mod broker;
mod calls;
mod missions;
mod runs;
mod tools;
mod vault;

use std::{borrow::Borrow, collections::BTreeMap, sync::Arc};

use fleetbook_model::{
    access::Actor,
    agent::Agent,
    card::HeldCard,
    cluster::Cluster,
    event::{BoardChange, Event, EventCursor, EventKind},
    identity::AgentId,
    key::Key,
    mail::Inbox,
    settings::Settings,
    time::Timestamp,
    view::AgentSummary,
};
use fleetbook_store::{
    Sharing, Tx,
    tables::{LoggedEvent, Revision, Shelved, StoredKey},
};

use crate::{
    Caller, Error,
    calls::Takings,
    fleet::Shared,
    library::{Library, Shelf},
    mirror::{Batch, Item},
    roster::{Entry, Pulse},
    state::State,
};

pub(crate) struct Draft<'a, 'tx> {
    pub shared: &'a Shared,
    pub tx: &'a mut Tx<'tx>,
    pub now: Timestamp,
    /// `None` for the server's own work.
    caller: Option<&'a Caller>,
    state: State,
    events: Vec<LoggedEvent>,
    rung: Vec<Inbox>,
    items: Vec<Item>,
    takings: Takings,
    /// The agents whose leases it has ended.
    unleased: Vec<AgentId>,
    /// For the next event.
    annotation: Option<Box<BoardChange>>,
    /// See [`Self::task_put_last`].
    last_task: Option<fleetbook_model::board::Entry>,
}

impl<'a, 'tx> Draft<'a, 'tx> {
    /// Runs `command` on a copy of the batch's state, which replaces it only on success.
    pub fn edit<T>(
        shared: &'a Shared,
        tx: &'a mut Tx<'tx>,
        batch: &mut Batch,
        caller: Option<&'a Caller>,
        command: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut draft = Self::new(shared, tx, &batch.state, caller);
        let result = command(&mut draft)?;
        draft.calls_review()?;
        batch.takings.append(&mut draft.takings);
        batch.state = draft.state;
        batch.state.fold();
        draft.last_task.into_iter().for_each(|entry| batch.state.board.put(entry));
        batch.events.append(&mut draft.events);
        batch.rung.append(&mut draft.rung);
        batch.items.append(&mut draft.items);
        Ok(result)
    }

    /// The state that `command` would leave. `tx` must be one whose writes are dropped.
    pub fn rehearse<T>(
        shared: &'a Shared,
        tx: &'a mut Tx<'tx>,
        state: &State,
        command: impl FnOnce(&mut Self) -> T,
    ) -> (T, State) {
        let mut draft = Self::new(shared, tx, state, None);
        (command(&mut draft), draft.state)
    }

    fn new(
        shared: &'a Shared,
        tx: &'a mut Tx<'tx>,
        state: &State,
        caller: Option<&'a Caller>,
    ) -> Self {
        Self {
            shared,
            tx,
            now: shared.clocks.wall(),
            caller,
            state: state.clone(),
            events: Vec::new(),
            rung: Vec::new(),
            items: Vec::new(),
            takings: Takings::default(),
            unleased: Vec::new(),
            annotation: None,
            last_task: None,
        }
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    /// The caller. The server's own work has no key, and so no more rights than a guest.
    pub fn actor(&self) -> Actor<'a> {
        self.caller.map_or(Actor(None), Caller::actor)
    }

    /// Now, or just after the last stamp if that is later. So what is stamped has an order.
    pub fn stamp(&self) -> Timestamp {
        self.shared.clocks.stamp(self.now)
    }

    /// Goes back to the state that the command began with, as if it had done nothing.
    pub fn undo(&mut self, before: State) {
        (self.state, self.last_task) = (before, None);
        self.events.clear();
        self.tx.discard();
    }

    /// Notes a change that other replicas would not learn of from an event.
    pub fn share(&mut self, item: Item) {
        if self.shared.sharing == Sharing::Shared {
            self.items.push(item);
        }
    }

    /// It is stored, and shared, at the end of the transaction.
    pub fn cluster_mut(&mut self) -> &mut Cluster {
        &mut self.state.cluster
    }

    /// Says, in the next event about an agent, what was done on the board.
    pub fn annotate(&mut self, change: BoardChange) {
        self.annotation = Some(change.into());
    }

    pub fn agent_put(&mut self, kind: EventKind, agent: Agent) -> Entry {
        let pulse = self.state.roster.at(agent.number).map(|old| Arc::clone(&old.pulse));
        self.agent_put_with(kind, agent, pulse.unwrap_or_default())
    }

    pub fn agent_put_with(&mut self, kind: EventKind, agent: Agent, pulse: Arc<Pulse>) -> Entry {
        let old = self.state.roster.at(agent.number);
        self.tx.agent_put(&agent);
        if old.map_or(agent.card.is_some(), |old| !old.agent.has_card_of(&agent)) {
            self.tx.card_set(agent.number, agent.card.as_deref());
        }
        let loses_lease = old.is_some_and(|old| old.agent.holds_lease) && !agent.holds_lease;
        let entry = Entry { agent: Arc::new(agent), pulse };
        self.state.roster.put(Arc::clone(&entry.agent), Arc::clone(&entry.pulse));
        self.record_agent(kind, &entry);
        self.suspect_clear(entry.agent.number);
        if loses_lease {
            self.claims_forfeit(&entry.agent.id);
            self.unleased.push(entry.agent.id.clone());
        }
        entry
    }

    pub fn agent_delete(&mut self, entry: &Entry) {
        self.tx.agent_delete(entry.agent.number);
        self.state.roster.remove(entry.agent.number);
        self.record_agent(EventKind::AgentRemoved, entry);
        self.claims_forfeit(&entry.agent.id);
    }

    pub fn key_put(&mut self, kind: EventKind, stored: StoredKey) {
        self.tx.key_put(&stored);
        self.record_key(kind, &stored.key);
        self.state.keys.put(stored);
    }

    pub fn key_delete(&mut self, key: &Key) {
        self.tx.key_delete(key.id);
        self.state.keys.remove(key.id);
        self.record_key(EventKind::KeyRemoved, key);
    }

    /// Makes one of the library's shelves hold `records`, and counts the changes. If there are any,
    /// a revision must follow, whose event stands for them all.
    pub fn shelf_replace<K: Ord + Clone + Borrow<str>, V: Shelved + PartialEq>(
        &mut self,
        shelf: fn(&mut Library) -> &mut Shelf<K, V>,
        records: BTreeMap<K, Arc<V>>,
    ) -> usize {
        let shelf = shelf(&mut self.state.library);
        let gone =
            shelf.keys().filter(|id| !records.contains_key::<K>(id)).map(|id| (id.clone(), None));
        let mut changes: Vec<_> = gone.collect();
        let changed = records.into_iter().filter(|(id, record)| shelf.get::<K>(id) != Some(record));
        changes.extend(changed.map(|(id, record)| (id, Some(record))));
        for (id, record) in &changes {
            self.tx.library_set(id.borrow(), record.as_deref());
            match record {
                Some(record) => shelf.insert(id.clone(), Arc::clone(record)),
                None => shelf.remove::<K>(id),
            };
        }
        changes.len()
    }

    pub fn revision_add(&mut self, settings: Settings, changes: &[(AgentId, Option<HeldCard>)]) {
        let number = self.state.revision.as_ref().map_or(1, |revision| revision.number + 1);
        let revision = Revision { number, applied_at: self.now, settings };
        self.tx.revision_insert(&revision, changes);
        self.state.revision = Some(Arc::new(revision));
        self.record(EventKind::FleetApplied, number.to_string(), |event| {
            event.revision = Some(number)
        });
    }

    pub fn spawn_position_set(&mut self, position: usize) {
        self.tx.spawn_position_set(position);
        self.state.spawn_position = position;
        self.record(EventKind::SpawnSequenceMoved, position.to_string(), |_| ());
    }

    fn record_agent(&mut self, kind: EventKind, Entry { agent, pulse }: &Entry) {
        // The pulse is right unless this very command heard the agent. Taking the later of the two
        // would be wrong after the wall clock has been set back.
        let heard_now = agent.last_seen_at.filter(|at| *at == self.now);
        let summary = AgentSummary::new(agent, heard_now.or_else(|| pulse.last_seen_at()));
        self.record(kind, agent.number.0.to_string(), |event| event.agent = Some(summary));
    }

    fn actor_name(&self) -> &'a str {
        self.caller.map_or("fleetbook", |caller| caller.actor().name())
    }

    fn record_key(&mut self, kind: EventKind, key: &Key) {
        self.record(kind, key.id.to_string(), |event| event.key = Some(key.clone()));
    }

    fn record(&mut self, kind: EventKind, subject: String, fill: impl FnOnce(&mut Event)) {
        let cursor = EventCursor { epoch: self.state.epoch, number: self.state.cursor.number + 1 };
        let actor = self.actor_name().to_owned();
        let mut event = Event {
            cursor,
            kind,
            at: self.now,
            actor,
            agent: None,
            key: None,
            revision: None,
            board: self.annotation.take(),
            approval: None,
            switch: None,
            credential: None,
            server: None,
            mission: None,
            team: None,
        };
        fill(&mut event);
        event.team = event.team.take().or(self.state.team_of_event(&event).map(str::to_owned));
        self.events.push(self.tx.event_append(&event, subject));
        self.state.cursor = cursor;
        self.audit(&event);
    }
}
