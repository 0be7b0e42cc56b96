//! A task's life, and the list of tasks.

use serde_json::json;

use super::{Hand, code, minutes, whole};
use crate::support::{TestApp, assert_has, column, text};

#[tokio::test]
async fn a_task_is_closed_once_and_reopening_keeps_its_words_in_a_finding() {
    let app = TestApp::with_guests().await;
    let [otter, newt] = Hand::guests(&app, ["otter", "newt"]);
    let task = otter.task("Fish", json!({})).await;
    assert_eq!(otter.on("task_reopen", &task).await, "task_not_resolved");
    let mut stamps = vec![text(&otter.status(&task).await["updated_at"])];
    for (tool, given, shown, status) in [
        ("task_complete", "outcome", "outcome", "completed"),
        ("task_cancel", "reason", "cancel_reason", "cancelled"),
    ] {
        otter.claim("claim", &task).await;
        let at =
            newt.act(tool, json!({ "task_id": task, given: "Dry" })).await["updated_at"].take();
        assert_has(
            &otter.status(&task).await,
            json!({ "status": status, shown: "Dry", "resolved_at": at, "claims": [] }),
        );
        assert_eq!(otter.on(tool, &task).await, "task_not_found");
        assert_eq!(code(&otter.claim("claim", &task).await), "claim_failed");
        let reopened = newt.act("task_reopen", json!({ "task_id": task })).await;
        let open = otter.status(&task).await;
        assert_has(&open, json!({ "status": "open", "outcome": null, "resolved_at": null }));
        assert_eq!(open.get("cancel_reason"), None);
        stamps.extend([text(&at), text(&reopened["updated_at"])]);
    }
    assert!(stamps.is_sorted_by(|earlier, later| earlier < later), "{stamps:?}");
    assert_eq!(
        column(&otter.ask("finding_list", json!({ "task_id": task })).await["findings"], "summary"),
        [
            "[Reopened] task reopened (was completed); prior outcome: Dry",
            "[Reopened] task reopened (was cancelled); prior reason: Dry"
        ]
    );
}

#[tokio::test]
async fn an_update_merges_metadata_edits_tags_and_can_insist_on_a_version() {
    let app = TestApp::with_guests().await;
    let [otter] = Hand::guests(&app, ["otter"]);
    let task =
        otter.task("Fish", json!({ "tags": ["a", "b"], "metadata": { "x": 1, "y": 2 } })).await;
    let update = json!({
        "task_id": &task[..6],
        "add_tags": ["b", "c"],
        "remove_tags": ["a"],
        "metadata": { "x": null, "z": 3 },
        "expected_updated_at": otter.status(&task).await["updated_at"],
    });
    let at = otter.act("task_update", update.clone()).await["updated_at"].take();
    let now = otter.status(&task).await;
    assert_eq!([&now["tags"], &now["metadata"]], [&json!(["b", "c"]), &json!({ "y": 2, "z": 3 })]);
    assert_has(
        &otter.attempt("task_update", update).await,
        json!({ "code": "version_conflict", "current_updated_at": at }),
    );
}

#[tokio::test]
async fn the_list_is_newest_first_and_each_filter_narrows_it() {
    let app = TestApp::with_guests().await;
    let [otter, newt] = Hand::guests(&app, ["otter", "newt"]);
    let a = otter.task("A", json!({ "tags": ["x", "y"], "metadata": { "n": [1, "2"] } })).await;
    app.clock.jump(minutes(1));
    let b = newt.task("B", json!({ "tags": ["x"], "metadata": { "n": 2 } })).await;
    otter.task("C", json!({ "task_type": "epic" })).await;
    otter.on("task_complete", &a).await;
    otter.claim("claim", &b).await;
    for (filter, expected) in [
        (json!({ "agent": "", "claimed_by": "", "status": "", "since": "" }), "C B A"),
        (json!({ "agent": "otter" }), "C A"),
        (json!({ "claimed_by": "otter" }), "B"),
        (json!({ "status": "open", "task_type": "task" }), "B"),
        (json!({ "tags": ["y", "x"] }), "A"),
        (json!({ "metadata_match": { "n": 1 } }), "A"),
        (json!({ "metadata_match": { "n": 2 } }), "B"),
        (json!({ "since": "2031-03-04T11:01+02:00" }), "C B"),
        (json!({ "resolved_since": "2031-03-04 09:01" }), "A"),
        (json!({ "resolved_since": "2031-03-05" }), ""),
    ] {
        assert_eq!(otter.titles("task_list", filter.clone()).await.join(" "), expected, "{filter}");
    }
}

#[tokio::test]
async fn pages_neither_skip_nor_repeat_while_tasks_come_and_go() {
    let app = TestApp::with_guests().await;
    let [otter] = Hand::guests(&app, ["otter"]);
    let epic = otter.task("E", json!({ "task_type": "epic" })).await;
    let mut ids = Vec::new();
    for title in ["1", "2", "3", "4"] {
        ids.push(otter.task(title, json!({ "parent_task_id": epic })).await);
    }
    let lists = [
        ("task_list", json!({}), &["4 3", "2 1", "E"][..]),
        ("task_ready", json!({}), &["4 3", "2 1"]),
        ("task_children", json!({ "task_id": epic }), &["1 2", "3 4"]),
    ];
    for (tool, arguments, pages) in lists {
        assert_eq!(otter.pages(tool, arguments, ["tasks", "title"]).await, pages);
    }
    let ready = otter.ask("task_ready", json!({ "limit": 1 })).await;
    let children = otter.ask("task_children", json!({ "task_id": epic, "limit": 2 })).await;
    otter.on("task_complete", &ids[0]).await;
    otter.task("5", json!({ "parent_task_id": epic })).await;
    assert_eq!(
        otter.titles("task_ready", json!({ "cursor": ready["next_cursor"] })).await,
        ["3", "2"]
    );
    let rest = json!({ "task_id": epic, "cursor": children["next_cursor"] });
    assert_eq!(otter.titles("task_children", rest).await, ["3", "4", "5"]);
}

#[tokio::test]
async fn a_chosen_id_is_taken_once_and_the_answer_has_whole_ids() {
    let app = TestApp::with_guests().await;
    let [otter] = Hand::guests(&app, ["otter"]);
    let first = otter.task("A", json!({ "task_id": whole("fishing-a") })).await;
    let second = json!({ "title": "B", "task_id": whole("fishing-b"), "depends_on": ["fishing"], "parent_task_id": "fishing" });
    assert_has(
        &otter.act("task_create", second).await,
        json!({ "depends_on": [first], "parent_task_id": first }),
    );
    let again = otter.attempt("task_create", json!({ "title": "C", "task_id": first })).await;
    assert_eq!(code(&again), "task_exists");
}
