//! The revision 2026-07-28.

use serde_json::json;

use super::{MODERN, meta, verdict};
use crate::support::{TestApp, assert_has, items};

#[tokio::test]
async fn every_result_says_its_type_and_lists_may_be_cached_only_privately() {
    let app = TestApp::start().await;
    for (method, params, scope) in [
        ("server/discover", json!({}), json!("private")),
        ("tools/list", json!({}), json!("private")),
        ("tools/call", json!({ "name": "fleet_whoami" }), json!(null)),
    ] {
        let result = &app.operator().rpc_modern(method, params).await.expect(200)["result"];
        let server = json!({ "io.modelcontextprotocol/serverInfo": { "name": "fleetbook" } });
        assert_has(result, json!({ "resultType": "complete", "_meta": server }));
        assert_eq!((&result["cacheScope"], result["ttlMs"].is_u64()), (&scope, !scope.is_null()));
    }
}

#[tokio::test]
async fn an_unknown_revision_is_told_those_that_discovery_lists() {
    let app = TestApp::start().await;
    let found = app.operator().rpc_modern("server/discover", json!({})).await.expect(200);
    let supported = &found["result"]["supportedVersions"];
    assert_eq!((&supported[0], items(supported).len()), (&json!(MODERN), 5));

    let client = app.operator().header("mcp-protocol-version", "2099-01-01");
    let params = json!({ "_meta": meta("2099-01-01") });
    let reply = client.header("mcp-method", "tools/list").rpc("tools/list", params).await;
    assert_eq!(verdict(&reply), "400 -32022");
    let data = json!({ "supported": supported, "requested": "2099-01-01" });
    assert_eq!(reply.body["error"]["data"], data);
}

#[tokio::test]
async fn incomplete_meta_is_invalid() {
    let app = TestApp::start().await;
    let client = app.operator().header("mcp-protocol-version", MODERN);
    for meta in [
        json!(null),
        json!({ "io.modelcontextprotocol/protocolVersion": MODERN }),
        json!({ "io.modelcontextprotocol/clientCapabilities": {} }),
    ] {
        let client = client.header("mcp-method", "tools/list");
        let reply = client.rpc("tools/list", json!({ "_meta": meta })).await;
        assert_eq!(verdict(&reply), "400 -32602", "{meta}");
    }
}

#[tokio::test]
async fn removed_methods_and_unknown_tools_are_protocol_errors() {
    let app = TestApp::start().await;
    for method in ["initialize", "ping", "prompts/list"] {
        assert_eq!(verdict(&app.operator().rpc_modern(method, json!({})).await), "404 -32601");
    }
    let reply = app.operator().rpc_modern("tools/call", json!({ "name": "nothing" })).await;
    assert_eq!(verdict(&reply), "200 -32602");
}

#[tokio::test]
async fn g5_a_request_whose_headers_differ_from_its_body_is_not_run() {
    let app = TestApp::start().await;
    let otter = app.hire(json!({ "id": "otter" })).await;
    let call = async |values: [&str; 3], params| {
        let names = ["mcp-protocol-version", "mcp-method", "mcp-name"];
        let given = names.into_iter().zip(values).filter(|(_, value)| !value.is_empty());
        let client = given.fold(otter.clone(), |client, (name, value)| client.header(name, value));
        verdict(&client.rpc("tools/call", params).await)
    };
    let params = json!({ "name": "fleet_heartbeat", "_meta": meta(MODERN) });
    for headers in [
        ["", "tools/call", "fleet_heartbeat"],
        ["2025-11-25", "tools/call", "fleet_heartbeat"],
        [MODERN, "", "fleet_heartbeat"],
        [MODERN, "Tools/Call", "fleet_heartbeat"],
        [MODERN, "tools/call", ""],
        [MODERN, "tools/call", "fleet_whoami"],
        [MODERN, "tools/call", "=?base64?ZmxlZXRfd2hvYW1p?="],
        [MODERN, "tools/call", "=?base64?!?="],
    ] {
        assert_eq!(call(headers, params.clone()).await, "400 -32020", "{headers:?}");
    }
    let legacy = json!({ "name": "fleet_heartbeat" });
    assert_eq!(call(["", "", "fleet_whoami"], legacy).await, "400 -32020");
    assert_eq!(app.presence("otter").await, "unseen");

    assert_eq!(
        call([MODERN, "tools/call", "=?base64?ZmxlZXRfaGVhcnRiZWF0?="], params).await,
        "200"
    );
    assert_eq!(app.presence("otter").await, "alive");
}
