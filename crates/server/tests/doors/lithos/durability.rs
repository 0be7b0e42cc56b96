//! The board through restarts and a failing database.

use serde_json::{Value, json};

use super::{Hand, code, minutes};
use crate::support::{Setup, TestApp, seconds};

/// A board with some of everything. Returns an open task, a completed one and a note.
async fn fill(otter: &Hand) -> [String; 3] {
    let copy = Hand::new(&otter.client, "copy");
    otter
        .ask("agent_register", json!({ "id": "otter", "name": "Otter", "metadata": { "a": 1 } }))
        .await;
    let done = copy.task("Nets \0 é", json!({ "tags": ["x\0"], "metadata": { "n": 1.5 } })).await;
    let open = copy.task("Fish", json!({ "depends_on": [done], "parent_task_id": done })).await;
    let note = copy.note("Dams", "Mud \0", json!({ "tags": ["wet"], "ttl_hours": 1 })).await;
    let finding =
        json!({ "task_id": open, "summary": "\0", "knowledge_id": note, "tags": ["x\0"] });
    copy.act("finding_post", finding).await;
    copy.claim("claim", &open).await;
    copy.act("task_complete", json!({ "task_id": done, "outcome": "Mended" })).await;
    let edge =
        json!({ "from_id": note, "to_id": "\0", "type": "t", "weight": 0.1, "namespace": "n" });
    otter.ask("edge_upsert", edge).await;
    otter.ask("read", json!({ "id": note, "agent_id": "copy" })).await;
    otter.act("delete", json!({ "id": otter.note("Gone", "", json!({})).await })).await;
    otter.act("agent_merge", json!({ "id": "copy", "into": "otter" })).await;
    [open, done, note]
}

/// All that can be read without leaving a trace.
async fn everything(reader: &Hand, task: &str) -> Vec<Value> {
    let mut all = reader.audit("").await;
    for (tool, arguments) in [
        ("agent_list", json!({ "include_archived": true })),
        ("agent_info", json!({ "id": "otter" })),
        ("task_list", json!({ "with_claims": true })),
        ("task_ready", json!({})),
        ("task_blocked", json!({})),
        ("task_edge_list", json!({ "task_id": task })),
        ("finding_list", json!({ "task_id": task })),
        ("finding_list", json!({ "tags": ["x\0"] })),
        ("list", json!({})),
        ("edge_list", json!({})),
        ("stats", json!({})),
    ] {
        let answer = reader.ask(tool, arguments).await;
        assert_eq!(code(&answer), "ok", "{answer}");
        all.push(answer);
    }
    all
}

#[tokio::test]
async fn d1_the_board_and_its_events_survive_a_restart() {
    let mut app = TestApp::with_guests().await;
    let [otter] = Hand::guests(&app, ["otter"]);
    let mut stream = otter.events("").await;
    let [open, ..] = fill(&otter).await;
    let before = everything(&otter, &open).await;
    stream.next().await;
    let first = stream.last_id.clone();
    let mut sent = vec![stream.next().await];
    while sent[sent.len() - 1]["event"] != "agent.archived" {
        sent.push(stream.next().await);
    }

    app.restart().await;
    assert_eq!(everything(&otter, &open).await, before);
    let hits = otter.ask("search", json!({ "query": "mud" })).await;
    assert_eq!(hits["results"][0]["title"], "Dams");
    let mut replay = otter.events(&format!("since={first}")).await;
    for event in sent {
        assert_eq!(replay.next().await, event);
    }
    assert_eq!(replay.last_id, stream.last_id);

    app.stop().await;
    app.clock.jump(minutes(60));
    app.resume().await;
    let mut replay = otter.events(&format!("since={}", stream.last_id)).await;
    app.advance(seconds(1)).await;
    assert_eq!(replay.next().await["event"], "claim.expired");
}

#[tokio::test]
async fn another_server_on_the_database_follows_the_board() {
    let app = Setup { guests: true, is_shared: true, ..Setup::default() }.start().await;
    let twin = app.twin().await;
    let [[otter], [reader]] = [&app, &twin].map(|app| Hand::guests(app, ["otter"]));
    let [open, ..] = fill(&otter).await;
    assert_eq!(everything(&reader, &open).await, everything(&otter, &open).await);
}

#[tokio::test]
async fn d1_a_write_that_the_database_fails_leaves_nothing() {
    let mut app = TestApp::with_guests().await;
    let [otter, newcomer] = Hand::guests(&app, ["otter", "newcomer"]);
    let [open, done, note] = fill(&otter).await;
    let (before, cursor) = (everything(&otter, &open).await, app.cursor().await);
    // Each table is the last, or nearly the last, that the call writes to.
    for (table, tool, arguments) in [
        ("task_edges", "task_create", json!({ "title": "New", "depends_on": [open] })),
        ("task_edges", "task_spawn", json!({ "title": "New", "source_task_id": open })),
        ("task_claims", "task_claim", json!({ "task_id": open, "aspect": "review" })),
        ("task_claims", "task_complete", json!({ "task_id": open })),
        ("tasks", "task_reopen", json!({ "task_id": done })),
        ("findings", "task_reopen", json!({ "task_id": done })),
        ("finding_tags", "finding_post", json!({ "task_id": open, "summary": "", "tags": ["y"] })),
        ("notes", "write", json!({ "id": note, "title": "Weirs" })),
        ("notes", "delete", json!({ "id": note })),
        ("note_accesses", "agent_merge", json!({ "id": "otter", "into": "newcomer" })),
    ] {
        app.database.script(&format!("ALTER TABLE {table} RENAME TO mislaid"));
        let answer = newcomer.attempt(tool, arguments).await;
        app.database.script(&format!("ALTER TABLE mislaid RENAME TO {table}"));
        assert_eq!(code(&answer), "database_unavailable", "{tool}");
        assert_eq!(everything(&otter, &open).await, before, "{tool}");
    }
    assert_eq!(app.cursor().await, cursor);
    app.restart().await;
    assert_eq!(everything(&otter, &open).await, before);
    assert_eq!(newcomer.on("task_reopen", &done).await, "ok");
}

#[tokio::test]
async fn whatever_metadata_is_taken_can_be_loaded_again() {
    let mut app = TestApp::with_guests().await;
    let [otter] = Hand::guests(&app, ["otter"]);
    let nested = |depth| (0..depth).fold(json!(1), |inner, _| json!({ "a": inner }));
    let kept = json!({ "deep": nested(55), "big": u64::MAX, "small": 5e-324, "": [null] });
    let reserved = json!({ "a": { "$serde_json::private::RawValue": 1 } });
    let task = otter.task("Fish", json!({ "metadata": kept })).await;
    for metadata in [nested(100), reserved] {
        let arguments = json!({ "task_id": task, "agent": "otter", "metadata": metadata });
        let call = json!({ "name": "lithos_task_update", "arguments": arguments });
        assert_eq!(otter.client.rpc("tools/call", call).await.status, 400);
    }
    app.restart().await;
    assert_eq!(otter.status(&task).await["metadata"], kept);
}
