//! Who may learn of a private note. To anyone else it looks missing, and so does what tells of it.

use fleetbook_model::{
    access::{Ability, Actor},
    event::{BoardChange, Event, EventKind, Topic},
    identity::AgentId,
    notes::{Note, NoteEdge},
    time::Timestamp,
};
use fleetbook_store::tables::LoggedEvent;

use crate::state::State;

impl State {
    pub fn shows(&self, note: &Note, actor: Actor, now: Timestamp) -> bool {
        !note.is_private() || self.confides(&note.author, actor, now)
    }

    /// Whether there is a note `id` that `actor` may not see.
    pub(super) fn hides(&self, id: &str, actor: Actor, now: Timestamp) -> bool {
        self.notes.get(id).is_some_and(|note| !self.shows(note, actor, now))
    }

    /// The authors of those of the notes `ids` that are private, if any is.
    pub(super) fn private_to(&self, ids: &[&str]) -> Option<Vec<AgentId>> {
        let private = ids.iter().filter_map(|id| self.notes.get(id)).filter(|it| it.is_private());
        Some(private.map(|note| note.author.clone()).collect::<Vec<_>>())
            .filter(|it| !it.is_empty())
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
        // A note that has become private takes its earlier events with it.
        let is_shown = |BoardChange { private_to, note_id, note_edge, .. }: &BoardChange| {
            private_to.iter().flatten().all(|author| self.confides(author, actor, now))
                && !note_id.iter().any(|id| self.hides(id, actor, now))
                && note_edge.iter().all(|edge| self.shows_edge(edge, actor, now))
        };
        event().and_then(|event| event.board).as_deref().is_some_and(is_shown)
    }

    /// An author who is on no roster, such as an operator, is nobody's to speak for.
    fn confides(&self, author: &AgentId, actor: Actor, now: Timestamp) -> bool {
        actor.may(Ability::FleetRead)
            || matches!(self.speak_for(actor, author, false, now), Ok(Some(_)))
    }
}
