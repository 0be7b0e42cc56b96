//! Who may learn of a private note. To anyone else it looks missing, and so does what tells of it.

use fleetbook_model::{
    access::{Ability, Actor},
    agent::Agent,
    event::{BoardChange, Event, EventKind, Topic},
    identity::AgentId,
    notes::{Note, NoteEdge},
    time::Timestamp,
};
use fleetbook_store::tables::LoggedEvent;

use crate::state::State;

impl State {
    pub fn shows(&self, note: &Note, actor: Actor, now: Timestamp) -> bool {
        !note.is_private()
            || actor.may(Ability::FleetRead)
            || self.owner_of(note).is_some_and(|owner| self.confides(&owner.id, actor, now))
    }

    /// The author of a private note, while that very agent is on the roster.
    fn owner_of(&self, note: &Note) -> Option<&Agent> {
        Some(&*self.roster.get(&note.author)?.agent).filter(|agent| note.is_owned_by(agent))
    }

    /// Whether there is a note `id` that `actor` may not see.
    pub(super) fn hides(&self, id: &str, actor: Actor, now: Timestamp) -> bool {
        self.notes.get(id).is_some_and(|note| !self.shows(note, actor, now))
    }

    /// A change that tells of `notes`, and names the owners of the private ones.
    pub fn change_about<'a>(
        &self,
        notes: impl IntoIterator<Item = &'a Note>,
        by: &AgentId,
    ) -> BoardChange {
        let private = notes.into_iter().filter(|it| it.is_private());
        let owners = Vec::from_iter(private.map(|note| self.owner_of(note)));
        let owners =
            (!owners.is_empty()).then(|| Option::<Vec<_>>::from_iter(owners).unwrap_or_default());
        BoardChange {
            private_to: owners.as_ref().map(|all| all.iter().map(|it| it.id.clone()).collect()),
            private_uuids: owners.map(|all| all.iter().map(|it| it.uuid).collect()),
            ..BoardChange::by(by)
        }
    }

    pub(super) fn shows_edge(&self, edge: &NoteEdge, actor: Actor, now: Timestamp) -> bool {
        !self.hides(&edge.from_id, actor, now) && !self.hides(&edge.to_id, actor, now)
    }

    pub fn shows_event(&self, logged: &LoggedEvent, actor: Actor, now: Timestamp) -> bool {
        let event = || serde_json::from_str::<Event>(&logged.body).ok();
        if !logged.kind.is_for(actor) {
            return false;
        }
        if actor.teams().is_some() && !logged.kind.is_of_board() {
            return event().is_some_and(|event| actor.covers(event.team()));
        }
        let is_of_note =
            logged.kind.topic() == Topic::Note || logged.kind == EventKind::NoteEdgeUpserted;
        if !is_of_note || actor.may(Ability::FleetRead) {
            return true;
        }
        let Some(Event { board: Some(change), at, .. }) = event() else { return false };
        let BoardChange { private_to, private_uuids, note_id, note_edge, .. } = &*change;
        // The note may be gone, and its owner's id another's. An older stored event has no UUIDs.
        let is_same = |agent: &Agent| match private_uuids {
            Some(uuids) => uuids.contains(&agent.uuid),
            None => agent.created_at.millis() <= at.millis(),
        };
        let is_confided = |owner: &AgentId| {
            self.roster.get(owner).is_some_and(|it| is_same(&it.agent))
                && self.confides(owner, actor, now)
        };
        // A note that has become private takes its earlier events with it.
        private_to.iter().all(|owners| !owners.is_empty() && owners.iter().all(is_confided))
            && !note_id.iter().any(|id| self.hides(id, actor, now))
            && note_edge.iter().all(|edge| self.shows_edge(edge, actor, now))
    }

    fn confides(&self, owner: &AgentId, actor: Actor, now: Timestamp) -> bool {
        self.speak_for(actor, owner, false, now).is_ok()
    }
}
