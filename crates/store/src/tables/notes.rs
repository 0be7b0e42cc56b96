//! Notes, and the edges between them.

use fleetbook_model::notes::{Note, NoteEdge, NoteEdgeFilter, Owner};
use serde::{Deserialize, Serialize};

use crate::{
    StoreError, Tx,
    driver::Value::Bytes,
    transaction::{Row, json},
};

#[derive(Serialize, Deserialize)]
struct Record<N> {
    #[serde(flatten)]
    note: N,
    #[serde(default)]
    owner: Owner,
}

fn note(row: &mut Row) -> Result<Note, StoreError> {
    row.json().map(|Record::<Note> { note, owner }| Note { owner, ..note })
}

impl Tx<'_> {
    pub fn notes(&mut self) -> Result<Vec<Note>, StoreError> {
        self.query("SELECT record FROM notes", Vec::new(), note)
    }

    pub fn note(&mut self, id: &str) -> Result<Option<Note>, StoreError> {
        Ok(self
            .query("SELECT record FROM notes WHERE id = ?1", vec![Bytes(id.into())], note)?
            .pop())
    }

    pub fn note_put(&mut self, note: &Note) {
        self.write(
            "INSERT INTO notes (id, record) VALUES (?1, ?2) ON CONFLICT (id) DO UPDATE SET record = excluded.record",
            vec![Bytes(note.id.as_bytes().into()), json(&Record { note, owner: note.owner })],
        );
    }

    pub fn note_delete(&mut self, id: &str) {
        self.write("DELETE FROM notes WHERE id = ?1", vec![Bytes(id.into())]);
    }

    /// Oldest first.
    pub fn note_edges(&mut self, filter: &NoteEdgeFilter) -> Result<Vec<NoteEdge>, StoreError> {
        let end = |id: &String| Bytes(id.as_bytes().into());
        let (sql, values) = match (&filter.from_id, &filter.to_id) {
            (Some(from), Some(to)) => (
                "SELECT record FROM note_edges WHERE source = ?1 AND target = ?2",
                vec![end(from), end(to)],
            ),
            (Some(from), None) => {
                ("SELECT record FROM note_edges WHERE source = ?1", vec![end(from)])
            }
            (None, Some(to)) => ("SELECT record FROM note_edges WHERE target = ?1", vec![end(to)]),
            (None, None) => ("SELECT record FROM note_edges", Vec::new()),
        };
        let mut edges: Vec<NoteEdge> = self.query(sql, values, Row::json)?;
        edges.retain(|edge| filter.matches(edge));
        edges.sort_by(|left, right| {
            (left.created_at, &left.edge_id).cmp(&(right.created_at, &right.edge_id))
        });
        Ok(edges)
    }

    /// The edge with these ends, type and namespace.
    pub fn note_edge(&mut self, key: [&String; 4]) -> Result<Option<NoteEdge>, StoreError> {
        let [from_id, to_id, kind, namespace] = key.map(|part| Some(part.clone()));
        Ok(self.note_edges(&NoteEdgeFilter { from_id, to_id, kind, namespace })?.pop())
    }

    pub fn note_edges_delete(&mut self, end: &str) {
        let sql = "DELETE FROM note_edges WHERE source = ?1 OR target = ?1";
        self.write(sql, vec![Bytes(end.into())]);
    }

    pub fn note_edge_put(&mut self, edge: &NoteEdge) {
        let key = [&edge.from_id, &edge.to_id, &edge.kind, &edge.namespace]
            .map(|part| Bytes(part.as_bytes().into()));
        self.write(
            "INSERT INTO note_edges (source, target, kind, namespace, record) VALUES (?1, ?2, ?3, ?4, ?5)
                ON CONFLICT (source, target, kind, namespace) DO UPDATE SET record = excluded.record",
            key.into_iter().chain([json(edge)]).collect(),
        );
    }
}
