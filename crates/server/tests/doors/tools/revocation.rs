//! A call under way ends when its caller may no longer make it.

use serde_json::json;

use super::{Shed, call, outcome};
use crate::support::{Client, agent::MockAgent};

async fn assert_cut(shed: &Shed, caller: &Client, revoke: impl Future) {
    let (reply, _) = tokio::join!(call(caller, "sums.add", json!({ "hang": true })), async {
        shed.reached(1).await;
        assert_eq!(shed.states().await, ["running"]);
        revoke.await
    });
    assert_eq!(reply.outcome(), "403 revoked");
    assert_eq!(shed.states().await, ["cancelled"]);
    assert_ne!(outcome(caller, "sums.add").await, "200");
}

#[tokio::test]
async fn s8_losing_the_key_the_tool_or_the_server_cuts_a_call() {
    for (method, path, body) in [
        ("POST", "/v1/agents/clerk/key/rotation", "{}"),
        ("PUT", "/v1/agents/clerk/card", r#"{"id": "clerk"}"#),
        ("POST", "/v1/switches", r#"{"scope": "agent", "target": "clerk"}"#),
        ("PUT", "/v1/servers/sums", r#"{"url": "{url}", "allowed_tools": ["pay"]}"#),
        ("PUT", "/v1/servers/sums/standing", r#"{"enabled": false}"#),
        ("DELETE", "/v1/servers/sums", ""),
    ] {
        let shed = Shed::start().await;
        let revoke = shed.operator.send(method, path, body.replace("{url}", &shed.mock.url));
        assert_cut(&shed, &shed.clerk(json!({})).await, revoke).await;
    }
}

#[tokio::test]
async fn s8_the_end_of_a_grant_cuts_a_call_even_of_an_autonomous_agent() {
    for has_token in [true, false] {
        let (shed, mut agent) = (Shed::start().await, MockAgent::manual().await);
        let more = json!({ "allowedTools": ["sums.add"], "autonomous": true });
        let owl = shed.app.hire(agent.card("owl", more)).await;
        let order = json!({ "to": "owl", "text": "t", "wait": false });
        shed.operator.post("/v1/calls", order).await.expect(202);
        let incoming = agent.next().await;
        let name = "x-fleetbook-call-id";
        let caller = match has_token {
            true => owl.key(incoming.seen.grant()),
            false => owl.header(name, incoming.seen.header(name).unwrap()),
        };
        assert_cut(&shed, &caller, async { incoming.answer("done") }).await;
    }
}
