//! Edges between tasks, and what they hold up.

use serde_json::{Value, json};

use super::{Hand, code, minutes, whole};
use crate::support::{TestApp, assert_has, column};

fn edge(from: &str, kind: &str, to: &str) -> Value {
    json!({ "from_task_id": from, "to_task_id": to, "type": kind })
}

#[tokio::test]
async fn a_task_is_ready_when_all_before_it_are_completed() {
    let app = TestApp::with_guests().await;
    let [otter] = Hand::guests(&app, ["otter"]);
    let (a, b) = (otter.task("A", json!({})).await, otter.task("B", json!({})).await);
    let c = otter.task("C", json!({ "depends_on": [a, b, a] })).await;
    let change = async |tool, task| otter.act(tool, json!({ "task_id": task })).await;
    let blockers = async || {
        column(&otter.ask("task_blocked", json!({})).await["tasks"][0]["blockers"], "kind")
    };
    assert_eq!(otter.titles("task_ready", json!({})).await, ["B", "A"]);
    assert_eq!(blockers().await, ["task", "task"]);

    assert_eq!(change("task_complete", &a).await["unblocked"], json!([]));
    change("task_cancel", &b).await;
    assert_eq!(blockers().await, ["blocker_unsatisfiable"]);
    assert_eq!(change("task_reopen", &b).await["reblocked"], json!([]));
    assert_eq!(change("task_complete", &b).await["unblocked"], json!([c]));
    assert_eq!(otter.titles("task_ready", json!({})).await, ["C"]);

    assert_eq!(change("task_reopen", &a).await["reblocked"], json!([c]));
    otter.act("task_edge_delete", edge(&a, "blocks", &c)).await;
    assert_eq!(otter.titles("task_ready", json!({})).await, ["C", "A"]);
    assert_eq!(otter.ask("task_blocked", json!({})).await["tasks"], json!([]));
}

#[tokio::test]
async fn an_edge_that_makes_no_sense_is_refused() {
    let app = TestApp::with_guests().await;
    let [otter] = Hand::guests(&app, ["otter"]);
    let a = otter.task("A", json!({})).await;
    let b = otter.task("B", json!({ "depends_on": [a], "parent_task_id": a })).await;
    let gate = json!({ "task_type": "gate", "metadata": { "gate_type": "ci" }, "depends_on": [b] });
    let gate = otter.task("Gate", gate).await;
    for (from, kind, to, expected) in [
        (&a, "blocks", &a, "self_edge"),
        (&gate, "blocks", &a, "cycle"),
        (&gate, "waits_on_gate", &a, "cycle"),
        (&b, "parent_child", &a, "cycle"),
        (&gate, "parent_child", &b, "parent_exists"),
        (&a, "waits_on_gate", &b, "not_a_gate"),
        (&a, "follows", &b, "invalid_edge_type"),
        (&whole("nothing"), "blocks", &b, "task_not_found"),
        (&b, "discovered_from", &a, "ok"),
        (&a, "parent_child", &b, "ok"),
    ] {
        let answer = otter.attempt("task_edge_upsert", edge(from, kind, to)).await;
        assert_eq!(code(&answer), expected, "{kind}");
    }
    let deleted = otter.attempt("task_edge_delete", edge(&b, "blocks", &a)).await;
    assert_eq!(code(&deleted), "edge_not_found");
}

#[tokio::test]
async fn edges_are_listed_by_direction_even_if_one_id_starts_the_other() {
    let app = TestApp::with_guests().await;
    let [otter] = Hand::guests(&app, ["otter"]);
    let a = otter.task("A", json!({ "task_id": whole("a") })).await;
    let b = otter.task("B", json!({ "task_id": format!("{a}-2"), "parent_task_id": a })).await;
    for why in ["first", "second"] {
        let mut edge = edge(&b, "blocks", &a);
        edge["metadata"] = json!({ "why": why });
        otter.act("task_edge_upsert", edge).await;
    }
    let list = async |mut filter: Value| {
        filter["task_id"] = json!(a);
        otter.ask("task_edge_list", filter).await["edges"].take()
    };
    assert_eq!(column(&list(json!({})).await, "direction"), ["outgoing", "incoming"]);
    assert_eq!(column(&list(json!({ "types": ["parent_child"] })).await, "to_task_id"), [&*b]);
    assert_has(
        &list(json!({ "direction": "incoming" })).await[0],
        json!({ "from_task_id": b, "metadata": { "why": "second" }, "created_by": "otter" }),
    );
}

#[tokio::test]
async fn children_are_open_and_direct_unless_more_is_asked() {
    let app = TestApp::with_guests().await;
    let [otter] = Hand::guests(&app, ["otter"]);
    let epic = otter.task("Epic", json!({ "task_type": "epic" })).await;
    let closed = otter.task("Closed", json!({ "parent_task_id": epic })).await;
    otter.task("Deep", json!({ "parent_task_id": closed })).await;
    otter.task("Open", json!({ "parent_task_id": epic })).await;
    otter.on("task_complete", &closed).await;
    for (recursive, closed, expected) in
        [(false, false, "Open"), (true, false, "Open Deep"), (true, true, "Closed Open Deep")]
    {
        let asked = json!({ "task_id": epic, "recursive": recursive, "include_closed": closed });
        assert_eq!(otter.titles("task_children", asked).await.join(" "), expected);
    }
}

#[tokio::test]
async fn a_spawned_task_takes_after_its_source() {
    let app = TestApp::with_guests().await;
    let [otter] = Hand::guests(&app, ["otter"]);
    let metadata = json!({ "project": "pond", "priority": 1, "own": true });
    let source = otter.task("Source", json!({ "tags": ["wet"], "metadata": metadata })).await;
    for (mut asked, tags, metadata) in [
        (
            json!({ "title": "Like", "metadata": { "priority": 2 } }),
            json!(["wet"]),
            json!({ "project": "pond", "priority": 2 }),
        ),
        (
            json!({ "title": "After", "relation_type": "blocks", "inherit_tags": false, "inherit_project": false }),
            json!([]),
            json!({ "priority": 1 }),
        ),
    ] {
        asked["source_task_id"] = json!(&source[..8]);
        let spawned = otter.act("task_spawn", asked).await;
        let task =
            otter.ask("task_get", json!({ "task_id": spawned["task_id"] })).await["task"].take();
        assert_eq!(
            [&task["tags"], &task["metadata"], &spawned["source_task_id"]],
            [&tags, &metadata, &json!(source)]
        );
    }
    assert_eq!(otter.titles("task_ready", json!({ "project": "pond" })).await, ["Like", "Source"]);
    assert_eq!(otter.titles("task_blocked", json!({})).await, ["After"]);
}

#[tokio::test]
async fn a_gate_opens_when_it_is_completed_or_its_time_comes() {
    let app = TestApp::with_guests().await;
    let [otter] = Hand::guests(&app, ["otter"]);
    let mut gates = Vec::new();
    for kind in ["human", "timer"] {
        let metadata = json!({ "gate_type": kind, "ready_at": "2031-03-04T10:05+01:00" });
        let gate = otter.task("Gate", json!({ "task_type": "gate", "metadata": metadata })).await;
        let task = otter.task(kind, json!({})).await;
        otter.act("task_edge_upsert", edge(&gate, "waits_on_gate", &task)).await;
        gates.push(gate);
    }
    assert_eq!(otter.titles("task_blocked", json!({})).await, ["timer", "human"]);
    app.clock.jump(minutes(5));
    assert_eq!(otter.titles("task_ready", json!({})).await, ["timer"]);

    let later = json!({ "task_id": gates[1], "metadata": { "ready_at": "2032-01-01" } });
    otter.act("task_update", later).await;
    otter.on("task_complete", &gates[0]).await;
    assert_eq!(otter.titles("task_ready", json!({})).await, ["human"]);
    assert_eq!(otter.titles("task_blocked", json!({})).await, ["timer"]);
}
