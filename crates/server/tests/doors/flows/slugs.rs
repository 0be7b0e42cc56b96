//! Replacing an agent under its name.

use serde_json::json;

use super::{Studio, answer, ask, reply};
use crate::support::{START, TestApp, agent::MockAgent, column, text};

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
    assert_eq!(enable("owl", true).await.outcome(), "409 ambiguous_name");

    let posing = operator.post("/v1/agents", json!({ "id": heir })).await;
    assert_eq!(posing.outcome(), "409 name_reserved");
    assert_eq!(stop("agent", &heir).await.expect(200)["target"], "owl-in-rust");
    assert_eq!(ask(&studio.shop, "owl", "hi").await.outcome(), "403 denied");
    assert_eq!(answer(&studio.shop, "owl-1", "hi").await, "drawn");
}

#[tokio::test]
async fn no_door_guesses_which_of_two_flows_is_to_be_changed() {
    let studio = Studio::echo().await;
    let (operator, steps) = (&studio.operator, json!({ "a": reply("drawn") }));
    let former = text(&studio.flow(steps.clone()).await["id"]);
    let heir = text(&studio.flow(steps).await["id"]);
    operator.post(&format!("/v1/agents/{heir}/slug"), json!({ "slug": "owl" })).await.expect(200);
    let cursor = studio.app.cursor().await;

    let off = json!({ "enabled": false });
    for refused in [
        operator.delete("/v1/flows/owl").await,
        operator.post("/v1/flows/owl/publish", json!({})).await,
        operator.post("/v1/flows/owl/rollback", json!({ "version": 1 })).await,
        operator.get("/v1/flows/owl").await,
        operator.delete("/api/v1/agentflows/owl").await,
        operator.delete("/api/v1/agents/owl").await,
        operator.put("/api/v1/agents/owl", off.clone()).await,
        operator.send("PATCH", "/api/v1/agents/owl/toggle", off.to_string()).await,
        operator.post("/api/v1/agents/owl/regenerate-callback-token", json!({})).await,
    ] {
        assert_eq!(refused.status, 409, "{}", refused.text);
        assert!(refused.text.contains(&format!("{former} for the first, or {heir} for")));
    }
    assert_eq!(studio.app.cursor().await, cursor);
    operator.delete(&format!("/v1/flows/{former}")).await.expect(204);
    assert_eq!(operator.get("/v1/flows/owl").await.expect(200)["id"], heir);
}

#[tokio::test]
async fn each_step_of_containment_takes_the_name_that_the_stop_took() {
    let app = TestApp::start().await;
    let (former, heir) = (json!({ "id": "owl" }), json!({ "id": "owl-2" }));
    let (former, heir, operator) = (app.hire(former).await, app.hire(heir).await, app.operator());
    let handed = operator.post("/v1/agents/owl-2/slug", json!({ "slug": "owl" })).await;
    let uuid = text(&handed.expect(200)["uuid"]);
    let rotate = async |name: &str| {
        operator.post(&format!("/v1/agents/{name}/key/rotation"), json!({})).await
    };
    let radius =
        async |name: &str| operator.get(&format!("/v1/agents/{name}/radius?since={START}")).await;
    for refused in [rotate("owl").await, radius("owl").await] {
        assert_eq!(refused.outcome(), "409 ambiguous_name");
    }

    for (name, id) in [(&*uuid, "owl-2"), ("owl-1", "owl")] {
        let key = json!({ "scope": "agent", "target": name });
        operator
            .post("/v1/switches", json!({ "scope": "subtree", "target": name }))
            .await
            .expect(200);
        operator.post("/v1/switches", key.clone()).await.expect(200);
        assert_eq!(radius(name).await.expect(200)["agent"], id);
        let listed = operator.get(&format!("/v1/switches?scope=agent&target={name}")).await;
        assert_eq!(column(&listed.expect(200)["items"], "target"), [id]);
        assert_eq!(operator.post("/v1/switches/resume", key).await.expect(200)["target"], id);
    }
    let by_id = json!({ "scope": "subtree", "target": "owl" });
    assert_eq!(operator.post("/v1/switches/resume", by_id).await.expect(200)["target"], "owl");
    assert_eq!(operator.get("/v1/switches?target=owl").await.outcome(), "400 invalid_request");

    rotate(&uuid).await.expect(201);
    assert_eq!(heir.get("/v1/agents").await.status, 401);
    former.post("/v1/messages", json!({ "subtype": "report.daily" })).await.expect(202);
    operator.delete("/v1/agents/owl/card").await.expect(200);
    operator.delete("/v1/agents/owl").await.expect(200);
    assert_eq!(radius("owl").await.expect(200)["agent"], "owl");
}

#[tokio::test]
async fn no_slug_takes_over_another_agents_uuid() {
    let app = TestApp::start().await;
    let uuid = text(&app.register("plain").await["uuid"]);
    assert_ne!(app.card_put(json!({ "id": uuid.replace('-', "_") })).await["slug"], uuid);

    let stop =
        app.operator().post("/v1/switches", json!({ "scope": "agent", "target": uuid })).await;
    assert_eq!(stop.expect(200)["target"], "plain");
}
