//! The records of calls.

use std::{collections::HashMap, sync::Arc, time::Duration};

use axum::http::StatusCode;
use fleetbook_core::{Part, RECENT_ROWS, Window};
use fleetbook_model::{
    access::Ability,
    agent::Agent,
    call::{CallId, CallState, Execution, ExecutionFilter},
    identity::AgentUuid,
    refusal::Refusal,
};
use serde_json::{Value, json};

use super::{
    Asked, Fault, agent_row,
    envelope::{Answer, ok},
    paging, run_data,
};
use crate::failure::Failure;

const STATES: [&str; 6] = ["INPROGRESS", "FINISHED", "ERROR", "TERMINATED", "TIMEOUT", "STOPPED"];
const FILTERS: [&str; 7] =
    ["id", "agentflowId", "agentflowName", "sessionId", "state", "startDate", "endDate"];
/// How many of the core's pages one request looks through, and their size.
pub const MAX_PAGES: usize = RECENT_ROWS / PAGE_SIZE;
pub const PAGE_SIZE: usize = 2500;

type Agents = HashMap<AgentUuid, Arc<Agent>>;

pub async fn list(asked: Asked) -> Answer {
    asked.require(Ability::CallRead)?;
    let (query, agents) = (&asked.query, agents(&asked)?);
    let (places, wanted) = (paging::places(query, 12)?, query.one_of("state", &STATES)?);
    let reply = |data: Vec<Value>, total: usize, is_partial: bool| {
        ok(json!({ "data": data, "total": total, "isPartial": is_partial }))
    };
    if !query.has_any(&FILTERS)
        && let Some(Part { items, total, is_partial }) =
            asked.app.fleet.execution_part(&asked.caller, places.clone()).await?
    {
        return reply(items.iter().map(|it| row(it, &agents)).collect(), total, is_partial);
    }
    let name = query.text("agentflowName").map(str::to_lowercase);
    let ([since, until], session) = (query.span()?, query.text("sessionId").map(str::to_owned));
    let filter = ExecutionFilter { session, since, until, ..ExecutionFilter::default() };
    let is_wanted = |it: &Execution| {
        let own_name = || agents.get(&it.agent_uuid).map_or(&*it.agent, |agent| agent.name());
        query.text("id").is_none_or(|id| id.eq_ignore_ascii_case(&it.id.to_string()))
            && wanted.is_none_or(|wanted| wanted == state(it))
            && name.as_ref().is_none_or(|name| own_name().to_lowercase().contains(name))
    };
    let (mut data, mut total) = (Vec::new(), 0);
    let is_partial = scan(&asked, filter, |execution| {
        if is_wanted(&execution) {
            data.extend(places.contains(&total).then(|| row(&execution, &agents)));
            total += 1;
        }
    });
    let is_partial = is_partial.await?;
    reply(data, total, is_partial)
}

pub async fn get(asked: Asked) -> Answer {
    asked.require(Ability::CallRead)?;
    let id: CallId = asked.id.parse().map_err(Refusal::from)?;
    let execution = asked.app.fleet.execution_get(&asked.caller, id, Duration::ZERO).await?;
    ok(row(&execution, &agents(&asked)?))
}

pub async fn refuse_change(_: Asked) -> Fault {
    let why = "An execution is evidence of a call, so nobody may change or delete it. \
        The oldest are dropped as new ones come.";
    Failure::new(StatusCode::FORBIDDEN, "record_fixed", why).into()
}

/// Visits the executions that pass `filter` and the query's `agentflowId`, newest first. Says whether
/// older ones were left unread.
pub async fn scan(
    asked @ Asked { app, caller, query, .. }: &Asked,
    mut filter: ExecutionFilter,
    mut visit: impl FnMut(Execution),
) -> Result<bool, Fault> {
    let mut uuid = None;
    if let Some(name) = query.text("agentflowId") {
        (filter.agent, uuid) = agent_row::recorded(asked, name);
        if uuid.is_none() {
            return Ok(false);
        }
    }
    let mut window = Window { cursor: None, limit: PAGE_SIZE };
    for _ in 0..MAX_PAGES {
        let page = app.fleet.execution_list(caller, &filter, &window).await?;
        let own = page.items.into_iter().filter(|it| uuid.is_none_or(|uuid| uuid == it.agent_uuid));
        own.for_each(&mut visit);
        window.cursor = page.next;
        if window.cursor.is_none() {
            return Ok(false);
        }
    }
    Ok(true)
}

pub fn state(execution: &Execution) -> &'static str {
    let [running, finished, error, terminated, timeout, stopped] = STATES;
    match execution.state {
        CallState::Running => running,
        CallState::Finished => finished,
        CallState::Failed | CallState::Unknown => error,
        CallState::Cancelled | CallState::Refused => terminated,
        CallState::TimedOut => timeout,
        CallState::Waiting | CallState::Paused => stopped,
    }
}

fn agents(asked: &Asked) -> Result<Agents, Refusal> {
    Ok(agent_row::all(asked)?.into_iter().map(|it| (it.uuid, it)).collect())
}

fn row(execution: &Execution, agents: &Agents) -> Value {
    let Execution { id, request, response, error, .. } = execution;
    #[serde_with::skip_serializing_none]
    #[derive(serde::Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Data<'a, Body> {
        call_id: &'a CallId,
        request: Option<Body>,
        response: Option<Body>,
        error: Option<&'a String>,
    }
    let data = Data {
        call_id: id,
        request: request.as_ref(),
        response: response.as_ref(),
        error: error.as_ref(),
    };
    let (data, action) = match execution.run {
        Some(_) => {
            let (steps, action) = run_data::of_execution(execution);
            (steps.to_string(), action.map(|it| it.to_string()))
        }
        None => (serde_json::to_string(&data).expect("it has only text keys"), None),
    };
    let agent = agents.get(&execution.agent_uuid).map(|it| {
        let runtime = agent_row::runtime_type(it);
        json!({ "id": it.uuid, "name": it.name(), "slug": it.slug, "runtimeType": runtime })
    });
    json!({
        "id": id,
        "agentflowId": execution.agent_uuid,
        "agent": agent,
        "sessionId": execution.session,
        "state": state(execution),
        "executionData": data,
        "action": action,
        "error": error,
        "continuedBy": execution.run.as_ref().and_then(|run| run.continued_by),
        "isPublic": false,
        "scheduleId": null,
        "createdDate": execution.created_at,
        "updatedDate": execution.ended_at.unwrap_or(execution.created_at),
        "stoppedDate": execution.ended_at,
    })
}
