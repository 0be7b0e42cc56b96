//! Tasks and their edges, where Lithos's schema has changed most.

use fleetbook_model::board::{Edge, EdgeType, Task, TaskStatus, TaskType};

use super::{LithosError, copy::Database, row::Row};

pub fn graph(database: &mut Database) -> Result<(Vec<Task>, Vec<Edge>), LithosError> {
    let (tasks, mut edges) = (database.rows("tasks", task)?, database.rows("task_edges", edge)?);
    // Edges came in the same version as this column. Until then, metadata said what waits for what.
    if !database.columns("tasks")?.iter().any(|column| column == "task_type") {
        let open = tasks.iter().filter(|task| task.status == TaskStatus::Open);
        edges.extend(open.flat_map(edges_in_metadata));
    }
    Ok((tasks, edges))
}

fn task(row: &mut Row) -> Result<Task, String> {
    let created_at = row.required("created_at")?;
    let resolved_at = row.optional("resolved_at")?.or(row.optional("completed_at")?);
    Ok(Task {
        mission: None,
        id: row.required("id")?,
        title: row.required("title")?,
        description: row.optional("description")?,
        status: row.required("status")?,
        task_type: row.optional("task_type")?.unwrap_or(TaskType::Task),
        created_by: row.required("created_by")?,
        created_at,
        resolved_at,
        updated_at: row.optional("updated_at")?.or(resolved_at).unwrap_or(created_at),
        tags: row.json("tags").unwrap_or_default(),
        metadata: row.json("metadata").unwrap_or_default(),
        outcome: row.optional("outcome")?,
        cancel_reason: None,
    })
}

fn edge(row: &mut Row) -> Result<Edge, String> {
    Ok(Edge {
        from_task_id: row.required("from_task_id")?,
        to_task_id: row.required("to_task_id")?,
        kind: row.required("type")?,
        metadata: row.json("metadata").unwrap_or_default(),
        created_by: row.required("created_by")?,
        created_at: row.required("created_at")?,
    })
}

/// The edges that Lithos's own migration would make.
fn edges_in_metadata(task: &Task) -> impl Iterator<Item = Edge> {
    task.named_blockers().filter(|(_, id)| **id != *task.id).map(|(key, id)| Edge {
        from_task_id: id.into(),
        to_task_id: task.id.clone(),
        kind: EdgeType::Blocks,
        metadata: [("migrated_from".into(), format!("metadata.{key}").into())]
            .into_iter()
            .collect(),
        created_by: "migration".into(),
        created_at: task.created_at,
    })
}
