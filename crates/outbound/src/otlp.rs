//! Posts calls as spans to an OpenTelemetry collector, in OTLP's JSON over HTTP.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use fleetbook_model::{
    call::{Call, Outcome},
    time::Timestamp,
};
use serde_json::{Value, json};

use crate::{Agents, DialError, Guard};

const PATIENCE: Duration = Duration::from_secs(10);
/// The rests before the second try and the third.
const RESTS: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(4)];
const KIND_CLIENT: u8 = 3;
const STATUS_ERROR: u8 = 2;

pub struct Collector {
    url: String,
    headers: Vec<(String, String)>,
    service: String,
    http: Agents,
}

impl Collector {
    /// `url` is where traces go, path and all.
    pub fn new(
        url: String,
        headers: Vec<(String, String)>,
        service: String,
        guard: Guard,
    ) -> Result<Self, DialError> {
        let http = Agents::new(guard);
        http.check(&url)?;
        Ok(Self { url, headers, service, http })
    }

    /// Tries again where OTLP says that it may help.
    pub async fn export(&self, calls: &[(Arc<Call>, Outcome)]) -> Result<(), String> {
        let (body, mut rests) = (Bytes::from(self.request(calls).to_string()), RESTS.into_iter());
        loop {
            let post = self.http.post(&self.url, &self.headers, body.clone());
            let failure = match tokio::time::timeout(PATIENCE, post).await {
                Ok(Ok((200..300, _))) => return Ok(()),
                Ok(Ok((status @ (429 | 502..=504), _))) => format!("answered {status}"),
                Ok(Ok((status, _))) => return Err(format!("answered {status}")),
                Ok(Err(fault)) => fault.to_string(),
                Err(_) => "did not answer in time".to_owned(),
            };
            tokio::time::sleep(rests.next().ok_or(failure)?).await;
        }
    }

    fn request(&self, calls: &[(Arc<Call>, Outcome)]) -> Value {
        let spans: Vec<_> = calls.iter().map(|(call, outcome)| span(call, outcome)).collect();
        let scope = json!({ "name": "fleetbook", "version": env!("CARGO_PKG_VERSION") });
        json!({ "resourceSpans": [{
            "resource": { "attributes": attributes([("service.name", text(&self.service))]) },
            "scopeSpans": [{ "scope": scope, "spans": spans }],
        }] })
    }
}

/// It leaves out the outcome's error, in which an agent may have quoted its prompt.
fn span(call: &Call, outcome: &Outcome) -> Value {
    let failure = Some(outcome.state).filter(|state| !state.is_answered());
    let attributes = attributes([
        ("gen_ai.operation.name", text("invoke_agent")),
        ("gen_ai.provider.name", text("fleetbook")),
        ("gen_ai.agent.name", text(&call.agent)),
        ("gen_ai.agent.id", text(call.agent_uuid)),
        ("gen_ai.conversation.id", call.session.as_ref().and_then(text)),
        ("gen_ai.response.model", outcome.model.as_ref().and_then(text)),
        ("gen_ai.usage.input_tokens", outcome.usage.map(|it| count(it.input_tokens))),
        ("gen_ai.usage.output_tokens", outcome.usage.map(|it| count(it.output_tokens))),
        ("error.type", failure.and_then(text)),
        ("fleetbook.execution.id", text(call.id)),
        ("fleetbook.caller", text(&call.caller)),
        ("fleetbook.door", text(call.door)),
        ("fleetbook.team", call.team.as_ref().and_then(text)),
        ("fleetbook.cost_usd", outcome.cost_usd.map(|cost| json!({ "doubleValue": cost }))),
    ]);
    let mut span = json!({
        "traceId": call.trace_id(),
        "spanId": call.span_id(),
        "name": format!("invoke_agent {}", call.agent),
        "kind": KIND_CLIENT,
        "startTimeUnixNano": nanoseconds(call.at),
        "endTimeUnixNano": nanoseconds(outcome.at.max(call.at)),
        "attributes": attributes,
    });
    if let Some(trace) = &call.trace {
        span["parentSpanId"] = json!(trace.parent_span);
        span["traceState"] = json!(trace.state.as_deref().unwrap_or_default());
    }
    if failure.is_some() {
        span["status"] = json!({ "code": STATUS_ERROR });
    }
    span
}

fn attributes<const N: usize>(all: [(&str, Option<Value>); N]) -> Value {
    let known = all.into_iter().filter_map(|(key, value)| Some((key, value?)));
    known.map(|(key, value)| json!({ "key": key, "value": value })).collect()
}

fn text(value: impl ToString) -> Option<Value> {
    Some(json!({ "stringValue": value.to_string() }))
}

/// Protobuf's JSON writes 64-bit integers as text.
fn count(value: u64) -> Value {
    json!({ "intValue": value.to_string() })
}

fn nanoseconds(moment: Timestamp) -> String {
    moment.micros().saturating_mul(1000).to_string()
}
