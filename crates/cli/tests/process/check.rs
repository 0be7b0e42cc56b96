//! `fleetbook check`.

use expect_test::expect;
use serde_json::json;

use crate::support::{Home, Outcome, assert_contains, column};

const BAD_CARD: &str = r#"{
  "id": "heron",
  "authority": { "maxRiskTier": "extreme" }
}
"#;

#[tokio::test]
async fn the_example_fleet_has_no_problems() {
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/fleet");
    let home = Home::new();
    let report = Outcome::of(home.command("check").arg(example)).await.expect(0);
    assert_contains(&report, " agents, no problems");
}

#[tokio::test]
async fn every_error_is_shown_with_its_file_line_and_excerpt() {
    let home = Home::new();
    home.write("fleet/heron.json", BAD_CARD);
    home.write("fleet/newt.json", "{\n  \"id\": \"newt\"\n  \"team\": \"pond\"\n}\n");
    home.write("fleet/otter.json", json!({ "id": "otter" }));
    expect![[r#"
        error: `authority.maxRiskTier` must be one of: low, medium, high, critical
         --> fleet/heron.json:3:18
          |
        3 |   "authority": { "maxRiskTier": "extreme" }
          |                  ^^^^^^^^^^^^^^^^^^^^^^^^

        error: invalid JSON: expected `,` or `}`
         --> fleet/newt.json:3:3
          |
        3 |   "team": "pond"
          |   ^

        1 agent, 2 errors
    "#]]
    .assert_eq(&home.run("check fleet").await.expect(1));
}

#[tokio::test]
async fn a_missing_manager_only_warns_and_a_cycle_across_paths_fails() {
    let home = Home::new();
    home.write("otter.json", json!({ "id": "otter", "org": { "reportsTo": "heron" } }));
    home.write("heron.json", json!({ "id": "heron", "org": { "reportsTo": "otter" } }));
    assert_contains(&home.run("check otter.json").await.expect(0), "1 agent, 1 warning\n");
    let together = home.run("check otter.json heron.json --json").await.json(1);
    assert!(column(&together["problems"], "severity").contains(&"error".to_owned()), "{together}");
}

#[tokio::test]
async fn json_lists_agents_skipped_files_and_problems() {
    let home = Home::new();
    home.write("fleet/heron.json", BAD_CARD);
    home.write("fleet/newt.json", json!({ "id": "newt" }));
    home.write("fleet/package.json", json!({ "private": true }));
    home.write("fleet/toad.json", json!({ "id": "toad", "allowedTools": [] }));
    let otter = json!({
        "id": "otter",
        "name": "Otter",
        "description": "Reviews changes.",
        "allowedTools": ["git.diff"],
        "endpoints": { "chat": "http://127.0.0.1:8000/v1" },
    });
    home.write("fleet/otter.json", otter);
    home.write("fleet/fleetbook.toml", "[servers.git]\ncommand = \"git-mcp\"\n");

    let report = home.run("check fleet --json").await.json(1);
    assert_eq!(column(&report["agents"], "id"), ["newt", "otter", "toad"]);
    let otter = json!({
        "id": "otter",
        "name": "Otter",
        "path": "fleet/otter.json",
        "format": "card",
        "description": "Reviews changes.",
        "tools": ["git.diff"],
        "endpoint": "http://127.0.0.1:8000/v1",
        "library": false,
    });
    assert_eq!(report["agents"][1], otter);
    assert_eq!(report["agents"][0].get("tools"), Some(&json!(null)));
    assert_eq!(report["agents"][2]["tools"], json!([]));
    assert_eq!(column(&report["skipped"], "path"), ["fleet/package.json"]);
    assert_ne!(column(&report["skipped"], "reason"), [""]);
    assert_eq!(column(&report["problems"], "path"), ["fleet/heron.json"]);
    assert_eq!(column(&report["problems"], "severity"), ["error"]);
    assert_eq!(report["problems"][0]["line"], 3);
    assert_contains(&column(&report["problems"], "message")[0], "maxRiskTier");
}

#[tokio::test]
async fn a_path_that_does_not_exist_is_named() {
    Home::new().run("check nowhere").await.expect_error(1, "nowhere");
}
