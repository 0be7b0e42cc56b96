//! Reading, exporting, pruning and checking the audit log.

use futures_util::future::join_all;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Firm, note, trade, with};
use crate::support::{column, items, seconds, text};

/// A firm whose journal ends with three messages, and the number of the last.
async fn with_traffic() -> (Firm, i64) {
    let firm = Firm::start().await;
    join_all((0..3).map(|_| firm.trader.sent(note("scout")))).await;
    let verification = firm.verification().await;
    assert_eq!(verification["fault"], json!(null));
    (firm, verification["last"].as_i64().unwrap())
}

#[tokio::test]
async fn each_filter_narrows_the_log_and_pages_cover_it() {
    let mut firm = Firm::start().await;
    firm.trader.sent(with(note("scout"), json!({ "id": "a" }))).await;
    firm.app.advance(seconds(1)).await;
    firm.operator.sent(with(trade(0), json!({ "id": "b", "from": "chief" }))).await;
    firm.trader.mail(with(note("scout"), json!({ "id": "c", "modifies": ["ledger"] }))).await;
    for (query, expected) in [
        ("kind=message", &["c", "b", "a"][..]),
        ("kind=message.denied", &["c"]),
        ("kind=mess", &[]),
        ("kind=message&agent=chief", &["b"]),
        ("actor=trader", &["c", "a"]),
        ("subject=a", &["a"]),
        ("flagged=true", &["b"]),
        ("since=2031-03-04T09:00:01Z", &["c", "b"]),
        ("kind=message&until=2031-03-04T09:00:01Z", &["a"]),
    ] {
        assert_eq!(column(&json!(firm.audit(query).await), "subject"), expected, "{query}");
    }
    let (mut paged, mut cursor) = (Vec::new(), String::new());
    loop {
        let page = firm.operator.get(&format!("/v1/audit?limit=4{cursor}")).await.expect(200);
        paged.extend_from_slice(items(&page["items"]));
        let Some(next) = page["next"].as_str() else { break };
        cursor = format!("&cursor={next}");
    }
    assert_eq!(paged, firm.audit("").await);
}

#[tokio::test]
async fn the_chain_can_be_checked_from_the_json_lines_alone() {
    let (firm, last) = with_traffic().await;
    let export = firm.operator.get("/v1/audit/export").await.text;
    let mut digest = "0".repeat(64);
    for line in export.lines() {
        assert_eq!(serde_json::from_str::<Value>(line).unwrap()["previous"], digest);
        digest = hex::encode(Sha256::digest(line));
    }
    assert_eq!(export.lines().count() as i64, last);
    assert_eq!(firm.verification().await["digest"], digest);
}

#[tokio::test]
async fn no_cell_of_the_csv_is_a_formula() {
    let firm = Firm::start().await;
    for id in ["=1+1", "+1", "-1", "@x", "\t=1"] {
        firm.trader.sent(with(trade(1.5), json!({ "id": id }))).await;
    }
    let export = firm.operator.get("/v1/audit/export?format=csv&kind=message").await.text;
    let cells =
        |index| Vec::from_iter(export.lines().map(|row| row.split(',').nth(index).unwrap()));
    assert_eq!(cells(5), ["subject", "'=1+1", "'+1", "'-1", "'@x", "'\t=1"]);
    assert_eq!(cells(8)[..2], ["amount_usd", "1.5"]);
}

#[tokio::test]
async fn retention_drops_the_oldest_entries_and_neither_the_chain_nor_any_mail() {
    let mut firm = Firm::with_limits("audit_entries = 100\naudit_window = \"45s\"").await;
    let id = firm.overreach(800).await;
    for _ in 0..2 {
        join_all((0..110).map(|_| firm.trader.sent(note("scout")))).await;
        let written = firm.verification().await["entries"].clone();
        firm.app.advance(seconds(30)).await;
        assert_eq!(firm.verification().await["entries"], written, "a flood erases nothing recent");
        firm.app.advance(seconds(30)).await;
        let verification = firm.verification().await;
        assert_eq!((&verification["fault"], &verification["entries"]), (&json!(null), &json!(101)));
    }
    assert_eq!(firm.app.metric("fleetbook_messages_waiting").await, 221);
    firm.lead.decide(id, true).await.expect(200);
}

#[tokio::test]
async fn an_entry_that_is_edited_or_removed_is_found() {
    for (sql, fault) in [
        (
            "UPDATE journal SET record = replace(record, 'fleetbook', 'x') WHERE number = 2",
            "entry 2 has been changed",
        ),
        ("DELETE FROM journal WHERE number = 3", "the entries between 2 and 4 are missing"),
        ("DELETE FROM journal WHERE number < 3", "entries before 3 are missing"),
    ] {
        let (firm, _) = with_traffic().await;
        firm.app.database.script(sql);
        assert_eq!(firm.verification().await["fault"], fault);
    }
}

#[tokio::test]
async fn a_cut_end_is_found_and_stays_found_while_the_fleet_goes_on() {
    for (kept, restarts) in [(5, false), (5, true), (0, true)] {
        let (mut firm, last) = with_traffic().await;
        firm.app.database.script(&format!("DELETE FROM journal WHERE number > {kept}"));
        if restarts {
            firm.app.restart().await;
        }
        assert!(text(&firm.verification().await["fault"]).contains("missing"));
        assert!(firm.trader.sent(note("scout")).await["number"].as_i64() > Some(last));
        assert!(text(&firm.verification().await["fault"]).contains("missing"));
        assert_eq!(firm.scout.subtypes().await.len(), 4);
    }
}
