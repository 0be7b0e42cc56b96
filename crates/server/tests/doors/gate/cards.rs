//! A card and `policy.toml` decide what an agent may do, from the moment that they are applied.

use std::fs;

use serde_json::json;

use super::{Firm, note, setup, trade, trader, with};
use crate::support::{Setup, assert_has, column, wait_until};

const BLOCK_NOTES: &str = "[hard_blocks]\nactions = [\"note\"]";

#[tokio::test]
async fn the_ceiling_itself_passes_and_a_cent_more_goes_to_the_manager() {
    let Firm { trader, lead, scout, app: _app, .. } = Firm::start().await;
    assert_has(
        &trader.sent(trade(500)).await,
        json!({ "outcome": "delivered", "recipients": ["lead", "scout"], "approval": null }),
    );
    let in_payload = with(trade(1), json!({ "payload": { "amount": 800 } }));
    for letter in [trade(500.01), in_payload] {
        let held = trader.sent(letter).await;
        assert_has(
            &held,
            json!({ "outcome": "escalated", "recipients": ["lead"], "human": false }),
        );
        assert_eq!(held["approval"], held["number"]);
    }
    assert_eq!(scout.subtypes().await, ["trade.placed"]);
    assert_eq!(lead.subtypes().await, ["trade.placed", "approval.requested", "approval.requested"]);
}

#[tokio::test]
async fn an_amount_that_policy_cannot_read_is_under_no_ceiling() {
    let firm = Firm::start().await;
    for payload in [json!({}), json!({ "amount": "8" }), json!({ "amount": -8 })] {
        let held = firm.trader.sent(json!({ "subtype": "trade.placed", "payload": payload })).await;
        assert_has(&held, json!({ "outcome": "escalated", "recipients": [], "human": true }));
    }
}

#[tokio::test]
async fn a_resource_in_cannot_modify_is_denied_and_nobody_is_asked() {
    let firm = Firm::start().await;
    let change = |resource| with(note("scout"), json!({ "modifies": [resource] }));
    let reply = firm.trader.mail(change("signing-keys")).await;
    assert_eq!(reply.outcome(), "403 denied");
    assert_eq!(reply.body["objections"][0]["card_field"], "/authority/cannotModify/1");
    assert_eq!(firm.app.metric("fleetbook_messages_waiting").await, 0);
    assert_eq!(firm.trader.sent(change("order-book")).await["outcome"], "delivered");
    assert_eq!(firm.trader.sent(change("roof")).await["outcome"], "escalated");
}

#[tokio::test]
async fn what_requires_approval_needs_the_human_and_no_manager_will_do() {
    let firm = Firm::start().await;
    let held = firm.trader.sent(with(note("scout"), json!({ "action": "open-new-market" }))).await;
    assert_has(&held, json!({ "outcome": "escalated", "recipients": [], "human": true }));
    let id = held["approval"].as_i64().unwrap();
    for manager in [&firm.lead, &firm.chief] {
        assert_eq!(manager.decide(id, true).await.outcome(), "403 may_not_decide");
    }
    assert_eq!(firm.scout.inbox().await, json!([]));
    let waiting = firm.operator.get("/v1/approvals?for_human=true").await.expect(200);
    assert_eq!(waiting["items"][0]["id"], id);
    assert_eq!(firm.operator.decide(id, true).await.expect(200)["state"], "approved");
    assert_eq!(column(&firm.scout.inbox().await, "action"), ["open-new-market"]);
}

#[tokio::test]
async fn an_edit_to_a_card_or_to_the_policy_holds_with_no_restart() {
    let firm = Firm::start().await;
    firm.edit("trader.json", trader(900)).await;
    assert_eq!(firm.trader.sent(trade(900)).await["outcome"], "delivered");

    let _upkeep = firm.app.upkeep_in_background();
    fs::write(firm.app.file("policy.toml"), BLOCK_NOTES).unwrap();
    if firm.app.is_on_postgres() {
        firm.app.apply().await;
    }
    let is_blocked = async || {
        firm.trader.post("/v1/why", note("scout")).await.expect(200)["kind"] == "message.denied"
    };
    wait_until("the edit applies", is_blocked).await;
    for sender in [&firm.trader, &firm.operator] {
        assert_eq!(sender.mail(note("scout")).await.outcome(), "403 denied");
    }
}

#[tokio::test]
async fn a_bad_policy_keeps_the_last_good_one_also_across_a_restart() {
    let mut firm = Firm::of(setup(BLOCK_NOTES)).await;
    firm.edit("policy.toml", "\n[hard_blocks]\nactoins = []").await;
    let status = firm.operator.get("/v1/fleet").await.expect(200);
    assert_has(
        &status["problems"][0],
        json!({ "path": "policy.toml", "line": 3, "severity": "error" }),
    );
    for _ in 0..2 {
        assert_eq!(firm.trader.mail(note("scout")).await.outcome(), "403 denied");
        assert_eq!(firm.trader.sent(trade(1)).await["outcome"], "delivered");
        firm.app.restart().await;
    }
}

#[tokio::test]
async fn with_no_good_policy_to_keep_no_agent_acts() {
    let app = setup("[hard_blocks").start().await;
    let trader = app.user("trader", "agent").await;
    assert_eq!(trader.mail(note("scout")).await.outcome(), "403 denied");
    fs::write(app.file("policy.toml"), "").unwrap();
    app.apply().await;
    assert_eq!(trader.sent(note("scout")).await["outcome"], "delivered");
}

#[tokio::test]
async fn a_scanned_policy_and_a_scanned_ceiling_have_no_effect() {
    let rich = json!({ "id": "guest", "authority": { "maxAutonomousDollars": 900 } });
    let scanned = vec![("policy.toml", BLOCK_NOTES.to_owned()), ("guest.json", rich.to_string())];
    let firm = Firm::of(Setup { scanned, ..setup("") }).await;
    assert_eq!(firm.trader.sent(note("scout")).await["outcome"], "delivered");
    let letter = with(note("scout"), json!({ "from": "guest", "amount_usd": 1 }));
    assert_eq!(firm.operator.sent(letter).await["outcome"], "escalated");
}
