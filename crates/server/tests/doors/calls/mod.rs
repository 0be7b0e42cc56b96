//! Calls: through the native API and the OpenAI-compatible door.

use axum::http::Method;
use serde_json::json;

use crate::support::{TestApp, agent::MockAgent, assert_has, text};

#[tokio::test]
async fn a_call_is_answered_priced_and_recorded() {
    let app = TestApp::with_settings("[prices]\ntiny = { input = 2, output = 10 }").await;
    let agent = MockAgent::echo().await;
    app.card_put(agent.card("Johnny 5", json!({}))).await;
    let caller = app.user("shop", "caller").await;

    let made =
        caller.post("/v1/calls", json!({ "to": "johnny-5", "text": "hi" })).await.expect(200);
    let expected = json!({ "state": "finished", "agent": "Johnny 5", "caller": "shop", "text": "echo: hi",
        "usage": { "input_tokens": 1000, "output_tokens": 500 }, "cost_usd": 0.007 });
    assert_has(&made, expected.clone());
    assert_has(
        &caller.get(&format!("/v1/executions/{}", text(&made["id"]))).await.expect(200),
        expected,
    );
    assert_eq!(agent.seen(Method::POST)[0].path, "/v1/chat/completions");
    assert_eq!(app.presence("Johnny 5").await, "alive");
}
