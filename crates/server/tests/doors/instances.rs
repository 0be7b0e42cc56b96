//! Runs of an agent's program, and what happens to one that has lost its id.

use std::cell::Cell;

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::support::{Client, Reply, TestApp, assert_has, seconds, text};

async fn end(client: &Client, started: &Value) -> Reply {
    let (id, instance) = (text(&started["agent"]["id"]), text(&started["instance"]));
    client.delete(&format!("/v1/agents/{id}/instances/{instance}")).await
}

async fn renew(client: &Client, started: &Value) -> Reply {
    client.beat(&text(&started["agent"]["id"]), json!({ "instance": started["instance"] })).await
}

#[tokio::test]
async fn an_instance_has_its_own_key_and_its_end_lapses_the_agent_at_once() {
    let app = TestApp::start().await;
    let started = app.operator().instance_start("otter").await.expect(201);
    assert_has(
        &started,
        json!({ "agent": { "id": "otter", "presence": { "state": "alive" } }, "timeout_ms": 300_000 }),
    );
    let run = app.holder(&started);
    run.post("/v1/agents", json!({ "id": "otter", "model": "warp-small" })).await.expect(201);
    assert_eq!(renew(&run, &started).await.outcome(), "200");
    assert_eq!(run.post("/v1/agents", json!({ "id": "mink" })).await.outcome(), "403 other_agent");

    assert_has(
        &end(&run, &started).await.expect(200),
        json!({ "presence": { "state": "lapsed", "reason": "exited" } }),
    );
    assert_eq!(renew(&run, &started).await.outcome(), "401 key_invalid");
    assert_eq!(end(&app.operator(), &started).await.outcome(), "409 instance_replaced");
}

#[tokio::test]
async fn ending_an_instance_that_timed_out_does_not_lapse_it_twice() {
    let mut app = TestApp::with_timeout(seconds(5)).await;
    let started = app.operator().instance_start("otter").await.expect(201);
    app.advance(seconds(5)).await;
    end(&app.holder(&started), &started).await.expect(200);
    assert_eq!(app.history("otter"), ["registered", "lapsed", "updated"]);
}

#[tokio::test]
async fn more_runs_get_numbered_ids_under_the_same_card() {
    let app = TestApp::start().await;
    let heron = app.hire(json!({ "id": "heron", "team": "pond" })).await;
    let mut runs: Vec<_> = join_all((0..3).map(|_| heron.instance_start("heron")))
        .await
        .iter()
        .map(|reply| reply.expect(201))
        .collect();
    runs.sort_by_key(|run| text(&run["agent"]["id"]));
    assert_eq!(app.find("team=pond&presence=alive").await, ["heron", "heron~2", "heron~3"]);
    assert_eq!(app.holder(&runs[1]).beat("heron", json!({})).await.outcome(), "403 other_agent");

    app.card_put(json!({ "id": "heron", "team": "river" })).await;
    assert_has(
        &app.agent("heron~3").await,
        json!({ "team": "river", "card_source": "instance", "parent": "heron", "key_waiting": false }),
    );
    end(&app.holder(&runs[1]), &runs[1]).await.expect(200);
    assert_eq!(heron.instance_start("heron").await.expect(201)["agent"]["id"], "heron~2");
}

#[tokio::test]
async fn instances_of_instances_stop_at_three_levels() {
    let app = TestApp::start().await;
    let mut started = app.operator().instance_start("a").await.expect(201);
    for (id, next) in [("a", "a~2"), ("a~2", "a~2~2"), ("a~2~2", "a~2~2~2")] {
        started = app.holder(&started).instance_start(id).await.expect(201);
        assert_eq!(started["agent"]["id"], next);
    }
    let refused = app.holder(&started).instance_start("a~2~2~2").await;
    assert_eq!(
        refused.expect(409)["detail"],
        "The limit of 3 levels of instances has been reached."
    );
}

#[tokio::test]
async fn a_new_run_takes_over_a_lapsed_id_and_the_old_run_cannot_renew() {
    let mut app = TestApp::with_timeout(seconds(5)).await;
    let operator = app.operator();
    let old = operator.instance_start("otter").await.expect(201);
    app.beat("otter", json!({ "activity": "busy", "task_id": "t-1" })).await;
    app.advance(seconds(5)).await;

    let new = operator.instance_start("otter").await.expect(201);
    assert_has(&new["agent"], json!({ "id": "otter", "activity": "online", "task_id": null }));
    assert_eq!(renew(&app.holder(&old), &old).await.outcome(), "401 key_invalid");
    assert_eq!(renew(&operator, &old).await.outcome(), "409 instance_replaced");
    assert_eq!(renew(&app.holder(&new), &new).await.outcome(), "200");
}

#[tokio::test]
async fn a_lapsed_run_may_start_again_with_its_own_key_which_is_then_replaced() {
    let mut app = TestApp::with_timeout(seconds(5)).await;
    let old = app.operator().instance_start("otter").await.expect(201);
    app.advance(seconds(5)).await;
    let new = app.holder(&old).instance_start("otter").await.expect(201);
    assert_eq!(renew(&app.holder(&new), &new).await.outcome(), "200");
    assert_eq!(renew(&app.holder(&old), &old).await.outcome(), "401 key_invalid");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn l8_no_heartbeat_sent_after_a_removal_was_acknowledged_succeeds() {
    let app = TestApp::start().await;
    let (pool, rival) = (app.user("pool", "shared").await, app.user("rival", "shared").await);
    for round in 0..24 {
        let id = format!("otter-{round}");
        let started = pool.instance_start(&id).await.expect(201);
        assert_eq!(started["secret"], Value::Null, "a shared key is given no agent's key");
        let (is_removed, is_replaced) = (round % 3 != 0, round % 3 != 1);
        let is_acknowledged = Cell::new(false);

        let taking = async {
            renew(&pool, &started).await.expect(200);
            if is_removed {
                rival.delete(&format!("/v1/agents/{id}")).await.expect(200);
                is_acknowledged.set(true);
            }
            if is_replaced {
                rival.post("/v1/agents", json!({ "id": id })).await.expect(201);
                is_acknowledged.set(true);
            }
        };
        // Heartbeats that change something wait for the writer, and the others do not.
        let beating = async |changes: bool| {
            let (mut number, mut late_ones) = (0, 0);
            while late_ones < 3 {
                let is_late = is_acknowledged.get();
                number += u32::from(changes);
                let mut body = json!({ "instance": started["instance"] });
                if changes {
                    body["task_id"] = number.to_string().into();
                }
                let reply = pool.beat(&id, body).await;
                if is_late {
                    let outcome = reply.outcome();
                    assert!(
                        ["404 not_registered", "409 instance_replaced"].contains(&&*outcome),
                        "{outcome}"
                    );
                    assert!(text(&reply.body["detail"]).contains("Register"));
                    late_ones += 1;
                }
            }
        };
        tokio::join!(taking, beating(true), beating(false), beating(false));
        let last = app.history(&id).pop().unwrap();
        assert_eq!(last, if is_replaced { "registered" } else { "removed" });
    }
}

/// Starts `bot` and `bot~2`, and returns the second's start.
async fn second_instance(app: &TestApp) -> Value {
    app.operator().instance_start("bot").await.expect(201);
    app.operator().instance_start("bot").await.expect(201)
}

#[tokio::test]
async fn an_instance_that_outlives_its_agent_gets_nothing_of_a_later_one_with_the_id() {
    let (app, stop) = (TestApp::start().await, json!({ "scope": "agent", "target": "bot" }));
    let orphan = second_instance(&app).await;
    app.operator().delete("/v1/agents/bot").await.expect(200);
    app.card_put(json!({ "id": "bot", "team": "blue" })).await;
    assert_has(&app.agent("bot~2").await, json!({ "card": null, "team": null }));

    end(&app.operator(), &orphan).await.expect(200);
    let own = second_instance(&app).await;
    assert_has(&own["agent"], json!({ "id": "bot~2", "team": "blue" }));
    assert_ne!(own["agent"]["uuid"], orphan["agent"]["uuid"]);
    app.operator().post("/v1/switches", stop).await.expect(200);
    let task = app.holder(&own).post("/v1/tasks", json!({ "title": "Dig" })).await;
    assert_eq!(task.outcome(), "403 stopped");
}

#[tokio::test]
async fn removing_an_agent_frees_no_instance_from_a_stop() {
    let fleet = json!({ "scope": "fleet", "confirm": "stop the fleet" });
    for (method, path, body, is_kept) in [
        ("POST", "/v1/switches", json!({ "scope": "agent", "target": "bot" }), false),
        ("PUT", "/v1/agents/bot/standing", json!({ "enabled": false }), false),
        ("POST", "/v1/switches", fleet, true),
    ] {
        let app = TestApp::start().await;
        let instance = app.holder(&second_instance(&app).await);
        app.operator().send(method, path, body.to_string()).await.expect(200);
        app.operator().delete("/v1/agents/bot").await.expect(200);
        let task = instance.post("/v1/tasks", json!({ "title": "Dig" })).await;
        assert_eq!(task.status, if is_kept { 403 } else { 401 }, "{body}");
    }
}
