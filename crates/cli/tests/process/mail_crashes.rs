//! What survives of the mail when the server is killed in mid-traffic.

use std::{cell::Cell, collections::BTreeSet};

use futures_util::future::join_all;
use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::support::{Home, Server, text};

/// After how many replies each run is killed.
const KILLS: [i32; 3] = [17, 60, 111];
const SENDERS: usize = 8;

#[tokio::test]
async fn d1_a_kill_in_mid_traffic_loses_no_accepted_message_and_no_pending_approval() {
    let home = Home::new();
    let mut server = home.serve("").await;
    server.operator.register("sink").await;
    for sender in 0..SENDERS {
        server.operator.register(&format!("s{sender}")).await;
    }
    let mut letters = Vec::new();
    for kill in KILLS {
        let until_kill = Cell::new(kill);
        let senders =
            (0..SENDERS).map(|sender| send_until_killed(&server, sender, kill, &until_kill));
        let runs = join_all(senders).await;
        assert!(until_kill.get() <= 0, "the server died before it was killed");
        server.process.finish().await;

        server = home.serve("").await;
        for run in runs {
            // The last letter got no reply, so its sender tries again. It may have been stored.
            server.operator.ok("POST", "/v1/messages", run.last().unwrap().clone()).await;
            letters.extend(run);
        }
        assert_each_is_there_once(&server, &letters).await;
    }
}

/// Every third letter needs an approval.
async fn send_until_killed(
    server: &Server,
    sender: usize,
    run: i32,
    until_kill: &Cell<i32>,
) -> Vec<Value> {
    let mut letters = Vec::new();
    loop {
        let letter = json!({
            "id": format!("{run}-{sender}-{}", letters.len()),
            "from": format!("s{sender}"),
            "to": "sink",
            "subtype": "note",
            "amount_usd": u8::from(letters.len() % 3 == 0),
        });
        letters.push(letter.clone());
        let Ok((status, reply)) = server.operator.send("POST", "/v1/messages", letter).await else {
            return letters;
        };
        assert_eq!(status, 202, "{reply}");
        if until_kill.replace(until_kill.get() - 1) == 1 {
            server.process.signal(Signal::SIGKILL);
        }
    }
}

async fn assert_each_is_there_once(server: &Server, letters: &[Value]) {
    let ids = |items: &[&Value]| BTreeSet::from_iter(items.iter().map(|item| text(&item["id"])));
    let (held, passed): (Vec<_>, Vec<_>) = letters.iter().partition(|it| it["amount_usd"] == 1);
    let inbox = server.operator.list("agents/sink/inbox").await;
    let approvals = server.operator.list("approvals").await;
    let waiting = Vec::from_iter(approvals.iter().map(|approval| &approval["message"]));
    for (found, sent) in [(Vec::from_iter(&inbox), passed), (waiting, held)] {
        assert_eq!((ids(&found), found.len()), (ids(&sent), sent.len()));
    }
    let audit = server.operator.list("audit").await;
    assert_eq!(audit.iter().filter(|entry| entry["verdict"].is_object()).count(), letters.len());
    assert_eq!(server.operator.get("/v1/audit/verification").await["fault"], Value::Null);
}
