//! `/events`.

use serde_json::json;

use super::Hand;
use crate::support::{TestApp, assert_has};

#[tokio::test]
async fn events_are_filtered_by_type_and_tag() {
    let app = TestApp::with_guests().await;
    let [otter] = Hand::guests(&app, ["otter"]);
    let mut by_type = otter.events("types=task.cancelled,task.reopened&since=").await;
    let mut by_tag = otter.events("tags=wet,cold").await;
    let task = otter.task("Fish", json!({})).await;
    otter.note("Dry", "", json!({ "tags": ["dry"] })).await;
    otter.note("Dams", "", json!({ "tags": ["wet"] })).await;
    otter.act("finding_post", json!({ "task_id": task, "summary": "", "tags": ["cold"] })).await;
    otter.act("task_cancel", json!({ "task_id": task, "reason": "Ice" })).await;
    otter.on("task_reopen", &task).await;
    assert_has(
        &by_type.next().await,
        json!({ "event": "task.cancelled", "reason": "Ice", "tags": [] }),
    );
    assert_has(&by_type.next().await, json!({ "prior_status": "cancelled", "agent": "otter" }));
    assert_has(&by_tag.next().await, json!({ "event": "note.created", "path": "dams.md" }));
    assert_has(&by_tag.next().await, json!({ "event": "finding.posted", "task_id": task }));
}

#[tokio::test]
async fn w2_an_id_that_the_log_lacks_gets_a_resync_and_then_live_events() {
    let app = TestApp::with_guests().await;
    let [otter] = Hand::guests(&app, ["otter"]);
    for id in [
        "nonsense",
        "00000001-0000-4000-8000-000000000001",
        "00000001-0000-4000-8000-ffffffffffff",
        "00000001-0000-4000-8000-7fffffffffffffff",
    ] {
        let resuming = Hand::new(&otter.client.header("last-event-id", id), "otter");
        let mut events = resuming.events("since=overruled").await;
        assert_has(&events.next().await, json!({ "event": "resync", "since_id": id }));
        otter.task(id, json!({})).await;
        assert_eq!(events.next().await["title"], id);
    }
}

#[tokio::test]
async fn s8_the_stream_ends_with_its_key() {
    let app = TestApp::start().await;
    let key = app.key_create("lens", "viewer").await;
    let events = Hand::new(&app.holder(&key), "").events("").await;
    app.key_revoke(&key).await;
    Hand::new(&app.operator(), "otter").task("Fish", json!({})).await;
    assert_eq!(json!(events.rest().await), json!([]));
}
