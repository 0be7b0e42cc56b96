//! Approval of a tool call.

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::{Shed, call, decide, outcome, refusal, with};
use crate::support::{Client, column, seconds, tool_server::tool, wait_until};

const POLICY: &str = r#"
    acts = [{ match = "sums.drop", risk = "high" }]
    limits.approval_timeout = "2s""#;

async fn ask(caller: &Client, arguments: Value) -> Value {
    let mut reply = call(caller, "sums.drop", arguments).await;
    assert_eq!(reply.outcome(), "403 approval_pending", "{}", reply.text);
    reply.body["approval"].take()
}

#[tokio::test]
async fn an_approval_is_for_one_agent_and_the_very_arguments_once_and_outlasts_a_restart() {
    let mut shed = Shed::with(POLICY, json!({})).await;
    let (clerk, other) = (shed.clerk(json!({})).await, shed.clerk(json!({ "id": "other" })).await);
    let arguments = json!({ "table": "old", "rows": 1 });
    let asked = join_all((0..5).map(|_| ask(&clerk, arguments.clone()))).await;
    assert!(asked.iter().all(|id| *id == asked[0]));
    shed.app.restart().await;
    let shown = shed.operator.get(&format!("/v1/approvals/{}", asked[0])).await.expect(200);
    assert_eq!(shown["message"]["payload"], arguments);
    decide(&shed.operator, &asked[0], true).await.expect(200);
    shed.app.restart().await;

    ask(&other, arguments).await;
    ask(&clerk, json!({ "table": "old", "rows": 2 })).await;
    let reordered = || call(&clerk, "sums.drop", json!({ "rows": 1, "table": "old" }));
    let replies = join_all((0..8).map(|_| reordered())).await;
    assert_eq!(replies.iter().filter(|it| it.status == 200).count(), 1);
    assert_eq!(shed.mock.calls().len(), 1);
    assert_eq!(shed.list("/v1/tool-calls?state=succeeded").await[0]["approval"], asked[0]);
    assert!(!shed.operator.get("/v1/audit").await.text.contains("rows"));
}

#[tokio::test]
async fn a_manager_approves_within_its_own_authority_and_only_while_it_has_that() {
    let shed = Shed::with(POLICY, json!({})).await;
    let card = |risk| json!({ "id": "lead", "authority": { "maxRiskTier": risk } });
    let lead = shed.app.hire(card("high")).await;
    lead.beat("lead", json!({})).await.expect(200);
    let authority = json!({ "requiresApprovalFor": ["sums.pay"] });
    let clerk = shed.clerk(json!({ "org": { "reportsTo": "lead" }, "authority": authority })).await;

    let id = ask(&clerk, json!({})).await;
    let inbox = lead.get("/v1/inbox").await.expect(200);
    assert_eq!(column(&inbox["items"], "subtype"), ["approval.requested"]);
    decide(&clerk, &id, true).await.expect(403);
    decide(&lead, &id, true).await.expect(200);
    assert_eq!(outcome(&clerk, "sums.drop").await, "200");

    let for_human = call(&clerk, "sums.pay", json!({})).await.expect(403)["approval"].take();
    decide(&lead, &for_human, true).await.expect(403);
    decide(&lead, &ask(&clerk, json!({})).await, true).await.expect(200);
    shed.app.card_put(card("low")).await;
    ask(&clerk, json!({})).await;
}

#[tokio::test]
async fn an_unused_approval_ends_with_its_time_or_with_the_tools_definition() {
    let mut shed = Shed::with(POLICY, json!({ "follow": true })).await;
    let clerk = shed.clerk(json!({})).await;
    decide(&shed.operator, &ask(&clerk, json!({})).await, true).await.expect(200);
    shed.app.advance(seconds(2)).await;
    decide(&shed.operator, &ask(&clerk, json!({})).await, true).await.expect(200);
    shed.mock.list([with(tool("drop"), json!({ "description": "Drops more." }))]);
    shed.probe().await;
    ask(&clerk, json!({})).await;
}

#[tokio::test]
async fn over_mcp_a_repeat_waits_for_the_decision() {
    let shed = Shed::with(POLICY, json!({})).await;
    let clerk = shed.clerk(json!({})).await;
    for approve in [false, true] {
        let (id, before) = (ask(&clerk, json!({})).await, shed.states().await.len());
        let (result, _) = tokio::join!(clerk.tool_result("sums__drop", json!({})), async {
            wait_until("the repeat is judged", async || shed.states().await.len() > before).await;
            decide(&shed.operator, &id, approve).await.expect(200)
        });
        match approve {
            true => assert_eq!(result["content"][0]["text"], "drop {}"),
            false => assert_eq!(refusal(&result), "not_approved"),
        }
    }
}

#[tokio::test]
async fn a2_a_call_past_the_limit_of_pending_approvals_is_on_record_too() {
    let shed = Shed::with(POLICY, json!({})).await;
    let clerk = shed.clerk(json!({})).await;
    join_all((0..100).map(|row| ask(&clerk, json!({ "row": row })))).await;
    let refused = call(&clerk, "sums.drop", json!({})).await;
    assert_eq!(refused.outcome(), "429 rate_limited");
    assert_eq!(shed.list("/v1/tool-calls").await[0]["number"], refused.body["request_id"]);
}

#[tokio::test]
async fn an_approval_does_not_follow_its_server_to_another_address() {
    let shed = Shed::with(POLICY, json!({})).await;
    let clerk = shed.clerk(json!({})).await;
    let first = ask(&clerk, json!({})).await;
    decide(&shed.operator, &first, true).await.expect(200);
    let elsewhere = json!({ "url": format!("{}?live", shed.mock.url) });
    shed.operator.put("/v1/servers/sums", elsewhere).await.expect(200);
    assert_ne!(ask(&clerk, json!({})).await, first);
}
