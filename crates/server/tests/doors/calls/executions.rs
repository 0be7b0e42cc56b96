//! Who sees a call's record, what it holds, and sending it again.

use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use super::{Desk, ask, ask_on, assert_denied, call, cancel, with};
use crate::support::{
    Client, TestApp, agent::MockAgent, assert_has, column, millis, seconds, text,
};

async fn ids(reader: &Client, path: &str) -> Vec<String> {
    column(&reader.get(path).await.expect(200)["items"], "id")
}

#[tokio::test]
async fn s1_a_call_is_shown_to_its_two_ends_and_to_those_who_oversee() {
    let mut desk = Desk::start().await;
    let owl = desk.hire("owl", json!({})).await;
    let (id, _running) = desk.begin(desk.shop(), ask("owl")).await;
    let (viewer, namesake) =
        (desk.app.user("eye", "viewer").await, desk.app.user("shop", "caller").await);
    let stranger = desk.app.hire(json!({ "id": "magpie", "delegates": ["*"] })).await;
    for reader in [&desk.shop, &owl, &viewer] {
        assert_eq!(ids(reader, "/v1/executions").await, [&*id]);
        reader.get(&format!("/v1/executions/{id}")).await.expect(200);
    }
    for other in [namesake, stranger] {
        assert!(ids(&other, "/v1/executions").await.is_empty());
        for (method, end) in
            [("GET", ""), ("GET", "/tree"), ("POST", "/cancel"), ("POST", "/replay")]
        {
            let reply = other.send(method, &format!("/v1/executions/{id}{end}"), "").await;
            assert_eq!(reply.outcome(), "404 execution_not_found", "{end}");
        }
    }
    assert_eq!(cancel(&owl, &id).await.expect(200)["state"], "cancelled");
    assert_eq!(cancel(&owl, &id).await.outcome(), "409 call_over");

    desk.operator.delete("/v1/agents/owl/card").await.expect(200);
    desk.operator.delete("/v1/agents/owl").await;
    let successor = desk.hire("owl", json!({})).await;
    assert!(ids(&successor, "/v1/executions").await.is_empty());
}

#[tokio::test]
async fn a_chain_is_one_trace_one_tree_and_a_step_of_its_parent() {
    let mut desk = Desk::start().await;
    for id in ["a", "b", "c"] {
        desk.put(id, json!({ "delegates": ["*"] })).await;
    }
    let (trace, span) = ("1".repeat(32), "2".repeat(16));
    let traced = desk
        .shop
        .header("traceparent", &format!("00-{trace}-{span}-00"))
        .header("tracestate", "k=v");
    let (root, a) = desk.begin(traced, with(ask("a"), json!({ "session": "talk" }))).await;
    let (middle, b) = desk.begin(desk.under(&a), ask("b")).await;
    let sibling = text(&desk.answered(desk.under(&a), ask("c")).await["id"]);
    let leaf = text(&desk.answered(desk.under(&b), ask("c")).await["id"]);

    let mut spans = std::collections::HashSet::from([span]);
    for seen in desk.mock.seen(axum::http::Method::POST) {
        let parts: Vec<_> = seen.header("traceparent").unwrap().split('-').collect();
        assert_eq!((parts[1], parts[3], seen.header("tracestate")), (&*trace, "00", Some("k=v")));
        assert!(spans.insert(parts[2].to_owned()));
    }
    desk.app.clock.jump(millis(250));
    a.answer("hello");
    let ended = desk.ended(&root).await;
    assert_has(&ended, json!({ "trace_id": trace, "duration_ms": 250 }));
    assert_eq!(
        column(&ended["steps"], "name"),
        ["judged", "sent", "delegated", "delegated", "finished"]
    );

    let tree = async |id: &str| ids(&desk.operator, &format!("/v1/executions/{id}/tree")).await;
    assert_eq!(tree(&root).await, [&*root, &middle, &sibling, &leaf]);
    assert_eq!(tree(&middle).await, [&*middle, &leaf]);
    for (query, expected) in [
        ("agent=c", vec![&*leaf, &sibling]),
        ("state=cancelled", vec![&middle]),
        ("session=talk", vec![&root]),
    ] {
        assert_eq!(ids(&desk.operator, &format!("/v1/executions?{query}")).await, expected);
    }
    let (mut paged, mut query) = (Vec::new(), String::new());
    loop {
        let page =
            desk.shop.get(&format!("/v1/executions/{root}/tree?limit=1{query}")).await.expect(200);
        paged.extend(column(&page["items"], "id"));
        let Value::String(next) = &page["next"] else { break };
        query = format!("&cursor={next}");
    }
    assert_eq!(paged, tree(&root).await);
}

#[tokio::test]
async fn a_replay_is_a_new_call_through_the_gate_and_is_compared() {
    let mut desk = Desk::of_owl(json!({})).await;
    desk.put("wren", json!({ "budget": { "usdPerDay": 8 } })).await;
    let first = desk.answered(desk.shop(), ask_on("owl", json!({ "amount_usd": 4 }))).await;
    let path = format!("/v1/executions/{}/replay", text(&first["id"]));
    let (reply, ()) = tokio::join!(desk.shop.post(&path, json!({ "to": "wren" })), async {
        let incoming = desk.mock.next().await;
        assert_eq!(incoming.seen.body["messages"][0]["content"], "hi");
        incoming.answer("goodbye");
    });
    let comparison = reply.expect(200);
    let expected = json!({ "is_same_text": false, "tokens_change": 0, "cost_change_usd": 0.0,
        "replay": { "agent": "wren", "replay_of": first["id"], "charged": { "usd": 6 } } });
    assert_has(&comparison, expected);
    assert!(text(&comparison["diff"]).contains("-hello\n+goodbye"));
    let again = format!("/v1/executions/{}/comparison", text(&comparison["replay"]["id"]));
    assert_eq!(desk.shop.get(&again).await.expect(200), comparison);
    assert_denied(desk.shop.post(&path, json!({ "to": "wren" })).await, "cannot cover");
}

#[tokio::test]
async fn old_executions_are_dropped_but_not_an_open_one_nor_their_sums() {
    let mut desk = Desk::with("[calls]\nkeep = 100", "").await;
    let quick = MockAgent::echo().await;
    desk.put("slow", json!({})).await;
    desk.app.card_put(quick.card("quick", json!({}))).await;
    let (open, _running) = desk.begin(desk.shop(), ask("slow")).await;
    for _ in 0..103 {
        call(&desk.shop, ask("quick")).await.expect(200);
    }
    desk.app.advance(seconds(30)).await;
    let kept = ids(&desk.operator, "/v1/executions?limit=1000").await;
    assert_eq!((kept.len(), kept.last()), (101, Some(&open)));
    assert_eq!(desk.list("/v1/usage?agent=quick").await[0]["calls"], 103);
}

#[tokio::test]
async fn exactly_the_newest_executions_are_kept_when_they_are_counted_in_strides() {
    let mut app = TestApp::with_settings("[calls]\nkeep = 150").await;
    let agent = MockAgent::echo().await;
    app.card_put(agent.card("owl", json!({}))).await;
    let operator = app.operator();
    // The oldest kept is before the first stride's end, next to it on each side, and past it.
    for count in [1000, 60, 89, 1, 1] {
        let calls = (0..count).map(|_| call(&operator, json!({ "to": "owl", "text": "hi" })));
        stream::iter(calls).buffer_unordered(8).map(|it| it.expect(200)).count().await;
        let newest = ids(&operator, "/v1/executions?limit=150").await;
        app.advance(seconds(30)).await;
        assert_eq!(ids(&operator, "/v1/executions?limit=1000").await, newest, "{count} more");
    }
}

#[tokio::test]
async fn old_executions_are_dropped_once_their_bodies_pass_the_limit() {
    let mut app = TestApp::with_settings("[calls]\nkeep_mib = 1").await;
    let agent = MockAgent::echo().await;
    app.card_put(agent.card("owl", json!({}))).await;
    let mut made = Vec::new();
    for _ in 0..5 {
        let request = json!({ "to": "owl", "text": "a".repeat(200_000) });
        made.insert(0, text(&call(&app.operator(), request).await.expect(200)["id"]));
    }
    assert_eq!(ids(&app.operator(), "/v1/executions").await, made);
    app.advance(seconds(30)).await;
    assert_eq!(ids(&app.operator(), "/v1/executions").await, made[..2]);
}

#[tokio::test]
async fn a3_a_key_in_a_prompt_or_an_answer_is_not_stored() {
    let (app, agent) = (TestApp::start().await, MockAgent::echo().await);
    app.card_put(agent.card("owl", json!({}))).await;
    let made = call(&app.operator(), json!({ "to": "owl", "text": app.operator_key() })).await;
    let path = format!("/v1/executions/{}", text(&made.expect(200)["id"]));
    let stored = app.operator().get(&path).await;
    assert_eq!(stored.body["text"], "echo: fbk_[REDACTED]");
    assert!(!stored.text.contains(app.operator_key()));
}
