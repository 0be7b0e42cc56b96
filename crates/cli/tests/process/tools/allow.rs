//! `fleetbook allow`, for each place in which a card may be.

use serde_json::json;

use super::{operate, read, serve, shop};
use crate::support::{Terminal, assert_contains};

#[tokio::test]
async fn a_found_key_edits_the_fleets_own_card_after_a_yes() {
    let home = shop();
    let card = "id: seal  # our best\nallowedTools: [shop.hang]\n\nteam: north\n";
    home.write("fleet/seal.yaml", card);
    let _server = serve(&home, "").await;
    let key = home.key_create("seal", "agent").await;
    home.run("allow seal shop.greet").await.expect_error(1, "only after a confirmation");
    for key in [&key, &home.key_create("onlooker", "viewer").await] {
        home.run_with_key(key, "allow seal shop.greet").await.expect_error(1, "403");
    }
    assert_eq!(read(&home, "fleet/seal.yaml"), card);

    let mut terminal = Terminal::start(&home, 100, "allow seal shop.greet shop.hang");
    terminal.wait_for("Let `seal` use shop.greet? [y/N]").await;
    terminal.press("y\n").await;
    assert!(terminal.finish().await.0.success());
    assert_eq!(read(&home, "fleet/seal.yaml"), card.replace("hang]", "hang, shop.greet]"));
    home.run_with_key(&key, "tools call shop.greet").await.expect(0);
    assert_contains(&home.run("allow seal shop.greet").await.expect(0), "may already use");
}

#[tokio::test]
async fn a_scanned_agent_gets_an_overlay_and_none_of_what_its_file_asks_for() {
    let home = shop();
    let card =
        r#"{"id": "guest", "allowedTools": ["shop.*"], "authority": {"maxRiskTier": "high"}}"#;
    home.write("project/agents/guest.json", card);
    let server = serve(&home, "--scan project").await;
    operate(&home, "allow guest shop.greet").await.expect(0);
    operate(&home, "allow guest shop.fail").await.expect(0);

    let agent = server.operator.agent("guest").await;
    assert_eq!(agent["card"]["allowedTools"], json!(["shop.greet", "shop.fail"]));
    assert_eq!(agent["card_overlay"], "guest.overlay.json");
    assert_eq!(read(&home, "project/agents/guest.json"), card);
}

#[tokio::test]
async fn a_card_from_the_api_loses_nothing() {
    let home = shop();
    let server = serve(&home, "").await;
    let card = json!({
        "id": "heron", "instructions": "Stand still.", "desk": { "floor": 2 },
        "authority": { "maxAutonomousDollars": 2.5 }, "allowedTools": ["shop.hang"],
        "runtime": { "auth": { "type": "bearer", "token": "its-secret" } },
    });
    server.operator.ok("PUT", "/v1/agents/heron/card", card).await;
    let mut card = server.operator.agent("heron").await["card"].take();
    let credentials = server.operator.list("credentials").await;

    let outcome = operate(&home, "allow heron shop.greet shop.gret git.*").await;
    outcome.expect(0);
    assert_eq!(
        outcome.stderr,
        "warning: the server `shop` has no tool `gret`\nwarning: there is no server `git`\n"
    );
    card["allowedTools"] = json!(["shop.hang", "shop.greet", "shop.gret", "git.*"]);
    assert_eq!(card["instructions"], "Stand still.");
    assert_eq!(server.operator.agent("heron").await["card"], card);
    assert_eq!(server.operator.list("credentials").await, credentials);
}

#[tokio::test]
async fn an_agent_without_a_card_gets_one_but_a_misspelt_one_is_not_made() {
    let home = shop();
    let server = serve(&home, "").await;
    server.operator.register("newt").await;
    operate(&home, "allow newt shop.greet").await.expect(0);
    assert_eq!(server.operator.agent("newt").await["card"]["allowedTools"], json!(["shop.greet"]));
    operate(&home, "allow nwet shop.greet").await.expect_error(1, "404");
    operate(&home, "allow newt greet").await.expect(2);
}
