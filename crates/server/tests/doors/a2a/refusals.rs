//! Who may use the door, and how it says no.

use axum::http::{Method, StatusCode};
use serde_json::json;

use super::{DOOR, envelope, saying, with_chat};
use crate::support::agent::MockAgent;

const TASK: &str = "00000000-0000-4000-8000-000000000001";

#[tokio::test]
async fn s1_every_route_needs_a_live_key_and_a_viewer_cannot_send() {
    let (app, agent, _) = with_chat(MockAgent::echo().await).await;
    let revoked = app.key_create("revoked", "operator").await;
    app.key_revoke(&revoked).await;
    let viewer = app.user("eye", "viewer").await.header("a2a-version", "1.0");
    let (rpc, rest) = (envelope("SendMessage", saying("hi")), saying("hi"));
    for (route, body, for_viewer) in [
        ("POST /a2a/otter", rpc, 403),
        ("POST /a2a/otter/message:send", rest.clone(), 403),
        ("POST /a2a/otter/message:stream", rest, 403),
        ("GET /a2a/otter/tasks", json!({}), 403),
        ("GET /a2a/otter/tasks/{id}", json!({}), 403),
        ("POST /a2a/otter/tasks/{id}:cancel", json!({}), 403),
        ("GET /a2a/otter/tasks/{id}:subscribe", json!({}), 403),
        ("GET /a2a/otter/.well-known/agent-card.json", json!({}), 200),
        ("GET /a2a/otter/.well-known/agent.json", json!({}), 200),
        ("GET /a2a/nobody/.well-known/agent.json", json!({}), 404),
        ("GET /.well-known/ard.json", json!({}), 200),
        ("GET /.well-known/ai-catalog.json", json!({}), 200),
        ("POST /ard/search", json!({ "query": { "text": "otter" } }), 200),
    ] {
        let (method, path) = route.split_once(' ').unwrap();
        let path = path.replace("{id}", TASK);
        let body = if method == "GET" { String::new() } else { body.to_string() };
        for client in [app.anonymous(), app.holder(&revoked)] {
            let reply = client.send(method, &path, body.clone()).await;
            assert_eq!(
                (reply.status, reply.header("www-authenticate")),
                (401, "Bearer"),
                "{route}"
            );
        }
        assert_eq!(viewer.send(method, &path, body).await.status, for_viewer, "{route}");
    }
    assert!(agent.seen(Method::POST).is_empty());
}

#[tokio::test]
async fn bad_requests_get_the_protocols_codes_and_call_nobody() {
    let (app, agent, caller) = with_chat(MockAgent::echo().await).await;
    let with = |configuration| json!({ "message": saying("hi")["message"], "configuration": configuration });
    let requests = [
        ("Nothing", json!({}), -32601),
        ("message/send", saying("hi"), -32009),
        ("SendMessage", json!([]), -32602),
        ("SendMessage", json!({ "message": { "messageId": "m", "parts": [] } }), -32602),
        ("SendMessage", with(json!({ "historyLength": -1 })), -32602),
        (
            "SendMessage",
            with(json!({ "taskPushNotificationConfig": { "url": agent.url } })),
            -32003,
        ),
        ("GetTask", json!({}), -32602),
        ("GetTask", json!({ "id": "none" }), -32001),
        ("CancelTask", json!({ "id": TASK }), -32001),
        ("ListTasks", json!({ "pageSize": 101 }), -32602),
        ("ListTasks", json!({ "pageToken": "x" }), -32602),
        ("ListTasks", json!({ "status": "x" }), -32602),
        ("CreateTaskPushNotificationConfig", json!({}), -32003),
        ("tasks/pushNotificationConfig/get", json!({}), -32003),
        ("GetExtendedAgentCard", json!({}), -32004),
    ];
    for (method, params, code) in requests {
        let reply = caller.a2a(method, params.clone()).await.expect(200);
        assert_eq!(
            (&reply["id"], &reply["error"]["code"]),
            (&json!(7), &json!(code)),
            "{method} {params}"
        );
    }
    for (body, code) in [
        ("{", -32700),
        (r#"["2.0", 1, "ListTasks", {}]"#, -32600),
        (r#"{"id": 1, "method": "ListTasks"}"#, -32600),
        (r#"{"jsonrpc": "2.0", "id": {}, "method": "ListTasks"}"#, -32600),
    ] {
        assert_eq!(
            caller.send("POST", DOOR, body).await.expect(200)["error"]["code"],
            code,
            "{body}"
        );
    }
    let old = app.user("old", "caller").await;
    for client in
        [caller.header("a2a-version", "1.1"), caller.header("a2a-version", "x"), old.clone()]
    {
        let reply = client.a2a("SendMessage", saying("hi")).await;
        assert_eq!(reply.a2a_error(), "200 -32009 version_not_supported");
    }
    for params in
        [json!(1), json!({ "message": 1 }), json!({ "message": { "parts": [1, { "file": 2 }] } })]
    {
        assert_eq!(old.a2a("message/send", params).await.a2a_error(), "200 -32602 invalid_request");
    }
    assert_eq!(
        caller.get(&format!("{DOOR}/nothing")).await.expect(404)["error"]["status"],
        "NOT_FOUND"
    );
    assert!(agent.seen(Method::POST).is_empty());
}

#[tokio::test]
async fn a_call_that_fails_keeps_its_cause() {
    let (app, mut agent, caller) = with_chat(MockAgent::manual().await).await;
    for method in ["SendMessage", "SendStreamingMessage"] {
        for (status, expected) in [
            (400, "400 -32602 agent_refused"),
            (429, "429 -32603 agent_refused"),
            (500, "502 -32006 agent_failed"),
        ] {
            let refusal = (StatusCode::from_u16(status).unwrap(), [("retry-after", "3")], "not so");
            let refusing = async { agent.next().await.respond(refusal) };
            let (reply, ()) = tokio::join!(caller.a2a(method, saying("hi")), refusing);
            assert_eq!(reply.a2a_error(), expected);
            assert!(reply.text.contains("not so") && reply.header("retry-after") == "3");
        }
    }
    let hasty = caller.header("x-fleetbook-terms", r#"{"timeout_ms": 1}"#);
    let late = hasty.a2a("SendMessage", saying("hi")).await;
    assert_eq!(late.a2a_error(), "504 -32603 agent_timed_out");
    let id = json!({ "id": late.header("x-fleetbook-call-id") });
    assert_eq!(super::state(&caller.a2a_result("GetTask", id).await), "FAILED");

    let unknown = caller.post("/a2a/nobody", envelope("SendMessage", saying("hi"))).await;
    assert_eq!(unknown.a2a_error(), "404 -32600 agent_not_found");
    let peer = app.hire(json!({ "id": "peer" })).await.header("a2a-version", "1.0");
    let denied = peer.a2a("SendMessage", saying("hi")).await.a2a_error();
    assert!(denied.starts_with("403 -32600 ") && denied.contains("denied"), "{denied}");
    app.operator().put("/v1/agents/otter/standing", json!({ "enabled": false })).await.expect(200);
    assert_eq!(
        caller.a2a("SendMessage", saying("hi")).await.a2a_error(),
        "409 -32004 agent_disabled"
    );
}
