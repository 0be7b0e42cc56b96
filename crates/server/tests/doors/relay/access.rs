use serde_json::json;

use super::{PATH, call, call_modern, hire, in_session, open, opening, start};
use crate::{
    mcp::request,
    support::{column, seconds, wait_until},
};

#[tokio::test]
async fn only_an_agent_with_the_whole_server_gets_more_than_its_tools() {
    let (app, upstream) = start().await;
    let (whole, part) =
        (hire(&app, "whole", "desk.*").await, hire(&app, "part", "desk.plain").await);
    let read = || request("resources/read", json!({ "uri": "a" }));

    let greeting = whole.post(PATH, opening()).await.expect(200)["result"].take();
    let capabilities =
        json!({ "tools": { "listChanged": true }, "resources": { "subscribe": true } });
    assert_eq!(
        [&greeting["capabilities"], &greeting["instructions"]],
        [&capabilities, &json!("Read first.")]
    );
    assert!(whole.post(PATH, read()).await.body["result"].is_object());

    let greeting = part.post(PATH, opening()).await.expect(200)["result"].take();
    assert!(greeting["capabilities"]["resources"].is_null() && greeting["instructions"].is_null());
    let listed = part.post(PATH, request("tools/list", json!({}))).await.expect(200);
    assert_eq!(column(&listed["result"]["tools"], "name"), ["plain"]);
    assert_eq!(part.post(PATH, read()).await.body["error"]["data"]["code"], "tool_not_allowed");
    assert_eq!(
        part.post(PATH, request("resources/list", json!({}))).await.body["error"]["code"],
        -32601
    );
    assert_eq!(part.post(PATH, call("ask")).await.body["result"]["isError"], true);
    assert_eq!(
        ["resources/read", "resources/list", "tools/call"].map(|it| upstream.count(it)),
        [1, 0, 0]
    );
}

#[tokio::test]
async fn a_server_that_is_not_the_agents_looks_missing_and_a_call_to_it_is_recorded() {
    let (app, _upstream) = start().await;
    let stranger = hire(&app, "stranger", "other.*").await;
    for path in [PATH, "/mcp/servers/other", "/mcp/servers/desk.plain"] {
        assert_eq!(stranger.post(path, opening()).await.outcome(), "404 server_not_found");
    }
    stranger.post(PATH, call("plain")).await.expect(200);
    let records = app.operator().get("/v1/tool-calls").await.expect(200);
    assert_eq!(column(&records["items"], "hint"), ["fleetbook allow stranger desk.plain"]);
}

#[tokio::test]
async fn g5_a_session_is_one_keys_alone_and_so_is_its_upstream_session() {
    let (app, _upstream) = start().await;
    let (ann, bob) = (hire(&app, "ann", "desk.*").await, hire(&app, "bob", "desk.*").await);
    let session = open(&ann).await;
    let (own, borrowed) =
        (ann.header("mcp-session-id", &session), bob.header("mcp-session-id", &session));
    for reply in [
        borrowed.post(PATH, call("plain")).await,
        borrowed.get(PATH).await,
        borrowed.delete(PATH).await,
    ] {
        assert_eq!(reply.outcome(), "404 session_not_found");
    }

    let first = own.post(PATH, call("plain")).await.expect(200)["result"]["session"].take();
    assert_eq!(own.post(PATH, call("plain")).await.body["result"]["session"], first);
    let mut sessions = vec![first.to_string()];
    for agent in [&ann, &bob] {
        sessions.push(
            call_modern(agent, json!({ "name": "plain" })).await["result"]["session"].to_string(),
        );
    }
    assert_eq!(sessions.iter().collect::<std::collections::HashSet<_>>().len(), 3, "{sessions:?}");
}

#[tokio::test]
async fn g5_a_mirrored_argument_must_match_the_body() {
    let (app, upstream) = start().await;
    let agent = hire(&app, "ann", "desk.*").await;
    let params = || json!({ "name": "plain", "arguments": { "zone": "east" } });
    for client in [agent.clone(), agent.header("mcp-param-zone", "west")] {
        assert_eq!(call_modern(&client, params()).await["error"]["code"], -32020);
    }
    let reply = call_modern(&agent.header("mcp-param-zone", "east"), params()).await;
    assert_eq!(reply["result"]["resultType"], "complete");
    assert_eq!(upstream.count("tools/call"), 1);
}

#[tokio::test]
async fn a_session_ends_upstream_too_when_it_is_deleted_or_idle() {
    let (app, upstream) = start().await;
    let agent = hire(&app, "ann", "desk.*").await;
    let (deleted, idle) = (in_session(&agent).await, in_session(&agent).await);
    for session in [&deleted, &idle] {
        session.post(PATH, call("plain")).await.expect(200);
    }
    assert_eq!(deleted.delete(PATH).await.status, 204);
    wait_until("one session ends", async || upstream.count("DELETE") == 1).await;
    app.clock.jump(seconds(15 * 60));
    wait_until("both have ended", async || upstream.count("DELETE") == 2).await;
    for session in [&deleted, &idle] {
        assert_eq!(session.post(PATH, call("plain")).await.outcome(), "404 session_not_found");
    }
}

#[tokio::test]
async fn sessions_that_a_client_leaves_behind_make_room() {
    let (app, upstream) = start().await;
    let agent = hire(&app, "ann", "desk.*").await;
    for _ in 0..18 {
        in_session(&agent).await.post(PATH, call("plain")).await.expect(200);
    }
    wait_until("two have ended", async || upstream.count("DELETE") == 2).await;
}
