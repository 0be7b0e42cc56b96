//! `fleet_claim_next`.

use serde_json::{Value, json};
use tokio::task::JoinHandle;

use super::{Hand, minutes, skip};
use crate::support::{TestApp, assert_has, wait_until};

async fn waiting(app: &TestApp, hand: &Hand) -> JoinHandle<Value> {
    let watchers = async || app.metric("fleetbook_event_watchers").await;
    wait_until("earlier calls end", async || watchers().await == 0).await;
    let hand = hand.clone();
    let call = tokio::spawn(async move { hand.claim_next(json!({ "wait_seconds": 300 })).await });
    wait_until("the call waits", async || watchers().await == 1).await;
    call
}

#[tokio::test]
async fn it_takes_the_oldest_ready_task_that_fits() {
    let app = TestApp::with_guests().await;
    let [otter, newt] = Hand::guests(&app, ["otter", "newt"]);
    let needs = |list| json!({ "metadata": { "capabilities": list } });
    let profile = json!({ "id": "otter", "metadata": { "capabilities": ["Swim", "dive"] } });
    otter.ask("agent_register", profile).await;
    let flight = newt.task("Fly", needs(json!(["swim", "fly"]))).await;
    newt.task("Epic", json!({ "task_type": "epic" })).await;
    newt.task("Blocked", json!({ "depends_on": [flight] })).await;
    newt.claim("claim", &newt.task("Held", json!({})).await).await;
    newt.task("Dive", needs(json!(["DIVE", "swim"]))).await;
    newt.task("Any", json!({})).await;
    newt.task("Paddle", needs(json!("swim"))).await;
    newt.task("Tagged", json!({ "tags": ["wet"], "metadata": { "project": "pond" } })).await;

    let scoped =
        newt.claim_next(json!({ "project": "pond", "tags": ["wet"], "aspect": "x" })).await;
    assert_has(&scoped, json!({ "task": { "title": "Tagged" }, "claim": { "aspect": "x" } }));
    for title in [json!("Dive"), json!("Any"), json!("Paddle"), Value::Null] {
        assert_eq!(otter.claim_next(json!({})).await["task"]["title"], title);
    }
    let heron = app.hire(json!({ "id": "heron", "capabilities": ["fly", "swim"] })).await;
    assert_eq!(heron.tool("fleet_claim_next", json!({})).await["task"]["title"], "Fly");
}

#[tokio::test]
async fn it_wakes_when_a_task_is_made_unblocked_released_or_its_timer_opens() {
    let app = TestApp::with_guests().await;
    let [otter, newt] = Hand::guests(&app, ["otter", "newt"]);
    let title = async |call: JoinHandle<Value>| call.await.unwrap()["task"]["title"].take();

    let call = waiting(&app, &otter).await;
    let first = newt.task("First", json!({})).await;
    assert_eq!(title(call).await, "First");

    let second = newt.task("Second", json!({ "depends_on": [first] })).await;
    let call = waiting(&app, &newt).await;
    otter.on("task_complete", &first).await;
    assert_eq!(title(call).await, "Second");

    let call = waiting(&app, &otter).await;
    newt.claim("release", &second).await;
    assert_eq!(title(call).await, "Second");

    let timer = json!({ "gate_type": "timer", "ready_at": "2031-03-04T09:05" });
    let gate = newt.task("Timer", json!({ "task_type": "gate", "metadata": timer })).await;
    let third = newt.task("Third", json!({})).await;
    let edge = json!({ "from_task_id": gate, "to_task_id": third, "type": "waits_on_gate" });
    newt.act("task_edge_upsert", edge).await;
    let call = waiting(&app, &otter).await;
    app.clock.jump(minutes(5));
    assert_eq!(title(call).await, "Third");
}

#[tokio::test]
async fn b2_a_task_that_it_hands_on_is_lost_to_the_holder_of_any_aspect() {
    let mut app = TestApp::with_guests().await;
    let [otter, newt] = Hand::guests(&app, ["otter", "newt"]);
    let task = otter.task("Fish", json!({})).await;
    otter.act("task_claim", json!({ "task_id": task, "aspect": "netting" })).await;
    skip(&mut app, minutes(60)).await;
    assert_eq!(newt.claim_next(json!({})).await["task"]["id"], task);
    assert_eq!(otter.on("task_complete", &task).await, "claim_lost");
}

#[tokio::test]
async fn a_duplicate_that_is_merged_while_it_waits_stays_merged() {
    let app = TestApp::with_guests().await;
    let [otter, copy] = Hand::guests(&app, ["otter", "copy"]);
    copy.claim_next(json!({})).await;
    let call = waiting(&app, &copy).await;
    otter.act("agent_merge", json!({ "id": "copy", "into": "otter" })).await;
    otter.task("Fish", json!({})).await;
    assert_eq!(call.await.unwrap()["claim"]["agent"], "otter");
    assert_eq!(
        otter.ask("agent_info", json!({ "id": "copy" })).await["result"]["merged_into"],
        "otter"
    );
}

#[tokio::test]
async fn bad_terms_are_refused_before_any_wait() {
    let app = TestApp::start().await;
    let otter = app.user("otter", "agent").await;
    for (arguments, limit) in [
        (json!({ "wait_seconds": 301 }), "300"),
        (json!({ "wait_seconds": 300, "aspect": "x".repeat(1001) }), "1000"),
    ] {
        assert!(otter.tool_error("fleet_claim_next", arguments).await.contains(limit));
    }
}
