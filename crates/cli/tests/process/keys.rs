//! `fleetbook key`.

use serde_json::json;

use crate::support::{Home, assert_contains, column, text};

#[tokio::test]
async fn a_key_is_printed_alone_listed_without_its_secret_and_revoked() {
    let home = Home::new();
    let _server = home.serve("").await;
    let printed = home.run("key create ci --role viewer --ttl 12h").await.expect(0);
    let secret = printed.strip_suffix('\n').unwrap();
    assert!(!secret.contains(char::is_whitespace), "{printed:?}");
    home.run_with_key(secret, "agents").await.expect(0);
    home.run_with_key(secret, "key create more --role operator").await.expect_error(1, "(403 ");

    let table = home.run("key list").await.expect(0);
    let row = table.lines().find(|row| row.contains(" ci ")).unwrap();
    assert!(row.contains("viewer") && row.ends_with("in 12h"), "{table}");
    assert!(!(table + &home.run("key list --json").await.expect(0)).contains(secret));

    assert_eq!(home.run("key revoke ci").await.expect(0), "Revoked the viewer key `ci`.\n");
    home.run_with_key(secret, "agents").await.expect_error(1, "unknown, expired or revoked");
    let live = column(&home.run("key list --json").await.json(0), "name");
    assert!(live.contains(&"local".to_owned()) && !live.contains(&"ci".to_owned()), "{live:?}");
    assert_contains(&home.run("key list --all").await.expect(0), " ci ");
}

#[tokio::test]
async fn a_name_that_two_keys_share_needs_an_id() {
    let home = Home::new();
    let server = home.serve("").await;
    let kept = home.key_create("ci", "shared").await;
    let issued = home.run("key create ci --role shared --json").await.json(0);
    home.run("key revoke ci").await.expect_error(1, "2 keys are named `ci`");

    home.run(&format!("key revoke {}", text(&issued["key"]["id"]))).await.expect(0);
    assert_eq!(server.operator.key(&text(&issued["secret"])).status("/v1/agents").await, 401);
    assert_eq!(server.operator.key(&kept).status("/v1/agents").await, 200);

    let mistake = home.run(&format!("key revoke {kept}")).await;
    mistake.expect_error(1, "no live key has that id or name");
    assert!(!mistake.stderr.contains(&kept));

    // The first run's sign-in link bears this name too.
    assert_contains(&home.run("key revoke local").await.expect(0), "operator key `local`");
}

#[tokio::test]
async fn a_cards_key_is_collected_once() {
    let home = Home::new();
    home.write("fleet/otter.json", json!({ "id": "otter" }));
    let server = home.serve("fleet").await;
    assert_contains(&home.run("agent otter").await.expect(0), "`fleetbook key collect otter`");
    let secret = home.run("key collect otter").await.expect(0);
    assert_eq!(server.operator.key(secret.trim()).get("/v1/session").await["agent"], "otter");
    home.run("key collect otter").await.expect_error(1, "(409 ");
}
