//! Bad requests get a JSON error that names the cause, and change nothing.

use std::convert::Infallible;

use futures_util::stream;
use reqwest::Body;
use serde_json::json;

use crate::support::{Reply, TestApp, assert_has, column, text};

const MIB: usize = 1024 * 1024;
/// Every route that reads a body.
const WRITES: [(&str, &str); 8] = [
    ("POST", "/v1/agents"),
    ("POST", "/v1/agents/otter/heartbeat"),
    ("PUT", "/v1/agents/otter/card"),
    ("POST", "/v1/keys"),
    ("POST", "/v1/spawns"),
    ("POST", "/v1/session"),
    ("POST", "/api/agents/register"),
    ("POST", "/api/agents/register/otter/heartbeat"),
];

#[track_caller]
fn assert_refused(reply: &Reply, status: u16, cause: &str) {
    let body = reply.expect(status);
    let words = body.get("error").unwrap_or(&body).to_string();
    assert!(reply.header("content-type").contains("json") && words.contains(cause), "{words}");
}

#[tokio::test]
async fn a_body_that_cannot_be_read_is_refused_by_every_write() {
    let app = TestApp::start().await;
    let (before, cursor) = (app.register("otter").await, app.cursor().await);
    let too_deep = format!("{{\"metadata\": {}{}}}", "[".repeat(64), "]".repeat(64));
    let too_large = vec![b' '; MIB + 1];
    for (method, path) in WRITES {
        for (body, status, cause) in [
            (&b"{\n\"id\": "[..], 400, "EOF while parsing a value at line 2"),
            (b"id=otter", 400, "expected value at line 1"),
            (b"{\"id\": \"\xff\"}", 400, "not UTF-8"),
            (b"null", 400, "must be an object, not null"),
            (b"[{}]", 400, "must be an object, not a list"),
            (too_deep.as_bytes(), 400, "nested more than 64 levels"),
            (br#"{"$serde_json::private::RawValue": "{}"}"#, 400, "are reserved"),
            (&too_large, 413, "limit of 1 MiB"),
        ] {
            assert_refused(&app.operator().send(method, path, body.to_vec()).await, status, cause);
        }
    }
    assert_eq!((app.agent("otter").await, app.cursor().await), (before, cursor));
}

#[tokio::test]
async fn a_body_at_each_limit_is_taken_and_can_be_read_back() {
    let mut app = TestApp::start().await;
    let operator = app.operator();
    let deepest = (0..62).fold(json!(0), |inner, _| json!([inner]));
    let mut body = json!({ "id": "otter", "metadata": { "deep": deepest } }).to_string();
    body += &" ".repeat(MIB - body.len());
    operator.send("POST", "/v1/agents", body).await.expect(201);
    app.restart().await;
    app.beat("otter", json!({ "metadata": { "more": 1 } })).await;
    assert_eq!(
        operator.get("/api/agents/register").await.data(200)[0]["metadata"]["deep"],
        deepest
    );
}

#[tokio::test]
async fn neither_chunks_nor_merging_get_past_the_size_limit() {
    let app = TestApp::start().await;
    let chunks = stream::iter((0..17).map(|_| Ok::<_, Infallible>(vec![b' '; MIB / 16])));
    let reply = app.operator().send("POST", "/v1/agents", Body::wrap_stream(chunks)).await;
    assert_eq!(reply.outcome(), "413 body_too_large");

    app.register("otter").await;
    let half = "x".repeat(MIB / 2);
    app.beat("otter", json!({ "metadata": { "first": half } })).await;
    let reply = app.operator().beat("otter", json!({ "metadata": { "second": half } })).await;
    assert_refused(&reply, 400, "`metadata` would pass its limit of 1 MiB once merged");
}

#[tokio::test]
async fn every_wrong_field_is_named_in_one_problem() {
    let app = TestApp::start().await;
    let body =
        json!({ "id": 7, "capabilities": [{ "name": "" }], "metadata": [], "sessionKey": "s" });
    let reply = app.operator().post("/v1/agents", body).await;
    assert_eq!(reply.header("content-type"), "application/problem+json");
    assert_has(
        &reply.body,
        json!({
            "type": "about:blank", "title": "Bad Request", "status": 400, "code": "invalid_request",
            "errors": [
                { "field": "id", "detail": "`id` must be text, not a number" },
                { "field": "capabilities[0].name", "detail": "`capabilities[0].name` must not be empty" },
                { "field": "metadata", "detail": "`metadata` must be an object, not a list" },
                { "field": "", "detail": "the document has an unknown key: `sessionKey` (did you mean `session_key`?)" },
            ],
        }),
    );
}

#[tokio::test]
async fn a_wrong_value_spoils_the_whole_write() {
    let app = TestApp::start().await;
    let (before, cursor) = (app.register("otter").await, app.cursor().await);
    app.clock.step_wall(1);
    let long_id = format!("/v1/agents/{}/instances", "x".repeat(101));
    for (path, body, field) in [
        ("/v1/agents", json!({ "id": "otter", "name": "Otto", "model": null }), "model"),
        ("/v1/agents/otter/heartbeat", json!({ "activity": "busy", "task_id": 4 }), "task_id"),
        ("/v1/agents/otter/heartbeat", json!({ "instance": "first" }), "instance"),
        ("/v1/keys", json!({ "name": "k", "role": "admin" }), "role"),
        ("/v1/keys", json!({ "name": "k", "role": "viewer", "ttl_seconds": 0 }), "ttl_seconds"),
        ("/v1/spawns", json!({ "role": "boss" }), "role"),
        ("/v1/spawns", json!({ "ttl_seconds": 1e300 }), "ttl_seconds"),
        ("/v1/session", json!({}), "token"),
        (&long_id, json!({}), "id"),
    ] {
        assert_eq!(
            column(&app.operator().post(path, body).await.expect(400)["errors"], "field"),
            [field]
        );
    }
    assert_eq!((app.agent("otter").await, app.cursor().await), (before, cursor));
}

#[tokio::test]
async fn a_bad_route_path_query_or_header_is_named() {
    let app = TestApp::start().await;
    let operator = app.operator();
    for (method, path, outcome, cause) in [
        ("GET", "/v1/agent", "404 route_not_found", "GET /v1/agent"),
        ("POST", "/", "404 route_not_found", "POST /"),
        ("GET", "/api/agents/registered", "404 route_not_found", "/api/agents/registered"),
        ("PATCH", "/v1/agents", "405 method_not_allowed", "PATCH"),
        ("GET", "/v1/agents/%ff", "400 malformed_path", "UTF-8"),
        ("DELETE", "/v1/keys/first", "400 malformed_path", "UUID"),
        (
            "DELETE",
            "/v1/keys/00000000-0000-4000-8000-000000000000",
            "404 key_not_found",
            "no such key",
        ),
        ("GET", "/v1/agents?limit=0", "400 invalid_query", "limit"),
        ("GET", "/v1/agents?cursor=next", "400 invalid_query", "cursor"),
        (
            "GET",
            "/v1/agents?presence=online",
            "400 invalid_query",
            "unseen, alive, unconfirmed, lapsed",
        ),
        ("GET", "/v1/agents?status=busy", "400 invalid_query", "status"),
        ("GET", "/v1/events?after=7", "400 invalid_query", "after"),
        ("GET", "/v1/last-seen?since=noon", "400 invalid_query", "since"),
    ] {
        let reply = operator.send(method, path, "").await;
        assert_eq!(reply.outcome(), outcome, "{path}");
        assert!(text(&reply.body["detail"]).contains(cause), "{}", reply.text);
    }
    assert_eq!(operator.send("PATCH", "/v1/keys", "").await.header("allow"), "GET,HEAD,POST");
    assert_refused(
        &operator.header("last-event-id", "7").get("/v1/events").await,
        400,
        "Last-Event-ID",
    );
    let long_key = operator.header("idempotency-key", &"k".repeat(256));
    assert_refused(&long_key.post("/v1/spawns", json!({})).await, 400, "Idempotency-Key");
}

#[tokio::test]
async fn a_trailing_slash_is_served_as_if_it_were_not_there() {
    let app = TestApp::start().await;
    let operator = app.operator();
    operator.post("/v1/agents/", json!({ "id": "otter" })).await.expect(201);
    operator.post("/v1/agents/otter/heartbeat/", json!({ "activity": "busy" })).await.expect(200);
    app.register("mink").await;
    assert_eq!(
        column(&operator.get("/v1/agents/?activity=busy").await.expect(200)["items"], "id"),
        ["otter"]
    );
    for path in ["/health/", "/metrics/", "/openapi.json/", "/v1/events/", "/v1/agents/otter/"] {
        assert_eq!(operator.get(path).await.outcome(), "200", "{path}");
    }
    assert!(operator.socket("/ws/").await.is_ok());
}
