//! `fleet_whoami`, `fleet_find_agent` and `fleet_heartbeat`.

use serde_json::json;

use crate::support::{TestApp, assert_has, column, items};

#[tokio::test]
async fn whoami_gives_an_agent_its_card_its_manager_and_its_limits() {
    let app = TestApp::start().await;
    app.card_put(json!({ "id": "heron" })).await;
    let card = json!({
        "id": "otter",
        "org": { "reportsTo": "heron" },
        "authority": { "maxRiskTier": "medium" },
        "allowedTools": ["files.read"],
    });
    let me = app.hire(card.clone()).await.tool("fleet_whoami", json!({})).await;
    let manager = json!({ "id": "heron", "presence": "unseen" });
    assert_has(&me, json!({ "key": { "role": "agent" }, "card": card, "manager": manager }));
    assert!(items(&me["tools"]).contains(&json!("fleet_heartbeat")));

    let lead = app.hire(json!({ "id": "crane", "maySpawn": true })).await;
    let lead = lead.tool("fleet_whoami", json!({})).await;
    let may_spawn = [&me, &lead].map(|it| items(&it["may"]).contains(&json!("spawn sub-agents")));
    assert_eq!(may_spawn, [false, true]);
}

#[tokio::test]
async fn whoami_tells_a_guest_that_it_is_no_agent() {
    let app = TestApp::with_guests().await;
    let me = app.anonymous().tool("fleet_whoami", json!({})).await;
    assert_has(&me, json!({ "key": { "name": "guest", "role": "shared" }, "agent": null }));
}

#[tokio::test]
async fn agents_are_found_by_words_or_capability_with_the_live_first() {
    let app = TestApp::start().await;
    for (id, description, capability) in [
        ("asleep", "Reviews database migrations", "sql"),
        ("awake", "Reviews database migrations", "sql"),
        ("writer", "Documents the database", "prose"),
    ] {
        let card = json!({ "id": id, "description": description, "capabilities": [capability] });
        app.card_put(card).await;
    }
    app.beat("awake", json!({})).await;
    for (arguments, expected) in [
        (json!({}), &["awake", "asleep", "writer"][..]),
        (json!({ "limit": 1 }), &["awake"]),
        (json!({ "capability": "SQL", "query": " " }), &["awake", "asleep"]),
        (json!({ "query": "review a migration" }), &["awake", "asleep"]),
        (json!({ "query": "database", "capability": "prose" }), &["writer"]),
        (json!({ "capability": "juggling" }), &[]),
    ] {
        let found = app.operator().tool("fleet_find_agent", arguments.clone()).await;
        assert_eq!(column(&found["agents"], "id"), expected, "{arguments}");
    }
}

#[tokio::test]
async fn an_agent_key_beats_as_its_own_agent_whatever_it_says() {
    let app = TestApp::start().await;
    app.card_put(json!({ "id": "heron" })).await;
    let otter = app.user("otter", "agent").await;
    let beat = json!({ "agent": "heron", "activity": "busy", "task_title": "Fishing" });
    assert_has(
        &otter.tool("fleet_heartbeat", beat).await,
        json!({ "id": "otter", "presence": "alive" }),
    );
    otter.tool("fleet_heartbeat", json!({ "task_title": null })).await;
    assert_has(&app.agent("otter").await, json!({ "activity": "busy", "task_title": "Fishing" }));
    assert_eq!(app.presence("heron").await, "unseen");
}

#[tokio::test]
async fn a_refusal_is_an_error_with_a_code() {
    let app = TestApp::with_guests().await;
    app.card_put(json!({ "id": "heron" })).await;
    for (arguments, code) in [
        (json!({}), "invalid_request"),
        (json!({ "agent": "new", "task_id": "7".repeat(101) }), "invalid_request"),
        (json!({ "agent": "heron" }), "own_key_needed"),
    ] {
        let result = app.anonymous().tool_result("fleet_heartbeat", arguments).await;
        let envelope = json!({ "status": "error", "code": code });
        assert_has(&result, json!({ "isError": true, "structuredContent": envelope }));
    }
    assert_eq!(app.find("").await, ["heron"]);
}
