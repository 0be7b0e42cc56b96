//! Health probes, and what they do to presence.

use std::sync::atomic::Ordering::SeqCst;

use axum::http::Method;
use serde_json::{Value, json};

use super::{Desk, ask, subtypes};
use crate::support::{assert_has, millis, seconds};

/// `owl` has a health path, and has passed one probe.
async fn probed(more: Value) -> Desk {
    let mut desk = Desk::with("[calls]\nprobe_interval = \"1s\"", "").await;
    let endpoints = json!({ "endpoints": { "chat": desk.mock.url, "health": "/well" } });
    desk.put("owl", super::with(endpoints, more)).await;
    next_probe(&mut desk).await;
    desk
}

async fn next_probe(desk: &mut Desk) {
    let before = desk.mock.seen(Method::GET).len();
    for _ in 0..40 {
        desk.app.advance(millis(50)).await;
        if desk.mock.seen(Method::GET).len() > before {
            return;
        }
    }
    panic!("no probe came in two intervals");
}

#[tokio::test]
async fn three_failures_in_a_row_lapse_an_agent_and_one_success_brings_it_back() {
    let mut desk =
        probed(json!({ "runtime": { "auth": { "type": "bearer", "token": "twig" } } })).await;
    for (status, state) in [
        (500, "alive"),
        (500, "alive"),
        (200, "alive"),
        (404, "alive"),
        (401, "alive"),
        (503, "lapsed"),
        (503, "lapsed"),
        (204, "alive"),
    ] {
        desk.mock.health.store(status, SeqCst);
        next_probe(&mut desk).await;
        assert_eq!(desk.app.presence("owl").await, state, "after {status}");
        assert_eq!(desk.operator.get("/v1/agents/owl/probe").await.expect(200)["status"], status);
    }
    assert_eq!(desk.app.history("owl"), ["created", "alive", "lapsed", "alive"]);
    for seen in desk.mock.seen(Method::GET) {
        assert_eq!((&*seen.path, seen.header("authorization")), ("/well", Some("Bearer twig")));
    }
    assert_eq!(desk.list("/v1/audit?kind=agent.probed").await.len(), 1);
}

#[tokio::test]
async fn failed_probes_end_the_lease_with_its_calls_and_are_told_as_downtime() {
    let mut desk = probed(json!({ "sla": { "uptimeTarget": 50 } })).await;
    let (id, incoming) = desk.begin(desk.shop(), ask("owl")).await;
    desk.mock.health.store(500, SeqCst);
    desk.app.advance(seconds(5)).await;
    incoming.hung_up().await;
    assert_eq!(desk.ended(&id).await["error"], "cancelled, since the lease of `owl` ended");
    assert_has(&desk.app.agent("owl").await["presence"], json!({ "reason": "probe_failed" }));
    assert_eq!(subtypes(&desk.operator).await, ["health.lapsed"]);
}

#[tokio::test]
async fn a_slow_answer_breaches_the_response_time() {
    let mut desk = probed(json!({ "sla": { "responseTimeMs": 100 } })).await;
    let (id, incoming) = desk.begin(desk.shop(), ask("owl")).await;
    desk.app.advance(millis(200)).await;
    incoming.answer("hello");
    desk.ended(&id).await;
    desk.app.advance(seconds(1)).await;
    assert_eq!(subtypes(&desk.operator).await, ["sla.breached"]);
}

#[tokio::test]
async fn a_disabled_agent_is_not_probed_and_a_test_of_the_connection_changes_no_presence() {
    let mut desk = probed(json!({})).await;
    desk.mock.health.store(500, SeqCst);
    for _ in 0..3 {
        let result = desk.operator.post("/v1/agents/owl/probe", json!({})).await.expect(200);
        assert_has(&result, json!({ "is_healthy": false, "error": "it answered 500" }));
    }
    assert_eq!(desk.app.presence("owl").await, "alive");

    let standing = |enabled: bool| json!({ "enabled": enabled });
    desk.operator.put("/v1/agents/owl/standing", standing(false)).await.expect(200);
    desk.app.advance(seconds(3)).await;
    assert_eq!(desk.mock.seen(Method::GET).len(), 4);
    desk.operator.put("/v1/agents/owl/standing", standing(true)).await.expect(200);
    next_probe(&mut desk).await;
}
