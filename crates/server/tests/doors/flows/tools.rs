//! Steps that use the gateway.

use serde_json::json;

use super::{Studio, answer, ask, assert_fails, reply};
use crate::support::{assert_has, column, items};

#[tokio::test]
async fn an_agent_step_uses_its_own_tools_through_the_gate_until_the_model_is_done() {
    let mut studio = Studio::manual().await;
    let sums = studio.sums().await;
    let step = json!({ "type": "agent", "tools": ["sums.add"] });
    studio
        .publish("owl", json!({ "a": step }), json!({ "allowedTools": ["sums.add", "sums.drop"] }))
        .await;
    let done = studio.played(async |model| {
        model.next().await.call_tool("sums__drop", "{}");
        let second = model.next().await;
        assert_eq!(second.last(), "Error: there is no such tool");
        second.call_tool("sums__add", r#"{"a": 1}"#);
        let third = model.next().await;
        assert!(third.last().contains(r#"{"a":1}"#), "{}", third.last());
        third.answer("One.");
    });
    let done = done.await.expect(200);
    assert_has(&done, json!({ "text": "One.", "cost_usd": 6 }));
    assert_eq!(items(&studio.asked()[0]["tools"]).len(), 1);
    assert_has(
        &studio.asked()[0]["tools"][0]["function"],
        json!({ "name": "sums__add", "description": "Does add." }),
    );
    assert_eq!(
        studio.asked()[0]["tools"][0]["function"]["parameters"],
        json!({ "type": "object", "properties": {} })
    );
    assert_eq!(sums.calls().len(), 1);
    assert_has(
        &studio.list("/v1/tool-calls").await[0],
        json!({ "agent": "owl", "call": done["id"], "door": "flow", "state": "succeeded" }),
    );
}

#[tokio::test]
async fn broken_arguments_or_a_model_that_never_stops_fail_the_run() {
    let mut studio = Studio::manual().await;
    let sums = studio.sums().await;
    studio.flow(json!({ "a": { "type": "agent", "tools": ["sums.add"], "maxTurns": 2 } })).await;
    let broken =
        studio.played(async |model| model.next().await.call_tool("sums__add", "{\"a\":")).await;
    assert_fails(broken, "the model's arguments for `sums__add` are not JSON");
    let endless = studio
        .played(async |model| {
            for _ in 0..2 {
                model.next().await.call_tool("sums__add", "")
            }
        })
        .await;
    assert_fails(endless, "still calls tools after the 2 turns");
    assert_eq!(sums.calls().len(), 1);
}

#[tokio::test]
async fn a_tool_that_is_missing_fails_the_run_unless_the_caller_took_it_away() {
    let studio = Studio::echo().await;
    studio.flow(json!({ "a": { "type": "agent", "tools": ["sums.add"] } })).await;
    assert_fails(ask(&studio.shop, "owl", "hi").await, "the gateway offers it no tool `sums.add`");
    let _sums = studio.sums().await;
    studio
        .shop
        .post("/v1/calls", json!({ "to": "owl", "text": "hi", "terms": { "tools": [] } }))
        .await
        .expect(200);
    assert_eq!(studio.asked()[0].get("tools"), None);
}

#[tokio::test]
async fn a_tool_step_sends_values_as_values_and_its_result_has_parts() {
    let studio = Studio::echo().await;
    let sums = studio.sums().await;
    let result = json!({ "content": [], "structuredContent": { "said": "{{ question }}", "loops": "{{ loops }}" } });
    let step = json!({ "type": "tool", "tool": "sums.add", "arguments": { "result": result }, "next": "b" });
    studio.flow(json!({ "a": step, "b": reply("{{ a.said }}/{{ a.loops }}") })).await;
    assert_eq!(
        answer(&studio.shop, "owl", r#"", "x": "{{ now }}"#).await,
        r#"", "x": "{{ now }}/0"#
    );
    assert_eq!(sums.calls()[0].1["arguments"]["result"]["structuredContent"]["loops"], 0);

    let result = json!({ "isError": true, "content": [{ "type": "text", "text": "overflow" }] });
    studio.publish("bad", json!({ "a": { "type": "tool", "tool": "sums.add", "arguments": { "result": result } } }), json!({})).await;
    assert_fails(
        ask(&studio.operator, "bad", "hi").await,
        "at step `a`: `sums.add` failed: overflow",
    );
    assert!(!ask(&studio.shop, "bad", "hi").await.text.contains("overflow"));
    let narrowed = json!({ "to": "owl", "text": "hi", "terms": { "tools": ["sums.drop"] } });
    assert_fails(studio.shop.post("/v1/calls", narrowed).await, "You have no such tool");
    assert_eq!(
        column(&studio.list("/v1/tool-calls").await.into(), "state"),
        ["refused", "failed", "failed", "succeeded"]
    );
}
