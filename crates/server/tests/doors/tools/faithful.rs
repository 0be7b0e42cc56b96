//! Definitions and results arrive as the server gave them.

use serde_json::json;

use super::{Shed, call, rpc};
use crate::{
    mcp::request,
    support::{
        assert_has, column, items,
        tool_server::{MockTools, tool},
    },
};

#[tokio::test]
async fn every_field_is_kept_between_any_two_eras() {
    let mut definition = json!({
        "name": "add", "title": "Add", "description": "Adds.", "icons": [{ "src": "data:," }],
        "inputSchema": { "type": "object", "$defs": { "a": { "const": 1.5 } } },
        "outputSchema": { "type": "object" }, "annotations": { "idempotentHint": true },
        "_meta": { "x/y": [1] }, "unheardOf": null,
    });
    let result = json!({
        "content": [{ "type": "image", "data": "AA==", "mimeType": "image/png", "annotations": { "priority": 1 } }],
        "structuredContent": { "sum": 9_007_199_254_740_993_u64 }, "_meta": { "x/z": 1 }, "unheardOf": [],
    });
    let mocks = [
        MockTools::start([definition.clone()]).await,
        MockTools::modern([definition.clone()]).await,
    ];
    definition["name"] = "sums__add".into();
    for mock in mocks {
        let shed = Shed::of(mock, "", json!({})).await;
        for is_modern in [false, true] {
            let listed = rpc(&shed.operator, is_modern, "tools/list", json!({})).await;
            assert_eq!(items(&listed["tools"]).last(), Some(&definition));
            let params = json!({ "name": "sums__add", "arguments": { "result": result } });
            assert_has(&rpc(&shed.operator, is_modern, "tools/call", params).await, result.clone());
        }
        let error = json!({ "code": -32602, "message": "No.", "data": { "why": 1 } });
        let reply = call(&shed.operator, "sums.add", json!({ "error": error })).await;
        assert_eq!(reply.expect(200)["error"], error);
    }
}

#[tokio::test]
async fn each_tool_has_a_safe_name_of_its_own_and_a_malformed_one_spoils_no_list() {
    let long = "long".repeat(20);
    let names = ["a.b", "a_b", "a-b", "é", &long];
    let mock =
        MockTools::start(names.map(tool).into_iter().chain([json!({ "name": "bare" })])).await;
    let shed = Shed::of(mock, "", json!({})).await;
    assert_eq!(shed.probe().await["health"]["unusable_tools"], 1);
    let exposed = column(&shed.list("/v1/tools").await.into(), "exposed");
    assert_eq!((exposed.len(), &*exposed[1]), (5, "sums__a_b"));
    for (exposed, name) in exposed.iter().zip(names) {
        let is_safe = |it: char| it.is_ascii_alphanumeric() || "_-".contains(it);
        assert!(exposed.len() <= 48 && exposed.chars().all(is_safe), "{exposed}");
        let result = shed.operator.tool_result(exposed, json!({})).await;
        assert_eq!(result["content"][0]["text"], format!("{name} {{}}"));
    }
}

#[tokio::test]
async fn only_a_legacy_client_gets_schemas_and_results_narrowed_to_what_it_can_read() {
    let definition = json!({
        "name": "add", "outputSchema": { "type": "array" },
        "inputSchema": { "type": "object", "properties": { "a": true, "b": false }, "required": null },
    });
    let shed = Shed::of(MockTools::modern([definition.clone()]).await, "", json!({})).await;
    let result = json!({ "content": [], "structuredContent": [1] });
    let calling = |name| json!({ "name": name, "arguments": { "result": result } });

    let input = json!({ "type": "object", "properties": { "a": {}, "b": { "not": {} } } });
    let as_text = json!({ "content": [{ "type": "text", "text": "[1]" }] });
    for (path, name) in [("/mcp/tools", "sums__add"), ("/mcp/servers/sums", "add")] {
        let listed = shed.operator.post(path, request("tools/list", json!({}))).await.expect(200);
        assert_eq!(listed["result"]["tools"], json!([{ "name": name, "inputSchema": input }]));
        let called = shed.operator.post(path, request("tools/call", calling(name))).await;
        assert_eq!(called.expect(200)["result"], as_text);
        let batch = json!([request("tools/call", calling(name))]);
        assert_eq!(shed.operator.post(path, batch).await.expect(200)[0]["result"], as_text);
    }

    let listed = rpc(&shed.operator, true, "tools/list", json!({})).await;
    let last = items(&listed["tools"]).last().unwrap();
    assert_eq!(last["outputSchema"], definition["outputSchema"]);
    let modern = rpc(&shed.operator, true, "tools/call", calling("sums__add")).await;
    assert_eq!(modern["structuredContent"], json!([1]));
    let native = call(&shed.operator, "sums.add", json!({ "result": result })).await;
    assert_eq!(native.expect(200)["result"], result);
}
