//! Whom each kind of key acts as on the board.

use serde_json::json;

use super::{Hand, code};
use crate::support::{TestApp, assert_has, column, items};

#[tokio::test]
async fn b3_an_agent_key_acts_as_its_own_agent_whichever_it_names() {
    let app = TestApp::start().await;
    let newt = Hand::new(&app.user("newt", "agent").await, "newt");
    let posing = Hand::new(&app.user("otter", "agent").await, "newt");
    let held = newt.task("Held", json!({})).await;
    newt.claim("claim", &held).await;
    let mut events = newt.events("").await;

    assert_eq!(code(&posing.claim("release", &held).await), "claim_not_found");
    assert_eq!(
        code(&posing.attempt("agent_archive", json!({ "id": "newt" })).await),
        "other_agent"
    );
    let merge = json!({ "id": "newt", "into": "otter" });
    assert_eq!(code(&posing.attempt("agent_merge", merge).await), "other_agent");

    posing.ask("agent_register", json!({ "id": "newt", "name": "Newt" })).await;
    let task = posing.task("Fish", json!({})).await;
    posing.claim_next(json!({})).await;
    posing.act("finding_post", json!({ "task_id": task, "summary": "Wet" })).await;
    let note = posing.note("Dams", "Mud", json!({})).await;
    let edge = json!({ "from_id": note, "to_id": "x", "type": "t", "weight": 1, "namespace": "n", "provenance_actor": "newt" });
    posing.ask("edge_upsert", edge).await;
    posing.on("task_complete", &task).await;
    for _ in 0..7 {
        assert_eq!(events.next().await["agent"], "otter");
    }
    posing.ask("read", json!({ "id": note, "agent_id": "newt" })).await;
    assert_eq!(posing.audit("").await[0]["agent_id"], "otter");
    assert_eq!(posing.ask("edge_list", json!({})).await["results"][0]["provenance_actor"], "otter");
}

#[tokio::test]
async fn b3_a_shared_key_cannot_act_or_read_as_an_agent_with_a_key_or_a_card() {
    let app = TestApp::with_guests().await;
    app.user("otter", "agent").await;
    app.card_put(json!({ "id": "heron" })).await;
    let [otter, heron, newt] = Hand::guests(&app, ["otter", "heron", "newt"]);
    let note = newt.note("Dams", "Mud", json!({})).await;
    let cursor = app.cursor().await;
    for Hand { agent, .. } in [&otter, &heron] {
        let posing = Hand::new(&app.anonymous(), agent);
        for answer in [
            posing.attempt("task_create", json!({ "title": "Fish" })).await,
            posing.ask("agent_register", json!({ "id": agent })).await,
            newt.attempt("agent_archive", json!({ "id": agent })).await,
            newt.attempt("agent_merge", json!({ "id": "newt", "into": agent })).await,
        ] {
            assert_eq!(code(&answer), "own_key_needed");
        }
        posing.ask("read", json!({ "id": note, "agent_id": agent })).await;
        assert_has(&posing.audit("").await[0], json!({ "agent_id": "guest" }));
    }
    assert_eq!(app.cursor().await, cursor);
}

#[tokio::test]
async fn b3_a_viewer_only_reads_and_a_caller_has_no_board() {
    let app = TestApp::start().await;
    let (viewer, caller) = (app.user("v", "viewer").await, app.user("c", "caller").await);
    let tools = async |client: &crate::support::Client| {
        client.rpc("tools/list", json!({})).await.expect(200)["result"]["tools"].take()
    };
    let (all, seen) = (tools(&app.operator()).await, column(&tools(&viewer).await, "name"));
    let cursor = app.cursor().await;
    for (tool, name) in items(&all).iter().zip(column(&all, "name")) {
        if !name.starts_with("lithos_") && name != "fleet_claim_next" {
            continue;
        }
        let is_read_only = tool["annotations"]["readOnlyHint"] == true;
        assert_eq!(seen.contains(&name), is_read_only, "{name}");
        for client in [&caller].into_iter().chain((!is_read_only).then_some(&viewer)) {
            let unknown = client.tool_error("no_such_tool", json!({})).await;
            assert_eq!(
                client.tool_error(&name, json!({})).await,
                unknown.replace("no_such_tool", &name)
            );
        }
    }
    assert_eq!(app.cursor().await, cursor);
    for path in ["/events", "/audit"] {
        let outcomes = [&viewer, &caller, &app.anonymous()].map(Clone::clone);
        for (client, outcome) in outcomes.iter().zip(["200", "403 role_forbids", "401 key_missing"])
        {
            assert_eq!(client.get(path).await.outcome(), outcome);
        }
    }
}
