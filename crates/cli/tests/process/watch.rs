//! `fleetbook watch`.

use serde_json::{Value, json};

use crate::support::{Home, Process, assert_contains, column, json_lines, text};

#[tokio::test]
async fn each_event_is_one_line_from_now_on() {
    let home = Home::new();
    let server = home.serve("").await;
    server.operator.register("earlier").await;
    let mut watch = home.start("watch");
    watch.wait_for("Watching").await;
    server.operator.register("otter").await;
    server.operator.beat("otter", json!({ "activity": "busy", "task_title": "Fishing" })).await;
    watch.wait_for("Fishing").await;

    let printed = watch.stdout();
    let after_time: Vec<_> = printed.lines().map(|line| line.split_once("  ").unwrap().1).collect();
    let expected = [
        "agent.registered    otter: alive, online  by local",
        "agent.updated       otter: alive, busy (Fishing)  by local",
    ];
    assert_eq!(after_time, expected);
}

#[tokio::test]
async fn w1_a_watch_follows_the_server_through_a_crash_with_no_gap_or_repeat() {
    let home = Home::new();
    let server = home.serve("").await;
    let start = home.events();
    let mut watch = home.start(&format!("watch --json --after {}", text(&start[0]["cursor"])));
    server.operator.register("before").await;
    watch.wait_for("before").await;
    server.kill().await;
    watch.wait_for("Lost the server").await;

    let server = home.serve("").await;
    server.operator.register("afterwards").await;
    watch.wait_for("afterwards").await;
    assert_eq!(json_lines(&watch.stdout()), home.events()[1..]);
}

#[tokio::test]
async fn w2_the_roster_comes_first_if_asked_for_or_if_the_cursor_is_gone() {
    for (start, note) in [("--list", "Watching"), ("--after 0000abcd-999", "listing the roster")] {
        let home = Home::new();
        let server = home.serve("").await;
        server.operator.register("otter").await;
        let mut watch = home.start(&format!("watch --json {start}"));
        watch.wait_for("Watching").await;
        server.operator.register("heron").await;
        watch.wait_for("heron").await;

        let lines = Value::from(json_lines(&watch.stdout()));
        assert_eq!(column(&lines, "type"), ["roster", "agent.registered"]);
        assert_eq!(column(&lines[0]["agents"], "id"), ["otter"]);
        assert_contains(&watch.stderr(), note);
    }
}

#[tokio::test]
async fn a_watch_ends_when_its_key_is_revoked() {
    let home = Home::new();
    let _server = home.serve("").await;
    let key = home.key_create("screen", "viewer").await;
    let mut watch = Process::start(home.command("watch").env("FLEETBOOK_KEY", key));
    watch.wait_for("Watching").await;
    home.run("key revoke screen").await.expect(0);
    let outcome = watch.finish().await;
    outcome.expect(1);
    assert_contains(&outcome.stderr, "401 key_invalid");
}
