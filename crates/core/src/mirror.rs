//! Keeps the state in memory equal to the database.
//!
//! Our own commits are taken in as they end. Anyone else's (another writer's, or one of ours
//! whose acknowledgement was lost) are noticed when a transaction begins, and followed through
//! the event log. The broker, the calls, the vault and the servers are loaded again when the journal has moved
//! without us.

use std::{collections::HashSet, sync::Arc};

use fleetbook_model::{
    card::HeldCard,
    event::Topic,
    gate::Switches,
    identity::{AgentNumber, KeyId},
    journal::Head,
    library::Skill,
    mail::Inbox,
};
use fleetbook_store::{
    StoreError, Tx, View,
    tables::Numbered,
    tables::{LoggedEvent, StoredAgent},
};

use crate::{
    broker::Post,
    calls::{Calls, Postings, Takings},
    fleet::Shared,
    missions::Missions,
    roster::Pulse,
    state::State,
    tools::Servers,
    vault::Vault,
};

/// Further behind than this, it is quicker to load everything.
const MAX_FOLLOWED: i64 = 5000;

pub(crate) struct Mirror {
    shared: Arc<Shared>,
    /// Whether the last transaction failed. It may have been committed all the same, and a call's
    /// outcome moves neither log.
    is_in_doubt: bool,
    postings: Postings,
}

/// The state as the commands of one transaction have left it, and their events.
pub(crate) struct Batch {
    pub state: State,
    pub events: Vec<LoggedEvent>,
    /// The inboxes that got a message.
    pub rung: Vec<Inbox>,
    pub takings: Takings,
}

impl View for Mirror {
    type Batch = Batch;

    fn begin(&mut self, tx: &mut Tx) -> Result<Batch, StoreError> {
        let mut state = State::clone(&self.shared.state.load());
        let (head, calls, servers) = (tx.event_head()?, state.calls.clone(), state.servers.clone());
        let (is_behind, mut missed) = (head != state.cursor, None);
        if is_behind {
            let is_near =
                state.cursor.number > 0 && head.number - state.cursor.number <= MAX_FOLLOWED;
            missed = if is_near { tx.events_after(state.cursor, MAX_FOLLOWED)? } else { None };
            match &missed {
                Some(events) => self.follow(tx, &mut state, events)?,
                None => state = self.load(tx, &state)?,
            }
            state.cursor = head;
        }
        let journal = tx.journal_head()?;
        let is_stale = journal != state.journal || journal.number == 0 || self.is_in_doubt;
        if is_stale {
            let switches = tx.switches()?.into_iter().map(|switch| (switch.key.clone(), switch));
            (state.switches, state.post) =
                (Switches(switches.collect()).into(), Post::load(tx)?.into());
            (state.calls, state.vault) = (Calls::load(tx, &calls)?.into(), Vault::load(tx)?.into());
            self.postings = Postings::load(tx, &mut state.calls)?;
            state.servers = Servers::load(tx, &servers)?.into();
            // If the journal's end has been cut off, its numbers are not used again, so the gap shows.
            let known = state
                .journal
                .number
                .max(tx.message_last()?)
                .max(tx.number_last(Numbered::Calls)?)
                .max(tx.number_last(Numbered::ToolCalls)?);
            state.journal = Head { number: journal.number.max(known), ..journal };
            self.shared.state.store(Arc::new(state.clone()));
            calls.iter().for_each(|open| open.live.changed.notify_waiters());
        }
        if is_behind {
            self.shared.publish(state.clone(), missed.unwrap_or_default());
        }
        self.is_in_doubt = true;
        Ok(Batch { state, events: Vec::new(), rung: Vec::new(), takings: Takings::default() })
    }

    fn end(&mut self, tx: &mut Tx, batch: &mut Batch) {
        if batch.takings.has_sums() {
            let today = self.shared.clocks.wall().day();
            self.postings.post(tx, &mut batch.takings, &mut batch.state.calls, today);
        }
    }

    fn publish(&mut self, Batch { state, events, rung, takings }: Batch) {
        self.is_in_doubt = false;
        self.shared.telemetry.record(takings.ended);
        match events.is_empty() {
            true => self.shared.state.store(Arc::new(state)),
            false => self.shared.publish(state, events),
        }
        self.shared.bells.ring(&rung);
        takings.changed.iter().for_each(|live| live.changed.notify_waiters());
    }
}

impl Mirror {
    pub fn new(shared: Arc<Shared>) -> Self {
        Self { shared, is_in_doubt: false, postings: Postings::default() }
    }

    fn load(&self, tx: &mut Tx, old: &State) -> Result<State, StoreError> {
        let mut state = State::default();
        for stored in tx.agents(0..=i64::MAX)? {
            self.take_in(&mut state, old, stored);
        }
        tx.keys()?.into_iter().for_each(|stored| state.keys.put(stored));
        load_fleet(tx, &mut state)?;
        load_board(tx, &mut state)?;
        state.missions = Missions::load(tx)?.into();
        Ok(state)
    }

    /// Loads the rows that `events` name, as they are now.
    fn follow(
        &self,
        tx: &mut Tx,
        state: &mut State,
        events: &[LoggedEvent],
    ) -> Result<(), StoreError> {
        let old = state.clone();
        let (mut agents, mut keys) = (HashSet::new(), HashSet::new());
        for event in events {
            match event.kind.topic() {
                Topic::Agent => {
                    agents.insert(event.subject.parse().map_err(StoreError::damaged)?);
                }
                Topic::Key => {
                    keys.insert(KeyId(event.subject.parse().map_err(StoreError::damaged)?));
                }
                Topic::Fleet => load_fleet(tx, state)?,
                Topic::Task => {
                    let number = event.subject.parse().map_err(StoreError::damaged)?;
                    tx.tasks(number..=number)?.into_iter().for_each(|entry| state.board.put(entry));
                }
                Topic::Note => {
                    let id = hex::decode(&event.subject).map_err(StoreError::damaged)?;
                    let id = String::from_utf8_lossy(&id);
                    match tx.note(&id)? {
                        Some(note) => state.notes.put(Arc::new(note)),
                        None => state.notes.remove(&id),
                    }
                }
                Topic::Board => load_board(tx, state)?,
                Topic::Log | Topic::Approval | Topic::Control | Topic::Mission => {}
            }
        }
        if events.iter().any(|event| event.kind.topic() == Topic::Mission) {
            state.missions = Missions::load(tx)?.into();
        }
        // All go out before any comes in, since an id or a secret may have passed between rows.
        agents.iter().for_each(|number| state.roster.remove(AgentNumber(*number)));
        keys.iter().for_each(|id| state.keys.remove(*id));
        for number in agents {
            tx.agents(number..=number)?
                .into_iter()
                .for_each(|stored| self.take_in(state, &old, stored));
        }
        for id in keys {
            tx.key(id)?.into_iter().for_each(|stored| state.keys.put(stored));
        }
        Ok(())
    }

    /// We heard nothing of what happened without us, so that silence is no evidence against the
    /// agent: it gets a whole timeout from now.
    fn take_in(
        &self,
        state: &mut State,
        old: &State,
        StoredAgent { agent, last_seen_at }: StoredAgent,
    ) {
        let known = old.roster.get(&agent.id).filter(|entry| entry.agent.uuid == agent.uuid);
        let pulse = known.map_or_else(Arc::<Pulse>::default, |entry| Arc::clone(&entry.pulse));
        pulse.grant_grace(&self.shared.clocks, last_seen_at);
        state.roster.put(Arc::new(agent), pulse);
    }
}

fn load_fleet(tx: &mut Tx, state: &mut State) -> Result<(), StoreError> {
    let revision = tx.revision_latest()?.map(Arc::new);
    if revision.as_ref().map(|it| it.number) != state.revision.as_ref().map(|it| it.number) {
        let cards = tx.library::<HeldCard>()?.into_iter();
        state.library.agents = cards.map(|held| (held.card.id.clone(), Arc::new(held))).collect();
        let skills = tx.library::<Skill>()?.into_iter();
        state.library.skills =
            skills.map(|skill| (skill.about.id.clone(), Arc::new(skill))).collect();
    }
    state.revision = revision;
    state.spawn_position = tx.spawn_position()?;
    Ok(())
}

fn load_board(tx: &mut Tx, state: &mut State) -> Result<(), StoreError> {
    (state.board, state.notes) = Default::default();
    tx.tasks(0..=i64::MAX)?.into_iter().for_each(|entry| state.board.put(entry));
    tx.notes()?.into_iter().for_each(|note| state.notes.put(Arc::new(note)));
    Ok(())
}
