//! The two summaries of the whole registry: `/stats` and `/health`.

use std::collections::HashSet;

use fleetbook_formats::veritas::record::{self, OFFLINE, Record};
use fleetbook_model::{time::Timestamp, view::Sighting};
use serde::Serialize;
use serde_json::{Value, json};

pub fn stats(everyone: &[Sighting]) -> Value {
    let count =
        |status: &str| everyone.iter().filter(|seen| record::status(&seen.agent) == status).count();
    let names: HashSet<&str> = everyone.iter().flat_map(|seen| seen.agent.capabilities()).collect();
    let mut names = Vec::from_iter(names);
    // JavaScript's default order.
    names.sort_unstable_by(|left, right| left.encode_utf16().cmp(right.encode_utf16()));
    json!({
        "total": everyone.len(),
        "online": count("online"),
        "busy": count("busy"),
        "idle": count("idle"),
        "offline": count(OFFLINE),
        "capabilities": names,
    })
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Health<'a> {
    classifications: Vec<Classification<'a>>,
    generated_at: Timestamp,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Classification<'a> {
    subject_id: String,
    subject_type: &'static str,
    agent: &'a str,
    #[serde(flatten)]
    task: Task<'a>,
    state: &'static str,
    reason_code: &'static str,
    explanation: &'static str,
    confidence: f64,
    evidence: [Evidence<'a>; 1],
    updated_at: Timestamp,
}

#[derive(Serialize)]
struct Evidence<'a> {
    code: &'static str,
    message: String,
    timestamp: Timestamp,
    #[serde(flatten)]
    task: Task<'a>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
struct Task<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    task_id: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    task_title: Option<&'a str>,
}

/// The blocked agents, and then the healthy ones.
pub fn health(everyone: &[Sighting], now: Timestamp) -> Health<'_> {
    let mut classifications: Vec<_> =
        everyone.iter().map(|seen| classify(&Record::new(seen), now)).collect();
    classifications.sort_by_key(|row| (row.state, row.agent));
    Health { classifications, generated_at: now }
}

fn classify<'a>(record: &Record<'a>, now: Timestamp) -> Classification<'a> {
    let (state, reason_code, explanation, confidence) = if record.status == OFFLINE {
        ("blocked", "supervisor_unavailable", "The agent is not sending heartbeats.", 0.9)
    } else {
        ("healthy", "active_ok", "The agent's heartbeats arrive in time.", 0.6)
    };
    let task = Task { task_id: record.current_task_id, task_title: record.current_task_title };
    let message = format!("The registry has the agent as {}.", record.status);
    Classification {
        subject_id: format!("agent:{}", record.id),
        subject_type: "agent",
        agent: record.id,
        task,
        state,
        reason_code,
        explanation,
        confidence,
        evidence: [Evidence { code: reason_code, message, timestamp: record.last_heartbeat, task }],
        updated_at: now,
    }
}
