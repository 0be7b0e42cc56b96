//! An approval's way up the org chart.

use serde_json::json;

use super::{Firm, trade, trader};
use crate::support::{SWEEP, assert_has, seconds};

#[tokio::test]
async fn it_moves_up_at_each_timeout_and_then_expires_and_tells_the_sender() {
    let mut firm = Firm::with_limits("manager_timeout = \"2s\"\napproval_timeout = \"7s\"").await;
    let id = firm.overreach(800).await;
    for (wait, asked) in
        [(1, json!("lead")), (1, json!("chief")), (2, json!(null)), (2, json!(null))]
    {
        firm.app.advance(seconds(wait)).await;
        assert_has(&firm.approval(id).await, json!({ "state": "pending", "asked": asked }));
    }
    assert_eq!(firm.chief.subtypes().await, ["approval.requested"]);

    firm.app.clock.jump(seconds(1));
    assert_eq!(firm.operator.decide(id, true).await.outcome(), "409 already_decided");
    firm.app.advance(seconds(2)).await;
    assert_eq!(firm.trader.subtypes().await, ["approval.expired"]);
    assert_eq!(firm.trader.inbox().await[0]["payload"]["reason"], "nobody decided in time");
    assert_eq!(firm.scout.inbox().await, json!([]));
}

#[tokio::test]
async fn it_leaves_a_manager_that_lapses_or_is_frozen_and_skips_one_that_is() {
    let mut firm = Firm::with_timeout(seconds(3), "").await;
    let id = firm.overreach(800).await;
    firm.app.advance(seconds(2)).await;
    firm.app.beat("chief", json!({})).await;
    firm.app.advance(seconds(1) + SWEEP).await;
    assert_eq!(firm.approval(id).await["asked"], "chief");
    assert_eq!(firm.trader.sent(trade(800)).await["recipients"], json!(["chief"]));

    firm.stop("agent", "chief").await;
    assert_eq!(firm.chief.decide(id, true).await.outcome(), "403 may_not_decide");
    firm.app.advance(SWEEP).await;
    assert_has(&firm.approval(id).await, json!({ "state": "pending", "asked": null }));
    assert_has(&firm.trader.sent(trade(800)).await, json!({ "recipients": [], "human": true }));
}

#[tokio::test]
async fn it_follows_its_sender_to_a_new_manager() {
    let mut firm = Firm::start().await;
    let id = firm.overreach(800).await;
    let mut card = trader(500);
    card["org"]["reportsTo"] = "chief".into();
    firm.edit("trader.json", card).await;
    assert_eq!(firm.lead.decide(id, true).await.outcome(), "403 may_not_decide");
    firm.app.advance(SWEEP).await;
    assert_eq!(firm.approval(id).await["asked"], "chief");
}

#[tokio::test]
async fn one_agent_can_have_only_so_many_pending() {
    let firm = Firm::start().await;
    futures_util::future::join_all((0..100).map(|_| firm.overreach(800))).await;
    let reply = firm.trader.mail(trade(800)).await;
    assert!(reply.text.contains("pending approvals for one agent"), "{}", reply.text);
    assert_eq!(firm.app.metric("fleetbook_approvals_pending").await, 100);
}
