//! The server's own absence is never held against an agent.

use std::{collections::BTreeMap, time::Duration};

use futures_util::{StreamExt, stream};
use nix::sys::signal::Signal;
use serde_json::json;
use tokio::time::{Instant, sleep};

use crate::support::{Home, text, wait_until};

const TTL: Duration = Duration::from_secs(4);

fn short_timeout() -> String {
    format!("--heartbeat-timeout-ms {} --sweep-interval-ms 50", TTL.as_millis())
}

/// The kinds of event that each agent has had, in order.
fn histories(home: &Home) -> BTreeMap<String, Vec<String>> {
    let mut histories = BTreeMap::<_, Vec<_>>::new();
    for event in home.events().iter().filter(|event| event["agent"].is_object()) {
        histories.entry(text(&event["agent"]["id"])).or_default().push(text(&event["type"]));
    }
    histories
}

#[tokio::test]
async fn l2_a_restart_after_three_timeouts_lapses_only_those_who_stay_silent() {
    let home = Home::new();
    let ids: Vec<String> = (0..1000).map(|number| format!("agent-{number}")).collect();
    let (resuming, silent) = ids.split_at(200);
    // This run has the long default timeout, so it does not matter how long registering takes.
    let server = home.serve("").await;
    stream::iter(&ids).for_each_concurrent(50, |id| server.operator.register(id)).await;
    server.kill().await;
    sleep(TTL * 3).await;

    let restarted_at = Instant::now();
    let server = home.serve(&short_timeout()).await;
    let operator = &server.operator;
    assert_eq!(operator.presence(&silent[0]).await, "unconfirmed (server_restarted)");
    wait_until("the silent agents to lapse", async || {
        stream::iter(resuming).for_each_concurrent(50, |id| operator.beat(id, json!({}))).await;
        let has_lapsed = operator.presence(&silent[0]).await == "lapsed (timed_out)";
        assert!(!has_lapsed || restarted_at.elapsed() >= TTL, "the grace was cut short");
        let waiting = operator.get("/v1/agents?presence=unconfirmed&limit=1").await;
        waiting["items"] == json!([])
    })
    .await;
    server.stop().await;

    let histories = histories(&home);
    for (ids, last) in [(resuming, "agent.alive"), (silent, "agent.lapsed")] {
        for id in ids {
            assert_eq!(histories[id], ["agent.registered", "agent.unconfirmed", last], "{id}");
        }
    }
}

#[tokio::test]
async fn l4_a_pause_of_three_timeouts_lapses_nobody() {
    let home = Home::new();
    home.write("fleet/canary.json", json!({ "id": "canary", "heartbeatTimeoutMs": 100 }));
    let server = home.serve(&format!("fleet {}", short_timeout())).await;
    let operator = &server.operator;
    operator.register("worker").await;

    server.process.signal(Signal::SIGSTOP);
    sleep(TTL * 3).await;
    server.process.signal(Signal::SIGCONT);

    // The canary's lapse shows that a sweep has run, while the worker has still said nothing.
    operator.beat("canary", json!({})).await;
    operator.wait_for("canary", "lapsed (timed_out)").await;
    assert_eq!(operator.presence("worker").await, "alive (registered)");
    assert_eq!(histories(&home)["worker"], ["agent.registered"]);
}
