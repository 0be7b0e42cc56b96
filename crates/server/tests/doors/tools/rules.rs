//! Risk, and rules on arguments.

use serde_json::json;

use super::{Shed, call, outcome, with};
use crate::support::tool_server::{MockTools, tool};

#[tokio::test]
async fn a_tool_that_nobody_has_named_is_of_medium_risk_unless_it_only_reads() {
    let reads = json!({ "annotations": { "readOnlyHint": true } });
    let [look, peek] = ["look", "peek"].map(|name| with(tool(name), reads.clone()));
    let mock = MockTools::start([tool("add"), tool("drop"), tool("pay"), look, peek]).await;
    let policy =
        r#"acts = [{ match = "sums.pay", risk = "low" }, { match = "sums.peek", risk = "high" }]"#;
    let shed = Shed::of(mock, policy, json!({})).await;
    let clerk =
        shed.clerk(json!({ "allowedTools": ["sums.*", "sums.add"], "maySpawn": true })).await;
    for tool in ["sums.add", "sums.look", "sums.pay"] {
        assert_eq!(outcome(&clerk, tool).await, "200", "{tool}");
    }
    for tool in ["sums.drop", "sums.peek"] {
        assert_eq!(outcome(&clerk, tool).await, "403 approval_pending", "{tool}");
    }
    let child = shed.spawn(&clerk, json!(["sums.add", "sums.drop"])).await;
    assert_eq!(outcome(&child, "sums.add").await, "200");
    assert_eq!(outcome(&child, "sums.drop").await, "403 approval_pending");
}

#[tokio::test]
async fn a_rule_binds_its_agent_and_that_ones_sub_agents_and_a_hard_block_binds_everyone() {
    let policy = r#"
        hard_blocks.actions = ["sums.drop"]
        arguments = [{ match = "sums.*", agents = "clerk", at = "/path", under = "/srv/shop" }]"#;
    let shed = Shed::with(policy, json!({})).await;
    let clerk = shed.clerk(json!({ "maySpawn": true })).await;
    let child = shed.spawn(&clerk, json!(["sums.add"])).await;
    for caller in [&clerk, &child] {
        call(caller, "sums.add", json!({ "path": "/srv/shop/a" })).await.expect(200);
        for arguments in [json!({ "path": "/srv/shop/../b" }), json!({ "path": [] }), json!({})] {
            let reply = call(caller, "sums.add", arguments).await;
            assert!(
                reply.outcome() == "403 denied" && reply.text.contains("`/path` must"),
                "{}",
                reply.text
            );
        }
    }
    assert_eq!(outcome(&shed.operator, "sums.add").await, "200");
    assert_eq!(outcome(&shed.operator, "sums.drop").await, "403 denied");
    assert_eq!(shed.mock.calls().len(), 3);
    assert!(shed.list("/v1/approvals").await.is_empty());
}
