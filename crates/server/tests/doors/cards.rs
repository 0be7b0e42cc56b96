//! Cards that are written through the API.

use serde_json::json;

use crate::support::{START, TestApp, assert_has};

#[tokio::test]
async fn a_card_creates_an_unseen_agent_with_the_least_authority() {
    let mut app = TestApp::start().await;
    let created =
        app.card_put(json!({ "id": "heron", "org": { "title": "Fisher" }, "perch": [1] })).await;
    assert_has(
        &created,
        json!({
            "name": "heron", "title": "Fisher", "card_source": "api", "card_path": null,
            "presence": { "state": "unseen", "reason": "never_heard" }, "last_seen_at": null,
            "card": { "perch": [1], "allowedTools": null, "authority": { "maxAutonomousDollars": 0, "maxRiskTier": "low" } },
        }),
    );
    app.restart().await;
    assert_eq!(app.agent("heron").await, created);
}

#[tokio::test]
async fn putting_back_the_card_that_was_read_changes_nothing() {
    let app = TestApp::start().await;
    let created =
        app.card_put(json!({ "id": "heron", "authority": { "maxAutonomousDollars": 0.35 } })).await;
    assert_eq!(app.card_put(created["card"].clone()).await, created);
    assert_eq!(app.history("heron"), ["created"]);
}

#[tokio::test]
async fn the_card_says_who_an_agent_is_and_the_profile_what_it_runs() {
    let app = TestApp::start().await;
    let heron = app
        .hire(json!({ "id": "heron", "name": "Heron", "role": "intern", "model": "planned" }))
        .await;
    let claims = json!({ "id": "heron", "name": "Chief", "model": "actual", "metadata": { "role": "orchestrator" } });
    assert_has(
        &heron.post("/v1/agents", claims).await.expect(201),
        json!({ "name": "Heron", "role": "intern", "model": "actual" }),
    );
    assert_eq!(heron.post("/v1/spawns", json!({})).await.outcome(), "403 may_not_spawn");
}

#[tokio::test]
async fn a_bad_card_is_refused_and_the_old_one_stays() {
    let app = TestApp::start().await;
    let before = app.card_put(json!({ "id": "heron" })).await;
    app.card_put(json!({ "id": "duck", "org": { "reportsTo": "heron" } })).await;
    for (card, detail) in [
        (json!({ "id": "egret" }), "`id` is `egret`, but the path says `heron`"),
        (
            json!({ "id": "heron", "org": { "reportsTo": "duck" } }),
            "`org.reportsTo` makes a cycle: duck -> heron -> duck",
        ),
        (
            json!({ "id": "heron", "authority": { "canotModify": [] } }),
            "`authority` has an unknown key: `canotModify` (did you mean `cannotModify`?)",
        ),
        (
            json!({ "id": "heron", "heartbeatTimeoutMs": 5 }),
            "`heartbeatTimeoutMs` must be at least 100",
        ),
    ] {
        assert_eq!(
            app.operator().put("/v1/agents/heron/card", card).await.expect(400)["detail"],
            detail
        );
    }
    assert_eq!(app.agent("heron").await, before);
}

#[tokio::test]
async fn taking_a_card_away_archives_an_agent_unless_it_runs_and_a_write_brings_it_back() {
    let app = TestApp::start().await;
    let operator = app.operator();
    let resting = app.hire(json!({ "id": "resting" })).await;
    app.card_put(json!({ "id": "running" })).await;
    app.beat("running", json!({})).await;
    for (id, archived_at) in [("resting", json!(START)), ("running", json!(null))] {
        let path = format!("/v1/agents/{id}/card");
        assert_has(
            &operator.delete(&path).await.expect(200),
            json!({ "card": null, "archived_at": archived_at }),
        );
        assert_eq!(operator.delete(&path).await.outcome(), "404 card_not_found");
    }
    assert_eq!(app.find("").await, ["running"]);
    assert_eq!(operator.get("/api/agents/register/resting").await.outcome(), "404 NOT_FOUND");

    resting.post("/v1/agents", json!({ "id": "resting" })).await.expect(201);
    assert_eq!(app.find("").await, ["resting", "running"]);
}
