//! Reads Lithos's two SQLite databases, in any schema that Lithos itself would migrate.

mod copy;
mod row;
mod tasks;

use std::path::{Path, PathBuf};

use fleetbook_model::{
    board::{
        Finding,
        import::{BoardAgent, BoardImport, TaskClaim},
    },
    notes::{Access, NoteEdge},
    report::Enrolment,
};

use self::{copy::Database, row::Row};

#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", file.display())]
pub struct LithosError {
    file: PathBuf,
    cause: String,
}

/// All that `coordination.db` holds. What Lithos too reads past is added to `warnings`.
pub fn coordination(file: &Path, warnings: &mut Vec<String>) -> Result<BoardImport, LithosError> {
    let mut database = Database::open(file, "tasks", warnings)?;
    let (tasks, edges) = tasks::graph(&mut database)?;
    Ok(BoardImport {
        tasks,
        edges,
        agents: database.rows("agents", agent)?,
        claims: database.rows("claims", claim)?,
        findings: database.rows("findings", finding)?,
        accesses: database.rows("access_log", access)?,
        ..BoardImport::default()
    })
}

/// All that `edges.db` holds.
pub fn note_edges(file: &Path, warnings: &mut Vec<String>) -> Result<Vec<NoteEdge>, LithosError> {
    Database::open(file, "edges", warnings)?.rows("edges", note_edge)
}

fn agent(row: &mut Row) -> Result<BoardAgent, String> {
    Ok(BoardAgent {
        id: row.required("id")?,
        profile: Enrolment {
            name: row.optional("name")?,
            kind: row.optional("type")?,
            metadata: row.json("metadata"),
        },
        first_seen_at: row.required("first_seen_at")?,
        last_seen_at: row.required("last_seen_at")?,
        archived_at: row.optional("archived_at")?,
    })
}

fn claim(row: &mut Row) -> Result<TaskClaim, String> {
    Ok(TaskClaim {
        task_id: row.required("task_id")?,
        agent: row.required("agent")?,
        aspect: row.required("aspect")?,
        claimed_at: row.required("claimed_at")?,
        expires_at: row.required("expires_at")?,
    })
}

fn finding(row: &mut Row) -> Result<Finding, String> {
    Ok(Finding {
        id: row.required("id")?,
        task_id: row.required("task_id")?,
        agent: row.required("agent")?,
        summary: row.required("summary")?,
        knowledge_id: row.optional("knowledge_id")?,
        tags: Vec::new(),
        created_at: row.required("created_at")?,
    })
}

fn access(row: &mut Row) -> Result<Access, String> {
    Ok(Access {
        id: 0,
        agent_id: row.required("agent_id")?,
        doc_id: row.required("doc_id")?,
        operation: row.required("operation")?,
        timestamp: row.required("timestamp")?,
    })
}

fn note_edge(row: &mut Row) -> Result<NoteEdge, String> {
    let evidence: Option<String> = row.optional("evidence")?;
    Ok(NoteEdge {
        edge_id: row.required("edge_id")?,
        from_id: row.required("from_id")?,
        to_id: row.required("to_id")?,
        kind: row.required("type")?,
        weight: row.number("weight")?,
        namespace: row.required("namespace")?,
        created_at: row.required("created_at")?,
        updated_at: row.required("updated_at")?,
        provenance_actor: row.optional("provenance_actor")?,
        provenance_type: row.optional("provenance_type")?,
        // Lithos never parses this column, so it may hold plain words.
        evidence: evidence
            .map(|text| serde_json::from_str(&text).unwrap_or_else(|_| [text].into()))
            .unwrap_or_default(),
        conflict_state: row.optional("conflict_state")?,
    })
}
