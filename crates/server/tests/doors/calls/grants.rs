//! A grant only takes away, and ends with its call.

use serde_json::{Value, json};

use super::{Desk, ask, ask_on, assert_denied, call, detach};
use crate::support::{assert_has, text};

fn mighty() -> Value {
    json!({ "delegates": ["*"], "maySpawn": true, "authority": {
        "maxAutonomousDollars": 1000, "maxRiskTier": "critical", "canModify": ["ledger"] } })
}

#[tokio::test]
async fn s7_calls_and_messages_under_a_grant_have_no_more_than_any_caller_above() {
    let mut desk = Desk::start().await;
    let authority = json!({ "maxAutonomousDollars": 10, "maxRiskTier": "medium",
        "cannotModify": ["ledger"], "requiresApprovalFor": ["launch"] });
    let boss =
        desk.app.hire(json!({ "id": "boss", "delegates": ["*"], "authority": authority })).await;
    desk.put("a", mighty()).await;
    let own_key = desk.hire("b", mighty()).await;
    desk.put("c", mighty()).await;
    let (_, a) = desk.begin(boss, ask_on("a", json!({ "timeout_ms": 60_000 }))).await;
    let claims = json!({ "max_usd": 999, "max_risk": "critical", "timeout_ms": 3_600_000 });
    let (id, b) = desk.begin(desk.under(&a), ask_on("b", claims)).await;

    let grant = json!({ "chain": ["boss", "a"], "max_usd": 10, "max_risk": "medium",
        "deadline": "2031-03-04T09:01:00.000Z" });
    let execution = desk.operator.get(&format!("/v1/executions/{id}")).await.expect(200);
    assert_has(&execution["grant"], grant);
    for b in [desk.under(&b), own_key.header("x-fleetbook-call-id", &id)] {
        let send = async |more| {
            b.post("/v1/messages", super::with(json!({ "subtype": "note" }), more)).await
        };
        assert_eq!(send(json!({ "amount_usd": 10 })).await.expect(202)["outcome"], "delivered");
        for act in
            [json!({ "amount_usd": 11 }), json!({ "risk": "high" }), json!({ "action": "launch" })]
        {
            assert_eq!(send(act.clone()).await.expect(202)["outcome"], "escalated", "{act}");
            assert_eq!(detach(&b, ask_on("c", act)).await["state"], "waiting");
        }
        let act = json!({ "modifies": ["ledger"] });
        assert_denied(send(act.clone()).await, "under this call's grant");
        assert_denied(call(&b, ask_on("c", act)).await, "under this call's grant");
    }
    assert_eq!(desk.calls_seen(), 2);
}

#[tokio::test]
async fn s7_a_token_makes_no_key_and_ends_with_its_call_as_do_the_calls_below() {
    let mut desk = Desk::of_owl(mighty()).await;
    desk.put("wren", json!({})).await;
    let (id, owl) = desk.begin(desk.shop(), ask("owl")).await;
    let token = desk.under(&owl);
    assert_eq!(token.post("/v1/spawns", json!({})).await.outcome(), "403 grant_makes_no_key");
    assert_eq!(token.instance_start("owl").await.outcome(), "403 grant_makes_no_key");
    let sign_in = json!({ "token": owl.seen.grant() });
    assert_eq!(desk.app.anonymous().post("/v1/session", sign_in).await.status, 401);
    let forged = format!("fbk_{}{}", id.replace('-', ""), "0".repeat(32));
    assert_eq!(desk.app.anonymous().key(&forged).get("/v1/agents").await.status, 401);

    let (below, wren) = desk.begin(token.clone(), ask("wren")).await;
    owl.answer("hello");
    wren.hung_up().await;
    assert!(text(&desk.ended(&below).await["error"]).contains("the call above it has ended"));
    assert_eq!(token.get("/v1/agents").await.outcome(), "401 key_invalid");
}
