//! What goes to a server, and what does not.

use serde_json::{Value, json};

use super::{Shed, call, outcome, rpc, usual};
use crate::support::tool_server::MockTools;

const SECRET: &str = "marked-7f3a9c";

fn with_secret() -> Value {
    json!({ "auth": [{ "type": "bearer", "token": SECRET }] })
}

#[tokio::test]
async fn g4_a_server_gets_its_own_secret_and_nothing_of_the_callers() {
    for mock in [MockTools::start(usual()).await, MockTools::modern(usual()).await] {
        let shed = Shed::of(mock, "", with_secret()).await;
        let clerk = shed.clerk(json!({})).await.header("cookie", "a=mine").header("x-own", "mine");
        for is_modern in [false, true] {
            rpc(&clerk, is_modern, "tools/call", json!({ "name": "sums__add" })).await;
        }
        assert_eq!(shed.mock.calls().len(), 2);
        for (headers, params) in shed.mock.calls() {
            assert_eq!(headers["authorization"], format!("Bearer {SECRET}"));
            let seen = format!("{headers:?} {params}");
            assert!(!seen.contains("fbk_") && !seen.contains("mine"), "{seen}");
        }
    }
}

#[tokio::test]
async fn g4_a_secret_does_not_follow_its_server_to_another_origin() {
    let shed = Shed::with("", with_secret()).await;
    let other = MockTools::start(usual()).await;
    let server = other.register(&shed.app, "sums", json!({ "auth": [{ "type": "bearer" }] })).await;
    assert!(server["health"].to_string().contains("bound to another origin"), "{server}");
    assert_eq!(outcome(&shed.operator, "sums.add").await, "502 server_failed");
    assert_eq!((other.lists(), other.calls().len()), (0, 0));
}

#[tokio::test]
async fn a3_a_secret_that_a_server_echoes_in_an_error_reaches_nobody() {
    let shed = Shed::with("keep_arguments = \"sums.*\"", with_secret()).await;
    let reply = call(&shed.operator, "sums.add", json!({ "echoes": true })).await;
    assert!(reply.text.contains("was given") && !reply.text.contains(SECRET), "{}", reply.text);
    assert!(shed.operator.get("/v1/tool-calls").await.text.contains("was given"));
    for path in ["/v1/tool-calls", "/v1/audit", "/v1/servers", "/v1/credentials"] {
        assert!(!shed.operator.get(path).await.text.contains(SECRET), "{path}");
    }
}

#[tokio::test]
async fn g5_a_header_or_a_second_spelling_names_no_other_tool_than_the_one_that_is_judged() {
    let shed = Shed::start().await;
    let clerk = shed.clerk(json!({ "allowedTools": ["sums.add"] })).await;
    let named = clerk.header("mcp-name", "sums__add");
    assert_eq!(named.rpc("tools/call", json!({ "name": "sums__drop" })).await.status, 400);
    for (key, value) in [("Name", json!("drop")), ("argumentſ", json!({ "a": 1 }))] {
        let result =
            rpc(&clerk, false, "tools/call", json!({ "name": "sums__add", key: value })).await;
        assert!(result["isError"] == true && result.to_string().contains("spelling"), "{result}");
    }
    assert!(shed.mock.calls().is_empty());
}

#[tokio::test]
async fn g5_of_a_key_that_is_given_twice_the_server_gets_the_value_that_was_judged() {
    let policy = "[[arguments]]\nmatch = \"sums.add\"\nat = \"/a\"\nmax = 5";
    let shed = Shed::with(policy, json!({})).await;
    let send = async |arguments: &str| {
        let params = format!(r#"{{"name": "sums__add", "arguments": {arguments}}}"#);
        let body =
            format!(r#"{{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {params}}}"#);
        shed.operator.send("POST", "/mcp", body).await
    };
    send(r#"{"a": 1, "a": 987654}"#).await;
    send(r#"{"a": 987654, "a": 1}"#).await;
    let bodies = shed.mock.call_bodies();
    assert!(bodies.len() == 1 && !bodies[0].contains("987654"), "{bodies:?}");
}
