//! Registering, heartbeats and deregistering through the native API.

use serde_json::json;

use crate::support::{START, TestApp, assert_has, column, manifest, seconds};

#[tokio::test]
async fn a_registration_is_shown_in_full_and_survives_a_restart() {
    let mut app = TestApp::start().await;
    let registration = json!({
        "id": "Sea Otter", "name": "Otto", "model": "warp-small", "provider": "loom", "version": "3",
        "capabilities": ["dive", { "name": "crack", "description": "Shells" }, "dive"],
        "metadata": { "role": "intern", "nul": "\u{0}" }, "manifest": manifest::sound(),
    });
    let mut created = app.operator().post("/v1/agents", registration.clone()).await.expect(201);
    assert_has(
        &created,
        json!({
            "id": "Sea Otter", "slug": "sea-otter", "name": "Otto", "role": "intern", "card": null,
            "presence": { "state": "alive", "reason": "registered", "since": START },
            "activity": "online", "standing": "active", "archived_at": null,
            "capabilities": ["dive", "crack"],
            "profile": { "version": "3", "metadata": registration["metadata"], "manifest": manifest::sound() },
        }),
    );
    app.restart().await;
    created["presence"] =
        json!({ "state": "unconfirmed", "reason": "server_restarted", "since": START });
    assert_eq!(app.agent("Sea%20Otter").await, created);
}

#[tokio::test]
async fn an_id_may_be_any_text_and_gets_a_slug_of_its_own() {
    let app = TestApp::start().await;
    for (id, in_path, slug) in [
        ("F#", "F%23", "f"),
        ("f", "f", "f-252f10"),
        ("a/b?c", "a%2Fb%3Fc", "a-b-c"),
        ("50%", "50%25", "50"),
        ("nul\u{0}", "nul%00", "nul"),
    ] {
        assert_eq!(app.register(id).await["slug"], slug);
        assert_eq!(app.beat(in_path, json!({})).await["id"], id);
    }
}

#[tokio::test]
async fn an_agent_with_a_card_need_not_register_and_outlives_its_deregistration() {
    let app = TestApp::start().await;
    let heron = app.hire(json!({ "id": "heron", "name": "Grey Heron" })).await;
    heron.beat("heron", json!({ "activity": "busy", "task_title": "Fishing" })).await.expect(200);
    assert_has(
        &app.agent("heron").await,
        json!({ "name": "Grey Heron", "activity": "busy", "task_title": "Fishing" }),
    );

    assert_eq!(heron.delete("/v1/agents/heron").await.expect(200), json!({ "removed": false }));
    assert_has(
        &app.agent("heron").await,
        json!({ "presence": { "state": "lapsed", "reason": "deregistered" }, "profile": null, "task_title": null }),
    );
    assert_eq!(heron.beat("heron", json!({})).await.expect(200)["presence"]["state"], "alive");
}

#[tokio::test]
async fn an_agent_with_no_card_is_gone_once_it_deregisters() {
    let app = TestApp::start().await;
    let (operator, first) = (app.operator(), app.register("otter").await);
    assert_eq!(operator.delete("/v1/agents/otter").await.expect(200), json!({ "removed": true }));
    assert_eq!(operator.get("/v1/agents/otter").await.outcome(), "404 agent_not_found");
    assert_eq!(operator.beat("otter", json!({})).await.outcome(), "404 not_registered");
    let second = app.register("otter").await;
    assert_eq!(second["slug"], "otter");
    assert_ne!(second["uuid"], first["uuid"]);
}

#[tokio::test]
async fn a_session_key_is_shown_only_to_those_who_may_speak_for_the_agent() {
    let app = TestApp::start().await;
    let heron = app.hire(json!({ "id": "heron" })).await;
    heron.post("/v1/agents", json!({ "id": "heron", "session_key": "hush" })).await.expect(201);
    for (reader, sees) in [
        (heron, true),
        (app.operator(), true),
        (app.user("auditor", "viewer").await, false),
        (app.user("pool", "shared").await, false),
        (app.user("magpie", "agent").await, false),
    ] {
        for path in ["/v1/agents/heron", "/api/agents/register/heron", "/api/agents/register"] {
            let reply = reader.get(path).await;
            assert_eq!((reply.status, reply.text.contains("hush")), (200, sees), "{path}");
        }
    }
}

#[tokio::test]
async fn the_last_seen_list_holds_those_heard_since_the_last_look() {
    let mut app = TestApp::start().await;
    app.register("quiet").await;
    app.register("chatty").await;
    app.card_put(json!({ "id": "unseen" })).await;
    app.advance(seconds(1)).await;
    let all = app.operator().get("/v1/last-seen").await.expect(200);
    assert_eq!(column(&all["agents"], "id"), ["quiet", "chatty"]);

    app.advance(seconds(1)).await;
    app.beat("chatty", json!({})).await;
    let path = format!("/v1/last-seen?since={}", all["now"].as_str().unwrap());
    assert_eq!(
        app.operator().get(&path).await.expect(200)["agents"],
        json!([{ "id": "chatty", "last_seen_at": "2031-03-04T09:00:02.000Z" }])
    );
}
