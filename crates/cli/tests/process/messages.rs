//! `send`, `inbox`, `ack` and `why`, on the example fleet.

use std::fs;

use serde_json::json;

use crate::support::{Home, Process, assert_contains, column, json_lines, wait_until};

const REFUND: &str = "--as refunds --to bookkeeper --subtype refund.issued";

#[tokio::test]
async fn send_says_what_became_of_a_message() {
    let home = Home::new();
    let _server = home.serve_example().await;
    let send = async |more: &str| home.run(&format!("send {REFUND} {more}")).await;

    assert_contains(&send("--amount 75 --id a").await.expect(0), "Delivered to `bookkeeper` as");
    assert_contains(&send("--amount 75 --id a").await.expect(0), "Not sent again: `a`");
    let escalated = send(r#"--amount 1 --payload '{"total": 75.01}'"#).await.expect(0);
    assert_contains(&escalated, "Escalated to a human as approval");
    assert_contains(&escalated, "$75.01 is above the ceiling of $75");
    send("--amount 1 --modifies price-list").await.expect_error(1, "is in `cannotModify`");
    send("--amount -1").await.expect_error(1, "amount_usd");
    send("--payload '{'").await.expect_error(1, "--payload is not JSON");
    assert_contains(&send("--amount NaN").await.stderr, "expected a number of dollars");
    assert_eq!(column(&home.run("inbox bookkeeper --json").await.json(0), "id"), ["a"]);
}

#[tokio::test]
async fn a_message_stays_until_it_is_acknowledged_and_a_reply_finds_its_sender() {
    let home = Home::new();
    let _server = home.serve_example().await;
    let key = home.key_create("coder", "agent").await;
    let mut waiting = home.command("inbox --wait 1m --json");
    let waiting = Process::start(waiting.env("FLEETBOOK_KEY", &key));
    let mut send = home.start("send --to coder --subtype question --id q --payload -");
    send.send_line(r#"{"about": "tabs"}"#).await;
    send.finish().await.expect(0);

    let message = &waiting.finish().await.json(0)[0];
    assert_eq!(message["payload"], json!({ "about": "tabs" }));
    let number = &message["number"];
    let reply = format!("send --subtype answer --reply-to {number}");
    assert_contains(&home.run_with_key(&key, &reply).await.expect(0), "Delivered to a human");
    assert_contains(&home.run("inbox coder").await.expect(0), r#""about": "tabs""#);
    let acknowledged = home.run(&format!("ack --as coder {number} 9999")).await;
    assert_eq!(acknowledged.expect(0), "Acknowledged 1 message.\n");
    assert_contains(&acknowledged.stderr, "does not hold 9999");
    assert_eq!(home.run("inbox coder").await.expect(0), "");

    assert_contains(&home.run("inbox --ack").await.expect(0), "answer from the agent `coder`");
    assert_eq!(home.run("inbox --json").await.json(0), json!([]));
}

#[tokio::test]
async fn following_prints_each_message_once_across_a_restart() {
    let home = Home::new();
    let server = home.serve_example().await;
    let mut keeping = home.start("inbox coder --follow --json");
    let mut taking = home.start("inbox reviewer --follow --ack");
    home.run("send --to coder --subtype note --id first").await.expect(0);
    keeping.wait_for("first").await;
    taking.wait_for("Waiting for messages").await;
    server.kill().await;

    let server = home.serve("fleet").await;
    home.run("send --to coder --subtype note --id second").await.expect(0);
    home.run("send --to reviewer --subtype third").await.expect(0);
    keeping.wait_for("second").await;
    assert_eq!(column(&json_lines(&keeping.stdout()).into(), "id"), ["first", "second"]);
    taking.wait_for("third").await;
    let is_empty = async || server.operator.list("agents/reviewer/inbox").await.is_empty();
    wait_until("the acknowledgement", is_empty).await;
}

#[tokio::test]
async fn why_names_the_checks_the_rule_and_the_cards_lines() {
    let home = Home::new();
    let _server = home.serve_example().await;
    let card = fs::read_to_string(home.path("fleet/support/refunds.json")).unwrap();
    let line = card.lines().position(|line| line.contains("maxAutonomousDollars")).unwrap() + 1;
    let number = home.escalate("--id big").await;

    let by_id = home.run("why big").await;
    assert_eq!(by_id.expect(0), home.run(&format!("why {number}")).await.expect(0));
    assert_contains(&by_id.stdout, "escalate: $200 is above the ceiling of $75");
    assert_contains(
        &by_id.stdout,
        &format!("refunds.json:{line}  authority.maxAutonomousDollars: 75"),
    );
    assert_eq!(by_id.stderr, "");

    home.write("fleet/support/refunds.json", card.replace(": 75", ": 300"));
    home.run("apply").await.expect(0);
    assert_contains(&home.run("why big").await.stderr, "warning: this was judged at revision 1");
    let imagined = home.run(&format!("why {REFUND} --amount 200")).await.expect(0);
    assert_contains(&imagined, "It would be delivered");
    assert_contains(&imagined, "Routing rule    addressed");
    assert_eq!(home.run("inbox bookkeeper --json").await.json(0), json!([]));

    home.run("send --as coder --subtype note --id big").await.expect(0);
    home.run("why big").await.expect_error(1, "several senders");
    assert_contains(&home.run("why big --as coder").await.expect(0), "was delivered");
    home.run("why absent").await.expect_error(1, "no message with the id");
    home.run("why big --amount 3").await.expect(2);
}
