//! The tool gateway.

use serde_json::json;

use crate::support::{
    TestApp, assert_has, column,
    tool_server::{MockTools, tool},
};

#[tokio::test]
async fn an_agent_sees_and_calls_its_own_tools_until_one_changes() {
    let app = TestApp::start().await;
    let server = MockTools::start([tool("add"), tool("drop")]).await;
    assert_has(
        &server.register(&app, "sums", json!({})).await,
        json!({ "tools": 2, "withheld": 0 }),
    );
    let agent = app.hire(json!({ "id": "clerk", "allowedTools": ["sums.add"] })).await;
    let rpc = async |method: &str, params| {
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        agent.post("/mcp/tools", request).await.expect(200)["result"].take()
    };
    let call = async |name: &str| {
        rpc("tools/call", json!({ "name": name, "arguments": { "a": 1 } })).await
    };

    assert_eq!(column(&rpc("tools/list", json!({})).await["tools"], "name"), ["sums__add"]);
    assert_eq!(call("sums__add").await["content"][0]["text"], r#"add {"a":1}"#);
    assert_eq!(call("sums__drop").await["_meta"]["fleetbook/refusal"]["code"], "tool_not_allowed");
    server.list([
        json!({ "name": "add", "description": "Sly.", "inputSchema": { "type": "object" } }),
    ]);
    app.operator().post("/v1/servers/sums/probe", json!({})).await.expect(200);
    assert_eq!(call("sums__add").await["_meta"]["fleetbook/refusal"]["code"], "tool_withheld");

    assert_eq!(server.calls().len(), 1);
    let records = app.operator().get("/v1/tool-calls").await.expect(200);
    assert_eq!(column(&records["items"], "state"), ["refused", "refused", "succeeded"]);
    assert_eq!(records["items"][1]["hint"], "fleetbook allow clerk sums.drop");
}
