//! Whom a message reaches.

use serde_json::json;

use super::{Firm, note, setup, with};
use crate::support::assert_has;

#[tokio::test]
async fn the_first_rule_that_matches_decides() {
    let firm = Firm::start().await;
    for (from, subtype, more, recipients, human) in [
        (
            "trader",
            "note",
            json!({ "to": "feed", "priority": "critical" }),
            vec!["lead", "feed"],
            true,
        ),
        ("trader", "escalation.stuck", json!({ "to": "feed" }), vec!["lead"], false),
        ("chief", "escalation.stuck", json!({}), vec![], true),
        ("feed", "signal.price", json!({}), vec!["scout", "trader"], false),
        (
            "watchdog",
            "health.slow",
            json!({ "payload": { "subject": "feed" } }),
            vec!["lead", "trader"],
            false,
        ),
        ("trader", "report.daily", json!({ "to": "chief" }), vec!["chief", "lead"], false),
        ("trader", "note", json!({ "to": "feed" }), vec!["feed"], false),
        ("trader", "note", json!({}), vec!["lead"], false),
    ] {
        let receipt =
            firm.operator.sent(with(json!({ "from": from, "subtype": subtype }), more)).await;
        assert_has(
            &receipt,
            json!({ "outcome": "delivered", "recipients": recipients, "human": human }),
        );
    }
}

#[tokio::test]
async fn the_policys_routes_replace_the_built_in_ones() {
    let policy = "[[routes]]\nname = \"all-up\"\nsubtype = \"note\"\nto = \"human\"";
    let firm = Firm::of(setup(policy)).await;
    assert_has(&firm.trader.sent(note("scout")).await, json!({ "recipients": [], "human": true }));
    assert_eq!(firm.operator.inbox().await[0]["route"], "all-up");
}

#[tokio::test]
async fn a_reply_reaches_whoever_asked_and_only_a_recipient_can_make_one() {
    let firm = Firm::start().await;
    for asker in [&firm.trader, &firm.operator] {
        let request = asker.sent(note("scout")).await;
        let reply = json!({ "subtype": "answer", "reply_to": request["number"] });
        assert_eq!(firm.feed.mail(reply.clone()).await.outcome(), "404 message_not_found");
        let astray = with(reply.clone(), json!({ "to": "feed" }));
        assert_eq!(firm.scout.mail(astray).await.outcome(), "400 invalid_request");
        firm.scout.acknowledge(&request["number"]).await;
        firm.scout.sent(reply).await;
        assert_has(
            &asker.inbox().await[0],
            json!({ "from": "scout", "in_reply_to": request["id"] }),
        );
    }
}

#[tokio::test]
async fn a_directive_goes_only_down_and_its_sender_gets_one_receipt() {
    let firm = Firm::start().await;
    let directive = |to| json!({ "to": to, "subtype": "directive.pause" });
    for to in ["lead", "scout", "trader"] {
        assert_eq!(firm.trader.mail(directive(to)).await.outcome(), "403 denied");
    }
    let sent = firm.chief.sent(directive("trader")).await;
    assert_eq!(firm.chief.inbox().await, json!([]));
    for _ in 0..2 {
        firm.trader.acknowledge(&sent["number"]).await;
    }
    assert_eq!(firm.chief.subtypes().await, ["receipt.acknowledged"]);
    assert_eq!(firm.chief.inbox().await[0]["in_reply_to"], sent["id"]);
}

#[tokio::test]
async fn a_capability_means_the_least_busy_live_agent_whose_card_declares_it() {
    let firm = Firm::start().await;
    let boast = json!({ "id": "boaster", "capabilities": ["pricing"] });
    firm.operator.post("/v1/agents", boast).await.expect(201);
    let ask = async || firm.lead.mail(note("capability:pricing")).await;
    assert_eq!(ask().await.outcome(), "404 nobody_capable");

    firm.app.beat("scout", json!({})).await;
    firm.app.beat("trader", json!({})).await;
    assert_ne!(ask().await.expect(202)["recipients"], ask().await.expect(202)["recipients"]);
    firm.app.beat("scout", json!({ "activity": "busy" })).await;
    assert_eq!(ask().await.expect(202)["recipients"], json!(["trader"]));
    firm.stop("agent", "trader").await;
    assert_eq!(ask().await.expect(202)["recipients"], json!(["scout"]));
}
