//! The MCP door.

mod batches;
mod call_tools;
mod contract;
mod fleet_tools;
mod legacy;
mod messages;
mod modern;
mod sse;
mod tools;
mod waits;

use serde_json::{Value, json};

use crate::support::{Client, Reply, text};

const MODERN: &str = "2026-07-28";

pub fn request(method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": 7, "method": method, "params": params })
}

fn meta(version: &str) -> Value {
    json!({
        "io.modelcontextprotocol/protocolVersion": version,
        "io.modelcontextprotocol/clientCapabilities": {},
    })
}

/// The status and the JSON-RPC error's code: `200`, or `400 -32600`.
fn verdict(reply: &Reply) -> String {
    match reply.body["error"]["code"].as_i64() {
        Some(code) => format!("{} {code}", reply.status),
        None => reply.outcome(),
    }
}

impl Client {
    /// A request with no sign of either era.
    pub async fn rpc(&self, method: &str, params: Value) -> Reply {
        self.post("/mcp", request(method, params)).await
    }

    /// A request of the modern era, with the headers that mirror it.
    pub async fn rpc_modern(&self, method: &str, mut params: Value) -> Reply {
        params["_meta"] = meta(MODERN);
        let mut client = self.header("mcp-protocol-version", MODERN).header("mcp-method", method);
        if let Some(name) = params["name"].as_str() {
            client = client.header("mcp-name", name);
        }
        client.rpc(method, params).await
    }

    /// The whole result of a call.
    pub async fn tool_result(&self, name: &str, arguments: Value) -> Value {
        let reply = self.rpc("tools/call", json!({ "name": name, "arguments": arguments })).await;
        reply.expect(200)["result"].take()
    }

    /// The structured content of a call that must not have `isError`.
    pub async fn tool(&self, name: &str, arguments: Value) -> Value {
        let mut result = self.tool_result(name, arguments).await;
        assert_eq!(result["isError"], false, "{result}");
        result["structuredContent"].take()
    }

    /// The text of a call that must have `isError`.
    pub async fn tool_error(&self, name: &str, arguments: Value) -> String {
        let result = self.tool_result(name, arguments).await;
        assert_eq!(result["isError"], true, "{result}");
        text(&result["content"][0]["text"])
    }
}
