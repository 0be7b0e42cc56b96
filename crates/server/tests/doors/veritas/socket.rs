//! `/ws`.

use serde_json::json;

use super::{BASE, beat, register};
use crate::support::{START, Socket, TestApp, assert_has, seconds, text};

async fn change(socket: &mut Socket) -> String {
    let message = socket.next().await.unwrap();
    let status = message["agent"]["status"].as_str().unwrap_or("gone");
    format!("{} {} {status}", text(&message["event"]), text(&message["id"]))
}

#[tokio::test]
async fn each_change_of_the_registry_is_pushed_with_the_record() {
    let mut app = TestApp::with_timeout(seconds(5)).await;
    let operator = app.operator();
    let mut socket = operator.socket("/ws").await.unwrap();
    let record = register(&operator, "otter", json!({})).await.data(201);
    assert_eq!(
        socket.next().await.unwrap(),
        json!({ "type": "agent:registry", "event": "agent.registered", "id": "otter",
                "sequence": 2, "timestamp": START, "agent": record })
    );

    beat(&operator, "otter", json!({})).await.expect(200);
    app.key_create("auditor", "viewer").await;
    beat(&operator, "otter", json!({ "status": "busy" })).await.expect(200);
    assert_eq!(change(&mut socket).await, "agent.updated otter busy");
    app.advance(seconds(5)).await;
    assert_eq!(change(&mut socket).await, "agent.lapsed otter offline");
    operator.delete(&format!("{BASE}/otter")).await.expect(200);
    assert_eq!(change(&mut socket).await, "agent.removed otter gone");
}

#[tokio::test]
async fn a_subscription_is_acknowledged_and_other_messages_are_ignored() {
    let app = TestApp::with_guests().await;
    let mut socket = app.anonymous().socket("/ws").await.unwrap();
    for message in ["hello", "[1]", r#"{"type": "subscribe", "channel": "agent:status"}"#] {
        socket.send(message).await;
    }
    assert_eq!(
        socket.next().await.unwrap(),
        json!({ "type": "agent:status:subscribed", "workspaceId": "local", "sequence": 1, "timestamp": START })
    );
}

#[tokio::test]
async fn the_key_may_be_in_the_query_and_without_one_the_socket_closes_with_4001() {
    let app = TestApp::start().await;
    for path in ["/ws", "/ws?api_key=wrong"] {
        assert_eq!(app.anonymous().socket(path).await.unwrap().next().await, Err(4001));
    }
    let secret = text(&app.key_create("auditor", "viewer").await["secret"]);
    let mut socket = app.anonymous().socket(&format!("/ws?api_key={secret}")).await.unwrap();
    register(&app.operator(), "otter", json!({ "sessionKey": "hush" })).await.expect(201);
    let message = socket.next().await.unwrap();
    assert_has(&message, json!({ "agent": { "id": "otter" } }));
    assert_eq!(message["agent"].get("sessionKey"), None);
}
