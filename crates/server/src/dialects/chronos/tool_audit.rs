//! The records of tool calls, refused ones too.

use std::{collections::HashMap, ops::Range};

use axum::{
    Extension,
    http::header,
    response::{IntoResponse, Response},
};
use fleetbook_core::{Part, Window};
use fleetbook_formats::audit::csv_of;
use fleetbook_model::{
    access::Ability,
    identity::AgentUuid,
    tools::{Reason, ToolCallFilter, ToolCallState, ToolCallView},
};
use serde_json::{Value, json};

use super::{
    Asked, Fault, agent_row,
    envelope::ok,
    executions::{MAX_PAGES, PAGE_SIZE},
    json_text, paging,
};
use crate::veil::Veiled;

/// How many rows a request gets that names no `limit`.
const USUAL_LIMIT: usize = 1000;
const FILTERS: [&str; 8] = [
    "agentId",
    "mcpServerId",
    "namespacedTool",
    "callId",
    "userId",
    "success",
    "startDate",
    "endDate",
];
const CSV_COLUMNS: [&str; 16] = [
    "id",
    "createdDate",
    "agentId",
    "agentSlug",
    "mcpServerId",
    "mcpServerSlug",
    "toolName",
    "namespacedTool",
    "success",
    "durationMs",
    "errorMessage",
    "callId",
    "userId",
    "policyOutcome",
    "state",
    "code",
];

pub async fn list(asked: Asked) -> Result<Response, Fault> {
    asked.require(Ability::FleetRead)?;
    let query = &asked.query;
    if query.one_of("format", &["json", "csv"])? == Some("csv") {
        return export(&asked).await;
    }
    let Part { items: rows, total, is_partial } =
        part(&asked, paging::places(query, USUAL_LIMIT)?).await?;
    let mut body = json!({ "total": total, "isPartial": is_partial });
    body["page"] = query.parsed("page")?.unwrap_or(1_usize).into();
    body["limit"] = query.parsed("limit")?.unwrap_or(USUAL_LIMIT).into();
    body["rows"] = rows.into();
    Ok(ok(body).into_response())
}

async fn part(asked: &Asked, places: Range<usize>) -> Result<Part<Value>, Fault> {
    if !asked.query.has_any(&FILTERS)
        && let Some(Part { items, total, is_partial }) =
            asked.app.fleet.tool_call_part(&asked.caller, places.clone()).await?
    {
        let rows = items.iter().map(|it| row(it, owner_of(asked, it.call.agent_uuid).as_deref()));
        return Ok(Part { items: rows.collect(), total, is_partial });
    }
    let (mut items, mut total) = (Vec::new(), 0);
    let is_partial = scan(asked, |call, owner| {
        items.extend(places.contains(&total).then(|| row(call, owner)));
        total += 1;
    });
    let is_partial = is_partial.await?;
    Ok(Part { items, total, is_partial })
}

async fn export(asked: &Asked) -> Result<Response, Fault> {
    let (mut csv, redactor) =
        (csv_of([CSV_COLUMNS.map(str::to_owned)]), asked.app.fleet.redactor());
    let is_partial = scan(asked, |call, owner| {
        let mut row = row(call, owner);
        redactor.iter().for_each(|it| _ = it.data(&mut row["errorMessage"]));
        let cell = |column| match row[column].take() {
            Value::Null => String::new(),
            Value::String(text) => text,
            other => other.to_string(),
        };
        csv.extend(csv_of([CSV_COLUMNS.map(cell)]));
    });
    let partial = is_partial.await?.then_some([("x-fleetbook-partial", "true")]);
    let headers = [
        (header::CONTENT_TYPE, "text/csv; charset=utf-8"),
        (header::CACHE_CONTROL, "no-store"),
        (header::CONTENT_DISPOSITION, "attachment; filename=tool_invocations.csv"),
    ];
    Ok((headers, partial, Extension(Veiled), csv).into_response())
}

/// Visits the calls that the query asks for, newest first, each with its agent's owner. Says whether
/// older ones were left unread.
async fn scan(
    asked @ Asked { app, caller, query, .. }: &Asked,
    mut visit: impl FnMut(&ToolCallView, Option<&str>),
) -> Result<bool, Fault> {
    let ([since, until], success) = (query.span()?, query.parsed::<bool>("success")?);
    let mut filter = ToolCallFilter { since, until, ..ToolCallFilter::default() };
    let Ok(call) = query.parsed("callId") else { return Ok(false) };
    filter.call = call;
    let mut uuid = None;
    if let Some(name) = query.text("agentId") {
        (filter.agent, uuid) = agent_row::recorded(asked, name);
        if uuid.is_none() {
            return Ok(false);
        }
    }
    let is_wanted = |ToolCallView { call, outcome }: &ToolCallView| {
        let is_server = |name: &str| {
            name == &*call.server || call.server_uuid.is_some_and(|it| name.parse() == Ok(it.0))
        };
        let is_tool = |name: &str| name.split_once('.') == Some((&call.server, &call.tool));
        (uuid.is_none() || uuid == call.agent_uuid)
            && query.text("mcpServerId").is_none_or(is_server)
            && query.text("namespacedTool").is_none_or(is_tool)
            && success.is_none_or(|wanted| wanted == outcome.is_success())
    };
    let (mut owners, mut window) = (HashMap::new(), Window { cursor: None, limit: PAGE_SIZE });
    for _ in 0..MAX_PAGES {
        let page = app.fleet.tool_call_list(caller, &filter, &window).await?;
        for view in page.items.iter().filter(|it| is_wanted(it)) {
            let owner =
                owners.entry(view.call.agent_uuid).or_insert_with_key(|it| owner_of(asked, *it));
            if query.text("userId").is_none_or(|wanted| Some(wanted) == owner.as_deref()) {
                visit(view, owner.as_deref());
            }
        }
        window.cursor = page.next;
        if window.cursor.is_none() {
            return Ok(false);
        }
    }
    Ok(true)
}

fn owner_of(Asked { app, caller, .. }: &Asked, uuid: Option<AgentUuid>) -> Option<String> {
    let agent = app.fleet.agent_find(caller, &uuid?.to_string()).ok()?.agent;
    agent.card()?.owner.clone()
}

fn row(ToolCallView { call, outcome }: &ToolCallView, owner: Option<&str>) -> Value {
    let policy = match outcome.reason {
        Some(Reason::RateLimited) => Some("RATE_LIMITED"),
        Some(Reason::CircuitOpen) => Some("CIRCUIT_OPEN"),
        _ => (outcome.state != ToolCallState::Refused).then_some("PASSED"),
    };
    json!({
        "id": call.number.to_string(),
        "agentId": call.agent_uuid,
        "agentSlug": call.agent_slug,
        "mcpServerId": call.server_uuid,
        "mcpServerSlug": call.server,
        "toolName": call.tool,
        "namespacedTool": format!("{}.{}", call.server, call.tool),
        "success": outcome.is_success(),
        "durationMs": outcome.latency_ms,
        "errorMessage": outcome.error,
        "callId": call.call,
        "userId": owner,
        "policyOutcome": policy,
        "requestPayload": call.arguments.clone().map(json_text::write),
        "responsePayload": null,
        "createdDate": call.at,
        "state": outcome.state,
        "code": outcome.reason,
    })
}
