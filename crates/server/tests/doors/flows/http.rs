//! The `http` step.

use axum::{
    Json,
    http::{Method, StatusCode},
};
use serde_json::json;

use super::{Studio, ask, assert_fails, decide, reply};
use crate::support::{agent::MockAgent, assert_has, column};

#[tokio::test]
async fn a_request_is_recorded_and_carries_a_credential_that_no_step_can_read_back() {
    let (studio, mut shop) = (Studio::echo().await, MockAgent::manual().await);
    studio
        .operator
        .post("/v1/credentials", json!({ "name": "shop", "fields": { "token": "s3cret-value" } }))
        .await
        .expect(201);
    let step = json!({
        "type": "http", "method": "POST", "url": format!("{}/orders/{{{{ question }}}}", shop.url),
        "body": { "who": "{{ question }}" }, "auth": { "type": "bearer", "credential": "shop" }, "next": "b",
    });
    studio.flow(json!({ "a": step, "b": reply("{{ a.id }} {{ a.echo }}") })).await;
    let (done, seen) = tokio::join!(ask(&studio.shop, "owl", "a/b"), async {
        let request = shop.next().await;
        let seen = request.seen.clone();
        request.respond(Json(json!({ "id": 7, "echo": "s3cret-value" })));
        seen
    });
    assert_eq!(done.expect(200)["text"], "7 [REDACTED]");
    assert_eq!(
        (&*seen.path, &seen.body, seen.header("authorization")),
        ("/orders/a%2Fb", &json!({ "who": "a/b" }), Some("Bearer s3cret-value"))
    );
    assert_has(
        &studio.list("/v1/audit?kind=http.sent").await[0],
        json!({ "agent": "owl", "subject": "a", "detail": shop.url }),
    );

    let redirect =
        async { shop.next().await.respond((StatusCode::FOUND, [("location", "/elsewhere")])) };
    assert_fails(
        tokio::join!(ask(&studio.operator, "owl", "x"), redirect).0,
        "its server answered 302: a redirect, which is never followed",
    );
}

#[tokio::test]
async fn the_guard_keeps_a_flow_from_our_own_listener() {
    let studio = Studio::echo().await;
    studio.flow(json!({ "a": { "type": "http", "url": format!("http://{}/health", studio.app.address()) } })).await;
    assert_fails(ask(&studio.operator, "owl", "hi").await, "never dials");
}

#[tokio::test]
async fn policy_can_deny_a_request_or_hold_it_for_a_person() {
    let policy = "[hard_blocks]\nactions = [\"http.delete\"]\n[[acts]]\nmatch = \"http.post\"\nrisk = \"high\"";
    let (studio, shop) =
        (Studio::of(MockAgent::echo().await, "", policy).await, MockAgent::echo().await);
    let step = |method| json!({ "a": { "type": "http", "method": method, "url": shop.url, "body": { "q": "{{ question }}" } } });
    studio.publish("wipe", step("DELETE"), json!({})).await;
    assert_fails(
        ask(&studio.shop, "wipe", "hi").await,
        "`http.delete` is under the fleet's hard block",
    );

    studio.flow(step("POST")).await;
    let mut ends = Vec::new();
    for (question, approve) in [("first", false), ("second", true)] {
        let paused = ask(&studio.shop, "owl", question).await.expect(200);
        assert_eq!((&paused["state"], shop.seen(Method::POST).len()), (&json!("paused"), 0));
        decide(&studio.operator, &paused, json!({ "approve": approve })).await.expect(200);
        ends.push(studio.continuation(&paused).await);
    }
    assert_eq!(column(&ends.into(), "state"), ["failed", "finished"]);
    assert_eq!(
        shop.seen(Method::POST).iter().map(|it| &it.body).collect::<Vec<_>>(),
        [&json!({ "q": "second" })]
    );
}

#[tokio::test]
async fn the_amount_of_a_request_counts_in_its_flows_usage() {
    let policy = "[[acts]]\nmatch = \"http.post\"\nrisk = \"high\"\namount = \"/body/total\"";
    let (studio, shop) =
        (Studio::of(MockAgent::echo().await, "", policy).await, MockAgent::echo().await);
    let step = json!({ "type": "http", "method": "POST", "url": shop.url, "body": { "total": 7 } });
    studio.flow(json!({ "a": step })).await;
    let paused = ask(&studio.shop, "owl", "hi").await.expect(200);
    decide(&studio.operator, &paused, json!({ "approve": true })).await.expect(200);
    assert_eq!(studio.continuation(&paused).await["state"], "finished");
    assert_has(&studio.list("/v1/usage?agent=owl").await[0], json!({ "amount_usd": 7 }));
}
