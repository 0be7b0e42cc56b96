//! `freeze`, `resume` and `switches`.

use serde_json::json;

use crate::support::{Home, Outcome, Terminal, assert_contains, column};

const STOP: &str = "freeze --fleet --reason drill --confirm 'stop the fleet'";
const SEND: &str = "send --as refunds --subtype edit.order --modifies orders";

#[tokio::test]
async fn each_kind_of_switch_stops_a_message_until_it_is_resumed() {
    let home = Home::new();
    let _server = home.serve_example().await;
    for target in
        ["refunds", "--subtree coordinator", "--type revenue-product", "--resource orders"]
    {
        home.run(&format!("freeze {target} --reason audit")).await.expect(0);
        assert_contains(&home.run("switches").await.expect(0), "audit");
        home.run(SEND).await.expect_error(1, "is stopped (audit)");
        home.run_with_key(&home.operator_key(), &format!("resume {target}")).await.expect(0);
        home.run(SEND).await.expect(0);
    }
    home.run("freeze --unit nowhere").await.expect_error(1, "would stop nobody");
    home.run("freeze").await.expect(2);
    home.run("freeze refunds --fleet").await.expect(2);
}

#[tokio::test]
async fn the_fleet_stops_on_the_phrase_and_a_found_key_resumes_only_at_a_terminal() {
    let home = Home::new();
    let _server = home.serve_example().await;
    home.run("freeze --fleet").await.expect_error(1, "--confirm \"stop the fleet\"");
    home.run("freeze --fleet --confirm yes").await.expect_error(1, "nothing has been stopped");
    assert_eq!(home.run("switches --json").await.json(0), json!([]));

    let mut terminal = Terminal::start(&home, 100, "freeze --fleet");
    terminal.wait_for("to go on:").await;
    terminal.press("stop the fleet\n").await;
    assert!(terminal.finish().await.0.success());
    home.run("resume --fleet").await.expect_error(1, "only after a confirmation at a terminal");
    home.run(SEND).await.expect_error(1, "the fleet is stopped");

    let mut terminal = Terminal::start(&home, 100, "resume --fleet");
    terminal.wait_for("Resume the fleet? [y/N]").await;
    terminal.press("y\n").await;
    assert!(terminal.finish().await.0.success());
    home.run(SEND).await.expect(0);
}

#[tokio::test]
async fn an_agent_is_contained_and_resumed_by_its_uuid() {
    let home = Home::new();
    let _server = home.serve_example().await;
    let uuid = home.run("agent refunds --json").await.json(0)["uuid"].as_str().unwrap().to_owned();
    home.run(&format!("freeze {uuid} --since 1h")).await.expect(0);

    let mut terminal = Terminal::start(&home, 100, &format!("resume {uuid}"));
    terminal.wait_for("refunds`? [y/N]").await;
    terminal.press("y\n").await;
    assert!(terminal.finish().await.0.success());
    home.run(SEND).await.expect(0);
}

#[tokio::test]
async fn a_stop_left_while_the_server_is_down_holds_from_its_next_start() {
    let home = Home::new();
    home.serve_example().await.kill().await;
    home.run("freeze refunds").await.expect_error(1, "no server is running");
    let wordy = format!("freeze --fleet --confirm 'stop the fleet' --reason {}", "x".repeat(1001));
    home.run(&wordy).await.expect_error(1, "reason");
    assert_contains(&home.run(STOP).await.expect(0), "starts with the fleet stopped");

    let server = home.serve("fleet").await;
    home.run(SEND).await.expect_error(1, "the fleet is stopped (drill)");
    assert_eq!(column(&home.run("switches --json").await.json(0), "scope"), ["fleet"]);
    home.run_with_key(&home.operator_key(), "resume --fleet").await.expect(0);
    server.stop().await;
    let _server = home.serve("fleet").await;
    home.run(SEND).await.expect(0);
}

#[tokio::test]
async fn no_stop_is_left_in_a_new_folder_or_for_a_server_named_by_its_url() {
    let home = Home::new();
    home.run(STOP).await.expect_error(1, "nothing has been stopped");
    assert!(!home.path("data").exists());

    home.serve("").await.stop().await;
    // It holds the port, and refuses every connection.
    let deaf = tokio::net::TcpSocket::new_v4().unwrap();
    deaf.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", deaf.local_addr().unwrap());
    let outcome = Outcome::of(home.command(STOP).env("FLEETBOOK_URL", url)).await;
    outcome.expect_error(1, "the stop may not be set");
    assert!(!home.path("data/stop.json").exists());
}
