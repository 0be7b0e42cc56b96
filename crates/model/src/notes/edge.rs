//! Typed, weighted edges between notes. Their ends need not be notes that the board has.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::{refusal::Refusal, time::Timestamp};

/// Together they are a key in the database, whose indexes take only so much.
const MAX_PART_BYTES: usize = 500;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct NoteEdge {
    pub edge_id: String,
    pub from_id: String,
    pub to_id: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub weight: f64,
    pub namespace: String,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub provenance_actor: Option<String>,
    pub provenance_type: Option<String>,
    /// An object, a list or null.
    #[serde(default)]
    pub evidence: Value,
    pub conflict_state: Option<String>,
}

/// There is one edge for each pair of ends, type and namespace.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct NoteEdgeUpsert {
    /// A note's id, or the start of one.
    pub from_id: String,
    /// The note that the edge leads to.
    pub to_id: String,
    /// Such as `related_to`, `supports` or `contradicts`.
    #[serde(rename = "type")]
    pub kind: String,
    /// How strong the relation is.
    pub weight: f64,
    /// Such as `default`.
    pub namespace: String,
    /// Who asserts the edge.
    pub provenance_actor: Option<String>,
    /// How they came to it.
    pub provenance_type: Option<String>,
    /// An object or a list.
    #[serde(default)]
    pub evidence: Value,
    /// For a contradiction, how far it has been settled.
    pub conflict_state: Option<String>,
}

/// An edge must pass every part.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct NoteEdgeFilter {
    /// Only edges from this note.
    pub from_id: Option<String>,
    /// Only edges to this note.
    pub to_id: Option<String>,
    /// Only edges of this type.
    #[serde(rename = "type")]
    pub kind: Option<String>,
    /// Only edges in this namespace.
    pub namespace: Option<String>,
}

impl NoteEdgeUpsert {
    pub fn check(&self) -> Result<(), Refusal> {
        let parts = [
            ("from_id", &self.from_id),
            ("to_id", &self.to_id),
            ("type", &self.kind),
            ("namespace", &self.namespace),
        ];
        if let Some((field, _)) =
            parts.iter().find(|(_, part)| !(1..=MAX_PART_BYTES).contains(&part.len()))
        {
            return Err(Refusal::invalid(field, format!("must have 1 to {MAX_PART_BYTES} bytes")));
        }
        match self.evidence {
            Value::Null | Value::Object(_) | Value::Array(_) => Ok(()),
            _ => Err(Refusal::invalid("evidence", "must be an object or a list")),
        }
    }

    /// The edge that this makes of `old`, or with `None` a new one under `fresh_id`.
    pub fn over(self, old: Option<NoteEdge>, fresh_id: String, now: Timestamp) -> NoteEdge {
        let (edge_id, created_at) =
            old.map_or((fresh_id, now), |old| (old.edge_id, old.created_at));
        let Self {
            from_id,
            to_id,
            kind,
            weight,
            namespace,
            provenance_actor,
            provenance_type,
            evidence,
            conflict_state,
        } = self;
        NoteEdge {
            edge_id,
            from_id,
            to_id,
            kind,
            weight,
            namespace,
            created_at,
            updated_at: now,
            provenance_actor,
            provenance_type,
            evidence,
            conflict_state,
        }
    }
}

impl NoteEdgeFilter {
    pub fn matches(&self, edge: &NoteEdge) -> bool {
        let parts = [
            (&self.from_id, &edge.from_id),
            (&self.to_id, &edge.to_id),
            (&self.kind, &edge.kind),
            (&self.namespace, &edge.namespace),
        ];
        parts.iter().all(|(wanted, own)| wanted.iter().all(|wanted| wanted == *own))
    }
}
