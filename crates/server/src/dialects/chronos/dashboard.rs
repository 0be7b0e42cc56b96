//! Sums of executions, for Chronos's dashboard.

use std::collections::BTreeMap;

use axum::{
    http::{HeaderValue, header},
    response::{IntoResponse, Response},
};
use fleetbook_model::{
    access::Ability,
    call::{
        Execution, ExecutionFilter, Usage,
        usage::{Grouping, Tally, UsageFilter, UsageRow},
    },
    time::{Day, Timestamp},
};
use serde_json::{Value, json};

use super::{
    Asked, Fault,
    envelope::{Answer, ok},
    executions, paging,
};

const CURRENCY: &str = "USD";
const SORTS: [&str; 4] = ["executionCount", "totalCost", "avgDurationMs", "totalTokens"];
/// None holds free text, so none needs quoting.
const CSV_COLUMNS: [&str; 11] = [
    "executionId",
    "agentflowId",
    "state",
    "durationMs",
    "inputTokens",
    "outputTokens",
    "totalTokens",
    "estimatedCostUsd",
    "hasPricing",
    "triggerType",
    "createdDate",
];

pub async fn summary(asked: Asked) -> Answer {
    let mut sum = Tally::default();
    usage(&asked, Grouping::Day).await?.into_iter().for_each(|row| sum += row.tally);
    let mut summary = totals(&sum, "totalExecutions");
    summary["currency"] = CURRENCY.into();
    ok(summary)
}

pub async fn agents(asked: Asked) -> Answer {
    let (Asked { app, caller, query, .. }, usage) = (&asked, usage(&asked, Grouping::Agent).await?);
    let row = |UsageRow { name, tally, .. }| {
        let agent = app.fleet.agent_get(caller, &name.as_str().into()).ok().map(|it| it.agent);
        let mut row = totals(&tally, "executionCount");
        row["agentflowId"] = json!(agent.as_ref().map(|it| it.uuid));
        row["agentflowName"] = agent.as_ref().map_or(&*name, |it| it.name()).into();
        row
    };
    let mut rows: Vec<_> = usage.into_iter().filter(|it| it.tally.calls > 0).map(row).collect();
    let key = query.one_of("sortBy", &SORTS)?.unwrap_or(SORTS[0]);
    let sign = if query.one_of("sortOrder", &["ASC", "DESC"])? == Some("ASC") { 1.0 } else { -1.0 };
    let figure = |row: &Value| sign * row[key].as_f64().unwrap_or_default();
    rows.sort_by(|one, other| figure(one).total_cmp(&figure(other)));
    let places = paging::places(query, 20)?;
    let page: Vec<_> = rows.iter().take(places.end).skip(places.start).collect();
    ok(json!({ "agents": page, "total": rows.len(), "currency": CURRENCY }))
}

pub async fn timeseries(asked: Asked) -> Answer {
    let filter = span(&asked)?;
    let is_hourly = asked.query.one_of("granularity", &["daily", "hourly"])? == Some("hourly");
    let mut points: BTreeMap<String, (Tally, Vec<u64>)> = BTreeMap::new();
    let is_partial = executions::scan(&asked, filter, |execution| {
        let Some(end) = execution.ended_at else { return };
        let hour = || end.to_string().split(':').next().map(|hour| format!("{hour}:00"));
        let date = is_hourly.then(hour).flatten().unwrap_or_else(|| end.day().to_string());
        let (sum, durations) = points.entry(date).or_default();
        *sum += tally(&execution);
        durations.extend(execution.duration_ms.filter(|_| execution.fleet_model.is_none()));
    });
    let is_partial = is_partial.await?;
    if !is_hourly {
        // The daily sums outlast the executions.
        let mut seen = std::mem::take(&mut points);
        for UsageRow { name, tally, .. } in usage(&asked, Grouping::Day).await? {
            let (_, durations) = seen.remove(&name).unwrap_or_default();
            points.insert(name, (tally, durations));
        }
    }
    let point = |(date, (sum, mut durations)): (String, (Tally, Vec<u64>))| {
        durations.sort_unstable();
        let usage = sum.usage.unwrap_or_default();
        json!({
            "date": date,
            "executions": sum.calls,
            "successes": sum.calls - sum.failed,
            "errors": sum.failed,
            "cost": sum.cost_usd.unwrap_or_default(),
            "hasPricing": sum.unpriced == 0,
            "avgDurationMs": mean_duration(&sum),
            "p95DurationMs": durations.get((durations.len() * 95).div_ceil(100).saturating_sub(1)),
            "inputTokens": usage.input_tokens,
            "outputTokens": usage.output_tokens,
        })
    };
    let series: Value = points.into_iter().map(point).collect();
    ok(json!({ "currency": CURRENCY, "series": series, "isPartial": is_partial }))
}

pub async fn export(asked: Asked) -> Result<Response, Fault> {
    let filter = span(&asked)?;
    let is_csv = asked.query.one_of("format", &["json", "csv"])? == Some("csv");
    // Each row becomes text at once, since a tree of them all would be many times the size.
    let mut lines = Vec::from_iter(is_csv.then(|| CSV_COLUMNS.join(",")));
    let is_partial = executions::scan(&asked, filter, |execution| {
        let row = execution.ended_at.map(|_| metrics(&execution));
        lines.extend(row.map(|row| if is_csv { csv_line(&row) } else { row.to_string() }));
    });
    let is_partial = is_partial.await?;
    let (kind, body) = match is_csv {
        true => ("text/csv", lines.join("\n") + "\n"),
        false => ("application/json", format!("[{}]", lines.join(","))),
    };
    let mut response =
        ([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "no-store")], body).into_response();
    let mut set =
        |name, value| response.headers_mut().insert(name, HeaderValue::from_static(value));
    is_csv.then(|| set("content-disposition", "attachment; filename=execution_metrics.csv"));
    is_partial.then(|| set("x-fleetbook-partial", "true"));
    Ok(response)
}

fn days(asked: &Asked) -> Result<[Day; 2], Fault> {
    asked.require(Ability::FleetRead)?;
    Ok([asked.query.required("startDate")?, asked.query.required("endDate")?])
}

fn span(asked: &Asked) -> Result<ExecutionFilter, Fault> {
    let [first, last] = days(asked)?;
    let start = |day: i64| Some(Timestamp::from_millis(day * 24 * 60 * 60 * 1000));
    Ok(ExecutionFilter { since: start(first.0), until: start(last.0 + 1), ..Default::default() })
}

async fn usage(asked: &Asked, by: Grouping) -> Result<Vec<UsageRow>, Fault> {
    let ([from, through], Asked { app, caller, query, .. }) = (days(asked)?.map(Some), asked);
    let agent = query.text("agentflowId").map(|name| {
        app.fleet.agent_find(caller, name).map_or_else(|_| name.into(), |it| it.agent.id.clone())
    });
    let filter = UsageFilter { by, agent, team: None, from, through };
    Ok(app.fleet.usage_list(caller, &filter, &paging::WHOLE).await?.items)
}

/// A run's figures include its model steps, which no list has. An outside agent's own call to a
/// model counts only for what it spent, as in the daily sums.
fn tally(execution: &Execution) -> Tally {
    let is_call = execution.fleet_model.is_none();
    Tally {
        calls: is_call.into(),
        failed: (is_call && !execution.state.is_answered()).into(),
        duration_ms: execution.duration_ms.filter(|_| is_call).unwrap_or(0),
        usage: execution.usage,
        cost_usd: execution.cost_usd,
        unpriced: (execution.charged.is_some() && execution.cost_usd.is_none()).into(),
        amount_usd: None,
    }
}

fn totals(sum: &Tally, count: &str) -> Value {
    let share = (sum.calls - sum.failed) as f64 / sum.calls.max(1) as f64;
    json!({
        count: sum.calls,
        "successRate": (share * 1000.0).round() / 10.0,
        "totalCost": sum.cost_usd.unwrap_or_default(),
        "hasPricing": sum.unpriced == 0,
        "avgDurationMs": mean_duration(sum),
        "totalTokens": sum.usage.map_or(0, Usage::total),
    })
}

fn mean_duration(sum: &Tally) -> u64 {
    sum.duration_ms / sum.calls.max(1)
}

fn metrics(execution: &Execution) -> Value {
    let (usage, cost) = (execution.usage.unwrap_or_default(), execution.cost_usd);
    let breakdown = execution.model.as_deref().map(|model| {
        let Usage { input_tokens: input, output_tokens: output } = usage;
        json!({ model: { "inputTokens": input, "outputTokens": output, "cost": cost } }).to_string()
    });
    json!({
        "id": execution.id,
        "executionId": execution.id,
        "agentflowId": execution.agent_uuid,
        "state": executions::state(execution),
        "durationMs": execution.duration_ms,
        "inputTokens": usage.input_tokens,
        "outputTokens": usage.output_tokens,
        "totalTokens": usage.total(),
        "estimatedCostUsd": cost.unwrap_or_default(),
        "hasPricing": cost.is_some(),
        "nodeCount": 0,
        "llmCallCount": 0,
        "modelBreakdown": breakdown,
        "triggerType": "api",
        "createdDate": execution.created_at,
    })
}

fn csv_line(row: &Value) -> String {
    let cell = |column| match &row[column] {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    CSV_COLUMNS.map(cell).join(",")
}
