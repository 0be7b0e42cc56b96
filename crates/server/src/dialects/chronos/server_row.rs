//! An MCP server's columns, read from its spec and written to it.

use fleetbook_core::{ServerEdit, ServerView};
use fleetbook_model::{
    input::{self, Field},
    refusal::Refusal,
    tools::{ServerSpec, Tool},
};
use serde_json::{Value, json};

use super::{agent_card::Columns, agent_row::STATUSES, json_text, outbound_auth::Outbound};

/// The columns that travel as text.
pub const JSON_COLUMNS: [&str; 7] =
    ["command", "args", "env", "outboundAuth", "requestHeaders", "allowedTools", "policies"];
/// Columns that are the spec's fields. Whether a program may be named is the model's to say.
const SHARED: [&str; 8] =
    ["name", "description", "transport", "url", "command", "args", "env", "cwd"];
const USUAL_TIMEOUT_MS: i64 = 30_000;
const MAX_MS: i64 = 24 * 60 * 60 * 1000;
const MAX_COUNT: i64 = 1_000_000_000;

pub fn row(server: &ServerView) -> Value {
    let probe = server.health.last_probe.as_ref();
    let mut row = json!({
        "id": server.uuid,
        "slug": server.slug,
        "source": server.source,
        "enabled": server.enabled,
        "status": status(server),
        "lastHealthCheckAt": probe.map(|it| it.at),
        "lastHealthError": probe.and_then(|it| it.error.as_ref()),
        "userId": server.created_by,
        "createdDate": server.created_at,
        "updatedDate": server.updated_at,
    });
    for (column, value) in columns(server) {
        row[&column] =
            if JSON_COLUMNS.contains(&&*column) { json_text::write(value) } else { value };
    }
    row
}

pub fn status(ServerView { enabled, health, .. }: &ServerView) -> &'static str {
    let [unknown, healthy, unhealthy, disabled] = STATUSES;
    match &health.last_probe {
        _ if !enabled => disabled,
        None => unknown,
        Some(probe) if probe.is_healthy && !health.is_circuit_open => healthy,
        Some(_) => unhealthy,
    }
}

/// A new server, or one that is only previewed.
pub fn created(given: &Columns) -> Result<ServerEdit, Refusal> {
    if given.get("transport").is_none_or(Value::is_null) {
        return Err(Refusal::invalid("transport", "is required"));
    }
    write(json!({ "timeout_ms": USUAL_TIMEOUT_MS }), Outbound::of(&[], &Value::Null), given)
}

/// A column that is given as it is shown changes nothing, so a row can be sent back whole. That
/// matters most for a list that allows no tool, since Chronos's empty list allows all.
pub fn updated(old: &ServerView, given: &Columns) -> Result<ServerEdit, Refusal> {
    let (shown, mut changed) = (columns(old), given.clone());
    changed.retain(|column, value| shown.get(column) != Some(value));
    write(json!(old.spec), outbound(old), &changed)
}

fn columns(server @ ServerView { spec, .. }: &ServerView) -> Columns {
    let (written, outbound) = (json!(spec), outbound(server));
    let shared = SHARED.map(|column| (column, written[column].clone()));
    let others = [
        ("name", spec.name.as_deref().unwrap_or(&server.slug).into()),
        ("outboundAuth", outbound.auth()),
        ("requestHeaders", outbound.headers()),
        ("allowedTools", json!(spec.allowed_tools)),
        ("timeoutMs", json!(spec.timeout().as_millis())),
        ("policies", policies(spec)),
    ];
    shared.into_iter().chain(others).map(|(column, value)| (column.to_owned(), value)).collect()
}

fn outbound(server: &ServerView) -> Outbound {
    Outbound::of(&server.spec.auth, &json!(server.request_headers))
}

fn policies(spec: &ServerSpec) -> Value {
    let per_minute = spec.calls_per_minute.unwrap_or(0);
    let rps = match per_minute % 60 {
        0 => json!(per_minute / 60),
        _ => json!(per_minute as f64 / 60.0),
    };
    json!({
        "retry": { "maxAttempts": 1 },
        "rateLimit": { "rps": rps, "burst": spec.burst.unwrap_or(per_minute) },
        "circuitBreaker": {
            "failureThreshold": spec.breaker_limit(),
            "openMs": spec.breaker_rest().as_millis(),
        },
    })
}

fn write(mut spec: Value, mut outbound: Outbound, given: &Columns) -> Result<ServerEdit, Refusal> {
    for column in SHARED {
        given.get(column).into_iter().for_each(|value| spec[column] = value.clone());
    }
    given.get("requestHeaders").into_iter().try_for_each(|it| outbound.headers_set(it))?;
    given.get("outboundAuth").into_iter().try_for_each(|it| outbound.auth_set(it))?;
    spec["auth"] = outbound.list();
    input::read_request(&given.clone().into(), |body| {
        let mut object = body.object();
        if given.contains_key("allowedTools") {
            let name = |it: &Field| it.text(1..=Tool::MAX_NAME);
            let list = object.nullable("allowedTools", |it| it.list(0..=usize::MAX, name));
            spec["allowed_tools"] = list.filter(|list| !list.is_empty()).into();
        }
        if given.contains_key("timeoutMs") {
            let timeout = object.nullable("timeoutMs", |it| it.integer(1..=MAX_MS));
            spec["timeout_ms"] = timeout.unwrap_or(USUAL_TIMEOUT_MS).into();
        }
        if given.contains_key("policies") {
            let (rate, breaker) = object.nullable("policies", read_policies).unwrap_or_default();
            [spec["calls_per_minute"], spec["burst"]] = rate.map(Value::from);
            [spec["breaker_failures"], spec["breaker_rest_ms"]] = breaker.map(Value::from);
        }
        ServerEdit {
            spec,
            is_enabled: object.nullable("enabled", |it| it.boolean()),
            request_headers: Some(outbound.header_names()),
        }
    })
}

type Pair = [Option<i64>; 2];

/// `retry` is let pass, since a call that may have run is never repeated.
fn read_policies(field: &Field) -> (Pair, Pair) {
    let mut object = field.object();
    object.nullable("retry", |_| ());
    let rate = object.nullable("rateLimit", read_rate);
    let breaker = object.nullable("circuitBreaker", read_breaker);
    // With `rateLimit` misspelt, there would be no limit.
    object.deny_unknown();
    (rate.unwrap_or_default(), breaker.unwrap_or_default())
}

/// With no `burst`, a second's worth may come at once.
fn read_rate(field: &Field) -> Pair {
    let mut object = field.object();
    let rps = object.nullable("rps", |it| it.number(0..=MAX_COUNT / 60)).filter(|it| *it > 0.0);
    let burst = object.nullable("burst", |it| it.integer(0..=MAX_COUNT)).filter(|it| *it > 0);
    [
        rps.map(|rps| (rps * 60.0).round().max(1.0) as i64),
        rps.map(|rps| burst.unwrap_or(rps.ceil() as i64)),
    ]
}

/// A threshold of 0 turns the breaker off.
fn read_breaker(field: &Field) -> Pair {
    let mut object = field.object();
    let failures = object.nullable("failureThreshold", |it| it.integer(0..=MAX_COUNT));
    [
        failures.map(|count| if count == 0 { MAX_COUNT } else { count }),
        object.nullable("openMs", |it| it.integer(1..=MAX_MS)),
    ]
}
