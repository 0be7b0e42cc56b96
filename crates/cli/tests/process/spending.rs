//! `usage`, `budgets` and `spend`, and what `agent` shows and changes of an endpoint.

use serde_json::json;

use crate::support::{Home, Peer, Terminal, assert_contains};

fn row(table: &str, name: &str) -> String {
    let line = table.lines().find(|line| line.starts_with(name)).unwrap();
    line.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[tokio::test]
async fn what_is_not_known_is_never_shown_as_nothing() {
    let home = Home::new();
    let server = home.serve("").await;
    let card = json!({ "owner": "Ada", "budget": { "usdPerMonth": 10 } });
    let mut agent = Peer::agent(&server.operator, "otter", card).await;
    server.operator.register("heron").await;
    let call = home.start("call otter Hello");
    agent.next().await.answer("Hello").await;
    call.finish().await.expect(0);
    let usage = home.run("usage").await.expect(0);
    assert!(row(&usage, "heron").ends_with(" unmetered"), "{usage}");
    assert!(row(&usage, "otter").ends_with(" 1500 unknown"), "{usage}");

    assert_eq!(home.run("spend --as otter --amount 9").await.expect(0), "Counted $9.\n");
    assert_contains(&home.run("usage --by team").await.expect(0), "$9 + 1 unknown");
    let budgets = home.run("budgets --agent otter").await.expect(0);
    assert_eq!(row(&budgets, "otter"), "otter agent month $10 $9.05 near its limit");
    let shown = home.run("agent otter").await.expect(0);
    for part in [&agent.url, "Ada", "1 call, 0 failed", "$9.05 of $10 a month"] {
        assert_contains(&shown, part);
    }
    let caller = home.key_create("shop", "caller").await;
    let shown = home.run_with_key(&caller, "agent otter").await.expect(0);
    assert!(!shown.contains("$9") && !shown.contains(&agent.url), "{shown}");
}

#[tokio::test]
async fn an_agent_is_tested_disabled_and_enabled_only_after_a_yes() {
    let home = Home::new();
    let server = home.serve("").await;
    let _agent = Peer::agent(&server.operator, "otter", json!({})).await;
    assert_contains(&home.run("agent test otter").await.expect(0), "healthy (answered 200");
    let auth = json!({ "auth": { "type": "bearer", "credential": "lost" } });
    let _locked = Peer::agent(&server.operator, "heron", json!({ "runtime": auth })).await;
    home.run("agent test heron").await.expect_error(1, "`lost` is missing");

    assert_eq!(home.run("agent disable otter").await.expect(0), "`otter` is disabled.\n");
    home.run("agent enable otter").await.expect_error(1, "confirmation at a terminal");
    home.run("call otter Hello").await.expect_error(1, "409");
    let mut terminal = Terminal::start(&home, 100, "agent enable otter");
    terminal.wait_for("Enable `otter`? [y/N]").await;
    terminal.press("y\n").await;
    assert_contains(&terminal.finish().await.1, "`otter` is active.");
}

#[tokio::test]
async fn a_rotation_ends_the_old_key_at_once_or_after_the_overlap() {
    let home = Home::new();
    let server = home.serve("").await;
    server.operator.ok("PUT", "/v1/agents/otter/card", json!({ "id": "otter" })).await;
    let status = async |key: &str| server.operator.key(key.trim()).status("/v1/agents").await;
    let first = home.run("key collect otter").await.expect(0);
    let second = home.run("key rotate otter --overlap 1h").await.expect(0);
    assert_eq!([status(&first).await, status(&second).await], [200, 200]);
    let third = home.run("key rotate otter").await.expect(0);
    assert_eq!(
        [status(&first).await, status(&second).await, status(&third).await],
        [401, 401, 200]
    );
}
