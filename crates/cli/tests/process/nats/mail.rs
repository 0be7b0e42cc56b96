//! Sending, receiving, acknowledging and being refused.

use futures_util::StreamExt;
use serde_json::{Value, json};

use super::site::{Site, note, wait_for_inbox};
use crate::support::{Home, assert_contains, in_time};

#[tokio::test]
#[ignore = "needs nats-server; scripts/test runs it"]
async fn a_directive_stays_in_its_inbox_until_its_addressee_acknowledges_it_by_key() {
    let (site, server) = Site::start().await;
    let (boss, johnny) = (site.agent("boss").await, site.agent("Johnny 5").await);
    let mut live = johnny.client.subscribe("agents.~johnny-5.inbox").await.unwrap();
    // Its own round trip shows that the server has the subscription.
    johnny.send(json!({ "acknowledge": [] })).await;

    let envelope = json!({ "message_id": "d1", "from": "boss" });
    boss.send(json!({ "envelope": envelope, "to": "Johnny 5", "subtype": "directive.dive" })).await;
    let directive = johnny.receive().await;
    assert_eq!([&directive["id"], &directive["from"]], ["d1", "boss"]);
    let heard = in_time("the live copy", live.next()).await.unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&heard.payload).unwrap(), directive);
    wait_for_inbox(&server, "Johnny 5", &["d1"]).await;
    wait_for_inbox(&server, "boss", &[]).await;

    johnny.send(json!({ "acknowledge": [directive["number"]] })).await;
    let receipt = boss.receive().await;
    assert_eq!([&receipt["subtype"], &receipt["in_reply_to"]], ["receipt.acknowledged", "d1"]);
    wait_for_inbox(&server, "Johnny 5", &[]).await;

    let numbers = json!({ "numbers": [receipt["number"]] });
    server.operator.key(&boss.key).ok("POST", "/v1/inbox/ack", numbers).await;
    site.wait_for_held("FLEETBOOK_INBOX", 0).await;
    site.wait_for_held("FLEETBOOK_OUTBOX", 0).await;
}

#[tokio::test]
#[ignore = "needs nats-server; scripts/test runs it"]
async fn each_refusal_is_recorded_reaches_its_sender_and_blocks_nothing() {
    let (site, server) = Site::start().await;
    let otter = site.agent("otter").await;
    for _ in 0..20 {
        server.operator.ok("POST", "/v1/messages", json!({ "to": "temp", "subtype": "a" })).await;
    }
    let (own, operator) = (Some(&*otter.key), site.home.operator_key());
    let leaky = r#"{"subtype":"note","payload":{"password":"hunter2"}}"#;
    let cases = [
        (None, leaky, "key_missing"),
        (Some("hunter3"), leaky, "key_invalid"),
        (Some(&*site.keys["boss"]), leaky, "other_agent"),
        (Some(&*operator), leaky, "invalid_request"),
        (own, "token=hunter4 {", "invalid_request"),
        (own, r#"{"subtype":"note","amount_usd":-1}"#, "invalid_request"),
        (own, r#"{"subtype":"note","envelope":{"from":"boss"}}"#, "other_agent"),
        (own, r#"{"subtype":"directive.obey","to":"boss"}"#, "denied"),
        (own, r#"{"subtype":"note","to":"temp"}"#, "inbox_full"),
    ];
    for (key, body, _) in cases {
        otter.send_with(key, body).await;
    }
    otter.send(note("sound", "boss")).await;

    for (_, body, code) in cases {
        let notice = otter.receive().await;
        assert_eq!([&notice["subtype"], &notice["payload"]["code"]], ["receipt.refused", code]);
        assert!(notice["in_reply_to"].as_str().unwrap().starts_with("nats-"), "{body}");
    }
    wait_for_inbox(&server, "boss", &["sound"]).await;
    let refused = server.operator.get("/v1/audit?kind=message.refused").await;
    assert_eq!(refused["items"].as_array().unwrap().len(), cases.len() - 1);
    let audit = json!(server.operator.list("audit").await).to_string();
    assert_contains(&audit, "[REDACTED]");
    let record = audit + &server.stop().await.stderr;
    assert!(!record.contains("hunter") && !record.contains("fbk_"), "{record}");
}

#[tokio::test]
#[ignore = "needs nats-server; scripts/test runs it"]
async fn a_message_too_long_for_nats_comes_without_its_payload() {
    let (site, _server) = Site::start().await;
    let (boss, otter) = (site.agent("boss").await, site.agent("otter").await);
    // It fits as a letter, but not with the fields that a message adds.
    let payload = "x".repeat(boss.client.max_payload() - 150);
    boss.send(json!({ "to": "otter", "subtype": "note", "payload": payload })).await;
    boss.send(note("short", "otter")).await;
    assert_eq!(otter.receive().await["payload_omitted"], true);
    assert_eq!(otter.receive().await["id"], "short");
}

#[tokio::test]
async fn a_url_that_cannot_be_used_is_refused_without_being_repeated() {
    let home = Home::new();
    for (line, cause) in [
        ("serve --listen 127.0.0.1:0 --nats http://me:hunter2@127.0.0.1:0", "--nats takes"),
        ("nats config --store nats --nats nats://me:hunter2@127.0.0.1:0", "at least 24"),
    ] {
        let outcome = home.run(line).await;
        outcome.expect_error(1, cause);
        assert!(!outcome.stderr.contains("hunter2"));
    }
}
