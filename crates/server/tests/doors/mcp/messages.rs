//! JSON-RPC and HTTP, whatever the era.

use serde_json::{Value, json};

use super::{request, verdict};
use crate::support::TestApp;

#[tokio::test]
async fn malformed_json_rpc_gets_the_specs_error_and_its_id_if_that_can_be_read() {
    let app = TestApp::start().await;
    let deep = "[".repeat(100) + &"]".repeat(100);
    let deep = format!(r#"{{"jsonrpc":"2.0","id":1,"method":"ping","params":{{"a":{deep}}}}}"#);
    for (body, expected, id) in [
        ("", "400 -32700", Value::Null),
        ("{", "400 -32700", Value::Null),
        (&deep, "400 -32700", Value::Null),
        ("7", "400 -32600", Value::Null),
        ("[]", "400 -32600", Value::Null),
        (r#"{"id":1,"method":"ping"}"#, "400 -32600", json!(1)),
        (r#"{"jsonrpc":"2.0","id":"a"}"#, "400 -32600", json!("a")),
        (r#"{"jsonrpc":"2.0","id":1,"method":5}"#, "400 -32600", json!(1)),
        (r#"{"jsonrpc":"2.0","id":1,"method":"ping","params":[]}"#, "400 -32600", json!(1)),
        (r#"{"jsonrpc":"2.0","id":null,"method":"ping"}"#, "400 -32600", Value::Null),
        (r#"{"jsonrpc":"2.0","id":1.5,"method":"ping"}"#, "400 -32600", Value::Null),
        (r#"{"jsonrpc":"2.0","id":"\n","method":"ping","more":1}"#, "200", json!("\n")),
    ] {
        let reply = app.operator().send("POST", "/mcp", body.to_owned()).await;
        assert_eq!((verdict(&reply).as_str(), &reply.body["id"]), (expected, &id), "{body}");
        assert_eq!(reply.header("content-type"), "application/json");
    }
}

#[tokio::test]
async fn bad_parameters_are_invalid_params() {
    let app = TestApp::start().await;
    for (method, params) in [
        ("initialize", json!({})),
        ("tools/list", json!({ "cursor": "2" })),
        ("tools/list", json!({ "cursor": "" })),
        ("tools/call", json!({ "name": 5 })),
        ("tools/call", json!({ "name": "fleet_whoami", "arguments": [] })),
    ] {
        assert_eq!(verdict(&app.operator().rpc(method, params).await), "200 -32602", "{method}");
    }
}

#[tokio::test]
async fn a_notification_or_a_response_is_accepted_and_does_nothing() {
    let app = TestApp::start().await;
    let otter = app.hire(json!({ "id": "otter" })).await;
    for message in [
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
        json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": 1 } }),
        json!({ "jsonrpc": "2.0", "method": "tools/call", "params": { "name": "fleet_heartbeat" } }),
        json!({ "jsonrpc": "2.0", "id": 1, "result": {} }),
    ] {
        let reply = otter.post("/mcp", message).await;
        assert_eq!((reply.status, reply.text.as_str()), (202, ""));
    }
    assert_eq!(app.presence("otter").await, "unseen");
}

#[tokio::test]
async fn only_a_post_of_bounded_size_with_a_key_is_served() {
    let app = TestApp::start().await;
    for method in ["GET", "DELETE"] {
        let reply = app.operator().send(method, "/mcp", "").await;
        assert_eq!((reply.status, reply.header("allow")), (405, "POST"));
    }
    let large = app.operator().rpc("ping", json!({ "pad": "x".repeat(1 << 20) })).await;
    assert_eq!(large.outcome(), "413 body_too_large");
    let keyless = app.anonymous().rpc("ping", json!({})).await;
    assert_eq!((keyless.status, keyless.header("www-authenticate")), (401, "Bearer"));
    app.operator().post("/mcp/", request("ping", json!({}))).await.expect(200);
    assert_eq!(app.metric(r#"fleetbook_http_requests_total{door="mcp",status="2xx"}"#).await, 1);
}

#[tokio::test]
async fn s3_a_foreign_host_or_origin_is_refused_on_every_path() {
    let app = TestApp::with_guests().await;
    for (method, path) in fleetbook_server::mcp::routes() {
        for (name, value, expected) in [
            ("host", "localhost.example", "403 host_refused"),
            ("origin", "http://other.example", "403 origin_refused"),
        ] {
            let reply = app.anonymous().header(name, value).send(method, path, "").await;
            assert_eq!(reply.outcome(), expected, "{path}");
        }
    }
}
