//! What never gets as far as the gate is refused with its cause, and recorded.

use serde_json::json;

use super::{Firm, note, trade, with};
use crate::support::{assert_has, text};

#[tokio::test]
async fn a_bad_letter_is_refused_with_its_cause_and_recorded_without_its_secrets() {
    let firm = Firm::start().await;
    let secret = json!({ "payload": { "api_key": "marked-secret" } });
    let letter = |more| with(with(trade(1), secret.clone()), more).to_string();
    let raw = |amount| format!(r#"{{"token": "marked-secret", "amount_usd": {amount}}}"#);
    for (body, outcome, cause) in [
        (letter(json!({ "amount_usd": -5 })), "400 invalid_request", "amount_usd"),
        (letter(json!({ "amount_usd": "5" })), "400 invalid_request", "amount_usd"),
        (letter(json!({ "amount_usd": 1e300 })), "400 invalid_request", "amount_usd"),
        (letter(json!({ "amount": 900 })), "400 invalid_request", "amount"),
        (letter(json!({ "priority": "urgent" })), "400 invalid_request", "priority"),
        (letter(json!({ "subtype": "trаde.placed" })), "400 invalid_request", "subtype"),
        (
            letter(json!({ "subtype": "approval.approved" })),
            "400 invalid_request",
            "only Fleetbook",
        ),
        (letter(json!({ "from": "chief" })), "403 other_agent", "chief"),
        (letter(json!({ "to": "nobody" })), "404 agent_not_found", "nobody"),
        (raw("NaN"), "400 malformed_json", "JSON"),
        (raw("1e999"), "400 malformed_json", "JSON"),
    ] {
        let reply = firm.trader.send("POST", "/v1/messages", body.clone()).await;
        assert_eq!(reply.outcome(), outcome, "{body}");
        assert!(reply.text.contains(cause) && !reply.text.contains("marked"), "{}", reply.text);
        let entry = firm.audit("").await.remove(0);
        assert_has(&entry, json!({ "kind": "message.refused", "agent": "trader" }));
        assert!(text(&entry["detail"]).contains(cause), "{entry}");
        assert!(text(&entry["excerpt"]).contains("[REDACTED]"), "{entry}");
        assert!(!entry.to_string().contains("marked"), "{entry}");
    }
    assert_eq!(firm.audit("kind=message").await.len(), 11);
    assert_eq!(firm.app.metric("fleetbook_messages_waiting").await, 0);
}

#[tokio::test]
async fn a_request_repeated_under_its_idempotency_key_is_judged_once() {
    let firm = Firm::start().await;
    let denied = with(note("scout"), json!({ "modifies": ["ledger"] }));
    for (key, letter) in [("a", note("scout")), ("b", trade(800)), ("c", denied)] {
        let trader = firm.trader.header("idempotency-key", key);
        assert_eq!(trader.mail(letter.clone()).await.text, trader.mail(letter).await.text);
    }
    assert_eq!(firm.audit("kind=message").await.len(), 3);
}

#[tokio::test]
async fn extreme_cursors_and_numbers_break_nothing() {
    let firm = Firm::start().await;
    firm.overreach(800).await;
    for number in [i64::MIN, -1, i64::MAX] {
        for list in [
            "inbox?",
            "agents/lead/inbox?",
            "approvals?",
            "approvals?state=refused&",
            "audit?",
            "sla?",
        ] {
            let reply = firm.operator.get(&format!("/v1/{list}cursor={number}")).await;
            assert!([200, 400].contains(&reply.status), "{list}{number}: {}", reply.text);
        }
        assert_eq!(firm.operator.get(&format!("/v1/why/{number}")).await.status, 404);
        assert_eq!(firm.operator.decide(number, true).await.status, 404);
        assert_eq!(firm.lead.acknowledge(&json!(number)).await, json!([]));
    }
}

#[tokio::test]
async fn a_letter_in_an_envelope_is_judged_whole() {
    let firm = Firm::start().await;
    let wrapped =
        |id, dollars: u32| json!({ "envelope": with(trade(dollars), json!({ "message_id": id })) });
    for (letter, outcome) in [
        (wrapped("a", 5), "delivered"),
        (with(trade(5), json!({ "id": "a" })), "duplicate"),
        (wrapped("b", 800), "escalated"),
    ] {
        firm.trader.post("/v1/why", letter.clone()).await.expect(200);
        assert_eq!(firm.trader.sent(letter).await["outcome"], outcome);
    }
    for (letter, cause) in [
        (with(wrapped("c", 800), json!({ "amount_usd": 5 })), "differs"),
        (json!({ "envelope": wrapped("d", 5) }), "must be an object"),
    ] {
        assert!(text(&firm.trader.mail(letter).await.expect(400)["detail"]).contains(cause));
    }
}
