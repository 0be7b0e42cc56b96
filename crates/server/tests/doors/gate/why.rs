//! Explanations of verdicts.

use std::fs;

use serde_json::{Value, json};

use super::{Firm, note, trade, with};
use crate::support::{assert_has, column, items, text};

/// The text of each line that an explanation points to.
fn lines(firm: &Firm, why: &Value) -> Vec<String> {
    let line = |cited: &Value| {
        let file = fs::read_to_string(firm.app.file(&text(&cited["path"]))).unwrap();
        file.lines().nth(cited["line"].as_u64().unwrap() as usize - 1).unwrap().trim().to_owned()
    };
    items(&why["card_lines"]).iter().map(line).collect()
}

#[tokio::test]
async fn a_recorded_verdict_is_explained_with_its_checks_and_the_cards_lines() {
    let firm = Firm::start().await;
    let path = format!("/v1/why/{}", firm.overreach(800).await);
    let why = firm.trader.get(&path).await.expect(200);
    assert_has(&why, json!({ "kind": "message.escalated", "revision": 1, "recipients": ["lead"] }));
    let rulings = ["allow", "allow", "allow", "allow", "escalate", "allow"];
    assert_eq!(column(&why["checks"], "ruling"), rulings);
    assert_eq!(
        lines(&firm, &why),
        [r#""maxAutonomousDollars": 500,"#, r#""maxRiskTier": "high","#, r#""reportsTo": "lead","#]
    );
    assert_eq!(firm.scout.get(&path).await.outcome(), "404 entry_not_found");
}

#[tokio::test]
async fn an_imagined_message_is_explained_and_leaves_no_trace() {
    let firm = Firm::start().await;
    let before = firm.audit("").await;
    let letter = with(note("scout"), json!({ "from": "trader", "modifies": ["signing-keys"] }));
    let why = firm.operator.post("/v1/why", letter).await.expect(200);
    assert_has(&why, json!({ "number": null, "kind": "message.denied" }));
    assert_eq!(lines(&firm, &why)[0], r#""signing-keys""#);
    assert_eq!(firm.trader.post("/v1/why", trade(5)).await.expect(200)["route"], "trade");
    assert_eq!(firm.audit("").await, before);
    assert_eq!(firm.scout.inbox().await, json!([]));
}
