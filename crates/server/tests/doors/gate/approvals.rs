//! Deciding an approval.

use futures_util::future::join_all;
use serde_json::json;

use super::{Firm, note, setup, trade, trader, with};
use crate::support::{Client, Setup, assert_has, items};

#[tokio::test]
async fn an_approved_message_is_delivered_whole_and_its_sender_is_told() {
    let mut firm = Firm::start().await;
    let letter = with(trade(800), json!({ "id": "t-1" }));
    let id = firm.trader.sent(letter.clone()).await["approval"].as_i64().unwrap();
    firm.app.restart().await;
    assert_has(
        &firm.lead.inbox().await[0]["payload"],
        json!({ "approval": id, "agent": "trader" }),
    );

    let decided = firm.lead.decide(id, true).await.expect(200);
    assert_has(&decided, json!({ "state": "approved", "decided_by": "lead" }));
    assert_has(&firm.trader.sent(letter).await, json!({ "outcome": "duplicate", "approval": id }));
    assert_eq!(firm.scout.subtypes().await, ["trade.placed"]);
    assert_has(
        &firm.scout.inbox().await[0],
        json!({ "id": "t-1", "from": "trader", "amount_usd": 800, "payload": { "lot": 7 }, "approved_by": "lead" }),
    );
    assert_has(
        &firm.trader.inbox().await[0],
        json!({ "subtype": "approval.approved", "from_kind": "fleetbook", "in_reply_to": "t-1" }),
    );
    assert_eq!(firm.trader.sent(trade(800)).await["outcome"], "escalated", "it covered one act");
}

async fn race(firm: &Firm, deciders: &[Client]) {
    let id = firm.overreach(800).await;
    let replies = join_all(deciders.iter().cycle().take(20).map(|it| it.decide(id, true))).await;
    let mut outcomes: Vec<_> = replies.iter().map(|reply| reply.outcome()).collect();
    outcomes.sort();
    assert_eq!(outcomes, [vec!["200"], vec!["409 already_decided"; 19]].concat());
    assert_eq!(firm.scout.subtypes().await, ["trade.placed"]);
    assert_eq!(firm.trader.subtypes().await, ["approval.approved"]);
    assert_eq!(firm.verification().await["fault"], json!(null));
}

#[tokio::test]
async fn of_racing_deciders_one_wins() {
    let firm = Firm::start().await;
    race(&firm, &[firm.lead.clone(), firm.chief.clone(), firm.operator.clone()]).await;
}

#[tokio::test]
async fn of_deciders_on_two_servers_one_wins() {
    let firm = Firm::of(Setup { is_shared: true, ..setup("") }).await;
    let west = firm.app.twin().await;
    race(&firm, &[firm.lead.clone(), west.operator(), west.user("chief", "agent").await]).await;
    let seen = west.operator().get("/v1/agents/scout/inbox").await.expect(200);
    assert_eq!(seen["items"], firm.scout.inbox().await);
}

#[tokio::test]
async fn only_a_manager_whose_own_ceiling_covers_it_may_decide() {
    let firm = Firm::start().await;
    let id = firm.overreach(6000).await;
    assert_eq!(firm.approval(id).await["asked"], "chief");
    for approve in [true, false] {
        for agent in [&firm.trader, &firm.scout, &firm.lead] {
            assert_eq!(agent.decide(id, approve).await.outcome(), "403 may_not_decide");
        }
    }
    let viewer = firm.app.user("auditor", "viewer").await;
    assert_eq!(viewer.decide(id, true).await.outcome(), "403 role_forbids");
    assert_eq!(firm.audit("kind=approval.attempted").await.len(), 6);
    assert_eq!(firm.chief.decide(id + 1000, true).await.outcome(), "404 approval_not_found");
    assert_eq!(firm.chief.decide(id, true).await.outcome(), "200");
}

#[tokio::test]
async fn an_agent_sees_its_own_approvals_and_those_from_below() {
    let firm = Firm::start().await;
    let id = firm.overreach(800).await;
    firm.overreach(900).await;
    firm.lead.decide(id, false).await.expect(200);
    for (reader, count) in [(&firm.trader, 1), (&firm.chief, 1), (&firm.scout, 0)] {
        for query in ["", "?state=refused"] {
            let page = reader.get(&format!("/v1/approvals{query}")).await.expect(200);
            assert_eq!(items(&page["items"]).len(), count);
        }
        assert_eq!(reader.get(&format!("/v1/approvals/{id}")).await.status == 200, count == 1);
    }
}

#[tokio::test]
async fn a_refusal_tells_the_sender_why_and_is_final() {
    let firm = Firm::start().await;
    let id = firm.overreach(800).await;
    let decision = json!({ "approve": false, "reason": "too thin a market" });
    firm.lead.post(&format!("/v1/approvals/{id}/decision"), decision).await.expect(200);
    assert_has(
        &firm.trader.inbox().await[0],
        json!({ "subtype": "approval.refused", "payload": { "by": "lead", "reason": "too thin a market" } }),
    );
    assert_eq!(firm.operator.decide(id, true).await.outcome(), "409 already_decided");
    assert_eq!(firm.scout.inbox().await, json!([]));
}

#[tokio::test]
async fn the_act_is_judged_again_when_the_approval_is_used() {
    let firm = Firm::start().await;
    let (stopped, blocked) = (firm.overreach(800).await, firm.overreach(800).await);
    let now_human = firm.overreach(800).await;

    firm.stop("agent", "trader").await;
    let decided = firm.operator.decide(stopped, true).await.expect(200);
    assert_has(&decided, json!({ "state": "denied", "reason": "the agent `trader` is stopped" }));
    firm.resume("agent", "trader").await;

    let mut card = trader(500);
    card["authority"]["requiresApprovalFor"] = json!(["trade.placed"]);
    firm.edit("trader.json", card).await;
    assert_eq!(firm.lead.decide(now_human, true).await.outcome(), "403 may_not_decide");

    firm.edit("policy.toml", "[hard_blocks]\nactions = [\"trade.*\"]").await;
    assert_eq!(firm.operator.decide(blocked, true).await.expect(200)["state"], "denied");
    assert_eq!(firm.scout.inbox().await, json!([]));
    assert_eq!(firm.trader.subtypes().await, ["approval.denied"; 2]);
}

#[tokio::test]
async fn an_approval_waits_while_the_addressee_has_no_room() {
    let firm = Firm::with_limits("inbox_size = 2").await;
    let id = firm.overreach(800).await;
    let first = firm.feed.sent(note("scout")).await;
    firm.feed.sent(note("scout")).await;
    assert_eq!(firm.lead.decide(id, true).await.outcome(), "409 inbox_full");
    firm.scout.acknowledge(&first["number"]).await;
    assert_eq!(firm.lead.decide(id, true).await.expect(200)["state"], "approved");
}

#[tokio::test]
async fn an_approval_passes_to_no_namesake_at_either_end() {
    let firm = Firm::start().await;
    firm.app.register("temp").await;
    let hold = async |letter| firm.operator.sent(letter).await["approval"].as_i64().unwrap();
    let to_temp = hold(with(trade(800), json!({ "from": "trader", "to": "temp" }))).await;
    let from_temp = hold(with(trade(800), json!({ "from": "temp" }))).await;
    firm.operator.delete("/v1/agents/temp").await.expect(200);
    let namesake = firm.app.hire(json!({ "id": "temp" })).await;

    assert_eq!(firm.lead.decide(to_temp, true).await.expect(200)["state"], "denied");
    assert_eq!(firm.operator.decide(from_temp, true).await.outcome(), "409 already_decided");
    assert_eq!(namesake.decide(from_temp, true).await.outcome(), "404 approval_not_found");
    assert_eq!([namesake.inbox().await, firm.scout.inbox().await], [json!([]), json!([])]);
}
