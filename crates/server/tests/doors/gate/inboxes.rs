//! Mail waits until it is acknowledged.

use futures_util::future::join_all;
use serde_json::json;

use super::{Firm, note, setup, with};
use crate::support::{Setup, assert_has, column, items, seconds, text};

fn numbered(id: &str) -> serde_json::Value {
    with(note("scout"), json!({ "id": id }))
}

#[tokio::test]
async fn mail_for_an_agent_that_is_off_stays_through_reads_and_restarts_until_acknowledged() {
    let mut firm = Firm::start().await;
    let payload = json!({ "text": "zero \u{0} and é", "deep": [1.5, null] });
    let sent = firm.trader.sent(with(numbered("a\u{0}"), json!({ "payload": payload }))).await;
    assert_eq!(firm.app.presence("scout").await, "unseen");
    for _ in 0..2 {
        let inbox = firm.scout.get("/v1/agents/scout/inbox").await.expect(200);
        assert_has(
            &inbox["items"][0],
            json!({ "id": "a\u{0}", "from": "trader", "payload": payload }),
        );
        firm.app.restart().await;
    }
    assert_eq!(firm.trader.acknowledge(&sent["number"]).await, json!([]), "it is not the sender's");
    assert_eq!(firm.scout.acknowledge(&sent["number"]).await, json!([sent["number"]]));
    assert_eq!(firm.scout.acknowledge(&sent["number"]).await, json!([]));
    firm.app.restart().await;
    assert_eq!(firm.scout.inbox().await, json!([]));
}

#[tokio::test]
async fn pages_are_in_order_and_are_cut_by_count_and_by_size() {
    let firm = Firm::start().await;
    for id in ["a", "b", "c"] {
        firm.trader.sent(numbered(id)).await;
    }
    let first = firm.scout.get("/v1/inbox?limit=2").await.expect(200);
    assert_eq!(column(&first["items"], "id"), ["a", "b"]);
    let path = format!("/v1/inbox?limit=2&cursor={}", text(&first["next"]));
    let second = firm.scout.get(&path).await.expect(200);
    assert_eq!((column(&second["items"], "id"), &second["next"]), (vec!["c".into()], &json!(null)));

    let large = with(note("feed"), json!({ "payload": "x".repeat(1_000_000) }));
    join_all((0..10).map(|_| firm.trader.sent(large.clone()))).await;
    let page = firm.feed.get("/v1/inbox").await.expect(200);
    assert_eq!((items(&page["items"]).len(), page["next"].is_string()), (9, true));
}

#[tokio::test]
async fn a_wait_ends_when_mail_comes_through_this_server_or_another() {
    let firm = Firm::of(Setup { is_shared: true, ..setup("") }).await;
    let west = firm.app.twin().await;
    for sender in [firm.operator.clone(), west.operator()] {
        let (waited, sent) =
            tokio::join!(firm.scout.get("/v1/inbox?wait_seconds=300"), sender.sent(note("scout")));
        assert_eq!(waited.expect(200)["items"][0]["id"], sent["id"]);
        firm.scout.acknowledge(&sent["number"]).await;
    }
    assert_eq!(firm.scout.get("/v1/inbox?wait_seconds=301").await.outcome(), "400 invalid_request");
}

#[tokio::test]
async fn a_stream_gives_what_waits_then_what_comes_and_again_what_is_not_acknowledged() {
    let mut firm = Firm::with_limits("redelivery = \"1s\"").await;
    let issued = firm.app.key_create("scout", "agent").await;
    let first = firm.trader.sent(numbered("a")).await;
    let mut stream = firm.app.holder(&issued).stream("/v1/inbox/stream").await;
    assert_eq!(stream.next().await["id"], "a");
    firm.trader.sent(numbered("b")).await;
    assert_eq!(stream.next().await["id"], "b");
    firm.scout.acknowledge(&first["number"]).await;

    // Running time stands still while the stream reads, so it may take more than two rounds. Each
    // round's own message wakes the stream, and marks the end of what it has to give.
    let mut again = Vec::new();
    for round in 0..50 {
        let mark = format!("round {round}");
        firm.app.advance(seconds(1)).await;
        firm.trader.sent(numbered(&mark)).await;
        while let Some(id) = Some(stream.next().await["id"].clone()).filter(|id| *id != mark) {
            again.push(id);
        }
        if !again.is_empty() {
            break;
        }
    }
    assert_eq!(again.first(), Some(&json!("b")));

    firm.app.key_revoke(&issued).await;
    firm.trader.sent(numbered("d")).await;
    assert!(stream.rest().await.iter().all(|message| message["id"] != "d"));
}

#[tokio::test]
async fn waits_on_one_inbox_are_limited_but_never_keep_a_plain_read_out() {
    let firm = Firm::start().await;
    let _streams = join_all((0..100).map(|_| firm.scout.stream("/v1/inbox/stream"))).await;
    let reply = firm.scout.get("/v1/inbox?wait_seconds=1").await;
    assert!(reply.text.contains("waits on one inbox"), "{}", reply.text);
    assert_eq!(firm.scout.inbox().await, json!([]));
}

#[tokio::test]
async fn a_replay_is_dropped_for_the_whole_window_and_each_sender_has_its_own_ids() {
    let mut firm = Firm::with_limits("replay_window = \"1h\"").await;
    let receipts = join_all((0..10).map(|_| firm.trader.sent(numbered("a")))).await;
    assert_eq!(receipts.iter().filter(|it| it["outcome"] == "delivered").count(), 1);
    assert_eq!(firm.feed.sent(numbered("a")).await["outcome"], "delivered");
    firm.scout.acknowledge(&receipts[0]["number"]).await;
    firm.app.restart().await;
    firm.app.advance(seconds(30)).await;
    assert_has(
        &firm.trader.sent(numbered("a")).await,
        json!({ "outcome": "duplicate", "number": receipts[0]["number"], "recipients": ["scout"] }),
    );

    let held = firm.overreach(90_000).await;
    firm.app.clock.jump(seconds(3600));
    firm.app.advance(seconds(30)).await;
    assert_eq!(firm.trader.sent(numbered("a")).await["outcome"], "delivered");
    assert_eq!(column(&firm.scout.inbox().await, "from"), ["feed", "trader"]);
    assert_eq!(firm.operator.decide(held, true).await.expect(200)["state"], "approved");
}

#[tokio::test]
async fn a_full_inbox_refuses_the_sender_and_a_fan_out_is_all_or_nothing() {
    let firm = Firm::with_limits("inbox_size = 2").await;
    let replies = join_all((0..5).map(|_| firm.lead.mail(note("scout")))).await;
    assert_eq!(replies.iter().filter(|reply| reply.status == 202).count(), 2);

    let signal = json!({ "id": "s", "subtype": "signal.price" });
    let refused = firm.feed.mail(signal.clone()).await;
    assert_eq!(refused.outcome(), "409 inbox_full");
    assert!(refused.text.contains("`scout` holds its limit of 2"), "{}", refused.text);
    assert_eq!(firm.trader.inbox().await, json!([]));
    assert_eq!(firm.audit("kind=message.delivered").await.len(), 2);

    firm.scout.acknowledge(&firm.scout.inbox().await[0]["number"]).await;
    assert_eq!(firm.feed.sent(signal).await["outcome"], "delivered");
    assert_eq!(firm.trader.subtypes().await, ["signal.price"]);
}

#[tokio::test]
async fn a_removed_agents_mail_goes_to_the_human_and_never_to_a_namesake() {
    let mut firm = Firm::start().await;
    firm.app.register("temp").await;
    firm.trader.sent(note("temp")).await;
    firm.trader
        .sent(with(note("temp"), json!({ "subtype": "fire", "priority": "critical" })))
        .await;
    firm.operator.delete("/v1/agents/temp").await.expect(200);
    let namesake = firm.app.hire(json!({ "id": "temp" })).await;
    assert_eq!(namesake.inbox().await, json!([]));

    firm.app.advance(seconds(30)).await;
    assert_eq!(namesake.inbox().await, json!([]));
    assert_eq!(firm.operator.subtypes().await, ["note", "fire"]);
    assert_eq!(firm.app.metric("fleetbook_messages_waiting").await, 3, "`lead` has the third");
}
