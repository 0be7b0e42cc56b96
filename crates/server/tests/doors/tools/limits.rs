//! Rate limits, the breaker, and servers that fail.

use serde_json::json;

use super::{Shed, call, offered, outcome, usual};
use crate::support::{seconds, tool_server::MockTools, wait_until};

#[tokio::test]
async fn an_agent_shares_its_rate_with_its_sub_agents_and_everyone_shares_the_servers() {
    let mut shed = Shed::with("", json!({ "calls_per_minute": 60, "burst": 3 })).await;
    let clerk = shed.clerk(json!({ "toolCallsPerMinute": 2, "maySpawn": true })).await;
    let child = shed.spawn(&clerk, json!(["sums.add"])).await;
    for caller in [&clerk, &child] {
        assert_eq!(outcome(caller, "sums.add").await, "200");
    }
    let refused = call(&child, "sums.add", json!({})).await;
    assert_eq!((&*refused.outcome(), refused.header("retry-after")), ("429 rate_limited", "30"));

    for expected in ["200", "429 rate_limited"] {
        assert_eq!(outcome(&shed.operator, "sums.add").await, expected);
    }
    shed.app.advance(seconds(1)).await;
    for expected in ["200", "429 rate_limited"] {
        assert_eq!(outcome(&shed.operator, "sums.add").await, expected);
    }
}

#[tokio::test]
async fn g6_a_server_that_keeps_failing_gets_a_rest_and_a_tools_own_error_is_no_failure() {
    let mut shed = Shed::with("", json!({ "breaker_failures": 2, "breaker_rest_ms": 1000 })).await;
    let operator = shed.operator.clone();
    let fail = async || call(&operator, "sums.add", json!({ "status": 500 })).await.outcome();
    for _ in 0..3 {
        let result = json!({ "content": [], "isError": true });
        call(&operator, "sums.add", json!({ "result": result })).await.expect(200);
    }
    for expected in ["502 server_failed", "502 server_failed", "503 circuit_open"] {
        assert_eq!(fail().await, expected);
    }
    shed.app.advance(seconds(1)).await;
    assert_eq!([fail().await, fail().await], ["502 server_failed", "503 circuit_open"]);
    assert_eq!(shed.mock.calls().len(), 6);
    shed.app.advance(seconds(1)).await;
    for _ in 0..2 {
        assert_eq!(outcome(&operator, "sums.add").await, "200");
    }
}

#[tokio::test]
async fn g6_a_dead_or_hanging_server_hides_nobodys_tools() {
    let shed = Shed::start().await;
    let dead = shed
        .operator
        .put("/v1/servers/dead", json!({ "url": shed.mock.url.clone() + "/none" }))
        .await;
    assert_eq!(dead.expect(200)["health"]["last_probe"]["is_healthy"], false);
    let slow = MockTools::start(usual()).await;
    slow.register(&shed.app, "slow", json!({ "allowed_tools": ["add"] })).await;
    let held = slow.hold_lists().await;
    let meanwhile = async {
        wait_until("the list hangs", async || slow.lists() > 1).await;
        assert_eq!(
            offered(&shed.operator).await,
            ["slow.add", "sums.add", "sums.drop", "sums.pay"]
        );
        assert_eq!(outcome(&shed.operator, "sums.add").await, "200");
        assert_eq!(outcome(&shed.operator, "dead.add").await, "502 server_failed");
        drop(held);
    };
    tokio::join!(shed.operator.post("/v1/servers/slow/probe", json!({})), meanwhile);
}

#[tokio::test]
async fn g6_a_call_that_hangs_ends_at_its_servers_timeout() {
    let shed = Shed::start().await;
    shed.mock.register(&shed.app, "sums", json!({ "timeout_ms": 200 })).await;
    let reply = call(&shed.operator, "sums.add", json!({ "hang": true })).await;
    assert_eq!(reply.outcome(), "504 server_timed_out");
    assert_eq!(shed.states().await, ["failed"]);
}
