//! A replica that is killed, frozen or stopped, and a database that goes away.

use std::time::Duration;

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use super::{Site, wait_for_replicas};
use crate::support::{Api, Peer, column, text, wait_until};

fn order(more: Value) -> Value {
    json!({ "to": "owl", "text": "Who?", "wait": false, "terms": more })
}

async fn state_of(api: &Api, execution: &Value) -> Value {
    api.get(&format!("/v1/executions/{}?wait=30", text(&execution["id"]))).await["state"].take()
}

#[tokio::test]
#[ignore = "needs PostgreSQL's programs; scripts/test runs it"]
async fn the_others_settle_a_frozen_leaders_calls_and_it_joins_again_when_it_wakes() {
    let site = Site::start().await;
    let (east, west) = (site.serve("east", "").await, site.serve("west", "").await);
    let mut owl = Peer::agent(&east.operator, "owl", json!({ "budget": { "usdPerDay": 9 } })).await;
    east.operator
        .ok("PUT", "/v1/agents/otter/card", json!({ "id": "otter", "delegates": ["owl"] }))
        .await;
    let key = east.operator.ok("POST", "/v1/agents/otter/key", json!({})).await;
    let running = east.operator.ok("POST", "/v1/calls", order(json!({ "reserve_usd": 2 }))).await;
    let otter = east.operator.key(&text(&key["secret"]));
    let waiting = otter.ok("POST", "/v1/calls", order(json!({ "risk": "high" }))).await;
    let (post, budget) = (owl.next().await, async || west.operator.list("budgets").await.remove(0));
    assert_eq!(budget().await["held"], 2.0);
    let grant = west.operator.key(&post.headers["x-fleetbook-grant"]);
    assert_eq!(grant.status("/v1/agents").await, 200);

    east.process.signal(Signal::SIGSTOP);
    assert_eq!(state_of(&west.operator, &running).await, "unknown");
    let line = budget().await;
    assert_eq!((&line["held"], &line["spent"]), (&json!(0.0), &json!(2.0)));
    assert_eq!(grant.status("/v1/agents").await, 401);
    east.process.signal(Signal::SIGCONT);
    post.hung_up().await;
    let replicas = wait_for_replicas(&east.operator, 2).await;
    assert!(replicas[0]["is_leader"] == true && replicas[1]["is_this"] == true, "{replicas:?}");

    // The call that waited has passed to the other, and is sent by that one alone.
    let decision = format!("/v1/approvals/{}/decision", waiting["approval"]);
    east.operator.ok("POST", &decision, json!({ "approve": true })).await;
    owl.next().await.answer("Me").await;
    assert_eq!(state_of(&east.operator, &waiting).await, "finished");
    assert!(owl.has_no_more());
}

#[tokio::test]
#[ignore = "needs PostgreSQL's programs; scripts/test runs it"]
async fn a_replica_that_freezes_with_the_write_lock_is_cut_off_and_commits_nothing() {
    let site = Site::start().await;
    let (east, west) = (site.serve("east", "").await, site.serve("west", "").await);
    let is_so = async |sql| wait_until(sql, async || site.postgres.sql(sql).await == "t").await;
    // This keeps the write in its transaction until the replica has been stopped.
    let hold = site.postgres.sql(
        "BEGIN; LOCK agents; DO $$ BEGIN WHILE NOT EXISTS (SELECT FROM counters WHERE name = 'go') \
        LOOP PERFORM pg_sleep(0.01); END LOOP; END $$; COMMIT",
    );
    let write = async {
        is_so("SELECT true FROM pg_locks WHERE mode = 'AccessExclusiveLock' AND relation = 'agents'::regclass").await;
        east.operator.send("POST", "/v1/agents", json!({ "id": "lost" })).await.unwrap().0
    };
    let (_, status, ()) = tokio::join!(hold, write, async {
        is_so("SELECT true FROM pg_locks WHERE NOT granted AND locktype = 'relation'").await;
        east.process.signal(Signal::SIGSTOP);
        site.postgres.sql("INSERT INTO counters VALUES ('go', 0)").await;
        west.operator.register("kept").await;
        east.process.signal(Signal::SIGCONT);
    });
    assert_eq!(status, 503);
    assert_eq!(column(&east.operator.list("agents").await.into(), "id"), ["kept"]);
}

#[tokio::test]
#[ignore = "needs PostgreSQL's programs; scripts/test runs it"]
async fn a_replica_that_stops_hands_on_the_lead_and_finishes_its_calls() {
    let site = Site::start().await;
    let (east, west) = (site.serve("east", "").await, site.serve("west", "").await);
    let mut owl = Peer::agent(&east.operator, "owl", json!({})).await;
    let detached = east.operator.ok("POST", "/v1/calls", order(json!({}))).await;
    let first = owl.next().await;
    let streamed = json!({ "model": "owl", "stream": true, "messages": [{ "role": "user", "content": "Who?" }] });
    let (reply, ()) =
        tokio::join!(east.operator.send("POST", "/v1/chat/completions", streamed), async {
            let mut second = owl.next().await;
            second.say("It is").await;
            east.process.signal(Signal::SIGTERM);
            let leads = async || west.operator.list("replicas").await[1]["is_leader"] == true;
            wait_until("the other to lead", leads).await;
            assert!(east.operator.send("GET", "/health", Value::Null).await.is_err());
            second.answer(" me").await;
        });
    assert_eq!(reply.unwrap().0, 200);
    first.answer("Me").await;
    east.process.finish().await.expect(0);
    assert_eq!(west.operator.list("replicas").await.len(), 1);
    assert_eq!(state_of(&west.operator, &detached).await, "finished");
    assert_eq!(west.operator.list("executions").await[0]["state"], "finished");
}

#[tokio::test]
#[ignore = "needs PostgreSQL's programs; scripts/test runs it"]
async fn l4_an_outage_refuses_every_act_lapses_nobody_and_needs_no_restart() {
    const TIMEOUT: Duration = Duration::from_secs(3);
    let mut site = Site::start().await;
    let flag = format!("--heartbeat-timeout-ms {}", TIMEOUT.as_millis());
    let servers = [site.serve("east", &flag).await, site.serve("west", &flag).await];
    servers[1].operator.register("otter").await;
    site.postgres.crash().await;
    for server in &servers {
        assert_eq!(server.operator.status("/health").await, 503);
        assert_eq!(server.operator.status("/v1/agents").await, 503);
    }
    tokio::time::sleep(2 * TIMEOUT).await;
    site.postgres.resume().await;
    for server in &servers {
        wait_until("readiness", async || server.operator.status("/health").await == 200).await;
        server.operator.beat("otter", json!({})).await;
    }
    assert_eq!(
        site.postgres.sql("SELECT kind FROM events WHERE kind LIKE 'agent.%'").await,
        "agent.registered"
    );
    assert!(servers.iter().all(|it| !it.process.stderr().contains("A replica has stopped")));
    servers[1].operator.wait_for("otter", "lapsed (timed_out)").await;
}
