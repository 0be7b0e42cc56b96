//! Writing, reading and searching notes.

use std::sync::Arc;

use fleetbook_model::{
    access::{Ability, Actor},
    board::BoardRefusal,
    event::{BoardChange, EventKind},
    identity::AgentId,
    notes::{
        MetadataEdit, Note, NoteEdge, NoteEdgeFilter, NoteEdgeUpsert, NoteFilter, NoteWrite,
        Operation, Owner, Relations,
    },
    refusal::Refusal,
    search::{Hit, HitKind, Search},
    time::Timestamp,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Worker, fresh_id};
use crate::{Caller, Error, Fleet, Page, Window, state::State};

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct NoteReading {
    #[serde(flatten)]
    pub note: Arc<Note>,
    /// How often it has been read, this time included.
    pub read_count: i64,
}

pub struct NoteHit {
    pub note: Arc<Note>,
    /// From 0 to 1.
    pub score: f32,
    pub snippet: String,
}

impl Fleet {
    /// Creates a note or, given an id, updates one. Its version tells which.
    pub async fn note_write(
        &self,
        worker: &Worker,
        mut request: NoteWrite,
        edit: MetadataEdit,
    ) -> Result<Arc<Note>, Error> {
        let (state, caller) = (self.state(), &worker.caller);
        request.id = request
            .id
            .map(|id| self.note(&state, caller, &id).map(|note| note.id.clone()))
            .transpose()?;
        request.source_task = request
            .source_task
            .map(|id| state.board.resolve("source_task", &id).map_or(id, |it| it.to_string()));
        for id in request.derived_from_ids.iter_mut().flatten() {
            *id = self.note_id(&state, caller, id)?;
        }
        let is_agent = worker.is_agent;
        let write = self.work(worker, move |draft, by| {
            let state = draft.state();
            let old = request
                .id
                .as_deref()
                .map(|id| state.note(id, draft.actor(), draft.now))
                .transpose()?;
            let mut note = state.notes.written(
                old.map(|old| &**old),
                (&request, edit),
                fresh_id(),
                (by, draft.stamp()),
                |other| state.shows(other, draft.actor(), draft.now),
            )?;
            if !old.is_some_and(|old| old.is_private()) {
                // An agent may have an operator's name.
                let author =
                    state.roster.get(&note.author).filter(|_| is_agent || note.author != *by);
                note.owner = Owner::of(author.map(|entry| &*entry.agent));
            }
            let note = Arc::new(note);
            let kind = if old.is_some() { EventKind::NoteUpdated } else { EventKind::NoteCreated };
            draft.note_put(kind, Arc::clone(&note), by);
            Ok(note)
        });
        write.await
    }

    pub async fn note_delete(&self, worker: &Worker, id: &str) -> Result<Arc<Note>, Error> {
        // A repeated request must reach the writer for its first reply, though the note is gone.
        let id = self.note_id(&self.state(), &worker.caller, id)?;
        let delete = self.work(worker, move |draft, by| {
            let note = Arc::clone(draft.state().note(&id, draft.actor(), draft.now)?);
            draft.note_delete(&note, by);
            Ok(note)
        });
        delete.await
    }

    /// The id of the note at `path`.
    pub fn note_at(&self, caller: &Caller, path: &str) -> Result<String, Refusal> {
        let state = self.read(caller, Ability::BoardRead)?;
        let note = state.notes.at_path(path, |note| state.shows(note, caller.actor(), self.now()));
        Ok(note.ok_or_else(|| BoardRefusal::NoteNotFound(path.to_owned()))?.id.clone())
    }

    /// The reading is logged under `reader`, unless the caller's key names an agent.
    pub async fn note_read(
        &self,
        caller: &Caller,
        id: &str,
        reader: Option<AgentId>,
    ) -> Result<NoteReading, Error> {
        let note = Arc::clone(self.note(&*self.read(caller, Ability::BoardRead)?, caller, id)?);
        self.accesses_log(caller, reader, Operation::Read, vec![note.id.clone()]).await?;
        let id = note.id.clone();
        Ok(NoteReading {
            read_count: self.0.reader.read(move |tx| tx.read_count(&id)).await?,
            note,
        })
    }

    /// Oldest first, and how many there are in all.
    pub fn note_list(
        &self,
        caller: &Caller,
        filter: &NoteFilter,
        window: &Window,
    ) -> Result<(Page<Arc<Note>>, usize), Refusal> {
        let (state, now) = (self.read(caller, Ability::BoardRead)?, self.now());
        let all = state.notes.all().values();
        let mut found: Vec<_> = all
            .filter(|note| state.shows(note, caller.actor(), now) && filter.matches(note))
            .collect();
        found.sort_by_key(|note| note.created_at);
        Ok((window.page_by_place(found.iter().copied(), |_| true, Arc::clone)?, found.len()))
    }

    /// Best first. Each hit is logged as [`Self::note_read`] logs a reading.
    pub async fn note_search(
        &self,
        caller: &Caller,
        search: Search,
        least_score: f32,
        reader: Option<AgentId>,
    ) -> Result<Vec<NoteHit>, Error> {
        let (mut hits, _) =
            self.search(caller, Search { kinds: vec![HitKind::Note], ..search }).await?;
        hits.retain(|hit| hit.score >= least_score);
        self.accesses_log(
            caller,
            reader,
            Operation::SearchResult,
            hits.iter().map(|hit| hit.id.clone()).collect(),
        )
        .await?;
        let state = self.state();
        let found = hits.into_iter().filter_map(|Hit { id, score, description, .. }| {
            let note = Arc::clone(self.note(&state, caller, &id).ok()?);
            Some(NoteHit { note, score, snippet: description.unwrap_or_default() })
        });
        Ok(found.collect())
    }

    /// The note's id, and the notes around it.
    pub fn note_relations(
        &self,
        caller: &Caller,
        id: &str,
        depth: usize,
    ) -> Result<(String, Relations), Refusal> {
        let (state, now) = (self.read(caller, Ability::BoardRead)?, self.now());
        let note = self.note(&state, caller, id)?;
        Ok((
            note.id.clone(),
            state.notes.relations(note, depth, |other| state.shows(other, caller.actor(), now)),
        ))
    }

    pub async fn note_edge_upsert(
        &self,
        worker: &Worker,
        mut upsert: NoteEdgeUpsert,
    ) -> Result<NoteEdge, Error> {
        for end in [&mut upsert.from_id, &mut upsert.to_id] {
            *end = self.note_id(&self.state(), &worker.caller, end)?;
        }
        upsert.check()?;
        // An `agent` key speaks only for its own agent.
        if let Some(own) = worker.caller.actor().agent() {
            upsert.provenance_actor = Some(own.to_string());
        }
        let work = self.work(worker, move |draft, by| {
            let is_hidden = |end: &&String| draft.state().hides(end, draft.actor(), draft.now);
            if let Some(end) = [&upsert.from_id, &upsert.to_id].into_iter().find(is_hidden) {
                return Err(Refusal::from(BoardRefusal::NoteNotFound(end.clone())).into());
            }
            let old = draft.tx.note_edge([
                &upsert.from_id,
                &upsert.to_id,
                &upsert.kind,
                &upsert.namespace,
            ])?;
            let edge = upsert.clone().over(old, fresh_id(), draft.stamp());
            draft.tx.note_edge_put(&edge);
            let ends = [&edge.from_id, &edge.to_id].map(|id| draft.state().notes.get(id));
            let about = draft.state().change_about(ends.into_iter().flatten().map(|it| &**it), by);
            let change = BoardChange { note_edge: Some(edge.clone()), ..about };
            draft.board_record(EventKind::NoteEdgeUpserted, String::new(), change);
            Ok(edge)
        });
        work.await
    }

    /// Oldest first.
    pub async fn note_edge_list(
        &self,
        caller: &Caller,
        mut filter: NoteEdgeFilter,
        window: &Window,
    ) -> Result<Page<NoteEdge>, Error> {
        let state = self.read(caller, Ability::BoardRead)?;
        for end in [&mut filter.from_id, &mut filter.to_id].into_iter().flatten() {
            *end = self.note_id(&state, caller, end)?;
        }
        let mut edges = self.0.reader.read(move |tx| tx.note_edges(&filter)).await?;
        let (state, now) = (self.state(), self.now());
        edges.retain(|edge| state.shows_edge(edge, caller.actor(), now));
        Ok(window.page_by_place(edges.into_iter(), |_| true, |edge| edge)?)
    }

    fn note<'a>(
        &self,
        state: &'a State,
        caller: &Caller,
        given: &str,
    ) -> Result<&'a Arc<Note>, Refusal> {
        state.note(given, caller.actor(), self.now())
    }

    /// The id that `given` is the start of, or else `given` itself.
    pub(super) fn note_id(
        &self,
        state: &State,
        caller: &Caller,
        given: &str,
    ) -> Result<String, Refusal> {
        state.notes.resolve_loosely(given, |note| state.shows(note, caller.actor(), self.now()))
    }
}

impl State {
    fn note(&self, given: &str, actor: Actor, now: Timestamp) -> Result<&Arc<Note>, Refusal> {
        self.notes.resolve(given, |note| self.shows(note, actor, now))
    }
}
