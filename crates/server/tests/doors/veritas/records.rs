//! Registering, heartbeats and deregistering, and the record that they leave.

use serde_json::json;

use super::{BASE, beat, get, issues, register};
use crate::support::{START, TestApp, assert_has, manifest, seconds};

#[tokio::test]
async fn a_guest_registers_works_rests_and_leaves_with_no_key() {
    let app = TestApp::with_guests().await;
    let guest = app.anonymous();
    let bare = json!({ "id": "otter", "name": "otter", "capabilities": [], "status": "online",
                       "registeredAt": START, "lastHeartbeat": START });
    assert_eq!(register(&guest, "otter", json!({})).await.data(201), bare);

    let task =
        json!({ "status": "busy", "currentTaskId": "t-1", "currentTaskTitle": "Mend the dam" });
    assert_has(&beat(&guest, "otter", task.clone()).await.data(200), task.clone());
    assert_has(&beat(&guest, "otter", json!({ "status": "busy" })).await.data(200), task);
    assert_has(
        &app.agent("otter").await,
        json!({ "activity": "busy", "task_title": "Mend the dam" }),
    );

    let done = json!({ "status": "online", "currentTaskId": null, "currentTaskTitle": null });
    assert_eq!(beat(&guest, "otter", done).await.data(200), bare);
    assert_eq!(guest.delete(&format!("{BASE}/otter")).await.data(200), json!({ "removed": true }));
    assert_eq!(get(&guest, "").await, json!([]));
    assert_eq!(app.events().last().unwrap()["actor"], "guest");
}

#[tokio::test]
async fn a_full_record_has_its_keys_in_the_expected_order() {
    let app = TestApp::start().await;
    let operator = app.operator();
    let fields = json!({
        "sessionKey": "s-1", "providerRuntimeManifest": manifest::sound(), "metadata": { "z": 1, "a": [null] },
        "version": "3", "capabilities": [{ "name": "dive", "description": "Deep" }], "provider": "loom", "model": "warp",
    });
    register(&operator, "otter", fields.clone()).await.expect(201);
    let record = beat(&operator, "otter", json!({ "currentTaskTitle": "T", "currentTaskId": "t" }))
        .await
        .data(200);
    assert_has(&record, fields);
    assert_eq!(
        record.as_object().unwrap().keys().cloned().collect::<Vec<_>>().join(" "),
        "id name model provider capabilities version metadata providerRuntimeManifest sessionKey \
         status registeredAt lastHeartbeat currentTaskId currentTaskTitle"
    );
    assert_eq!(get(&operator, "/otter").await, record);
}

#[tokio::test]
async fn registering_again_replaces_what_is_given_and_keeps_the_rest_with_the_task() {
    let mut app = TestApp::start().await;
    let operator = app.operator();
    let first = json!({ "model": "warp", "provider": "loom", "version": "3", "sessionKey": "s-1",
                        "metadata": { "old": 1 }, "capabilities": [{ "name": "dive" }] });
    register(&operator, "otter", first.clone()).await.expect(201);
    beat(&operator, "otter", json!({ "status": "busy", "currentTaskId": "t-1" })).await.expect(200);
    app.advance(seconds(2)).await;

    let again = register(&operator, "otter", json!({ "name": "Otto" })).await.data(201);
    assert_has(&again, first);
    assert_has(
        &again,
        json!({ "name": "Otto", "status": "online", "currentTaskId": "t-1",
                "registeredAt": START, "lastHeartbeat": "2031-03-04T09:00:02.000Z" }),
    );
    let emptied = register(
        &operator,
        "otter",
        json!({ "model": "", "metadata": { "new": 2 }, "capabilities": [] }),
    )
    .await
    .data(201);
    assert_eq!(
        json!([emptied["model"], emptied["metadata"], emptied["capabilities"]]),
        json!(["", { "new": 2 }, []])
    );

    operator.delete(&format!("{BASE}/otter")).await.expect(200);
    let anew = register(&operator, "otter", json!({})).await.data(201);
    assert_eq!((anew.get("provider"), &anew["registeredAt"]), (None, &again["lastHeartbeat"]));
}

#[tokio::test]
async fn a_heartbeat_sets_clears_or_keeps_each_field_by_itself() {
    let mut app = TestApp::start().await;
    let operator = app.operator();
    register(
        &operator,
        "otter",
        json!({ "metadata": { "den": "north", "kit": { "a": 1 }, "age": 2 } }),
    )
    .await
    .expect(201);
    for (body, expected) in [
        (json!({ "currentTaskId": "t", "currentTaskTitle": "T" }), json!(["online", "t", "T"])),
        (json!({ "status": "idle" }), json!(["idle", "t", "T"])),
        (json!({ "currentTaskId": "" }), json!(["idle", null, "T"])),
        (json!({ "currentTaskId": "u", "currentTaskTitle": null }), json!(["idle", "u", null])),
    ] {
        let record = beat(&operator, "otter", body).await.data(200);
        assert_eq!(
            json!([record["status"], record["currentTaskId"], record["currentTaskTitle"]]),
            expected
        );
    }
    let mut merged =
        beat(&operator, "otter", json!({ "metadata": { "kit": { "b": 0.5 }, "age": null } }))
            .await
            .data(200);
    assert_eq!(merged["metadata"], json!({ "den": "north", "kit": { "b": 0.5 }, "age": null }));

    app.advance(seconds(3)).await;
    merged["lastHeartbeat"] = "2031-03-04T09:00:03.000Z".into();
    assert_eq!(
        operator.send("POST", &format!("{BASE}/otter/heartbeat"), "").await.data(200),
        merged
    );
}

#[tokio::test]
async fn a_silent_agent_goes_offline_with_its_task_and_any_heartbeat_brings_it_back() {
    let mut app = TestApp::with_timeout(seconds(5)).await;
    let operator = app.operator();
    register(&operator, "otter", json!({})).await.expect(201);
    beat(&operator, "otter", json!({ "status": "busy", "currentTaskId": "t-1" })).await.expect(200);
    app.restart().await;
    assert_eq!(get(&operator, "/otter").await["status"], "busy");
    app.advance(seconds(5)).await;
    assert_has(
        &get(&operator, "/otter").await,
        json!({ "status": "offline", "currentTaskId": "t-1" }),
    );
    assert_eq!(beat(&operator, "otter", json!({})).await.data(200)["status"], "busy");
}

#[tokio::test]
async fn ids_are_free_text_and_a_fixed_word_hides_its_namesake_only_from_get() {
    let app = TestApp::start().await;
    let operator = app.operator();
    for (id, in_path) in [
        (" ", "%20"),
        ("ops:night", "ops:night"),
        ("up/down", "up%2Fdown"),
        ("Žofie 2", "%C5%BDofie%202"),
        ("capabilities", "capabilities"),
    ] {
        let record = register(&operator, id, json!({})).await.data(201);
        assert_eq!(beat(&operator, in_path, json!({})).await.data(200), record);
        assert_eq!(get(&operator, &format!("/{in_path}")).await, record);
    }
    register(&operator, "stats", json!({})).await.expect(201);
    assert_eq!(get(&operator, "/stats").await["total"], 6);
    assert_eq!(beat(&operator, "stats", json!({})).await.data(200)["id"], "stats");
    operator.delete(&format!("{BASE}/stats")).await.expect(200);
}

#[tokio::test]
async fn each_length_limit_counts_utf16_units() {
    let app = TestApp::start().await;
    let operator = app.operator();
    register(&operator, "otter", json!({})).await.expect(201);
    for (path, limit) in [
        ("id", 50),
        ("name", 100),
        ("model", 100),
        ("provider", 50),
        ("version", 50),
        ("sessionKey", 200),
        ("capabilities.0.name", 50),
        ("capabilities.0.description", 200),
        ("currentTaskId", 100),
        ("currentTaskTitle", 200),
    ] {
        let send = async |value: String| match path.strip_prefix("capabilities.0.") {
            Some(key) => {
                let mut capability = json!({ "name": "dive" });
                capability[key] = value.into();
                register(&operator, "otter", json!({ "capabilities": [capability] })).await
            }
            None if path.starts_with("current") => {
                beat(&operator, "otter", json!({ path: value })).await
            }
            None => register(&operator, "otter", json!({ path: value })).await,
        };
        let longest = "🦦".repeat(limit / 2 - 1) + "ñø";
        assert!(send(longest.clone()).await.status < 300, "{path}");
        assert_eq!(issues(&send(longest + "x").await), [format!("too_big {path}")]);
    }
}

#[tokio::test]
async fn wrong_types_nulls_and_unknown_fields_are_refused_and_change_nothing() {
    let mut app = TestApp::start().await;
    let operator = app.operator();
    let fields = json!({ "capabilities": [{ "name": "dive", "depth": 9 }, { "name": "dive" }] });
    let before = register(&operator, "otter", fields).await.data(201);
    assert_eq!(before["capabilities"], json!([{ "name": "dive" }, { "name": "dive" }]));
    app.advance(seconds(1)).await;

    for (fields, issue) in [
        (json!({ "name": "" }), "too_small name"),
        (json!({ "provider": null }), "invalid_type provider"),
        (json!({ "metadata": null }), "invalid_type metadata"),
        (json!({ "metadata": ["a"] }), "invalid_type metadata"),
        (json!({ "providerRuntimeManifest": null }), "invalid_type providerRuntimeManifest"),
        (json!({ "capabilities": ["dive"] }), "invalid_type capabilities.0"),
        (json!({ "capabilities": [{ "name": "" }] }), "too_small capabilities.0.name"),
        (json!({ "status": "idle" }), "unrecognized_keys"),
    ] {
        assert_eq!(issues(&register(&operator, "otter", fields).await), [issue]);
    }
    for (body, issue) in [
        (json!({ "status": "Idle" }), "invalid_value status"),
        (json!({ "status": null }), "invalid_value status"),
        (json!({ "status": "idle", "currentTaskTitle": false }), "invalid_type currentTaskTitle"),
        (json!({ "activity": "idle" }), "unrecognized_keys"),
    ] {
        assert_eq!(issues(&beat(&operator, "otter", body).await), [issue]);
    }
    assert_eq!(get(&operator, "/otter").await, before);
}

#[tokio::test]
async fn an_agent_with_a_card_is_listed_offline_before_and_after_its_registration() {
    let app = TestApp::with_guests().await;
    let heron =
        app.hire(json!({ "id": "heron", "name": "Heron", "capabilities": ["fly", "wade"] })).await;
    let resting = get(&app.anonymous(), "/heron").await;
    assert_has(&resting, json!({ "name": "Heron", "status": "offline", "lastHeartbeat": START }));
    assert_eq!(register(&app.anonymous(), "heron", json!({})).await.outcome(), "403 FORBIDDEN");

    let said = json!({ "capabilities": [{ "name": "wade", "description": "Slowly" }] });
    assert_eq!(
        register(&heron, "heron", said).await.data(201)["capabilities"],
        json!([{ "name": "wade", "description": "Slowly" }, { "name": "fly" }])
    );
    heron.delete(&format!("{BASE}/heron")).await.expect(200);
    assert_eq!(get(&heron, "/heron").await, resting);
}
