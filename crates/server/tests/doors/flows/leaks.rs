//! What a run must not give away, and what must not outlast its cause.

use axum::http::StatusCode;
use serde_json::{Value, json};

use super::{Studio, answer, ask, chat, decide, reply};
use crate::support::{agent::MockAgent, items, text};

fn asking(by: &str) -> Value {
    json!({ "ask": { "type": "human", "by": by, "prompt": "Do {{ question }}?", "next": "done" }, "done": reply("Did {{ question }}.") })
}

#[tokio::test]
async fn a_draft_that_is_refused_or_filtered_is_not_the_answer() {
    let studio = Studio::echo().await;
    let draft = json!({ "type": "model", "next": "check" });
    let check = json!({ "type": "condition", "cases": [{ "value": "{{ draft }}", "is": "empty", "next": "send" }] });
    studio
        .publish(
            "filter",
            json!({ "draft": draft, "check": check, "send": reply("{{ draft }}") }),
            json!({}),
        )
        .await;
    assert_eq!(answer(&studio.shop, "filter", "secret").await, "");

    studio.flow(json!({ "draft": draft, "check": { "type": "human", "next": "send" }, "send": reply("{{ draft }}") })).await;
    let paused = ask(&studio.shop, "owl", "secret").await.body;
    decide(&studio.operator, &paused, json!({ "approve": false })).await.expect(200);
    assert!(!studio.continuation(&paused).await["text"].to_string().contains("secret"));
}

#[tokio::test]
async fn what_a_model_says_in_an_error_is_only_for_operators() {
    let mut studio = Studio::manual().await;
    studio.flow(json!({ "a": { "type": "model" } })).await;
    for (caller, is_told) in [(studio.shop.clone(), false), (studio.operator.clone(), true)] {
        let refuse = async {
            studio.model.next().await.respond((StatusCode::BAD_REQUEST, "bad prompt: hush"))
        };
        let failed = tokio::join!(ask(&caller, "owl", "hi"), refuse).0;
        assert!(failed.text.contains("answered 400"), "{}", failed.text);
        assert_eq!(failed.text.contains("hush"), is_told, "{}", failed.text);
        let id = &studio.list("/v1/executions").await[0]["id"];
        assert!(studio.ended(id).await.to_string().contains("hush"));
        assert_eq!(
            caller.get(&format!("/v1/executions/{}", text(id))).await.text.contains("hush"),
            is_told
        );
    }
}

#[tokio::test]
async fn a_draft_does_not_lower_the_risk_of_a_published_tool() {
    let studio = Studio::echo().await;
    let steps = |tool| json!({ "a": { "type": "agent", "tools": [tool] } });
    studio.flow(steps("sums.*")).await;
    studio
        .operator
        .put("/v1/flows/owl", json!({ "flow": { "steps": steps("sums.drop") } }))
        .await
        .expect(200);
    assert_eq!(studio.app.agent("owl").await["card"]["allowedTools"], json!(["sums.*"]));
}

#[tokio::test]
async fn each_run_needs_its_own_approval_for_the_same_tool_call() {
    let studio = Studio::echo().await;
    let _sums = studio.sums().await;
    let authority = json!({ "authority": { "requiresApprovalFor": ["sums.drop"] } });
    studio.publish("owl", json!({ "a": { "type": "tool", "tool": "sums.drop" } }), authority).await;
    let (first, second) =
        (ask(&studio.shop, "owl", "1").await.body, ask(&studio.shop, "owl", "2").await.body);
    assert_ne!(first["run"]["pause"]["approval"], second["run"]["pause"]["approval"]);
    decide(&studio.operator, &first, json!({ "approve": true })).await.expect(200);
    assert_eq!(studio.continuation(&first).await["state"], "finished");
    assert_eq!(studio.list("/v1/approvals?state=pending").await.len(), 1);
}

#[tokio::test]
async fn a_yes_answers_only_the_sessions_latest_question() {
    let mut studio = Studio::echo().await;
    studio.flow(asking("caller")).await;
    for request in ["this", "that"] {
        chat(&studio.shop, request).await;
    }
    studio.app.restart().await;
    assert_eq!(chat(&studio.shop, "yes").await.body["text"], "Did that.");
    assert_eq!(chat(&studio.shop, "yes").await.body["text"], "Do yes?");
}

#[tokio::test]
async fn a_run_that_goes_on_keeps_what_its_session_has_said_meanwhile() {
    let studio = Studio::echo().await;
    let slow = json!([{ "value": "{{ question }}", "to": "slow", "next": "ask" }]);
    let steps = json!({
        "a": { "type": "condition", "cases": slow, "else": "tell" },
        "ask": { "type": "human", "next": "done" }, "done": reply("At last."), "tell": reply("[{{ history }}]"),
    });
    studio.flow(steps).await;
    let paused = chat(&studio.shop, "slow").await.body;
    chat(&studio.shop, "quick").await;
    decide(&studio.operator, &paused, json!({ "approve": true })).await.expect(200);
    studio.continuation(&paused).await;
    assert_eq!(
        chat(&studio.shop, "so?").await.body["text"],
        "[user: quick\nassistant: []\nuser: slow\nassistant: At last.]"
    );
}

#[tokio::test]
async fn a_pause_below_an_agent_ends_with_the_key_that_began_the_chain() {
    let (studio, mut front) = (Studio::echo().await, MockAgent::manual().await);
    studio.flow(asking("operator")).await;
    studio.app.card_put(front.card("front", json!({ "delegates": ["owl"] }))).await;
    let issued = studio.app.key_create("brief", "caller").await;
    let serve = async {
        let call = front.next().await;
        let paused = ask(&studio.app.anonymous().key(call.seen.grant()), "owl", "it").await.body;
        call.answer("Later.");
        paused
    };
    let brief = studio.app.holder(&issued);
    let paused = tokio::join!(ask(&brief, "front", "hi"), serve).1;
    studio.app.key_revoke(&issued).await;
    decide(&studio.operator, &paused, json!({ "approve": true })).await.expect(200);
    crate::support::wait_until("it ends", async || {
        studio.ended(&paused["id"]).await["state"] == "cancelled"
    })
    .await;
}

#[tokio::test]
async fn cancelling_a_run_ends_every_pause_below_it() {
    let studio = Studio::echo().await;
    studio.publish("inner", asking("operator"), json!({})).await;
    let call = json!({ "type": "call", "agent": "inner" });
    studio
        .flow(json!({ "a": { "type": "start", "next": ["b", "c"] }, "b": call, "c": call }))
        .await;
    let paused = ask(&studio.shop, "owl", "it").await.body;
    assert_eq!(studio.list("/v1/approvals?state=pending").await.len(), 2);
    studio
        .shop
        .post(&format!("/v1/executions/{}/cancel", text(&paused["id"])), json!({}))
        .await
        .expect(200);
    assert_eq!(studio.list("/v1/approvals?state=pending").await.len(), 0);
}

#[tokio::test]
async fn a_step_with_a_todo_is_saved_and_not_published() {
    let studio = Studio::echo().await;
    let flow = json!({ "name": "owl", "steps": { "a": { "type": "reply", "text": "t", "todo": "Say more." } } });
    let saved = studio.operator.post("/v1/flows", json!({ "flow": flow })).await.expect(201);
    assert_eq!(items(&saved["problems"])[0]["blocks"], "publish");
    let refused = studio.operator.post("/v1/flows/owl/publish", json!({})).await;
    assert!(refused.status == 400 && refused.text.contains("Say more."), "{}", refused.text);
}
