//! MCP's streams and sessions, which live at one replica and are reached through any.

use serde_json::json;

use super::{at_each, three};
use crate::{
    mcp::request,
    support::{
        tool_server::{MockTools, tool},
        wait_until,
    },
};

#[tokio::test]
async fn a_post_to_any_replica_is_answered_down_the_stream_at_another() {
    let app = three().start().await;
    let replicas = at_each(&app, &app.user("otter", "agent").await);
    let (mut stream, endpoint) = replicas[1].mcp_stream().await;
    for replica in &replicas {
        replica.post(&endpoint, request("ping", json!({}))).await.expect(202);
        assert_eq!(stream.next().await["result"], json!({}));
    }
    for other in at_each(&app, &app.operator()) {
        let reply = other.post(&endpoint, request("ping", json!({}))).await;
        assert_eq!(reply.outcome(), "404 session_not_found");
    }
}

#[tokio::test]
async fn a_relayed_session_is_found_through_any_replica_until_its_own_has_gone() {
    let (mut app, mock) = (three().start().await, MockTools::start([tool("add")]).await);
    mock.register(&app, "sums", json!({})).await;
    let clerk = app.hire(json!({ "id": "clerk", "allowedTools": ["sums.*"] })).await;
    let (path, opening) = ("/mcp/servers/sums", json!({ "protocolVersion": "2025-06-18" }));
    let opened = clerk.at(app.address()).post(path, request("initialize", opening)).await;
    let clerk = clerk.header("mcp-session-id", opened.header("mcp-session-id"));
    let list = async || clerk.post(path, request("tools/list", json!({}))).await;
    for _ in 0..3 {
        assert_eq!(list().await.expect(200)["result"]["tools"][0]["name"], "add");
    }
    app.stop_first().await;
    assert_eq!(list().await.outcome(), "404 session_not_found");
}

#[tokio::test]
async fn a_cancellation_reaches_a_wait_at_another_replica() {
    let app = three().start().await;
    let otter = app.hire(json!({ "id": "otter" })).await.header("mcp-session-id", &"7".repeat(32));
    let [first, second, _] = at_each(&app, &otter);
    let wait = request(
        "tools/call",
        json!({ "name": "fleet_claim_next", "arguments": { "wait_seconds": 300 } }),
    );
    let cancel = json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": wait["id"] } });
    let (reply, ()) = tokio::join!(first.post("/mcp", wait), async {
        wait_until("the wait begins", async || app.presence("otter").await == "alive").await;
        second.post("/mcp", cancel).await.expect(202);
    });
    assert_eq!(reply.text, "");
}
