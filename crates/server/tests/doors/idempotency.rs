//! Writes that are sent again under an `Idempotency-Key`.

use futures_util::future::join_all;
use serde_json::json;

use crate::support::{TestApp, seconds};

#[tokio::test]
async fn every_kind_of_write_happens_once_and_gets_its_first_reply_again() {
    let mut app = TestApp::start().await;
    let writes = [
        ("PUT", "/v1/agents/heron/card", json!({ "id": "heron", "perch": { "height": 0.1 } })),
        ("POST", "/v1/agents/heron/key", json!({})),
        ("POST", "/v1/agents/heron/instances", json!({})),
        (
            "POST",
            "/v1/agents",
            json!({ "id": "otter", "metadata": { "a": [1] }, "session_key": "s" }),
        ),
        ("POST", "/v1/agents/otter/heartbeat", json!({ "activity": "busy" })),
        ("POST", "/v1/keys", json!({ "name": "auditor", "role": "viewer" })),
        ("POST", "/v1/spawns", json!({ "task_id": "t-1" })),
        ("POST", "/v1/spawns/reset", json!({})),
        ("DELETE", "/v1/agents/heron/card", json!({})),
        ("DELETE", "/v1/agents/otter", json!({})),
    ];
    let operator = app.operator();
    let send_all = async || {
        let mut replies = Vec::new();
        for (method, path, body) in &writes {
            let once = operator.header("idempotency-key", &format!("{method} {path}"));
            let mut reply = once.send(method, path, body.to_string()).await;
            assert!(reply.status < 300, "{path}: {}", reply.text);
            // A prompt names the server's port, which a restart changes here.
            reply.body.as_object_mut().map(|members| members.remove("prompt"));
            replies.push((reply.status, reply.body));
        }
        replies
    };
    let first = send_all().await;
    app.restart().await;
    let before = app.cursor().await;
    assert_eq!(send_all().await, first);
    assert_eq!(app.cursor().await, before);
}

#[tokio::test]
async fn copies_that_arrive_together_make_one_sub_agent() {
    let app = TestApp::start().await;
    let once = app.operator().header("idempotency-key", "k");
    let replies = join_all((0..10).map(|_| once.post("/v1/spawns", json!({})))).await;
    assert!(replies.iter().all(|reply| reply.expect(201) == replies[0].body));
    assert_eq!(app.find("").await.len(), 1);
}

#[tokio::test]
async fn a_key_belongs_to_one_request_of_one_caller_for_a_day() {
    let mut app = TestApp::start().await;
    let once = app.operator().header("idempotency-key", "k");
    let other = app.user("pool", "shared").await.header("idempotency-key", "k");
    once.post("/v1/agents", json!({ "id": "otter" })).await.expect(201);

    assert_eq!(
        once.post("/v1/agents", json!({ "id": "mink" })).await.outcome(),
        "409 idempotency_mismatch"
    );
    assert_eq!(once.delete("/v1/agents/otter").await.outcome(), "409 idempotency_mismatch");
    assert_eq!(other.post("/v1/agents", json!({ "id": "stoat" })).await.outcome(), "201");

    app.clock.jump(seconds(24 * 60 * 60 - 61));
    app.advance(seconds(30)).await;
    assert_eq!(once.post("/v1/agents", json!({ "id": "mink" })).await.status, 409);
    app.advance(seconds(61)).await;
    assert_eq!(once.post("/v1/agents", json!({ "id": "mink" })).await.status, 201);
}

#[tokio::test]
async fn a_refusal_is_not_remembered() {
    let app = TestApp::start().await;
    let once = app.operator().header("idempotency-key", "k");
    assert_eq!(once.post("/v1/agents/heron/key", json!({})).await.outcome(), "404 agent_not_found");
    app.card_put(json!({ "id": "heron" })).await;
    assert_eq!(once.post("/v1/agents/heron/key", json!({})).await.outcome(), "201");
}
