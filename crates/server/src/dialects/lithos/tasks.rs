//! The tools for a task's life.

use fleetbook_core::{Page, TaskChanged};
use fleetbook_model::{
    board::{
        self, BoardRefusal, MetadataMatch, TaskFilter, TaskStatus, TaskType,
        request::{TaskCancel, TaskComplete, TaskCreate, TaskUpdate},
    },
    identity::AgentId,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use utoipa::ToSchema;

use super::{
    Answer,
    arguments::{OnTask, Paging, given, reader, writer},
    or_empty, recoded,
    records::{Iso, TaskRecord},
};
use crate::mcp::{Call, Output, Tool};

pub fn tools() -> Vec<Tool> {
    vec![
        writer("lithos_task_create", create, "Put a task on the board, perhaps after others or under a parent.").takes::<TaskCreate>(),
        reader("lithos_task_get", get, "One task.").takes::<OnTask>(),
        reader("lithos_task_status", status, "One task with its live claims, as a list of one.").takes::<OnTask>(),
        reader("lithos_task_list", list, "Tasks, newest first.").takes::<Which>().takes::<Paging>(),
        writer("lithos_task_update", update, "Change a task's title, description, tags or metadata.").takes::<OnTask>().takes::<TaskUpdate>().destructive(),
        writer("lithos_task_complete", complete, "Close a task as done. Its claims end, and `unblocked` lists the tasks that are now ready.").takes::<OnTask>().takes::<TaskComplete>(),
        writer("lithos_task_cancel", cancel, "Close a task as not to be done. The tasks that wait for it stay blocked.").takes::<OnTask>().takes::<TaskCancel>(),
        writer("lithos_task_reopen", reopen, "Open a closed task again. Its outcome moves to a finding.").takes::<OnTask>(),
    ]
}

async fn create(call: Call) -> Answer {
    let (fleet, mut request) = (&call.app.fleet, call.part::<TaskCreate>()?);
    // The answer has the whole ids, and the new task's own could make a prefix ambiguous.
    for id in request.depends_on.iter_mut().flatten().chain(&mut request.parent_task_id) {
        if let Ok(found) = fleet.task_get(&call.caller, id) {
            *id = found.task.id.to_string();
        }
    }
    let (before, parent) = (request.depends_on.clone(), request.parent_task_id.clone());
    let task = fleet.task_create(&call.worker()?, request).await?.task;
    let mut result =
        json!({ "task_id": task.id, "title": task.title, "updated_at": Iso(task.updated_at) });
    before.iter().for_each(|ids| result["depends_on"] = json!(ids));
    parent.iter().for_each(|id| result["parent_task_id"] = json!(id));
    Ok(result.into())
}

async fn get(call: Call) -> Answer {
    #[derive(Serialize)]
    struct One<'a> {
        task: TaskRecord<'a>,
    }
    Ok(Output::json(&One {
        task: TaskRecord::new(&call.app.fleet.task_get(&call.caller, &call.task_id()?)?),
    }))
}

async fn status(call: Call) -> Answer {
    let items =
        or_empty(call.app.fleet.task_get(&call.caller, &call.task_id()?).map(|task| vec![task]))?;
    call.list("tasks", &Page { items, next: None }, TaskRecord::with_claims)
}

#[derive(Deserialize, ToSchema)]
struct Which {
    /// Only tasks that this agent created.
    agent: Option<String>,
    /// Only tasks on which this agent holds a claim.
    claimed_by: Option<AgentId>,
    /// Only tasks with this status.
    #[schema(value_type = Option<TaskStatus>)]
    status: Option<String>,
    /// Only tasks of this type.
    #[schema(value_type = Option<TaskType>)]
    task_type: Option<String>,
    /// Only tasks with all of these.
    tags: Option<Vec<String>>,
    /// Only tasks created at or after this ISO 8601 time.
    since: Option<String>,
    /// Only tasks closed at or after this ISO 8601 time.
    resolved_since: Option<String>,
    /// Only tasks whose metadata has these values, alone or in a list.
    #[schema(value_type = Option<HashMap<String, Value>>)]
    metadata_match: Option<Map<String, Value>>,
    /// Also give each task's claims.
    with_claims: Option<bool>,
}

async fn list(call: Call) -> Answer {
    let which: Which = call.part()?;
    let filter = TaskFilter {
        is_claimed: None,
        created_by: given(which.agent).map(|id| id.as_str().into()),
        claimed_by: which.claimed_by.filter(|id| !id.is_empty()),
        status: given(which.status)
            .map(|it| board::word("status", "invalid_input", &it))
            .transpose()?,
        task_type: given(which.task_type)
            .map(|it| board::word("task_type", "invalid_task_type", &it))
            .transpose()?,
        readiness: None,
        tags: which.tags.unwrap_or_default(),
        metadata: MetadataMatch::new(which.metadata_match)?,
        created_since: board::time("since", which.since.as_deref())?,
        resolved_since: board::time("resolved_since", which.resolved_since.as_deref())?,
    };
    let page = call.app.fleet.task_list(&call.caller, &filter, &call.window(None)?)?;
    call.list(
        "tasks",
        &page,
        if which.with_claims == Some(true) { TaskRecord::with_claims } else { TaskRecord::new },
    )
}

/// What every change answers, and one more field.
fn receipt(changed: &TaskChanged, more: Option<(&str, Value)>) -> Value {
    let task = &changed.task.task;
    let mut receipt = json!({ "success": true, "task_id": task.id, "title": task.title, "updated_at": Iso(task.updated_at) });
    more.into_iter().for_each(|(key, value)| receipt[key] = value);
    receipt
}

fn is_closed(refusal: &BoardRefusal) -> bool {
    matches!(refusal, BoardRefusal::TaskClosed(..))
}

async fn update(call: Call) -> Answer {
    let changed =
        call.app.fleet.task_update(&call.worker()?, &call.task_id()?, call.part()?).await?;
    Ok(receipt(
        &changed,
        Some(("message", format!("Updated the task {}.", changed.task.task.id).into())),
    )
    .into())
}

async fn complete(call: Call) -> Answer {
    let changed =
        call.app.fleet.task_complete(&call.worker()?, &call.task_id()?, call.part()?).await;
    recoded(
        changed.map(|it| receipt(&it, Some(("unblocked", json!(it.unblocked))))),
        "task_not_found",
        is_closed,
    )
}

async fn cancel(call: Call) -> Answer {
    let changed = call.app.fleet.task_cancel(&call.worker()?, &call.task_id()?, call.part()?).await;
    recoded(changed.map(|it| receipt(&it, None)), "task_not_found", is_closed)
}

async fn reopen(call: Call) -> Answer {
    let changed = call.app.fleet.task_reopen(&call.worker()?, &call.task_id()?).await?;
    Ok(receipt(&changed, Some(("reblocked", json!(changed.reblocked)))).into())
}
