//! Whichever of Fleetbook, its database and NATS fails, no mail is lost.

use serde_json::json;

use super::site::{PASSWORD, Site, note, wait_for_inbox};

#[tokio::test]
#[ignore = "needs nats-server; scripts/test runs it"]
async fn mail_waits_in_nats_while_fleetbook_is_down() {
    let (mut site, server) = Site::start().await;
    let otter = site.agent("otter").await;
    server.operator.ok("POST", "/v1/messages", note("before", "otter")).await;
    site.wait_for_held("FLEETBOOK_INBOX", 1).await;
    // These are given to Fleetbook, which dies before it can commit them.
    let stall = site.home.database.stall();
    otter.send(note("one", "boss")).await;
    otter.send(note("two", "boss")).await;
    site.wait_for_unsettled(2).await;
    server.kill().await;
    drop(stall);

    assert_eq!(otter.receive().await["id"], "before");
    otter.send(note("one", "boss")).await;
    otter.send(note("three", "boss")).await;
    drop(otter);
    site.nats_kill().await;
    site.nats_start().await;

    let server = site.serve().await;
    wait_for_inbox(&server, "boss", &["one", "two", "three"]).await;
    site.wait_for_held("FLEETBOOK_OUTBOX", 0).await;
}

#[tokio::test]
#[ignore = "needs nats-server; scripts/test runs it"]
async fn mail_waits_in_fleetbook_while_nats_is_down_even_if_nats_loses_its_disk() {
    let (mut site, mut server) = Site::start().await;
    server.operator.ok("POST", "/v1/messages", note("before", "otter")).await;
    site.wait_for_held("FLEETBOOK_INBOX", 1).await;
    site.nats_kill().await;
    site.nats_wipe();
    server.process.wait_for("NATS is unavailable").await;
    server.operator.ok("POST", "/v1/messages", note("during", "otter")).await;

    site.nats_start().await;
    let otter = site.agent("otter").await;
    assert_eq!(otter.receive().await["id"], "before");
    assert_eq!(otter.receive().await["id"], "during");
    otter.send(note("after", "boss")).await;
    wait_for_inbox(&server, "boss", &["after"]).await;
    let outcome = server.stop().await;
    assert!(!(outcome.stdout + &outcome.stderr).contains(PASSWORD));
}

#[tokio::test]
#[ignore = "needs nats-server; scripts/test runs it"]
async fn mail_that_the_database_cannot_take_is_neither_lost_nor_refused() {
    let (site, mut server) = Site::start().await;
    let otter = site.agent("otter").await;
    site.home.database.script("ALTER TABLE messages RENAME TO elsewhere");
    otter.send(json!({ "to": "boss", "subtype": "note", "payload": "kept" })).await;
    server.process.wait_for("Mail from NATS must wait").await;
    assert_eq!(site.held("FLEETBOOK_OUTBOX").await, 1);
    server.kill().await;

    site.home.database.script("ALTER TABLE elsewhere RENAME TO messages");
    let server = site.serve().await;
    assert_eq!(site.agent("boss").await.receive().await["payload"], "kept");
    wait_for_inbox(&server, "otter", &[]).await;
}

#[tokio::test]
#[ignore = "needs nats-server; scripts/test runs it"]
async fn a_letter_with_no_id_that_nats_gives_twice_is_delivered_once() {
    let (mut site, server) = Site::start().await;
    let stall = site.home.database.stall();
    site.agent("otter").await.send(json!({ "to": "boss", "subtype": "note" })).await;
    site.wait_for_unsettled(1).await;
    // NATS never hears that the letter was committed.
    site.nats_kill().await;
    drop(stall);

    site.nats_start().await;
    site.wait_for_held("FLEETBOOK_OUTBOX", 0).await;
    assert_eq!(server.operator.list("agents/boss/inbox").await.len(), 1);
}
