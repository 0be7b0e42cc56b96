//! Importing a board over one that is in use.

use serde_json::{Value, json};

use crate::support::{TestApp, assert_has, column};

const IMPORT: &str = "/v1/imports/board";
const THEN: &str = "2020-01-01T00:00:00Z";

fn task(id: &str, title: &str, updated_at: &str) -> Value {
    json!({
        "id": id, "title": title, "status": "open", "task_type": "task", "created_by": "otter",
        "created_at": THEN, "updated_at": updated_at, "tags": [], "metadata": {},
    })
}

async fn titles(app: &TestApp) -> Vec<String> {
    column(&app.operator().tool("lithos_task_list", json!({})).await["tasks"], "title")
}

#[tokio::test]
async fn a_later_import_takes_what_is_newer_and_undoes_nothing_done_here() {
    let app = TestApp::start().await;
    let operator = app.operator();
    let mut ends = json!({ "from_task_id": "survey", "to_task_id": "report", "type": "blocks" });
    let mut edge = ends.clone();
    (edge["metadata"], edge["created_by"], edge["created_at"]) =
        (json!({}), json!("otter"), json!(THEN));
    let tasks = [task("survey", "A", THEN), task("report", "B", THEN), task("review", "C", THEN)];
    let mut board = json!({ "tasks": tasks, "edges": [edge] });
    let report = operator.post(IMPORT, board.clone()).await.expect(200);
    assert_has(&report, json!({ "tasks": 3, "edges": 1, "warnings": [] }));

    operator
        .tool(
            "lithos_task_update",
            json!({ "task_id": "survey", "agent": "newt", "title": "Ours" }),
        )
        .await;
    ends["agent"] = json!("newt");
    operator.tool("lithos_task_edge_delete", ends).await;
    board["tasks"][0] = task("survey", "Theirs", "2020-01-02T00:00:00Z");
    board["tasks"][2] = task("review", "Theirs", "2020-01-02T00:00:00Z");
    let report = operator.post(IMPORT, board).await.expect(200);
    assert_has(&report, json!({ "tasks": 1, "edges": 0 }));
    assert_eq!(report["warnings"].as_array().map(Vec::len), Some(1), "{report}");
    assert_eq!(titles(&app).await, ["Theirs", "B", "Ours"]);
}

#[tokio::test]
async fn one_bad_record_is_named_and_refuses_the_whole() {
    let app = TestApp::start().await;
    let mut deep = task("report", "B", THEN);
    deep["metadata"] = (0..100).fold(json!(1), |inner, _| json!({ "in": inner }));
    for (bad, named) in [(task("report", "B", "soon"), "tasks[1].updated_at"), (deep, "report")] {
        let board = json!({ "tasks": [task("survey", "A", THEN), bad] });
        let reply = app.operator().post(IMPORT, board).await;
        assert!((400..500).contains(&reply.status), "{}", reply.body);
        assert!(reply.body.to_string().contains(named), "{}", reply.body);
    }
    assert_eq!(titles(&app).await, [""; 0]);
}
