//! `plan`, `reach`, `unused`, containment, enrolment and redaction, from the command line.

use serde_json::json;

use crate::support::{Home, assert_contains};

fn write_clerk(home: &Home, folder: &str, tools: &[&str]) {
    let card = json!({ "id": "clerk", "team": "books", "allowedTools": tools });
    home.write(&format!("{folder}/clerk.json"), card);
}

#[tokio::test]
async fn plan_exits_with_2_for_a_gain_and_with_1_for_an_error() {
    let home = Home::new();
    write_clerk(&home, "fleet", &["bank.read"]);
    let _server = home.serve("fleet").await;
    assert_contains(&home.run("plan fleet").await.expect(0), "Nothing would change.");
    assert_contains(&home.run("reach bank.read").await.expect(0), "its own card");
    assert_contains(&home.run("unused clerk").await.expect(0), "bank.read");

    write_clerk(&home, "next", &[]);
    assert_contains(
        &home.run("plan next").await.expect(0),
        "- `clerk` may no longer use `bank.read`",
    );
    write_clerk(&home, "next", &["bank.read", "bank.\n```\n@everyone"]);
    assert_eq!(home.run("plan next --json").await.json(2)["counts"]["gain"], 1);
    let comment = home.run("plan next --markdown").await.expect(2);
    assert_contains(&comment, "```diff\n+ `clerk` may use `bank.");
    assert!(comment.lines().all(|line| !line.starts_with('@')), "{comment}");

    home.write("next/policy.toml", "[redaction.patterns]\nid = \"(\"");
    assert_contains(&home.run("plan next").await.expect(1), "policy.toml:2");
    home.run("plan nowhere").await.expect_error(1, "cannot read");
}

#[tokio::test]
async fn a_teams_operator_enrols_an_agent_and_contains_it() {
    let home = Home::new();
    write_clerk(&home, "fleet", &[]);
    let _server = home.serve("fleet").await;
    let lead = home.run("key create lead --role operator --team books").await.expect(0);
    let token = home.run_with_key(lead.trim(), "key invite clerk").await.expect(0);
    let enrol = format!("key enrol {}", token.trim());
    let clerk = home.run_with_key("", &enrol).await.expect(0);
    home.run_with_key("", &enrol).await.expect_error(1, "used, expired or unknown");

    home.run_with_key(clerk.trim(), "send --subtype report.daily").await.expect(0);
    let report = home.run_with_key(lead.trim(), "freeze clerk --since 1h").await.expect(0);
    assert_contains(&report, "the operators (waiting)");
    home.run_with_key(clerk.trim(), "agents").await.expect_error(1, "is stopped");
    assert_eq!(
        home.run("radius clerk --since 1h --json").await.json(0)["effects"][0]["what"],
        "report.daily"
    );
}

#[tokio::test]
async fn the_log_and_redact_follow_the_policy() {
    for format in ["text", "json"] {
        let home = Home::new();
        home.write("fleet/policy.toml", "[redaction.patterns]\nemployee = 'EMP-[0-9]+'");
        let server = home.serve(&format!("fleet --log debug --log-format {format}")).await;
        let clean = home.run("redact 'EMP-7 is ana@example.com'").await.expect(0);
        assert_eq!(clean, "[REDACTED employee] is [REDACTED email]\n");
        server.operator.status("/v1/agents/EMP-7/ana@example.com").await;
        assert_contains(
            &server.stop().await.stderr,
            "/v1/agents/[REDACTED employee]/[REDACTED email]",
        );
    }
}

#[tokio::test]
async fn a_file_that_a_plan_cannot_read_is_reported_on_lines_of_its_own() {
    let home = Home::new();
    home.write("next/big.json", format!("{{ \"id\": \"{}\" }}", "a".repeat(1 << 20)));
    let outcome = home.run("plan next").await;
    outcome.expect(1);
    assert_contains(&outcome.stderr, "larger than the limit of 1 MiB\n --> big.json");
}
