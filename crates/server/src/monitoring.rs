//! `/health` and `/metrics`.

use std::time::Duration;

use axum::{
    Json, Router,
    extract::State,
    http::{StatusCode, header},
    response::IntoResponse,
    routing::get,
};
use fleetbook_core::{CallTotals, Vitals};
use prometheus::{
    Counter, Histogram, HistogramOpts, HistogramVec, IntCounter, IntCounterVec, IntGauge,
    IntGaugeVec, Opts, Registry, TEXT_FORMAT, TextEncoder, exponential_buckets,
};
use serde_json::{Value, json};

use crate::{api::Asking, failure::Failure, front::Shared};

pub fn router() -> Router<Shared> {
    Router::new()
        .route("/health", get(health))
        .route("/api/health", get(health))
        .route("/metrics", get(metrics))
}

async fn health(State(app): State<Shared>) -> impl IntoResponse {
    let (code, status, database) = match app.fleet.is_ready().await {
        true => (StatusCode::OK, "ok", "ok"),
        false => (StatusCode::SERVICE_UNAVAILABLE, "degraded", "database_unavailable"),
    };
    // Lithos's clients look for these three parts, which are all the one database here.
    let components = ["kb_directory", "search", "knowledge_base"]
        .map(|name| (name, json!({ "status": database })));
    let (timestamp, components) = (app.fleet.now().with_offset(), Value::from_iter(components));
    (code, Json(json!({ "status": status, "timestamp": timestamp, "components": components })))
}

async fn metrics(Asking { app, caller }: Asking) -> Result<impl IntoResponse, Failure> {
    let text =
        app.metrics.render(&app.fleet.vitals(&caller)?).expect("the metrics are well formed");
    Ok(([(header::CONTENT_TYPE, TEXT_FORMAT)], text))
}

#[derive(Clone, Copy)]
pub enum Door {
    Native,
    Veritas,
    Mcp,
}

const DOORS: [&str; 3] = ["native", "veritas", "mcp"];
const STATUS_CLASSES: [&str; 5] = ["1xx", "2xx", "3xx", "4xx", "5xx"];

/// Requests are counted as they are answered. All else is read from the fleet when it is asked for.
pub struct Metrics {
    requests: IntCounterVec,
    durations: HistogramVec,
    /// Looked up once, since a label costs a hash and a lock.
    by_door: [([IntCounter; 5], Histogram); DOORS.len()],
}

impl Metrics {
    pub fn new() -> Self {
        Self::try_new().expect("the metrics are well formed")
    }

    fn try_new() -> prometheus::Result<Self> {
        let requests = Opts::new("fleetbook_http_requests_total", "Requests answered.");
        let requests = IntCounterVec::new(requests, &["door", "status"])?;
        let durations = HistogramOpts::new(
            "fleetbook_http_request_duration_seconds",
            "Time until a reply begins.",
        );
        let durations = HistogramVec::new(
            durations.buckets(exponential_buckets(0.000_025, 4.0, 10)?),
            &["door"],
        )?;
        let by_door = DOORS.map(|door| {
            (
                STATUS_CLASSES.map(|class| requests.with_label_values(&[door, class])),
                durations.with_label_values(&[door]),
            )
        });
        Ok(Self { requests, durations, by_door })
    }

    pub fn record(&self, door: Door, status: StatusCode, elapsed: Duration) {
        let (requests, duration) = &self.by_door[door as usize];
        requests[usize::from(status.as_u16() / 100).clamp(1, 5) - 1].inc();
        duration.observe(elapsed.as_secs_f64());
    }

    fn render(&self, vitals: &Vitals) -> prometheus::Result<String> {
        let registry = Registry::new();
        registry.register(Box::new(self.requests.clone()))?;
        registry.register(Box::new(self.durations.clone()))?;
        let agents = IntGaugeVec::new(
            Opts::new("fleetbook_agents", "Agents on the roster."),
            &["presence"],
        )?;
        for (state, count) in &vitals.agents {
            agents.with_label_values(&[state.to_string()]).set(*count as i64);
        }
        registry.register(Box::new(agents))?;
        register_calls(&registry, &vitals.calls_ended)?;
        for (name, help, value) in [
            ("fleetbook_events_total", "Events recorded.", vitals.events.unsigned_abs()),
            (
                "fleetbook_audit_entries_total",
                "Entries written to the audit log.",
                vitals.audit_entries.unsigned_abs(),
            ),
            (
                "fleetbook_store_transactions_total",
                "Groups of commands that the writer has run.",
                vitals.transactions,
            ),
            (
                "fleetbook_calls_unpriced_total",
                "Calls that may have run, and whose cost is unknown.",
                vitals.calls_ended.tally.unpriced,
            ),
            (
                "fleetbook_spans_dropped_total",
                "Spans that did not reach the OTLP collector.",
                vitals.calls_ended.spans_dropped,
            ),
        ] {
            let counter = IntCounter::new(name, help)?;
            counter.inc_by(value);
            registry.register(Box::new(counter))?;
        }
        for (name, help, value) in [
            (
                "fleetbook_store_writer_busy",
                "1 while the writer waits for the database.",
                usize::from(vitals.is_writer_busy),
            ),
            (
                "fleetbook_ready",
                "1 while the database takes this server's work.",
                usize::from(vitals.is_healthy),
            ),
            ("fleetbook_replicas", "Servers on this database.", vitals.replicas),
            (
                "fleetbook_leader",
                "1 on the replica that does the work that happens once.",
                usize::from(vitals.is_leader),
            ),
            ("fleetbook_event_watchers", "Open event streams.", vitals.watchers),
            ("fleetbook_messages_waiting", "Messages in inboxes.", vitals.messages_waiting),
            (
                "fleetbook_approvals_pending",
                "Approvals that nobody has decided.",
                vitals.approvals_pending,
            ),
            ("fleetbook_calls_open", "Calls that run, or wait for approval.", vitals.calls_open),
            ("fleetbook_stop_switches", "Stop switches that are set.", vitals.switches),
            (
                "fleetbook_mass_silence",
                "1 while most agents have just timed out.",
                usize::from(vitals.is_mass_silence),
            ),
            (
                "fleetbook_fleet_folder_errors",
                "Errors in the fleet folder's files.",
                vitals.folder_errors,
            ),
        ] {
            let gauge = IntGauge::new(name, help)?;
            gauge.set(value as i64);
            registry.register(Box::new(gauge))?;
        }
        TextEncoder::new().encode_to_string(&registry.gather())
    }
}

fn register_calls(registry: &Registry, totals: &CallTotals) -> prometheus::Result<()> {
    let calls = Opts::new("fleetbook_calls_total", "Calls that have ended.");
    let calls = IntCounterVec::new(calls, &["state"])?;
    for (state, count) in &totals.by_state {
        calls.with_label_values(&[state.to_string()]).inc_by(*count);
    }
    let tools =
        Opts::new("fleetbook_tool_calls_total", "Tool calls that have ended, or were refused.");
    let tools = IntCounterVec::new(tools, &["state"])?;
    for (state, count) in &totals.tools_by_state {
        tools.with_label_values(&[state.to_string()]).inc_by(*count);
    }
    let tokens = Opts::new("fleetbook_call_tokens_total", "Tokens that agents reported for calls.");
    let tokens = IntCounterVec::new(tokens, &["type"])?;
    let usage = totals.tally.usage.unwrap_or_default();
    tokens.with_label_values(&["input"]).inc_by(usage.input_tokens);
    tokens.with_label_values(&["output"]).inc_by(usage.output_tokens);
    let cost = Counter::new("fleetbook_call_cost_usd_total", "The known costs of calls.")?;
    cost.inc_by(totals.tally.cost_usd.unwrap_or_default().micros() as f64 / 1e6);
    registry.register(Box::new(calls))?;
    registry.register(Box::new(tools))?;
    registry.register(Box::new(tokens))?;
    registry.register(Box::new(cost))
}
