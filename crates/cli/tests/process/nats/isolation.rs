//! No agent can learn another's key or reach its inbox.

use async_nats::Event;
use futures_util::{FutureExt, StreamExt};
use serde_json::Value;

use super::site::{Agent, Site, note};
use crate::support::{assert_contains, in_time};

async fn expect_violation(agent: &mut Agent, subject: &str) {
    loop {
        let event = in_time(&format!("a refusal of {subject}"), agent.events.recv()).await.unwrap();
        if let Event::ServerError(error) = event {
            let error = error.to_string().to_lowercase();
            assert_contains(&error, "permissions violation");
            return assert_contains(&error, &subject.to_lowercase());
        }
    }
}

#[tokio::test]
#[ignore = "needs nats-server; scripts/test runs it"]
async fn an_agent_reaches_only_its_own_subjects() {
    let (site, _server) = Site::start().await;
    let (boss, otter) = (site.agent("boss").await, site.agent("otter").await);
    let mut temp = site.agent("temp").await;
    for subject in [
        ">",
        "agents.boss.outbox",
        "agents.*.inbox",
        "agents.otter.inbox",
        "fleetbook.inbox.*",
        "$JS.>",
    ] {
        let _refused = temp.client.subscribe(subject).await.unwrap();
        expect_violation(&mut temp, subject).await;
    }
    let mut subjects = Vec::from(
        ["agents.boss.outbox", "agents.otter.inbox", "$JS.ACK.FLEETBOOK_INBOX.otter.1.1.1.1.0"]
            .map(str::to_owned),
    );
    for call in [
        "CONSUMER.MSG.NEXT.FLEETBOOK_INBOX.otter",
        "CONSUMER.MSG.NEXT.FLEETBOOK_OUTBOX.fleetbook",
        "CONSUMER.CREATE.FLEETBOOK_INBOX.temp",
        "STREAM.MSG.GET.FLEETBOOK_OUTBOX",
        "STREAM.MSG.GET.FLEETBOOK_INBOX",
    ] {
        subjects.extend([format!("$JS.API.{call}"), format!("fleetbook.{call}")]);
    }
    for subject in subjects {
        temp.client.publish(subject.clone(), "{}".into()).await.unwrap();
        expect_violation(&mut temp, &subject).await;
    }

    // Others' replies do not pass through its account.
    let mut replies = temp.client.subscribe("_INBOX.>").await.unwrap();
    let info = "fleetbook.CONSUMER.INFO.FLEETBOOK_INBOX.temp";
    temp.client.publish_with_reply(info, "_INBOX.first", "".into()).await.unwrap();
    assert_eq!(in_time("a reply", replies.next()).await.unwrap().subject.as_str(), "_INBOX.first");
    // Nor does a reply that it asks for leave its account.
    temp.client.publish_with_reply(info, "agents.otter.inbox", "".into()).await.unwrap();
    boss.send(note("private", "otter")).await;
    assert_eq!(otter.receive().await["id"], "private");
    temp.client.publish_with_reply(info, "_INBOX.last", "".into()).await.unwrap();
    assert_eq!(in_time("a reply", replies.next()).await.unwrap().subject.as_str(), "_INBOX.last");
    assert_eq!(site.held("FLEETBOOK_INBOX").await, 1);
}

#[tokio::test]
#[ignore = "needs nats-server; scripts/test runs it"]
async fn namesakes_get_none_of_each_others_mail() {
    let (mut site, server) = Site::start().await;
    let (earlier, deleted) = (site.urls["temp"].clone(), site.agent("temp").await);
    let mut heard = deleted.client.subscribe("agents.temp.inbox").await.unwrap();
    deleted.client.flush().await.unwrap();
    server.operator.ok("POST", "/v1/messages", note("earlier", "temp")).await;
    site.wait_for_held("FLEETBOOK_INBOX", 1).await;
    in_time("its own mail", heard.next()).await.unwrap();
    server.operator.ok("DELETE", "/v1/agents/temp", Value::Null).await;
    site.wait_for_held("FLEETBOOK_INBOX", 0).await;

    server.operator.register("temp").await;
    site.enrol(&server, "temp").await;
    server.operator.ok("POST", "/v1/messages", note("later", "temp")).await;
    site.wait_for_held("FLEETBOOK_INBOX", 1).await;
    // NATS still lets the deleted agent in, but what its account imports stays empty.
    assert!(deleted.pull().await.is_none() && heard.next().now_or_never().is_none());

    site.configure().await;
    site.nats_kill().await;
    site.nats_start().await;
    assert!(!site.admits(&earlier).await);
    assert_eq!(site.agent("temp").await.receive().await["id"], "later");
}
