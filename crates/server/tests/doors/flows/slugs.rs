//! Replacing an agent under its name.

use serde_json::json;

use super::{Studio, answer, ask, reply};
use crate::support::{agent::MockAgent, text};

#[tokio::test]
async fn a_slug_passes_to_code_and_back_and_no_caller_changes() {
    let (mut studio, code) = (Studio::echo().await, MockAgent::echo().await);
    let flow = studio.flow(json!({ "a": reply("drawn") })).await;
    studio.app.card_put(code.card("owl-in-rust", json!({}))).await;
    let bot = studio.app.hire(json!({ "id": "bot", "delegates": ["owl"] })).await;
    let careful = json!({ "id": "careful", "delegates": ["*"], "authority": { "requiresApprovalFor": ["call.owl"] } });
    let careful = studio.app.hire(careful).await;
    let operator = studio.operator.clone();
    let hand = async |to: &str, slug: &str| {
        operator.post(&format!("/v1/agents/{to}/slug"), json!({ "slug": slug })).await
    };

    assert_eq!(hand("owl-in-rust", "owl").await.expect(200)["slug"], "owl");
    studio.app.restart().await;
    assert_eq!(
        [answer(&studio.shop, "owl", "hi").await, answer(&bot, "owl", "hi").await],
        ["echo: hi"; 2]
    );
    assert_eq!(answer(&studio.shop, "owl-1", "hi").await, "drawn");
    let held = careful
        .post("/v1/calls", json!({ "to": "owl", "text": "hi", "wait": false }))
        .await
        .expect(202);
    assert_eq!(held["state"], "waiting");
    studio
        .shop
        .header("a2a-version", "1.0")
        .get("/a2a/owl/.well-known/agent-card.json")
        .await
        .expect(200);

    hand(&text(&flow["id"]), "owl").await.expect(200);
    assert_eq!(answer(&bot, "owl", "hi").await, "drawn");
    assert_eq!(studio.app.agent("owl-in-rust").await["slug"], "owl-in-rust");
    assert_eq!(ask(&bot, "owl-in-rust", "hi").await.outcome(), "403 denied");
    for (slug, outcome) in [("Not A Slug", "400 invalid_request"), ("stats", "409 slug_taken")] {
        assert_eq!(hand("bot", slug).await.outcome(), outcome);
    }
}

#[tokio::test]
async fn a_stop_by_a_name_that_could_mean_two_agents_is_refused() {
    let (studio, code) = (Studio::echo().await, MockAgent::echo().await);
    let former = text(&studio.flow(json!({ "a": reply("drawn") })).await["id"]);
    let heir = text(&studio.app.card_put(code.card("owl-in-rust", json!({}))).await["uuid"]);
    let operator = &studio.operator;
    operator.post("/v1/agents/owl-in-rust/slug", json!({ "slug": "owl" })).await.expect(200);
    let stop = async |scope: &str, target: &str| {
        operator.post("/v1/switches", json!({ "scope": scope, "target": target })).await
    };
    let enable = async |name: &str, enabled: bool| {
        operator.put(&format!("/v1/agents/{name}/standing"), json!({ "enabled": enabled })).await
    };

    for refused in
        [stop("agent", "owl").await, stop("subtree", "owl").await, enable("owl", false).await]
    {
        assert_eq!(refused.outcome(), "409 ambiguous_name");
        assert!(
            text(&refused.body["detail"])
                .contains(&format!("{former} for the first, or {heir} for the second"))
        );
    }
    assert_eq!(enable("owl-1", false).await.expect(200)["id"], "owl");
    assert_eq!(answer(&studio.shop, "owl", "hi").await, "echo: hi");
    assert_eq!(enable("owl", true).await.expect(200)["uuid"], former);

    let posing = operator.post("/v1/agents", json!({ "id": heir })).await;
    assert_eq!(posing.outcome(), "409 name_reserved");
    assert_eq!(stop("agent", &heir).await.expect(200)["target"], "owl-in-rust");
    assert_eq!(ask(&studio.shop, "owl", "hi").await.outcome(), "403 denied");
    assert_eq!(answer(&studio.shop, "owl-1", "hi").await, "drawn");
}
