//! JSON-RPC: at the MCP and A2A doors, and from MCP servers.

use fleetbook_model::input;
use fleetbook_wire::mcp::message::{Message, Response};
use serde_json::{Value, json};

use super::dice::{Dice, RESERVED, cases};
use crate::{
    mcp::request,
    support::{Reply, TestApp, agent::MockAgent, items, text},
};

/// Whatever was sent, the reply is one response to it, or else has no body.
#[track_caller]
fn assert_answers(sent: &str, reply: &Reply) {
    assert!(reply.status < 500, "{sent}: {}", reply.text);
    if reply.text.is_empty() {
        let is_stream = reply.header("content-type") == "text/event-stream";
        return assert!(reply.status == 202 || is_stream, "{sent}");
    }
    let (result, error) = (reply.body.get("result"), reply.body.get("error"));
    assert!(reply.body["jsonrpc"] == "2.0" && result.is_some() != error.is_some(), "{sent}");
    if let Some(error) = error {
        let is_ours = error["code"].as_i64().is_none_or(|code| code == -32603);
        assert!(!is_ours && error["message"].is_string(), "{sent}: {error}");
    }
    assert!(!reply.text.contains("The server's log has the cause"), "{sent}: {}", reply.text);
    let asked = input::parse(sent.trim_start_matches('\u{feff}')).unwrap_or_default();
    // An error has no id if the request's could not be read.
    if asked.is_object() && (result.is_some() || !reply.body["id"].is_null()) {
        assert_eq!(reply.body["id"], asked["id"], "{sent}");
    }
}

/// A value that fits a tool's `schema`, most of the time. It never asks the tool to wait.
fn argument(dice: &mut Dice, schema: &Value) -> Value {
    if let Some(words) = schema["enum"].as_array() {
        return dice.pick(words);
    }
    match schema["type"].as_str().filter(|_| !dice.one_in(12)) {
        Some("object") => {
            let mut members = serde_json::Map::new();
            for (name, property) in schema["properties"].as_object().into_iter().flatten() {
                let is_required =
                    schema["required"].as_array().is_some_and(|it| it.contains(&json!(name)));
                if name != "wait_seconds" && (is_required || dice.one_in(4)) {
                    members.insert(name.clone(), argument(dice, property));
                }
            }
            members.into()
        }
        Some("array") => (0..dice.below(3)).map(|_| argument(dice, &schema["items"])).collect(),
        Some("string") => {
            dice.pick(&["otter", "otter", "a", "", "é\0", "9999-12-31T23:59:59Z", "../.."]).into()
        }
        Some("integer" | "number") => dice.pick(&[0, 1, -1, u32::MAX.into(), i64::MAX]).into(),
        Some("boolean") => dice.one_in(2).into(),
        _ => dice.junk(),
    }
}

#[tokio::test]
async fn the_mcp_door_answers_any_message() {
    let app = TestApp::start().await;
    let otter = app.hire(json!({ "id": "otter" })).await;
    let tools = otter.rpc("tools/list", json!({})).await.expect(200)["result"]["tools"].take();
    let tools = items(&tools);
    for mut dice in cases(150) {
        let tool = &tools[dice.below(tools.len())];
        let arguments = argument(&mut dice, &tool["inputSchema"]);
        let call = request("tools/call", json!({ "name": tool["name"], "arguments": arguments }));
        let opening = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "_meta": {} });
        let sent = match dice.below(8) {
            0 => dice.spoilt(request("initialize", opening)),
            1 => dice.spoilt(request("notifications/cancelled", json!({ "requestId": 7 }))),
            2 => dice.spoilt(json!({ "jsonrpc": "2.0", "id": "a", "error": { "code": 1 } })),
            3 => dice.spoilt(call),
            _ => call.to_string(),
        };
        assert_answers(&sent, &otter.send("POST", "/mcp", sent.clone()).await);
    }
}

#[tokio::test]
async fn the_a2a_door_answers_any_message() {
    let (app, agent) = (TestApp::start().await, MockAgent::echo().await);
    app.card_put(agent.card("otter", json!({}))).await;
    let shop = app.user("shop", "caller").await;
    let mut task = String::from("none");
    for mut dice in cases(100) {
        let file = json!({ "kind": "file", "file": { "bytes": "aGk=", "mimeType": "text/plain" } });
        let parts = json!([{ "text": "hi" }, { "data": { "value": 1 }, "metadata": {} }]);
        let mut message = json!({ "messageId": "m", "role": "ROLE_USER", "parts": parts });
        let is_old = dice.one_in(2);
        if is_old {
            message["parts"][0] = file;
        }
        let send = json!({ "message": message, "configuration": { "historyLength": 1 } });
        let named = json!({ "id": task, "historyLength": 1 });
        let list = json!({ "pageSize": 2, "pageToken": "", "status": "TASK_STATE_COMPLETED" });
        let (new, old, params) = dice.pick(&[
            ("SendMessage", "message/send", &send),
            ("SendMessage", "message/send", &send),
            ("SendStreamingMessage", "message/stream", &send),
            ("GetTask", "tasks/get", &named),
            ("CancelTask", "tasks/cancel", &named),
            ("SubscribeToTask", "tasks/resubscribe", &named),
            ("ListTasks", "tasks/list", &list),
        ]);
        let (method, version) = if is_old { (old, "0.3") } else { (new, "1.0") };
        let mut params = params.clone();
        dice.spoil(&mut params);
        let whole = request(method, params);
        let sent = if dice.one_in(3) { dice.spoilt(whole) } else { whole.to_string() };
        let reply =
            shop.header("a2a-version", version).send("POST", "/a2a/otter", sent.clone()).await;
        assert_answers(&sent, &reply);
        if reply.body["result"]["task"].is_object() {
            task = text(&reply.body["result"]["task"]["id"]);
        }
    }
}

#[tokio::test]
async fn a_reserved_key_at_the_a2a_door_is_not_read_as_more_json() {
    let app = TestApp::start().await;
    let mut asking = request("tasks/get", json!({ "id": "a" }));
    asking["id"] = json!({ RESERVED: "7" });
    let reply = app.operator().post("/a2a/otter", asking).await;
    assert!(reply.body["id"].is_null() && reply.text.contains("are reserved"), "{}", reply.text);
}

#[test]
fn a_servers_message_is_refused_or_is_written_back_on_one_line_as_it_was() {
    let messages = [
        json!({ "id": 1, "result": { "content": [{ "text": "é\n" }], "isError": true } }),
        json!({ "id": "2", "result": { "resultType": "input_required" } }),
        json!({ "id": 3, "error": { "code": -1, "message": "No.", "data": [1] } }),
        json!({ "id": "a", "method": "roots/list", "params": { "_meta": {} } }),
        json!({ "method": "notifications/progress", "params": { "progress": 1 } }),
    ];
    let written = |message| match message {
        Message::Response(id, response) => response.ok().map(|it: Response| it.write(id)),
        Message::Request(id, request) => Some(request.write(Some(id)).into_bytes()),
        Message::Notification(notification) => Some(notification.write(None).into_bytes()),
    };
    for mut dice in cases(2000) {
        let message = dice.pick(&messages);
        let sent = dice.spoilt(message).replace(",\"", ",\r\n\"");
        let Some(line) = Message::read(sent.as_bytes()).ok().and_then(written) else { continue };
        assert!(!line.contains(&b'\n') && line.len() < 100 + 4 * sent.len(), "{sent}");
        assert!(input::check_keys(&line).is_ok(), "{sent}");
        assert_eq!(written(Message::read(&line).unwrap()), Some(line), "{sent}");
    }
}

#[test]
fn a_servers_message_is_an_object_with_no_reserved_key() {
    let read = |text: &str| Message::read(text.as_bytes());
    assert!(read("[1, null, null, {}, null]").is_err());
    for member in ["result", "error"] {
        let message = json!({ "id": 1, member: { "data": { RESERVED: "1" } } }).to_string();
        assert!(read(&message).is_err(), "{member}");
    }
    assert!(matches!(
        read(r#"{"id": 1, "result": {"resultType": "input\u005frequired"}}"#),
        Ok(Message::Response(_, Ok(Response::Result { needs_input: true, .. })))
    ));
}
