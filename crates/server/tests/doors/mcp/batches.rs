//! The batches of 2025-03-26.

use serde_json::{Value, json};

use super::{request, verdict};
use crate::support::{TestApp, assert_has, items};

fn initialized() -> Value {
    json!({ "jsonrpc": "2.0", "method": "notifications/initialized" })
}

#[tokio::test]
async fn each_message_is_served_as_if_it_came_alone() {
    let app = TestApp::start().await;
    let otter = app.hire(json!({ "id": "otter" })).await;
    let mut whoami = request("tools/call", json!({ "name": "fleet_whoami" }));
    whoami["id"] = "who".into();
    let batch = json!([whoami, initialized(), request("prompts/list", json!({})), [whoami]]);
    for client in [otter.clone(), otter.header("mcp-protocol-version", "2025-03-26")] {
        let responses = client.post("/mcp", batch.clone()).await.expect(200);
        assert_eq!(items(&responses).len(), 3);
        assert_eq!(responses[0]["id"], "who");
        assert_eq!(responses[0]["result"]["structuredContent"]["agent"]["id"], "otter");
        assert_has(&responses[1], json!({ "id": 7, "error": { "code": -32601 } }));
        assert_has(&responses[2], json!({ "error": { "code": -32600 } }));
    }
    let silent = otter.post("/mcp", json!([initialized(), initialized()])).await;
    assert_eq!((silent.status, silent.text.as_str()), (202, ""));
    assert_eq!(app.anonymous().post("/mcp", batch).await.outcome(), "401 key_missing");
}

#[tokio::test]
async fn a_batch_is_bounded_opens_nothing_and_belongs_to_one_revision() {
    let app = TestApp::start().await;
    let pings = |count| Value::from(vec![request("ping", json!({})); count]);
    let opening = request("initialize", json!({ "protocolVersion": "2025-03-26" }));
    for (version, batch, expected) in [
        ("2025-03-26", pings(64), "200"),
        ("2025-03-26", pings(65), "400 -32600"),
        ("2025-03-26", json!([opening]), "400 -32600"),
        ("2025-06-18", pings(1), "400 -32600"),
        ("2026-07-28", pings(1), "400 -32600"),
    ] {
        let reply =
            app.operator().header("mcp-protocol-version", version).post("/mcp", batch).await;
        assert_eq!(verdict(&reply), expected, "{version}");
    }
}

#[tokio::test]
async fn a_refusal_keeps_its_status_only_if_every_message_meets_it() {
    let app = TestApp::start().await;
    let (otter, ping) = (app.hire(json!({ "id": "otter" })).await, request("ping", json!({})));
    let all = otter.post("/mcp/servers/none", json!([ping, ping])).await;
    assert_eq!(all.outcome(), "404 server_not_found");
    let some = otter.post("/mcp/servers/none", json!([ping, initialized()])).await.expect(200);
    let error = json!({ "code": -32603, "message": all.body["detail"] });
    assert_eq!(some, json!([{ "jsonrpc": "2.0", "id": 7, "error": error }]));
}
