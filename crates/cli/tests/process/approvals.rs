//! `approvals`, `approve` and `refuse`, and the webhook that tells of them.

use serde_json::json;
use tokio::{io::AsyncReadExt, net::TcpListener};

use crate::support::{Home, Terminal, assert_contains, column, in_time};

#[tokio::test]
async fn a_found_key_approves_only_after_a_yes_at_a_terminal() {
    let home = Home::new();
    let _server = home.serve_example().await;
    let id = home.escalate(r#"--payload '{"order": "B-17"}'"#).await;
    let approve = format!("approve {id}");

    let mut piped = home.start(&approve);
    piped.send_line("y").await;
    piped.finish().await.expect_error(1, "only after a confirmation at a terminal");
    for (answer, is_approved) in [("\n", false), ("y\n", true)] {
        assert_eq!(column(&home.run("approvals --json").await.json(0), "state"), ["pending"]);
        let mut terminal = Terminal::start(&home, 100, &approve);
        terminal.wait_for("Let `refunds` send refund.issued, medium risk, $200? [y/N]").await;
        terminal.press(answer).await;
        let (status, screen) = terminal.finish().await;
        assert_contains(&screen, "B-17");
        assert_eq!(status.success(), is_approved, "{screen}");
    }
    assert_contains(&home.run("inbox bookkeeper").await.expect(0), "Approved by");
    home.run(&approve).await.expect_error(1, "already approved");
}

#[tokio::test]
async fn a_given_key_decides_unasked_and_the_sender_hears_why() {
    let home = Home::new();
    let _server = home.serve_example().await;
    let mut watch = home.start("watch");
    watch.wait_for("Watching").await;
    let [first, second, third] =
        [home.escalate("").await, home.escalate("").await, home.escalate("").await];
    let decide = async |key: &str, id| home.run_with_key(key, &format!("approve {id}")).await;
    assert_contains(&home.run("approvals").await.expect(0), "a human");

    decide(&home.key_create("triage", "agent").await, &first)
        .await
        .expect_error(1, "not a manager");
    let manager = home.key_create("support-lead", "agent").await;
    assert_contains(&decide(&manager, &first).await.expect(0), "is delivered");
    home.run(&format!("refuse {second} --reason 'no receipt'")).await.expect(0);
    assert_contains(&home.run("inbox refunds").await.expect(0), "is refused: no receipt");
    home.run("freeze refunds").await.expect(0);
    decide(&home.operator_key(), &third).await.expect_error(1, "approved, but not delivered");

    let all = home.run("approvals --all --json").await.json(0);
    assert_eq!(column(&all, "state"), ["approved", "refused", "denied"]);
    for part in ["$200  waits for a human", "refused (no receipt)", "the agent `refunds`  by"] {
        watch.wait_for(part).await;
    }
}

#[tokio::test]
async fn the_webhooks_url_is_read_from_standard_input_and_never_shown() {
    let home = Home::new();
    let _server = home.serve("").await;
    let receiver = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let origin = format!("http://{}", receiver.local_addr().unwrap());
    let mut set = home.start("webhook set");
    set.send_line(&format!("{origin}/hush")).await;
    let set = set.finish().await;
    assert!(set.expect(0).starts_with("whsec_") && !set.stderr.contains("hush"), "{set:?}");

    let (mut post, _) = in_time("the greeting", receiver.accept()).await.unwrap();
    let mut start = [0; 10];
    post.read_exact(&mut start).await.unwrap();
    assert_eq!(&start, b"POST /hush");
    assert_eq!(home.run("webhook show --json").await.json(0)["origin"], json!(origin));
    assert!(!home.run("webhook show").await.expect(0).contains("hush"));
    home.run("webhook remove").await.expect(0);
    home.run("webhook show").await.expect_error(1, "No webhook is set");
}
