//! Importing and exporting a Veritas registry.

use serde_json::{Value, json};

use crate::support::{TestApp, assert_has, column, manifest, seconds, text};

const IMPORT: &str = "/v1/imports/veritas";
const THEN: &str = "2030-01-02T03:04:05.678Z";

fn record(id: &str, status: &str) -> Value {
    json!({ "id": id, "name": "N", "capabilities": [], "status": status, "registeredAt": THEN, "lastHeartbeat": THEN })
}

fn registry() -> Value {
    let full = json!({
        "id": "otter", "name": "Otter", "model": "m", "provider": "p", "version": "2",
        "capabilities": [{ "name": "review", "description": "Reads diffs" }], "metadata": { "load": 0.65 },
        "providerRuntimeManifest": manifest::sound(), "sessionKey": "s-1", "status": "busy",
        "registeredAt": "2029-01-01T00:00:00.000Z", "lastHeartbeat": THEN,
        "currentTaskId": "t-1", "currentTaskTitle": "Read it", "desk": { "floor": 2 },
    });
    json!({ "agents": { "otter": full, "Newt 5": record("Newt 5", "offline") }, "lastUpdated": THEN })
}

async fn export(app: &TestApp) -> Value {
    app.operator().get("/v1/exports/veritas").await.expect(200)["agents"].take()
}

#[tokio::test]
async fn a_registry_survives_import_a_restart_and_export() {
    let mut app = TestApp::with_timeout(seconds(2)).await;
    app.card_put(json!({ "id": "never-registered" })).await;
    let report = app.operator().post(IMPORT, registry()).await.expect(200);
    assert_has(&report, json!({ "created": ["otter", "Newt 5"], "warnings": [] }));
    assert_has(
        &app.agent("otter").await["presence"],
        json!({ "state": "unconfirmed", "reason": "imported" }),
    );
    app.restart().await;
    assert_eq!(export(&app).await, registry()["agents"]);
    assert_eq!(
        app.operator().get("/api/agents/register/otter").await.data(200),
        registry()["agents"]["otter"]
    );

    app.advance(seconds(3)).await;
    assert_eq!(app.presence("otter").await, "lapsed");
}

#[tokio::test]
async fn a_dry_run_or_a_repeat_changes_nothing_and_only_news_replaces_a_record() {
    let app = TestApp::start().await;
    app.register("otter").await;
    let before = app.cursor().await;
    let plan = app.operator().post(&format!("{IMPORT}?dry_run=true"), registry()).await.expect(200);
    assert_has(&plan, json!({ "dry_run": true, "created": ["Newt 5"], "kept": ["otter"] }));
    assert_eq!(app.cursor().await, before);

    app.operator().post(IMPORT, registry()).await.expect(200);
    let after = app.cursor().await;
    assert_eq!(
        app.operator().post(IMPORT, registry()).await.expect(200)["kept"],
        json!(["otter", "Newt 5"])
    );
    assert_eq!(app.cursor().await, after);

    let mut later = registry();
    for id in ["otter", "Newt 5"] {
        later["agents"][id]["lastHeartbeat"] = json!("2040-01-01T00:00:00.000Z");
    }
    assert_has(
        &app.operator().post(IMPORT, later).await.expect(200),
        json!({ "updated": ["Newt 5"], "kept": ["otter"] }),
    );
    assert_eq!(app.presence("otter").await, "alive");
}

#[tokio::test]
async fn one_bad_record_refuses_the_file_and_every_fault_is_named() {
    let app = TestApp::start().await;
    let mut file = registry();
    file["agents"]["toad"] = record("frog", "asleep");
    file["agents"]["eel"] =
        json!({ "id": "eel", "registeredAt": THEN, "lastHeartbeat": "yesterday" });
    let problem = app.operator().post(IMPORT, file).await.expect(400);
    assert_eq!(
        column(&problem["errors"], "field"),
        ["agents.toad.id", "agents.toad.status", "agents.eel.name", "agents.eel.lastHeartbeat"]
    );
    assert!(text(&problem["errors"][1]["detail"]).ends_with("online, busy, idle, offline"));
    for (body, outcome) in [
        ("{\"agents\": {\"otter\"", "400 malformed_json"),
        ("[]", "400 invalid_request"),
        ("", "400 invalid_request"),
    ] {
        assert_eq!(app.operator().send("POST", IMPORT, body).await.outcome(), outcome, "{body}");
    }
    assert_eq!(app.find("").await, [""; 0]);
}

#[tokio::test]
async fn a_manifest_that_does_not_check_is_dropped_with_a_warning_and_a_large_file_is_taken() {
    let app = TestApp::start().await;
    let mut file = registry();
    file["agents"]["otter"]["providerRuntimeManifest"]["providerVersion"] = json!("tampered");
    file["padding"] = json!("x".repeat(2 << 20));
    let report = app.operator().post(IMPORT, file).await.expect(200);
    assert!(
        report["warnings"][0].as_str().unwrap().starts_with("The manifest of `otter` was left out")
    );
    assert_eq!(app.agent("otter").await["profile"]["manifest"], json!(null));
}
