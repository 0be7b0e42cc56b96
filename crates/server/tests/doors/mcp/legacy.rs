//! The revisions that open with `initialize`.

use serde_json::json;

use super::verdict;
use crate::support::{TestApp, assert_has, text};

#[tokio::test]
async fn initialize_echoes_a_known_revision_and_offers_the_newest_for_any_other() {
    let app = TestApp::start().await;
    let known = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"].map(|it| (it, it));
    let others = ["1999-01-01", "2026-07-28"].map(|it| (it, "2025-11-25"));
    for (wanted, agreed) in known.into_iter().chain(others) {
        let reply = app.operator().rpc("initialize", json!({ "protocolVersion": wanted })).await;
        let result = &reply.expect(200)["result"];
        assert_has(
            result,
            json!({ "protocolVersion": agreed, "serverInfo": { "name": "fleetbook" } }),
        );
        assert_eq!(result["capabilities"], json!({ "tools": {} }));
        assert!(text(&result["instructions"]).contains("fleet_whoami"));
    }
}

#[tokio::test]
async fn no_session_is_needed_or_checked() {
    let app = TestApp::start().await;
    let open = async || {
        let reply = app.operator().rpc("initialize", json!({ "protocolVersion": "" })).await;
        reply.header("mcp-session-id").to_owned()
    };
    let session = open().await;
    assert_ne!(session, open().await);
    for client in [app.operator(), app.operator().header("mcp-session-id", "made up")] {
        let pong = client.rpc("ping", json!({})).await.expect(200);
        assert_eq!(pong, json!({ "jsonrpc": "2.0", "id": 7, "result": {} }));
    }
    let keyless = app.anonymous().header("mcp-session-id", &session);
    assert_eq!(keyless.rpc("ping", json!({})).await.outcome(), "401 key_missing");
}

#[tokio::test]
async fn an_unknown_method_is_no_404_and_an_unknown_revision_is_a_400() {
    let app = TestApp::start().await;
    let speaking = |version| app.operator().header("mcp-protocol-version", version);
    assert_eq!(verdict(&speaking("2025-06-18").rpc("prompts/list", json!({})).await), "200 -32601");
    assert_eq!(verdict(&speaking("1999-01-01").rpc("ping", json!({})).await), "400 -32022");
}
