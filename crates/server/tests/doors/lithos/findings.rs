//! Posting and listing findings.

use futures_util::future::join_all;
use serde_json::json;

use super::{Hand, whole};
use crate::support::{TestApp, column, items};

#[tokio::test]
async fn findings_are_listed_by_task_note_tags_and_time() {
    let app = TestApp::with_guests().await;
    let [otter] = Hand::guests(&app, ["otter"]);
    let (task, early) = (otter.task("Fish", json!({})).await, whole("later"));
    let note = otter.note("Dams", "Mud", json!({})).await;
    for (summary, task, note, tags) in [
        ("1", &task, Some(&note[..6]), json!(["a", "b", "a"])),
        ("2", &early, Some(&note), json!(["b"])),
        ("3", &task, Some("elsewhere"), json!(["a"])),
        ("4", &task, None, json!(null)),
    ] {
        let post =
            json!({ "task_id": task, "summary": summary, "knowledge_id": note, "tags": tags });
        otter.act("finding_post", post).await;
    }
    otter.task("Later", json!({ "task_id": early })).await;
    let first = otter.ask("finding_list", json!({ "task_id": task })).await["findings"][0].take();
    assert_eq!(first["knowledge_id"], note);
    for (filter, pages) in [
        (json!({ "task_id": task, "knowledge_id": "" }), &["1 3", "4"][..]),
        (json!({ "task_id": &early[..6] }), &["2"]),
        (json!({ "task_id": task, "since": first["created_at"] }), &["3 4"]),
        (json!({ "knowledge_id": &note[..8] }), &["1 2"]),
        (json!({ "knowledge_id": "elsewhere" }), &["3"]),
        (json!({ "task_id": "", "tags": ["a"] }), &["1 3"]),
        (json!({ "tags": ["b", "a"] }), &["1"]),
        (json!({ "task_id": task, "knowledge_id": note, "tags": ["c"] }), &[""]),
    ] {
        let found = otter.pages("finding_list", filter.clone(), ["findings", "summary"]).await;
        assert_eq!(found, pages, "{filter}");
    }
}

#[tokio::test]
async fn a_page_is_filled_from_far_apart_and_concurrent_posts_all_stay() {
    let app = TestApp::with_guests().await;
    let ([otter], task) = (Hand::guests(&app, ["otter"]), whole("task"));
    let post =
        |tag| otter.act("finding_post", json!({ "task_id": task, "summary": tag, "tags": [tag] }));
    for _ in 0..3 {
        join_all((0..25).map(|_| post("common"))).await;
        post("rare").await;
    }
    let rare = json!({ "task_id": task, "tags": ["rare"] });
    assert_eq!(
        otter.pages("finding_list", rare, ["findings", "summary"]).await,
        ["rare rare", "rare"]
    );
    let all = otter.ask("finding_list", json!({ "task_id": task })).await["findings"].take();
    assert_eq!(items(&all).len(), 78);
    assert!(column(&all, "created_at").is_sorted_by(|earlier, later| earlier < later));
}
