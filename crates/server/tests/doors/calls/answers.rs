//! What a caller is told, through each door.

use axum::{
    Json,
    http::{Method, StatusCode},
};
use serde_json::json;

use super::{Desk, ask, ask_on, call, chat, with};
use crate::support::{Setup, TestApp, agent::MockAgent, assert_has, column, text};

#[tokio::test]
async fn a_call_is_answered_priced_and_recorded() {
    let app = TestApp::with_settings("[prices]\ntiny = { input = 2, output = 10 }").await;
    let agent = MockAgent::echo().await;
    app.card_put(agent.card("Johnny 5", json!({}))).await;
    let caller = app.user("shop", "caller").await;

    let made = call(&caller, ask("johnny-5")).await.expect(200);
    let expected = json!({ "state": "finished", "agent": "Johnny 5", "caller": "shop", "text": "echo: hi",
        "usage": { "input_tokens": 1000, "output_tokens": 500 }, "cost_usd": 0.007 });
    assert_has(&made, expected.clone());
    let path = format!("/v1/executions/{}", text(&made["id"]));
    assert_has(&caller.get(&path).await.expect(200), expected);
    assert_eq!(agent.seen(Method::POST)[0].path, "/v1/chat/completions");
    assert_eq!(app.presence("Johnny 5").await, "alive");
}

#[tokio::test]
async fn the_openai_door_lists_callable_agents_and_sends_the_cards_model() {
    let (app, agent) = (TestApp::start().await, MockAgent::echo().await);
    app.card_put(agent.card("owl", json!({ "runtime": { "model": "tiny" } }))).await;
    app.card_put(json!({ "id": "mute" })).await;
    let shop = app.user("shop", "caller").await;

    assert_eq!(column(&shop.get("/v1/models").await.expect(200)["data"], "id"), ["owl"]);
    assert_eq!(shop.get("/v1/models/mute").await.outcome(), "404 model_not_found");
    let reply = shop.post("/v1/chat/completions", with(chat("owl"), json!({ "seed": 7 }))).await;
    assert_eq!(reply.expect(200)["choices"][0]["message"]["content"], "echo: hi");
    assert_has(&agent.seen(Method::POST)[0].body, json!({ "model": "tiny", "seed": 7 }));
    let path = format!("/v1/executions/{}", reply.header("x-fleetbook-call-id"));
    assert_eq!(shop.get(&path).await.expect(200)["door"], "openai");
}

#[tokio::test]
async fn a_call_that_cannot_be_made_has_its_status_in_each_doors_words() {
    let desk = Desk::of_owl(json!({})).await;
    desk.app.card_put(json!({ "id": "mute" })).await;
    desk.put("off", json!({})).await;
    desk.operator.put("/v1/agents/off/standing", json!({ "enabled": false })).await.expect(200);

    for (to, native, openai) in [
        ("nobody", "404 agent_not_found", "404 model_not_found"),
        ("capability:flying", "404 nobody_capable", "404 nobody_capable"),
        ("mute", "409 no_endpoint", "409 no_endpoint"),
        ("off", "409 agent_disabled", "409 agent_disabled"),
    ] {
        assert_eq!(call(&desk.shop, ask(to)).await.outcome(), native);
        let streamed = with(chat(to), json!({ "stream": true }));
        let reply = desk.shop.post("/v1/chat/completions", streamed).await;
        assert_eq!((&*reply.outcome(), reply.header("x-should-retry")), (openai, "false"));
        assert!(reply.body["error"]["message"].is_string());
    }
    for order in [
        json!({ "to": "owl" }),
        with(ask("owl"), json!({ "messages": [{ "role": "user", "content": "hi" }] })),
        with(ask("owl"), json!({ "stream": true, "wait": false })),
        ask_on("owl", json!({ "max_dollars": 1 })),
        ask_on("owl", json!({ "amount_usd": -1 })),
    ] {
        assert_eq!(call(&desk.shop, order).await.outcome(), "400 invalid_request");
    }
    let garbled = desk.shop.header("x-fleetbook-terms", "{");
    assert_eq!(
        garbled.post("/v1/chat/completions", chat("owl")).await.outcome(),
        "400 invalid_header"
    );
    assert_eq!(desk.calls_seen(), 0);
}

#[tokio::test]
async fn an_agents_400_or_429_reaches_the_caller_and_its_other_failures_are_502() {
    let mut desk = Desk::of_owl(json!({})).await;
    for (status, expected) in [
        (400, "400 agent_refused"),
        (429, "429 agent_refused"),
        (401, "502 agent_failed"),
        (404, "502 agent_failed"),
        (500, "502 agent_failed"),
        (200, "502 agent_failed"),
    ] {
        let code = StatusCode::from_u16(status).unwrap();
        let error = json!({ "error": { "message": "no", "code": "too_long" } });
        let response = (code, [("retry-after", "7")], Json(error));
        let reply = desk.served(desk.shop(), ask("owl"), |it| it.respond(response)).await;
        assert_eq!(reply.outcome(), expected, "{status}");
        assert_eq!(reply.body["agent_code"] == "too_long", ![200, 401].contains(&status));
        assert!(status != 429 || reply.header("retry-after") == "7");
        assert_eq!(desk.ended(&text(&reply.body["execution"])).await["state"], "failed");
    }
    let page = desk.served(desk.shop(), ask("owl"), |it| it.respond("<html>")).await;
    assert_eq!(page.outcome(), "502 agent_failed");
    assert_eq!(desk.calls_seen(), 7);
}

#[tokio::test]
async fn a_capability_goes_to_the_least_busy_live_agent_that_the_caller_may_call() {
    let mut desk = Desk::start().await;
    for id in ["unseen", "owl", "wren"] {
        desk.put(id, json!({ "capabilities": ["Flying"] })).await;
    }
    desk.app.beat("owl", json!({})).await;
    desk.app.beat("wren", json!({})).await;
    let (first, _held) = desk.begin(desk.shop(), ask("capability:flying")).await;
    let busy =
        desk.operator.get(&format!("/v1/executions/{first}")).await.expect(200)["agent"].take();
    let other = desk.answered(desk.shop(), ask("capability:flying")).await["agent"].take();
    assert!(busy != other && busy != "unseen" && other != "unseen", "{busy} and {other}");

    let boss = desk.app.hire(json!({ "id": "boss", "delegates": [busy] })).await;
    assert_eq!(desk.answered(boss, ask("capability:flying")).await["agent"], busy);
}

#[tokio::test]
async fn a_call_activates_a_library_agent_unless_it_is_denied() {
    let agent = MockAgent::echo().await;
    let files = vec![("library/newt.json", agent.card("newt", json!({})).to_string())];
    let app = Setup { files, ..Setup::default() }.start().await;
    let stranger = app.hire(json!({ "id": "magpie" })).await;

    assert_eq!(call(&stranger, ask("newt")).await.outcome(), "403 denied");
    assert_eq!(app.find("").await, ["magpie"]);
    assert_eq!(call(&app.operator(), ask("newt")).await.expect(200)["text"], "echo: hi");
    assert_eq!(app.find("").await, ["magpie", "newt"]);
    assert_eq!(
        app.operator().get("/v1/audit/verification").await.expect(200)["fault"],
        json!(null)
    );

    app.operator().put("/v1/agents/newt/standing", json!({ "enabled": false })).await.expect(200);
    assert_eq!(call(&app.operator(), ask("newt")).await.outcome(), "409 agent_disabled");
}
