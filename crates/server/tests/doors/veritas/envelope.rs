//! The wire format: bases, wrapping, headers and errors.

use serde_json::{Value, json};

use super::{BASE, beat, get, register};
use crate::support::{START, TestApp, assert_has, text};

#[tokio::test]
async fn replies_are_wrapped_and_echo_the_request_id() {
    let app = TestApp::start().await;
    let traced = app.operator().header("x-request-id", "job-31");
    let meta = json!({ "timestamp": START, "timezone": "UTC+00:00", "utcOffset": 0, "requestId": "job-31" });
    let listed = traced.get(BASE).await;
    assert_eq!(listed.expect(200), json!({ "success": true, "data": [], "meta": meta }));
    assert_eq!(
        ["x-request-id", "x-api-version", "content-type", "cache-control"]
            .map(|name| listed.header(name)),
        ["job-31", "v1", "application/json; charset=utf-8", "private, no-cache"]
    );

    let not_found = |message| json!({ "success": false, "error": { "code": "NOT_FOUND", "message": message }, "meta": meta });
    for method in ["GET", "DELETE"] {
        assert_eq!(
            traced.send(method, &format!("{BASE}/nobody"), "").await.expect(404),
            not_found("Agent not found")
        );
    }
    assert_eq!(
        beat(&traced, "nobody", json!({})).await.expect(404),
        not_found("Agent not registered. Call POST /api/agents/register first.")
    );

    let written = register(&app.operator(), "otter", json!({})).await;
    assert_eq!(written.header("cache-control"), "no-store");
    assert_eq!(written.body["meta"]["requestId"], written.header("x-request-id"));
    assert_eq!(written.header("x-request-id").parse::<uuid::Uuid>().unwrap().get_version_num(), 4);
}

#[tokio::test]
async fn errors_about_the_key_or_the_version_are_bare() {
    let app = TestApp::start().await;
    let viewer = app.user("auditor", "viewer").await;
    let missing = app.anonymous().get(BASE).await.expect(401);
    assert_has(&missing, json!({ "code": "AUTH_REQUIRED", "message": "Authentication required" }));
    assert!(text(&missing["details"]["hint"]).contains("Authorization: Bearer"));

    assert_eq!(get(&viewer, "").await, json!([]));
    let read_only = register(&viewer, "", json!({})).await.expect(403);
    assert_has(&read_only, json!({ "code": "WRITE_FORBIDDEN", "message": "Write access denied" }));

    assert_eq!(viewer.header("x-api-version", "v1").get(BASE).await.status, 200);
    assert_eq!(
        viewer.header("x-api-version", "v3").get(BASE).await.expect(400),
        json!({ "error": "Unsupported API version", "requested": "v3", "supported": ["v1"], "current": "v1" })
    );
    let in_query = app.anonymous().get(&format!("{BASE}?api_key={}", app.operator_key())).await;
    assert_eq!(in_query.status, 401);
}

#[tokio::test]
async fn both_bases_answer_with_fixed_words_in_any_case_and_a_slash_at_the_end() {
    let app = TestApp::start().await;
    let operator = app.operator();
    let record = operator
        .post("/api/v1/agents/register/", json!({ "id": "otter", "name": "Otto" }))
        .await
        .data(201);
    assert_eq!(
        operator.post("/API/Agents/Register/otter/HeartBeat/", json!({})).await.data(200),
        record
    );
    assert_eq!(operator.get("/api/V1/agents/register/otter/").await.data(200), record);
    assert_eq!(get(&operator, "/STATS/").await["total"], 1);
    assert_eq!(operator.get(&format!("{BASE}/Otter")).await.status, 404);

    let head = operator.send("HEAD", BASE, "").await;
    assert_eq!((head.status, head.text.as_str()), (200, ""));
    assert_eq!(app.anonymous().send("OPTIONS", BASE, "").await.status, 204);
}

#[tokio::test]
async fn an_unknown_path_or_method_and_a_bad_escape_get_wrapped_errors() {
    let app = TestApp::start().await;
    register(&app.operator(), "otter", json!({})).await.expect(201);
    for (method, rest, outcome) in [
        ("PUT", "/otter", "404 NOT_FOUND"),
        ("POST", "/otter", "404 NOT_FOUND"),
        ("DELETE", "", "404 NOT_FOUND"),
        ("GET", "/otter/capabilities", "404 NOT_FOUND"),
        ("GET", "/otter/heartbeat", "404 NOT_FOUND"),
        ("GET", "/stats/more", "404 NOT_FOUND"),
        ("GET", "/capabilities/a/b", "404 NOT_FOUND"),
        ("POST", "/otter/heartbeat/now", "404 NOT_FOUND"),
        ("GET", "/%ff", "400 VALIDATION_ERROR"),
    ] {
        let reply = app.operator().send(method, &format!("{BASE}{rest}"), "").await;
        assert_eq!(
            (&*reply.outcome(), &reply.body["success"]),
            (outcome, &Value::Bool(false)),
            "{rest}"
        );
    }
}

#[tokio::test]
async fn issues_come_together_in_field_order_with_their_details() {
    let app = TestApp::start().await;
    let body = json!({ "colour": 1, "version": "v".repeat(51), "model": 4, "id": "" });
    let mut error = app.operator().post(BASE, body).await.expect(400)["error"].take();
    for issue in error["details"].as_array_mut().unwrap() {
        assert!(issue.as_object_mut().unwrap().remove("message").unwrap().is_string());
    }
    assert_eq!(
        error,
        json!({ "code": "VALIDATION_ERROR", "message": "Invalid registration", "details": [
            { "code": "too_small", "origin": "string", "minimum": 1, "inclusive": true, "path": ["id"] },
            { "code": "invalid_type", "expected": "string", "path": ["name"] },
            { "code": "invalid_type", "expected": "string", "path": ["model"] },
            { "code": "too_big", "origin": "string", "maximum": 50, "inclusive": true, "path": ["version"] },
            { "code": "unrecognized_keys", "keys": ["colour"], "path": [] },
        ] })
    );

    let error =
        &beat(&app.operator(), "nobody", json!({ "status": "offline" })).await.expect(400)["error"];
    assert_eq!(error["message"], "Invalid heartbeat");
    assert_has(
        &error["details"][0],
        json!({ "code": "invalid_value", "values": ["online", "busy", "idle"] }),
    );
}
