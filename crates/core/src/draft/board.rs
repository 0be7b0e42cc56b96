//! A draft's changes to the board.

use std::sync::Arc;

use fleetbook_model::{
    board::{ClaimState, Entry},
    event::{BoardChange, EventKind},
    identity::AgentId,
    notes::Note,
};

use super::Draft;

impl Draft<'_, '_> {
    pub fn task_put(&mut self, kind: EventKind, entry: Entry, change: BoardChange) {
        self.task_record(kind, &entry, change);
        self.task_store(entry);
    }

    /// For a command's last step, since its own state will not show the change. That is made once
    /// the command has succeeded, in place, which spares it a copy of each index's path.
    pub fn task_put_last(&mut self, kind: EventKind, entry: Entry, change: BoardChange) {
        self.task_record(kind, &entry, change);
        self.tx.task_put(self.state.board.at(entry.number), &entry);
        self.last_task = Some(entry);
    }

    fn task_record(&mut self, kind: EventKind, entry: &Entry, change: BoardChange) {
        let (task, subject) = (&entry.task, entry.number.0.to_string());
        let change = BoardChange {
            task_id: Some(task.id.clone()),
            updated_at: Some(task.updated_at),
            ..change
        };
        self.board_record(kind, subject, change);
    }

    /// For one of many changes. An event of the topic `Board` must follow, and stands for them all.
    pub fn task_store(&mut self, entry: Entry) {
        self.tx.task_put(self.state.board.at(entry.number), &entry);
        self.state.board.put(entry);
    }

    pub fn note_put(&mut self, kind: EventKind, note: Arc<Note>, by: &AgentId) {
        self.note_record(kind, &note, by);
        self.note_store(note);
    }

    /// As [`Self::task_store`].
    pub fn note_store(&mut self, note: Arc<Note>) {
        self.tx.note_put(&note);
        self.state.notes.put(note);
    }

    pub fn note_delete(&mut self, note: &Note, by: &AgentId) {
        self.tx.note_delete(&note.id);
        // Nothing would hide its edges any more.
        if note.is_private() {
            self.tx.note_edges_delete(&note.id);
        }
        self.state.notes.remove(&note.id);
        self.note_record(EventKind::NoteDeleted, note, by);
    }

    pub fn board_record(&mut self, kind: EventKind, subject: String, change: BoardChange) {
        self.record(kind, subject, |event| event.board = Some(change.into()));
    }

    /// Ends the claims of an agent whose lease has ended, in the same transaction.
    pub(super) fn claims_forfeit(&mut self, agent: &AgentId) {
        let numbers: Vec<_> = self.state.board.held_by(agent).map(|entry| entry.number).collect();
        for number in numbers {
            self.claims_end(number, ClaimState::Lost, |claim| claim.agent == *agent);
        }
    }

    fn note_record(&mut self, kind: EventKind, note: &Note, by: &AgentId) {
        let change = BoardChange {
            note_id: Some(note.id.clone()),
            title: Some(note.title.clone()),
            path: Some(note.path.clone()),
            tags: Some(note.tags.clone()),
            ..self.state.change_about([note], by)
        };
        self.board_record(kind, hex::encode(&note.id), change);
    }
}
