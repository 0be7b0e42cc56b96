use serde_json::json;

use super::{PATH, call, hire, in_session, modern, start};
use crate::{mcp::request, support::wait_until};

#[tokio::test]
async fn progress_is_streamed_and_a_cancellation_or_a_hang_up_reaches_the_server() {
    let (app, upstream) = start().await;
    let agent = in_session(&hire(&app, "ann", "desk.*").await).await;
    let cancel = json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": 7 } });
    for (path, name) in [(PATH, "slow"), ("/mcp", "desk__slow"), ("/mcp/tools", "desk__slow")] {
        for hangs_up in [false, true] {
            let before = upstream.count("notifications/cancelled");
            let mut stream = agent.stream_post(path, call(name)).await;
            assert_eq!(
                stream.next().await["params"],
                json!({ "progressToken": "mine", "progress": 1 })
            );
            if hangs_up {
                drop(stream);
            } else {
                assert_eq!(agent.post(path, cancel.clone()).await.status, 202);
                assert!(stream.rest().await.is_empty());
            }
            wait_until("the server is told", async || {
                upstream.count("notifications/cancelled") > before
            })
            .await;
        }
    }
}

#[tokio::test]
async fn a_legacy_stream_tells_of_subscriptions_and_tools_and_ends_with_the_permission() {
    let (app, upstream) = start().await;
    let agent = in_session(&hire(&app, "ann", "desk.*").await).await;
    agent.post(PATH, request("resources/subscribe", json!({ "uri": "mine" }))).await.expect(200);
    let mut stream = agent.stream(PATH).await;
    let listens = async || upstream.count("GET") == 2 && upstream.count("resources/subscribe") == 2;
    wait_until("the stream has taken it up", listens).await;
    upstream.update("other");
    upstream.update("mine");
    assert_eq!(stream.next().await["params"]["uri"], "mine");

    app.card_put(json!({ "id": "ann", "allowedTools": ["desk.plain"] })).await;
    assert_eq!(stream.next().await["method"], "notifications/tools/list_changed");
    app.card_put(json!({ "id": "ann" })).await;
    assert!(
        stream.rest().await.iter().all(|it| it["method"] == "notifications/tools/list_changed")
    );
}

#[tokio::test]
async fn a_modern_subscription_has_only_what_its_agent_may_hear_and_ends_with_the_key() {
    let (app, upstream) = start().await;
    let filter =
        json!({ "notifications": { "toolsListChanged": true, "resourceSubscriptions": ["mine"] } });
    let listen = async |id, tools| {
        let (client, request) =
            modern(&hire(&app, id, tools).await, "subscriptions/listen", filter.clone());
        client.stream_post(PATH, request).await
    };
    let (mut whole, mut part) =
        (listen("whole", "desk.*").await, listen("part", "desk.plain").await);
    assert_eq!(whole.next().await["params"]["notifications"], filter["notifications"]);
    assert_eq!(part.next().await["params"]["notifications"], json!({ "toolsListChanged": true }));
    wait_until("each session listens", async || upstream.count("GET") == 3).await;
    upstream.update("mine");
    let meta = json!({ "io.modelcontextprotocol/subscriptionId": 7 });
    assert_eq!(whole.next().await["params"], json!({ "uri": "mine", "_meta": meta }));

    let issued = app.key_create("short", "operator").await;
    let holder = app.holder(&issued).header("accept", "text/event-stream");
    let (client, request) = modern(&holder, "subscriptions/listen", filter.clone());
    let mut stream = client.stream_post(PATH, request).await;
    stream.next().await;
    app.key_revoke(&issued).await;
    assert!(matches!(&stream.rest().await[..], [last] if last["error"].is_object()));
    wait_until("its upstream session ends", async || upstream.count("DELETE") == 1).await;
}
