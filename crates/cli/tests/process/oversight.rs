//! `audit`, `policy` and `sla`.

use serde_json::json;

use crate::support::{Home, assert_contains, column, json_lines};

#[tokio::test]
async fn the_audit_log_is_filtered_exported_and_verified() {
    let home = Home::new();
    let _server = home.serve_example().await;
    home.run("send --as coder --subtype note --id kept").await.expect(0);
    home.run("send --as coder --subtype customer.export --id blocked").await.expect(1);
    home.run("send --as support-lead --subtype refund.issued --amount 5 --id odd").await.expect(0);

    for (filter, ids) in [
        ("--kind message --since 1h", &["odd", "blocked", "kept"][..]),
        ("--kind message.denied", &["blocked"]),
        ("--kind message --agent coder --limit 1", &["blocked"]),
        ("--flagged", &["odd"]),
        ("--until 1h", &[]),
    ] {
        let entries = home.run(&format!("audit --json {filter}")).await.json(0);
        assert_eq!(column(&entries, "subject"), ids, "{filter}");
    }
    assert_contains(&home.run("audit").await.expect(0), "message.denied");
    let lines = json_lines(&home.run("audit export --kind message").await.expect(0));
    assert_eq!(column(&lines.into(), "subject"), ["kept", "blocked", "odd"]);
    let csv = home.run("audit export --format csv --kind message").await.expect(0);
    assert!(csv.starts_with("number,") && csv.lines().count() == 4, "{csv}");

    assert_contains(&home.run("audit verify").await.expect(0), "are intact");
    home.database.script("DELETE FROM journal WHERE number = 2");
    home.run("audit verify").await.expect_error(1, "between 1 and 3 are missing");
    assert!(home.run("audit verify --json").await.json(1)["fault"].is_string());
}

#[tokio::test]
async fn policy_shows_the_files_rules_before_the_built_in_ones() {
    let home = Home::new();
    let _server = home.serve_example().await;
    let policy = home.run("policy").await.expect(0);
    assert!(policy.find("refund.*").unwrap() < policy.find("trade.*").unwrap(), "{policy}");
    for part in ["customer.export*, wallet.export*", "type:revenue-product", "manager_timeout"] {
        assert_contains(&policy, part);
    }
}

#[tokio::test]
async fn sla_lists_each_card_that_has_one() {
    let home = Home::new();
    let sla = json!({ "uptimeTarget": 99.5, "responseTimeMs": 800, "criticalDependencies": [] });
    home.write("fleet/index.json", json!({ "id": "index", "sla": sla }));
    home.write("fleet/other.json", json!({ "id": "other" }));
    let _server = home.serve("fleet").await;
    let table = home.run("sla").await.expect(0);
    let rows: Vec<_> = table.lines().skip(1).flat_map(str::split_whitespace).collect();
    assert_eq!(rows.join(" "), "index kept 100.000% 99.5% 0 of 0 800 ms");
}
