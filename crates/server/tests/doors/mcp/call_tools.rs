//! `fleet_call` and `fleet_execution`, and the metrics of calls.

use axum::http::StatusCode;
use serde_json::json;

use crate::support::{TestApp, agent::MockAgent, assert_has, wait_until};

#[tokio::test]
async fn a_call_gives_its_answer_or_a_handle_and_is_counted() {
    let app = TestApp::with_settings("[prices]\ntiny = { input = 1000, output = 2000 }").await;
    let agent = MockAgent::echo().await;
    app.card_put(agent.card("otter", json!({ "capabilities": ["fishing"] }))).await;
    let shop = app.user("shop", "caller").await;

    let answered = shop.tool("fleet_call", json!({ "to": "otter", "text": "hi" })).await;
    assert_has(&answered, json!({ "state": "finished", "text": "echo: hi", "cost_usd": 2 }));
    let later = json!({ "to": "capability:fishing", "text": "later", "wait": false });
    let handle = shop.tool("fleet_call", later).await;
    assert_has(&handle, json!({ "state": "running", "agent": "otter", "text": null }));
    let following = json!({ "execution": handle["execution"], "wait_seconds": 300 });
    assert_eq!(shop.tool("fleet_execution", following).await["text"], "echo: later");

    for (name, value) in [
        (r#"fleetbook_calls_total{state="finished"}"#, 2),
        (r#"fleetbook_calls_total{state="failed"}"#, 0),
        (r#"fleetbook_call_tokens_total{type="output"}"#, 1000),
        ("fleetbook_call_cost_usd_total", 4),
    ] {
        wait_until(name, async || app.metric(name).await == value).await;
    }
}

#[tokio::test]
async fn a_failure_names_its_execution_and_a_misspelt_term_is_refused() {
    let (app, mut agent) = (TestApp::start().await, MockAgent::manual().await);
    app.card_put(agent.card("otter", json!({}))).await;
    let shop = app.user("shop", "caller").await;
    let call = async |terms| {
        let arguments = json!({ "to": "otter", "text": "hi", "terms": terms });
        let params = json!({ "name": "fleet_call", "arguments": arguments });
        let result = shop.rpc("tools/call", params).await.body["result"].clone();
        assert_eq!(result["isError"], true);
        result["structuredContent"].clone()
    };
    assert_eq!(call(json!({ "max_dollars": 1 })).await["code"], "invalid_request");
    let failing = async { agent.next().await.respond(StatusCode::INTERNAL_SERVER_ERROR) };
    let (failed, ()) = tokio::join!(call(json!({ "max_usd": 1 })), failing);
    let record = shop.tool("fleet_execution", json!({ "execution": failed["execution"] })).await;
    assert_eq!(record["state"], "failed");
}

#[tokio::test]
async fn cancelling_the_request_cancels_the_call() {
    let (app, mut agent) = (TestApp::start().await, MockAgent::manual().await);
    app.card_put(agent.card("otter", json!({}))).await;
    let shop = app.user("shop", "caller").await;
    let (_stream, endpoint) = shop.mcp_stream().await;
    let params = json!({ "name": "fleet_call", "arguments": { "to": "otter", "text": "hi" } });
    let request = json!({ "jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": params });
    shop.post(&endpoint, request).await.expect(202);
    let incoming = agent.next().await;

    let (method, params) = ("notifications/cancelled", json!({ "requestId": 7 }));
    let cancellation = json!({ "jsonrpc": "2.0", "method": method, "params": params });
    shop.post(&endpoint, cancellation).await.expect(202);
    incoming.hung_up().await;
    let state = async || shop.get("/v1/executions").await.expect(200)["items"][0]["state"].clone();
    wait_until("the call to be cancelled", async || state().await == "cancelled").await;
}
