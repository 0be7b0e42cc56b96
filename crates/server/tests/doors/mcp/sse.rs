//! `/sse` and `/messages`.

use serde_json::json;

use super::{request, verdict};
use crate::support::{TestApp, assert_has, wait_until};

#[tokio::test]
async fn responses_come_down_the_stream() {
    let app = TestApp::with_guests().await;
    let guest = app.anonymous();
    let (mut stream, endpoint) = guest.mcp_stream().await;
    assert!(endpoint.starts_with("/messages/?session_id="), "{endpoint}");
    for (method, params, expected) in [
        (
            "initialize",
            json!({ "protocolVersion": "2024-11-05" }),
            json!({ "result": { "protocolVersion": "2024-11-05" } }),
        ),
        (
            "tools/call",
            json!({ "name": "fleet_whoami" }),
            json!({ "result": { "isError": false } }),
        ),
        ("prompts/list", json!({}), json!({ "id": 7, "error": { "code": -32601 } })),
    ] {
        guest.post(&endpoint, request(method, params)).await.expect(202);
        assert_has(&stream.next().await, expected);
    }
    assert_eq!(verdict(&guest.send("POST", &endpoint, "{").await), "400 -32700");
}

#[tokio::test]
async fn g5_a_session_id_is_no_credential() {
    let app = TestApp::with_guests().await;
    let otter = app.user("otter", "agent").await;
    let (mut stream, endpoint) = otter.mcp_stream().await;
    for other in [app.anonymous(), app.user("otter", "agent").await, app.operator()] {
        let reply = other.post(&endpoint, request("tools/list", json!({}))).await;
        assert_eq!(reply.outcome(), "404 session_not_found");
    }
    otter.post(&endpoint, request("ping", json!({}))).await.expect(202);
    assert_eq!(stream.next().await["result"], json!({}));
}

#[tokio::test]
async fn a_session_ends_when_its_client_hangs_up() {
    let app = TestApp::start().await;
    let (stream, endpoint) = app.operator().mcp_stream().await;
    drop(stream);
    let note = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
    let is_gone = async || app.operator().post(&endpoint, note.clone()).await.status == 404;
    wait_until("the session to end", is_gone).await;
}

#[tokio::test]
async fn s8_the_stream_ends_with_its_key_or_its_server() {
    let mut app = TestApp::start().await;
    let key = app.key_create("otter", "agent").await;
    let (revoked, _) = app.holder(&key).mcp_stream().await;
    let (mut other, endpoint) = app.operator().mcp_stream().await;
    app.key_revoke(&key).await;
    assert!(revoked.rest().await.is_empty());

    app.operator().post(&endpoint, request("ping", json!({}))).await.expect(202);
    assert_eq!(other.next().await["id"], 7);
    app.stop().await;
    assert!(other.rest().await.is_empty());
}

#[tokio::test]
async fn a_client_that_does_not_read_is_refused_and_loses_no_response() {
    let app = TestApp::start().await;
    let (mut stream, endpoint) = app.operator().mcp_stream().await;
    // The id comes back in the response, so the socket's buffers soon fill.
    let ping = json!({ "jsonrpc": "2.0", "id": "x".repeat(256 * 1024), "method": "ping" });
    let (ping, mut accepted) = (ping.to_string(), 0);
    let refusal = loop {
        let reply = app.operator().send("POST", &endpoint, ping.clone()).await;
        if reply.status != 202 || accepted == 500 {
            break reply;
        }
        accepted += 1;
    };
    assert_eq!(refusal.outcome(), "429 limit_reached");
    for _ in 0..accepted {
        assert_eq!(stream.next().await["result"], json!({}));
    }
    app.operator().post(&endpoint, request("ping", json!({}))).await.expect(202);
}
