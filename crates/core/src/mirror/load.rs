//! Loads the state, or parts of it, from their rows.

use std::{collections::BTreeSet, str::FromStr, sync::Arc, thread};

use fleetbook_model::{
    board::Board,
    card::HeldCard,
    event::Topic,
    gate::Switches,
    identity::{AgentNumber, KeyId},
    journal::Head,
    library::Skill,
    presence::{PresenceState, Signal},
};
use fleetbook_store::{
    StoreError, Tx,
    tables::{LoggedEvent, Numbered, StoredAgent},
};

use crate::{
    broker::{Post, WEBHOOK},
    calls::{Calls, Postings},
    clock::Clocks,
    missions::{Missions, Underway},
    roster::{Pulse, Roster},
    state::State,
    tools::Servers,
    vault::Vault,
};

/// All that events tell of. The rest is left empty.
pub(super) fn logged(tx: &mut Tx, old: &State, clocks: &Clocks) -> Result<State, StoreError> {
    let mut state = State { own: old.own, epoch: old.epoch, ..State::default() };
    // Each part is indexed on another core while the next is read.
    let (board, roster) = thread::scope(|scope| {
        let tasks = tx.tasks()?;
        let board = scope.spawn(|| Board::from_iter(tasks));
        let agents = tx.agents()?;
        let roster = scope.spawn(|| {
            let mut roster = Roster::default();
            agents.into_iter().for_each(|it| agent_take(&mut roster, old, it, clocks, false));
            roster
        });
        tx.keys()?.into_iter().for_each(|stored| state.keys.put(stored));
        board.join().ok().zip(roster.join().ok()).ok_or(StoreError::Panicked)
    })?;
    (state.board, state.roster) = (board.into(), roster.into());
    fleet(tx, &mut state)?;
    beside_tasks(tx, &mut state)?;
    state.missions = Missions::load(tx)?.into();
    Ok(state)
}

/// `old`, with the rows that `events` name as they are now. It `has_beats` if each sign of life that
/// came with them will be told.
pub(super) fn named(
    tx: &mut Tx,
    old: &State,
    events: &[LoggedEvent],
    clocks: &Clocks,
    has_beats: bool,
) -> Result<State, StoreError> {
    let mut state = old.clone();
    let has = |topic| events.iter().any(|event| event.kind.topic() == topic);
    if has(Topic::Fleet) {
        fleet(tx, &mut state)?;
    }
    if has(Topic::Control) {
        controls(tx, old, &mut state)?;
    }
    if has(Topic::Board) {
        state.board = Board::from_iter(tx.tasks()?).into();
        beside_tasks(tx, &mut state)?;
    }
    if has(Topic::Task) {
        let numbers = subjects(events, Topic::Task)?;
        tx.tasks_at(&numbers)?.into_iter().for_each(|entry| state.board.put(entry));
    }
    for id in subjects::<String>(events, Topic::Note)? {
        let id = hex::decode(id).map_err(StoreError::damaged)?;
        let id = String::from_utf8_lossy(&id);
        match tx.note(&id)? {
            Some(note) => state.notes.put(Arc::new(note)),
            None => state.notes.remove(&id),
        }
    }
    for id in subjects(events, Topic::Mission)? {
        match tx.mission(id)?.filter(|mission| mission.state.is_active()) {
            Some(mission) => state.missions.0.insert(id, Underway::load(tx, mission)?),
            None => state.missions.0.remove(&id),
        };
    }
    // All go out before any comes in, since an id or a secret may have passed between rows.
    if has(Topic::Agent) {
        let numbers = subjects::<i64>(events, Topic::Agent)?;
        let stored = tx.agents_at(&numbers)?;
        let is_kept = |it: &&StoredAgent| {
            let known = old.roster.at(it.agent.number).map(|entry| &entry.agent);
            known.is_some_and(|old| (old.uuid, &old.slug) == (it.agent.uuid, &it.agent.slug))
        };
        let kept = BTreeSet::from_iter(stored.iter().filter(is_kept).map(|it| it.agent.number.0));
        numbers.difference(&kept).for_each(|number| state.roster.remove(AgentNumber(*number)));
        stored.into_iter().for_each(|it| agent_take(&mut state.roster, old, it, clocks, has_beats));
    }
    if has(Topic::Key) {
        let ids = Vec::from_iter(subjects(events, Topic::Key)?.into_iter().map(KeyId));
        ids.iter().for_each(|id| state.keys.remove(*id));
        tx.keys_of(&ids)?.into_iter().for_each(|stored| state.keys.put(stored));
    }
    Ok(state)
}

/// All that deltas tell of, and the controls. `old` may be of another history.
pub(super) fn unlogged(
    tx: &mut Tx,
    old: &State,
    state: &mut State,
    is_same_history: bool,
) -> Result<Postings, StoreError> {
    (state.post, state.cluster) = (Post::load(tx)?.into(), tx.cluster()?.into());
    state.calls = Calls::load(tx, &old.calls)?.into();
    controls(tx, old, state)?;
    // If the journal's end has been cut off, its numbers are not used again, so the gap shows.
    let journal = tx.journal_head()?;
    let number = (if is_same_history { old.journal.number } else { 0 })
        .max(journal.number)
        .max(tx.message_last()?)
        .max(tx.number_last(Numbered::Calls)?)
        .max(tx.number_last(Numbered::ToolCalls)?);
    state.journal = Head { number, ..journal };
    Postings::load(tx, &mut state.calls)
}

fn subjects<T>(events: &[LoggedEvent], topic: Topic) -> Result<BTreeSet<T>, StoreError>
where
    T: Ord + FromStr<Err: std::error::Error + Send + Sync + 'static>,
{
    let about = events.iter().filter(|event| event.kind.topic() == topic);
    about.map(|event| event.subject.parse().map_err(StoreError::damaged)).collect()
}

/// What happened without us is no evidence against an agent, so it gets a whole timeout from now,
/// unless we know of all its beats.
fn agent_take(
    roster: &mut Roster,
    old: &State,
    StoredAgent { mut agent, last_seen_at }: StoredAgent,
    clocks: &Clocks,
    has_beats: bool,
) {
    let known = old.roster.get(&agent.id).filter(|entry| entry.agent.uuid == agent.uuid);
    let pulse = known.map_or_else(Arc::<Pulse>::default, |entry| Arc::clone(&entry.pulse));
    let was = known.map(|entry| &entry.agent);
    let live = was.filter(|was| was.presence.is_live());
    if live.is_none() || !has_beats {
        pulse.grant_grace(clocks, last_seen_at);
    }
    if (agent.presence.state, agent.presence.reason) == (PresenceState::Lapsed, Signal::TimedOut) {
        live.into_iter().for_each(|was| pulse.lapse(clocks, was.holds_lease));
    }
    // What was made from the card stays good while it is the very same.
    if let Some(was) = was.filter(|was| was.card == agent.card) {
        agent.card.clone_from(&was.card);
    }
    roster.put(Arc::new(agent), pulse);
}

fn controls(tx: &mut Tx, old: &State, state: &mut State) -> Result<(), StoreError> {
    let switches = tx.switches()?.into_iter().map(|switch| (switch.key.clone(), switch));
    state.switches = Switches(switches.collect()).into();
    state.post.webhook = tx.secret(WEBHOOK)?.map(Arc::new);
    (state.vault, state.servers) =
        (Vault::load(tx)?.into(), Servers::load(tx, &old.servers)?.into());
    Ok(())
}

fn fleet(tx: &mut Tx, state: &mut State) -> Result<(), StoreError> {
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

/// The rest of the board.
fn beside_tasks(tx: &mut Tx, state: &mut State) -> Result<(), StoreError> {
    (state.fence_base, state.notes) = (tx.fence_base()?, Default::default());
    tx.notes()?.into_iter().for_each(|note| state.notes.put(Arc::new(note)));
    Ok(())
}
