//! `/events`: the board's events under Lithos's names, replayed from the durable log.

use std::sync::Arc;

use axum::{http::HeaderMap, response::Response};
use fleetbook_core::{Error, LoggedEvent};
use fleetbook_model::{
    access::Ability,
    event::{Event, EventCursor, EventKind},
    refusal::Refusal,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{arguments::given, records::Iso};
use crate::{
    api::{Asking, Query, comma_list},
    event_stream,
    failure::Failure,
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct EventQuery {
    /// Any of these.
    #[serde(deserialize_with = "comma_list")]
    types: Vec<String>,
    /// Any of these. Only notes and findings have tags.
    #[serde(deserialize_with = "comma_list")]
    tags: Vec<String>,
    since: Option<String>,
}

pub async fn watch(
    Asking { app, caller }: Asking,
    Query(query): Query<EventQuery>,
    headers: HeaderMap,
) -> Result<Response, Failure> {
    caller.actor().require(Ability::BoardRead)?;
    let since = event_stream::last_id(&headers).or(given(query.since.clone()));
    let resumed = match since.as_deref().map(cursor_in) {
        Some(None) => Err(Refusal::CursorGone.into()),
        cursor => app.fleet.watch(&caller, cursor.flatten()).await,
    };
    let (opening, watch) = match resumed {
        Err(Error::Refused(Refusal::CursorGone)) => {
            (resync(since), app.fleet.watch(&caller, None).await?)
        }
        watch => (": watching\n\n".to_owned(), watch?),
    };
    // A client that falls behind the log comes back with its last id, and is then told to resync.
    Ok(event_stream::respond(&app, opening, watch, String::new, move |event| frame(event, &query)))
}

fn resync(since: Option<String>) -> String {
    let message =
        "The log does not hold that event. Read the board again; events from now on follow.";
    format!(
        "event: resync\ndata: {}\n\n",
        json!({ "reason": "replay_gap", "since_id": since, "message": message })
    )
}

/// Lithos's ids are UUIDs, so a cursor is written as one.
fn id_of(EventCursor { epoch, number }: EventCursor) -> String {
    format!("{epoch:08x}-0000-4000-8000-{number:012x}")
}

fn cursor_in(id: &str) -> Option<EventCursor> {
    let (epoch, number) = id.split_once("-0000-4000-8000-")?;
    let number = u64::from_str_radix(number, 16).ok()?.try_into().ok()?;
    Some(EventCursor { epoch: u32::from_str_radix(epoch, 16).ok()?, number })
}

fn frame(logged: &Arc<LoggedEvent>, query: &EventQuery) -> Option<String> {
    let name = logged.kind.to_string();
    if !query.types.is_empty() && !query.types.contains(&name) {
        return None;
    }
    let event: Event = serde_json::from_str(&logged.body).ok()?;
    let tags = event.board.as_ref().and_then(|change| change.tags.clone()).unwrap_or_default();
    if !query.tags.is_empty() && !tags.iter().any(|tag| query.tags.contains(tag)) {
        return None;
    }
    let mut data = fields(&event)?;
    (data["tags"], data["timestamp"]) = (json!(tags), json!(Iso(event.at)));
    Some(format!("id: {}\nevent: {name}\ndata: {data}\n\n", id_of(event.cursor)))
}

/// `None` for an event that Lithos's clients do not know.
fn fields(Event { kind, agent, board, .. }: &Event) -> Option<Value> {
    let change = board.as_deref().cloned().unwrap_or_default();
    let (task_id, updated_at) = (&change.task_id, change.updated_at.map(Iso));
    let aspect = change.claim.as_ref().map(|claim| &claim.aspect);
    let mut fields = match (kind, agent) {
        (EventKind::AgentRegistered, Some(agent)) => {
            // One that registered through another door gave its name there.
            let name = if board.is_some() {
                change.title.as_deref().unwrap_or_default()
            } else {
                &agent.name
            };
            return Some(json!({ "agent": agent.id, "agent_id": agent.id, "name": name }));
        }
        (EventKind::AgentArchived, Some(agent)) => {
            json!({ "agent_id": agent.id, "archived_at": agent.archived_at.map(Iso) })
        }
        (EventKind::FindingPosted, _) => match &change.note_id {
            Some(note) => {
                json!({ "finding_id": change.finding_id, "task_id": task_id, "knowledge_id": note })
            }
            None => json!({ "finding_id": change.finding_id, "task_id": task_id }),
        },
        (EventKind::TaskCreated, _) => {
            json!({ "task_id": task_id, "title": change.title, "updated_at": updated_at })
        }
        (EventKind::TaskUpdated, _) => json!({ "task_id": task_id, "updated_at": updated_at }),
        (EventKind::TaskClaimed | EventKind::TaskReleased, _) => {
            json!({ "task_id": task_id, "aspect": aspect })
        }
        (EventKind::ClaimExpired, _) => {
            json!({ "task_id": task_id, "aspect": aspect, "reason": change.reason })
        }
        (EventKind::TaskCompleted, _) => {
            let completion = json!(change.completion);
            let mut fields = json!({ "task_id": task_id, "outcome": completion["outcome"], "updated_at": updated_at });
            for key in ["cited_nodes", "misleading_nodes", "receipt_id"] {
                fields[key] = completion[key].to_string().into();
            }
            fields
        }
        (EventKind::TaskCancelled, _) => {
            json!({ "task_id": task_id, "reason": change.reason, "updated_at": updated_at })
        }
        (EventKind::TaskReopened, _) => {
            json!({ "task_id": task_id, "prior_status": change.prior_status, "prior_outcome": change.prior_outcome, "updated_at": updated_at })
        }
        (EventKind::NoteCreated | EventKind::NoteUpdated | EventKind::NoteDeleted, _) => {
            json!({ "id": change.note_id, "title": change.title, "path": change.path })
        }
        (EventKind::NoteEdgeUpserted, _) => {
            let edge = change.note_edge.as_ref()?;
            json!({ "edge_id": edge.edge_id, "from_id": edge.from_id, "to_id": edge.to_id, "type": edge.kind, "namespace": edge.namespace })
        }
        _ => return None,
    };
    fields["agent"] = json!(change.by);
    Some(fields)
}
