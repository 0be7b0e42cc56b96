//! `/health` and `/metrics`.

use serde_json::json;

use crate::support::{TestApp, seconds};

#[tokio::test]
async fn health_needs_no_key_and_follows_the_database() {
    let mut app = TestApp::start().await;
    app.register("otter").await;
    let anonymous = app.anonymous();
    for path in ["/health", "/api/health"] {
        assert_eq!(anonymous.get(path).await.expect(200)["status"], "ok");
    }

    app.database.script("ALTER TABLE commits RENAME TO mislaid");
    let refused = app.operator().post("/v1/agents", json!({ "id": "mink" })).await;
    assert_eq!(refused.outcome(), "503 database_unavailable");
    assert!(!refused.text.contains("commits"), "the cause is for the log: {}", refused.text);
    let health = anonymous.get("/health").await.expect(503);
    assert_eq!(health["status"], "degraded");
    assert_eq!(health["components"]["search"], json!({ "status": "database_unavailable" }));

    app.database.script("ALTER TABLE mislaid RENAME TO commits");
    app.advance(seconds(1)).await;
    assert_eq!(anonymous.get("/health").await.status, 200);
    assert_eq!(app.find("presence=alive").await, ["otter"]);
}

#[tokio::test]
async fn metrics_count_agents_events_and_requests() {
    let mut app = TestApp::with_timeout(seconds(5)).await;
    app.register("gone").await;
    app.advance(seconds(5)).await;
    app.card_put(json!({ "id": "heron" })).await;
    for id in ["otter", "mink"] {
        app.operator()
            .post("/api/agents/register", json!({ "id": id, "name": id }))
            .await
            .expect(201);
    }
    app.anonymous().get("/api/agents/register").await.expect(401);

    for (series, value) in [
        (r#"fleetbook_agents{presence="alive"}"#, 2),
        (r#"fleetbook_agents{presence="lapsed"}"#, 1),
        (r#"fleetbook_agents{presence="unseen"}"#, 1),
        (r#"fleetbook_agents{presence="unconfirmed"}"#, 0),
        (r#"fleetbook_http_requests_total{door="veritas",status="2xx"}"#, 2),
        (r#"fleetbook_http_requests_total{door="veritas",status="4xx"}"#, 1),
        (r#"fleetbook_http_request_duration_seconds_count{door="veritas"}"#, 3),
        ("fleetbook_events_total", 6),
        ("fleetbook_store_writer_busy", 0),
    ] {
        assert_eq!(app.metric(series).await, value, "{series}");
    }
    assert!(
        app.operator()
            .get("/metrics")
            .await
            .header("content-type")
            .starts_with("text/plain; version=0.0.4")
    );
}
