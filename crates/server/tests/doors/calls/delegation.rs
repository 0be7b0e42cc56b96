//! Whom an agent may call, and when.

use serde_json::json;

use super::{Desk, ask, ask_on, assert_denied, call, with};
use crate::support::{TestApp, agent::MockAgent, assert_has};

#[tokio::test]
async fn an_agent_calls_its_delegates_or_by_default_those_below_it() {
    let (app, mock) = (TestApp::start().await, MockAgent::echo().await);
    let callees = [
        ("owl", json!({ "team": "birds" })),
        ("bat", json!({ "capabilities": ["flying"] })),
        ("bee", json!({ "tier": "B" })),
        ("cub", json!({ "org": { "reportsTo": "plain" } })),
    ];
    app.card_put(json!({ "id": "plain" })).await;
    for (id, more) in &callees {
        app.card_put(mock.card(id, more.clone())).await;
    }
    for (card, expected) in [
        (json!({ "id": "plain" }), "cub"),
        (json!({ "id": "plain", "delegates": [] }), ""),
        (json!({ "id": "by-id", "delegates": ["owl", "bee"] }), "owl bee"),
        (json!({ "id": "by-team", "delegates": ["team:birds"] }), "owl"),
        (json!({ "id": "by-skill", "delegates": ["capability:Flying"] }), "bat"),
        (json!({ "id": "anyone", "delegates": ["*"] }), "owl bat bee cub"),
        (json!({ "id": "upper", "tier": "A" }), "bee"),
        (json!({ "id": "lower", "tier": "B" }), ""),
    ] {
        app.card_put(card.clone()).await;
        let (caller, mut reached) =
            (app.user(card["id"].as_str().unwrap(), "agent").await, Vec::new());
        for (id, _) in &callees {
            match call(&caller, ask(id)).await {
                reply if reply.status == 200 => reached.push(*id),
                reply => assert_denied(reply, "`delegates`"),
            }
        }
        assert_eq!(reached.join(" "), expected, "{card}");
    }
    assert_denied(call(&app.user("cardless", "agent").await, ask("owl")).await, "`delegates`");
}

#[tokio::test]
async fn a_chain_has_no_cycle_and_no_more_than_its_depth() {
    let mut desk = Desk::with("[calls]\nmax_depth = 3", "").await;
    for id in ["a", "b", "c", "d"] {
        desk.put(id, json!({ "delegates": ["*"] })).await;
    }
    let (_, a) = desk.begin(desk.shop(), ask("a")).await;
    let (_, b) = desk.begin(desk.under(&a), ask_on("b", json!({ "max_depth": 100 }))).await;
    for id in ["a", "b"] {
        assert_denied(call(&desk.under(&b), ask(id)).await, "already in the chain");
    }
    let (_, c) = desk.begin(desk.under(&b), ask("c")).await;
    assert_denied(call(&desk.under(&c), ask("d")).await, "as deep as its grant allows");

    let (_, leaf) = desk.begin(desk.shop(), ask_on("a", json!({ "max_depth": 0 }))).await;
    assert_denied(call(&desk.under(&leaf), ask("b")).await, "as deep as its grant allows");
}

#[tokio::test]
async fn a_callable_agent_and_its_sub_agents_call_only_under_a_grant_unless_it_is_autonomous() {
    let mut desk = Desk::of_owl(json!({})).await;
    let card = json!({ "delegates": ["owl"], "maySpawn": true });
    let wren = desk.hire("wren", card.clone()).await;
    let chick = desk.app.holder(&wren.post("/v1/spawns", json!({})).await.expect(201));
    for caller in [&wren, &chick] {
        assert_denied(call(caller, ask("owl")).await, "`wren` is not `autonomous`");
    }
    desk.put("wren", with(card, json!({ "autonomous": true }))).await;
    for caller in [wren, chick] {
        desk.answered(caller, ask("owl")).await;
    }
}

#[tokio::test]
async fn an_agents_own_key_takes_up_a_grant_by_the_id_of_a_call_that_it_is_serving() {
    let mut desk = Desk::of_owl(json!({})).await;
    let wren = desk.hire("wren", json!({ "delegates": ["owl"] })).await;
    let other = desk.app.hire(json!({ "id": "magpie", "delegates": ["owl"] })).await;
    let (id, incoming) = desk.begin(desk.shop(), ask("wren")).await;
    let serving = wren.header("x-fleetbook-call-id", &id);

    let made = desk.answered(serving.clone(), ask("owl")).await;
    assert_has(&made, json!({ "parent": id, "chain": ["wren"] }));
    let borrowed = other.header("x-fleetbook-call-id", &id);
    assert_eq!(call(&borrowed, ask("owl")).await.outcome(), "403 grant_ended");
    incoming.answer("hello");
    desk.ended(&id).await;
    assert_eq!(call(&serving, ask("owl")).await.outcome(), "403 grant_ended");
}

#[tokio::test]
async fn a_call_ends_with_the_lease_of_either_end() {
    let mut desk = Desk::of_owl(json!({})).await;
    let boss = desk.app.hire(json!({ "id": "boss", "delegates": ["owl"] })).await;
    for leaver in ["boss", "owl"] {
        let instance = desk.operator.instance_start(leaver).await.expect(201)["instance"].take();
        let (id, incoming) = desk.begin(boss.clone(), ask("owl")).await;
        let path = format!("/v1/agents/{leaver}/instances/{}", instance.as_str().unwrap());
        desk.operator.delete(&path).await.expect(200);
        incoming.hung_up().await;
        let error = format!("cancelled, since the lease of `{leaver}` ended");
        assert_has(&desk.ended(&id).await, json!({ "state": "cancelled", "error": error }));
    }
}
