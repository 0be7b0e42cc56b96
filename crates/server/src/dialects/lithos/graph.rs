//! The tools for the task graph.

use std::sync::Arc;

use fleetbook_core::Page;
use fleetbook_model::{
    board::{
        self, Edge, EdgeType, Readiness, Task, TaskFilter, TaskStatus, TaskView,
        request::{EdgeEnds, Scope, TaskSpawn},
    },
    refusal::Refusal,
};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use utoipa::ToSchema;

use super::{
    Answer,
    arguments::{OnTask, Paging, reader, writer},
    or_empty,
    records::{Iso, TaskRecord},
};
use crate::mcp::{Call, Tool, ToolError};

const FRONTIER_LIMIT: Option<usize> = Some(50);

pub fn tools() -> Vec<Tool> {
    vec![
        reader("lithos_task_ready", ready, "The open tasks that wait for nothing, newest first, with their claims. 50 unless you give a limit.").takes::<Scope>().takes::<WithClaims>().takes::<Paging>(),
        reader("lithos_task_blocked", blocked, "The open tasks that wait for something, newest first, each with its blockers. 50 unless you give a limit.").takes::<Scope>().takes::<Paging>(),
        reader("lithos_task_children", children, "A task's open children, oldest first.").takes::<OnTask>().takes::<Descent>().takes::<Paging>(),
        writer("lithos_task_spawn", spawn, "Create a task that follows from another, and takes over its project, tags and context.").takes::<Source>().takes::<TaskSpawn>(),
        writer("lithos_task_edge_upsert", link, "Join two tasks. A cycle, or a second parent, is refused.").takes::<EdgeEnds>().takes::<Annotated>(),
        writer("lithos_task_edge_delete", unlink, "Delete an edge between two tasks.").takes::<EdgeEnds>().destructive(),
        reader("lithos_task_edge_list", edges, "The edges that start or end at a task.").takes::<OnTask>().takes::<WhichEdges>(),
    ]
}

#[derive(Deserialize, ToSchema)]
struct WithClaims {
    /// True by default.
    with_claims: Option<bool>,
}

fn frontier(call: &Call, readiness: Readiness) -> Result<Page<TaskView>, ToolError> {
    let filter = TaskFilter { readiness: Some(readiness), ..TaskFilter::within(call.part()?)? };
    Ok(call.app.fleet.task_list(&call.caller, &filter, &call.window(FRONTIER_LIMIT)?)?)
}

async fn ready(call: Call) -> Answer {
    let (page, WithClaims { with_claims }) = (frontier(&call, Readiness::Ready)?, call.part()?);
    call.list(
        "tasks",
        &page,
        if with_claims == Some(false) { TaskRecord::new } else { TaskRecord::with_claims },
    )
}

async fn blocked(call: Call) -> Answer {
    call.list("tasks", &frontier(&call, Readiness::Blocked)?, TaskRecord::with_blockers)
}

#[derive(Deserialize, ToSchema)]
struct Descent {
    /// Also their children, and so on.
    recursive: Option<bool>,
    /// Also those that are completed or cancelled.
    include_closed: Option<bool>,
}

async fn children(call: Call) -> Answer {
    let Descent { recursive, include_closed } = call.part()?;
    let status = (include_closed != Some(true)).then_some(TaskStatus::Open);
    let page = call.app.fleet.task_children(
        &call.caller,
        &call.task_id()?,
        recursive == Some(true),
        status,
        &call.window(None)?,
    );
    call.list("tasks", &or_empty(page)?, TaskRecord::new)
}

#[derive(Deserialize, ToSchema)]
struct Source {
    /// The task that the new one follows from.
    source_task_id: String,
}

async fn spawn(call: Call) -> Answer {
    let (fleet, Source { source_task_id }) = (&call.app.fleet, call.part()?);
    let source = fleet.task_get(&call.caller, &source_task_id)?.task;
    let task = fleet.task_spawn(&call.worker()?, &source.id, call.part()?).await?.task;
    Ok(json!({ "task_id": task.id, "title": task.title, "source_task_id": source.id, "updated_at": Iso(task.updated_at) }).into())
}

#[derive(Deserialize, ToSchema)]
struct Annotated {
    /// Keys of your own, kept with the edge.
    #[schema(value_type = Option<HashMap<String, Value>>)]
    metadata: Option<Map<String, Value>>,
}

fn receipt([from, to]: [Arc<Task>; 2], call: &Call) -> Answer {
    let receipt = json!({
        "success": true,
        "from_task_id": from.id,
        "from_title": from.title,
        "to_task_id": to.id,
        "to_title": to.title,
        "type": call.arguments["type"],
    });
    Ok(receipt.into())
}

async fn link(call: Call) -> Answer {
    let metadata = call.part::<Annotated>()?.metadata.unwrap_or_default();
    receipt(call.app.fleet.task_link(&call.worker()?, call.part()?, metadata).await?, &call)
}

async fn unlink(call: Call) -> Answer {
    receipt(call.app.fleet.task_unlink(&call.worker()?, call.part()?).await?, &call)
}

#[derive(Deserialize, ToSchema)]
struct WhichEdges {
    /// `incoming`, `outgoing`, or by default `both`.
    direction: Option<String>,
    /// Any of these.
    #[schema(value_type = Option<Vec<EdgeType>>)]
    types: Option<Vec<String>>,
}

async fn edges(call: Call) -> Answer {
    let (fleet, WhichEdges { direction, types }) = (&call.app.fleet, call.part()?);
    let wanted = direction.filter(|direction| direction != "both");
    if wanted.as_deref().is_some_and(|direction| direction != "incoming" && direction != "outgoing")
    {
        return Err(
            Refusal::invalid("direction", "must be one of: incoming, outgoing, both").into()
        );
    }
    let types = types.iter().flatten().map(|kind| board::word("types", "invalid_edge_type", kind));
    let (types, id): (Vec<EdgeType>, _) = (types.collect::<Result<_, _>>()?, call.task_id()?);
    // One whole id may be the start of another.
    let id = or_empty(fleet.task_get(&call.caller, &id).map(|it| Some(it.task.id.to_string())))?
        .unwrap_or(id);
    let rows =
        or_empty(fleet.task_edges(&call.caller, &id))?.into_iter().filter_map(|edge: Edge| {
            let direction = if *edge.from_task_id == *id { "outgoing" } else { "incoming" };
            let is_wanted = wanted.iter().all(|it| it == direction)
                && (types.is_empty() || types.contains(&edge.kind));
            let mut row = is_wanted.then(|| json!(edge))?;
            (row["direction"], row["created_at"]) = (json!(direction), json!(Iso(edge.created_at)));
            Some(row)
        });
    Ok(json!({ "edges": rows.collect::<Value>() }).into())
}
