//! The fleet folder of a running server, and `fleetbook apply`.

use std::fs;

use serde_json::json;

use crate::support::{Home, assert_contains, wait_until};

#[tokio::test]
async fn edits_apply_as_they_are_saved_or_on_postgres_when_applied() {
    let home = Home::new();
    home.write("fleet/otter.json", json!({ "id": "otter" }));
    let server = home.serve("fleet").await;
    let operator = &server.operator;
    let promise = if home.is_on_postgres() { "edits wait for" } else { "edits apply as they" };
    assert_contains(&server.process.stdout(), &format!("(1 card; {promise}"));
    let save = async |path, card| {
        home.write(path, card);
        if home.is_on_postgres() {
            home.run("apply").await.expect(0);
        }
    };

    save("fleet/otter.json", json!({ "id": "otter", "team": "river" })).await;
    wait_until("the edit", async || operator.agent("otter").await["team"] == "river").await;
    save("fleet/birds/heron.json", json!({ "id": "heron" })).await;
    operator.wait_for("heron", "unseen").await;
}

#[tokio::test]
async fn with_no_reload_edits_wait_for_apply() {
    let home = Home::new();
    home.write("fleet/otter.json", json!({ "id": "otter" }));
    let server = home.serve("fleet --no-reload").await;
    home.write("fleet/heron.json", json!({ "id": "heron" }));
    // A server that reloads reads the folder before it listens, so a restart settles the question.
    server.stop().await;
    let server = home.serve("fleet --no-reload").await;
    assert_contains(&server.process.stdout(), "edits wait for `fleetbook apply`");

    fs::create_dir(home.path("other")).unwrap();
    home.run("apply other").await.expect_error(1, "nothing was applied");
    assert_eq!(server.operator.presence("heron").await, "absent");

    assert_eq!(
        home.run("apply fleet").await.expect(0),
        "Revision 2: 2 cards in force, 1 changed\n"
    );
    assert_eq!(server.operator.presence("heron").await, "unseen (never_heard)");
    let again = home.run("apply --json").await.json(0);
    assert_eq!((&again["revision"], &again["changed"]), (&json!(2), &json!(0)));
}

#[tokio::test]
async fn a_bad_edit_is_reported_and_the_last_good_card_stays() {
    let home = Home::new();
    home.write("fleet/otter.json", json!({ "id": "otter", "team": "river" }));
    let server = home.serve("fleet --no-reload").await;
    home.write("fleet/otter.json", "{\n  \"id\": \"otter\",\n  \"team\": 7\n}\n");
    assert_contains(&home.run("apply").await.expect(1), "otter.json:3:");
    assert_eq!(server.operator.agent("otter").await["team"], "river");
}

#[tokio::test]
async fn a_bad_card_is_shown_at_the_start_and_stops_no_other() {
    let home = Home::new();
    home.write("fleet/otter.json", json!({ "id": "otter" }));
    home.write("fleet/heron.json", json!({ "id": "heron", "team": 7 }));
    let server = home.serve("fleet").await;
    assert_contains(&server.process.stdout(), "heron.json:1:");
    assert_contains(&server.process.stdout(), "(1 card, 1 error; ");
    assert_eq!(server.operator.presence("otter").await, "unseen (never_heard)");
}

#[tokio::test]
async fn apply_says_when_the_server_has_no_folder() {
    let home = Home::new();
    let _server = home.serve("").await;
    home.run("apply").await.expect_error(1, "fleet folder");
}
