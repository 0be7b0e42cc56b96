//! A tool that waits ends with its client's interest, and with the server.

use serde_json::{Value, json};
use tokio::task::JoinHandle;

use super::{request, verdict};
use crate::support::{Client, Reply, TestApp, wait_until};

fn long_wait() -> Value {
    request(
        "tools/call",
        json!({ "name": "fleet_claim_next", "arguments": { "wait_seconds": 300 } }),
    )
}

fn cancellation() -> Value {
    json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": 7 } })
}

fn start_waiting(client: &Client) -> JoinHandle<Reply> {
    let client = client.clone();
    tokio::spawn(async move { client.post("/mcp", long_wait()).await })
}

/// Each waiting call watches the events.
async fn until_waiting(app: &TestApp, count: u64) {
    let is_so = async || app.metric("fleetbook_event_watchers").await == count;
    wait_until(&format!("{count} waiting calls"), is_so).await;
}

async fn in_session(client: &Client) -> Client {
    let opened = client.rpc("initialize", json!({ "protocolVersion": "2025-06-18" })).await;
    client.header("mcp-session-id", opened.header("mcp-session-id"))
}

#[tokio::test]
async fn hanging_up_ends_the_wait() {
    let app = TestApp::start().await;
    let otter = app.user("otter", "agent").await;
    let call = start_waiting(&otter);
    let (stream, endpoint) = otter.mcp_stream().await;
    otter.post(&endpoint, long_wait()).await.expect(202);
    until_waiting(&app, 2).await;
    call.abort();
    until_waiting(&app, 1).await;
    drop(stream);
    until_waiting(&app, 0).await;
}

#[tokio::test]
async fn g5_a_cancellation_reaches_only_its_own_session_under_its_own_key() {
    let app = TestApp::start().await;
    let otter = app.user("otter", "agent").await;
    let (first, second) = (in_session(&otter).await, in_session(&otter).await);
    let (cancelled, kept) = (start_waiting(&first), start_waiting(&second));
    until_waiting(&app, 2).await;
    for sender in [&otter, &second.key(app.operator_key()), &first] {
        sender.post("/mcp", cancellation()).await.expect(202);
    }
    let reply = cancelled.await.unwrap();
    assert_eq!((reply.status, reply.header("content-type")), (200, "text/event-stream"));

    otter.tool("lithos_task_create", json!({ "title": "Fish" })).await;
    let claimed = &kept.await.unwrap().body["result"]["structuredContent"];
    assert_eq!(claimed["task"]["title"], "Fish");
}

#[tokio::test]
async fn on_a_stream_a_wait_holds_up_nothing_and_a_cancelled_one_is_never_answered() {
    let app = TestApp::start().await;
    let otter = app.user("otter", "agent").await;
    let (mut stream, endpoint) = otter.mcp_stream().await;
    let ping = json!({ "jsonrpc": "2.0", "id": "ping", "method": "ping" });
    for (message, waiting) in [(long_wait(), 1), (cancellation(), 0)] {
        otter.post(&endpoint, message).await.expect(202);
        until_waiting(&app, waiting).await;
        otter.post(&endpoint, ping.clone()).await.expect(202);
        assert_eq!(stream.next().await["id"], "ping");
    }
}

#[tokio::test]
async fn a_server_that_stops_tells_those_who_wait() {
    let mut app = TestApp::start().await;
    let call = start_waiting(&app.user("otter", "agent").await);
    until_waiting(&app, 1).await;
    app.stop().await;
    assert_eq!(verdict(&call.await.unwrap()), "503 -32603");
}

#[tokio::test]
async fn s8_a_wait_ends_with_its_key() {
    let app = TestApp::start().await;
    let key = app.key_create("otter", "agent").await;
    let call = start_waiting(&app.holder(&key));
    until_waiting(&app, 1).await;
    app.key_revoke(&key).await;
    assert_eq!(call.await.unwrap().body["result"]["structuredContent"]["code"], "key_invalid");
}
