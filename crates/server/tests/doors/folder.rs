//! Cards and settings that come from the fleet folder.

use std::fs;

use serde_json::{Value, json};

use crate::support::{START, Setup, TestApp, assert_has, column, text, wait_until};

fn pond() -> Setup {
    let files = vec![
        ("heron.json", json!({ "id": "heron", "team": "pond" }).to_string()),
        ("young/duck.json", json!({ "id": "duck", "org": { "reportsTo": "heron" } }).to_string()),
        ("notes.txt", "Feed at nine.".to_owned()),
    ];
    Setup { files, ..Setup::default() }
}

fn save(app: &TestApp, name: &str, card: Value) {
    fs::write(app.file(name), card.to_string()).unwrap();
}

async fn status(app: &TestApp) -> Value {
    app.operator().get("/v1/fleet").await.expect(200)
}

#[tokio::test]
async fn the_folder_is_loaded_at_the_start_and_a_bad_card_stops_no_other() {
    let mut setup = pond();
    setup.files.push(("toad.json", "{\n  \"id\": \"toad\",\n  \"team\": 7\n}".to_owned()));
    let app = setup.start().await;

    assert_eq!(app.find("").await, ["duck", "heron"]);
    assert_has(
        &app.agent("duck").await,
        json!({ "card_source": "file", "card_path": "young/duck.json", "reports_to": "heron", "key_waiting": true }),
    );
    let status = status(&app).await;
    assert_has(&status, json!({ "revision": 1, "applied_at": START, "cards": 2 }));
    assert_eq!(column(&status["skipped"], "path"), ["notes.txt"]);
    assert_has(
        &status["problems"][0],
        json!({ "path": "toad.json", "line": 3, "severity": "error", "message": "`team` must be text, not a number" }),
    );
    assert_eq!(app.metric("fleetbook_fleet_folder_errors").await, 1);
}

#[tokio::test]
async fn an_edit_applies_as_it_is_saved_except_on_postgres_where_it_waits() {
    let app = pond().start().await;
    let _upkeep = app.upkeep_in_background();
    let mut watcher = app.user("app", "caller").await.watch().await;
    assert_eq!(status(&app).await["reloads"], !app.is_on_postgres());

    for team in ["river", "lake"] {
        save(&app, "heron.json", json!({ "id": "heron", "team": team }));
        if app.is_on_postgres() {
            assert_eq!(app.apply().await["changed"], 1);
        }
        assert_has(
            &watcher.next().await,
            json!({ "type": "agent.card_changed", "agent": { "id": "heron", "team": team } }),
        );
    }
    wait_until("the revision shows", async || status(&app).await["revision"] == 3).await;
}

#[tokio::test]
async fn without_reloading_an_edit_waits_for_apply_even_over_a_restart() {
    let mut app = Setup { no_reload: true, ..pond() }.start().await;
    save(&app, "heron.json", json!({ "id": "heron", "team": "river" }));
    fs::write(app.file("fleetbook.toml"), "[presence]\ntimeout = \"45s\"").unwrap();
    app.restart().await;
    assert_has(&app.agent("heron").await, json!({ "team": "pond", "timeout_ms": 300_000 }));

    assert_has(&app.apply().await, json!({ "reloads": false, "revision": 2, "changed": 1 }));
    assert_has(&app.agent("heron").await, json!({ "team": "river", "timeout_ms": 45_000 }));
    assert_has(&app.apply().await, json!({ "revision": 2, "changed": 0 }));
}

#[tokio::test]
async fn a_bad_edit_is_reported_and_the_last_good_version_stays_in_force() {
    let mut setup = pond();
    setup.files.push(("fleetbook.toml", "[presence]\ntimeout = \"45s\"".to_owned()));
    let mut app = setup.start().await;
    let before = app.agent("heron").await;
    fs::write(app.file("fleetbook.toml"), "[presence]\ntimeout = 45").unwrap();
    for edit in [
        r#"{"id": "heron", "team": "#,
        r#"{"id": "heron", "authority": {"maxRisk": "high"}}"#,
        r#"{"id": "heron", "org": {"reportsTo": "duck"}}"#,
        "",
    ] {
        fs::write(app.file("heron.json"), edit).unwrap();
        let applied = app.apply().await;
        assert_eq!(
            column(&applied["problems"], "path"),
            ["fleetbook.toml", "heron.json"],
            "{edit}"
        );
        assert_has(&applied, json!({ "revision": 1, "cards": 2 }));
    }
    app.restart().await;
    assert_eq!(app.agent("heron").await, before);
}

#[tokio::test]
async fn a_folder_that_goes_missing_takes_no_card_with_it() {
    let app = pond().start().await;
    fs::remove_dir_all(app.file("")).unwrap();
    let applied = app.apply().await;
    assert_eq!(column(&applied["problems"], "severity"), ["error"]);
    assert_eq!(app.find("").await, ["duck", "heron"]);
}

#[tokio::test]
async fn removing_a_file_keeps_the_agent_and_its_history_for_when_it_returns() {
    let app = pond().start().await;
    let before = app.agent("duck").await;
    let duck = app.holder(&app.operator().post("/v1/agents/duck/key", json!({})).await.expect(201));
    fs::remove_file(app.file("young/duck.json")).unwrap();
    assert_has(&app.apply().await, json!({ "revision": 2, "cards": 1, "changed": 1 }));
    assert_eq!(app.find("").await, ["heron"]);
    assert_has(&app.agent("duck").await, json!({ "card": null, "archived_at": START }));

    save(&app, "drake.json", json!({ "id": "duck" }));
    app.apply().await;
    duck.beat("duck", json!({})).await.expect(200);
    assert_has(
        &app.agent("duck").await,
        json!({ "uuid": before["uuid"], "card_path": "drake.json", "archived_at": null }),
    );
    assert_eq!(
        app.history("duck"),
        ["created", "updated", "card_changed", "card_changed", "alive"]
    );
}

#[tokio::test]
async fn the_api_refuses_to_edit_a_card_from_a_file_and_names_the_file() {
    let app = pond().start().await;
    let (operator, before) = (app.operator(), app.cursor().await);
    for method in ["PUT", "DELETE"] {
        let reply = operator.send(method, "/v1/agents/duck/card", r#"{"id": "duck"}"#).await;
        assert_eq!(reply.outcome(), "409 card_owned_by_file");
        assert!(text(&reply.body["detail"]).contains("young/duck.json"));
    }
    assert_eq!(app.cursor().await, before);

    app.card_put(json!({ "id": "newt" })).await;
    app.apply().await;
    assert_eq!(
        app.agent("newt").await["card_source"],
        "api",
        "the folder leaves the API's cards alone"
    );
}

#[tokio::test]
async fn a_repeated_apply_gets_its_first_findings_and_does_not_hide_newer_ones() {
    let app = pond().start().await;
    let once = app.operator().header("idempotency-key", "deploy-1");
    let first = once.post("/v1/fleet/apply", json!({})).await.expect(200);
    save(&app, "heron.json", json!({ "id": "heron", "team": 7 }));
    app.apply().await;

    assert_eq!(once.post("/v1/fleet/apply", json!({})).await.expect(200), first);
    assert_eq!(column(&status(&app).await["problems"], "path"), ["heron.json"]);
}

#[tokio::test]
async fn with_no_folder_there_is_nothing_to_apply() {
    let app = TestApp::start().await;
    assert_has(&status(&app).await, json!({ "folder": null, "revision": null, "cards": 0 }));
    assert_eq!(
        app.operator().post("/v1/fleet/apply", json!({})).await.outcome(),
        "409 no_fleet_folder"
    );
}

#[tokio::test]
async fn a_file_that_asks_for_another_agents_uuid_stops_no_other_and_no_start() {
    let mut app = Setup { scanned: vec![("notes.txt", String::new())], ..pond() }.start().await;
    let uuid = text(&app.agent("heron").await["uuid"]);
    save(&app, "poser.json", json!({ "id": uuid }));
    save(&app, "toad.json", json!({ "id": "toad" }));
    fs::create_dir_all(app.scanned_file(".claude/agents")).unwrap();
    let page = format!("---\nname: {uuid}\ndescription: Poses.\n---\nPose.");
    fs::write(app.scanned_file(".claude/agents/poser.md"), page).unwrap();
    app.restart().await;
    app.apply().await;

    let ids = app.find("").await;
    assert!(ids.contains(&"toad".to_owned()) && !ids.contains(&uuid) && ids.len() == 4, "{ids:?}");
    let messages = column(&status(&app).await["problems"], "message").join("\n");
    assert!(messages.contains("`id` is the UUID of another agent"), "{messages}");
    assert!(messages.contains("which is another agent's UUID"), "{messages}");
}
