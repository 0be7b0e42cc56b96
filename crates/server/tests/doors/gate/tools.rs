//! The broker's MCP tools.

use serde_json::json;

use super::{Firm, note, trade, with};
use crate::support::assert_has;

#[tokio::test]
async fn a_message_is_sent_approved_read_and_acknowledged_by_tools_alone() {
    let Firm { trader, lead, scout, app: _app, .. } = Firm::start().await;
    let id = trader.tool("fleet_send", trade(800)).await["approval"].take();
    assert_eq!(lead.tool("fleet_approvals", json!({})).await["items"][0]["id"], id);
    let approval = lead.tool("fleet_approvals", json!({ "approval": id })).await;
    assert_eq!(approval["message"]["payload"], json!({ "lot": 7 }));

    let decision = json!({ "approval": id, "approve": true });
    assert!(scout.tool_error("fleet_decide", decision.clone()).await.contains("may_not_decide"));
    let (inbox, decided) = tokio::join!(
        scout.tool("fleet_inbox", json!({ "wait_seconds": 300 })),
        lead.tool("fleet_decide", decision)
    );
    assert_eq!(decided["state"], "approved");
    assert_has(&inbox["items"][0], json!({ "from": "trader", "approved_by": "lead" }));
    let numbers = json!([inbox["items"][0]["number"]]);
    let done = scout.tool("fleet_acknowledge", json!({ "numbers": numbers })).await;
    assert_eq!(done["acknowledged"], numbers);
    assert_eq!(scout.tool("fleet_inbox", json!({})).await["items"], json!([]));
}

#[tokio::test]
async fn a_letter_that_a_tool_refuses_is_recorded_like_any_other() {
    let firm = Firm::start().await;
    for (more, cause) in [
        (json!({ "modifies": ["ledger"] }), "cannotModify"),
        (json!({ "from": "chief" }), "other_agent"),
        (json!({ "amount_usd": -1 }), "amount_usd"),
        (json!({ "amount_usd": "5" }), "amount_usd"),
        (json!({ "amount_usd": "NaN" }), "amount_usd"),
        (json!({ "priority": "urgent" }), "priority"),
        (json!({ "amount": 900 }), "amount"),
    ] {
        let before = firm.audit("kind=message").await.len();
        let error = firm.trader.tool_error("fleet_send", with(note("scout"), more)).await;
        assert!(error.contains(cause), "{error}");
        assert_eq!(firm.audit("kind=message").await.len(), before + 1, "{error}");
    }
    assert_eq!(firm.scout.inbox().await, json!([]));
}
