//! No record, no call; and no call without a record of how it ended.

use serde_json::json;

use super::{Desk, ask, call, chat};
use crate::support::{SWEEP, assert_has, column, text};

async fn budgeted() -> Desk {
    Desk::of_owl(json!({ "runtime": { "estimateUsd": 7 }, "budget": { "usdPerDay": 100 } })).await
}

/// The first call that the mock sees is a new one, and the budget has nothing of the others.
async fn assert_nothing_was_sent(desk: &mut Desk) {
    desk.answered(desk.shop(), ask("owl")).await;
    assert_eq!((desk.calls_seen(), desk.balances("owl").await), (1, vec![[2.0, 0.0]]));
    assert_eq!(desk.app.metric("fleetbook_calls_open").await, 0);
}

#[tokio::test]
async fn a1_a_call_that_cannot_be_recorded_is_not_sent_and_holds_no_money() {
    for table in ["journal", "calls"] {
        let mut desk = budgeted().await;
        let mend = desk.app.break_table(table);
        for (path, body) in [("/v1/calls", ask("owl")), ("/v1/chat/completions", chat("owl"))] {
            assert_eq!(desk.shop.post(path, body).await.outcome(), "503 database_unavailable");
        }
        desk.app.database.script(&mend);
        assert_nothing_was_sent(&mut desk).await;
    }
}

#[tokio::test]
async fn a1_a_call_that_meets_a_blocked_database_is_refused_and_never_sent_later() {
    let mut desk = budgeted().await;
    let stall = desk.app.database.stall();
    assert_eq!(call(&desk.shop, ask("owl")).await.outcome(), "503 database_unavailable");
    drop(stall);
    assert_nothing_was_sent(&mut desk).await;
}

#[tokio::test]
async fn a2_each_attempt_has_an_entry() {
    let mut desk = budgeted().await;
    let stranger = desk.app.hire(json!({ "id": "magpie" })).await;
    let made = desk.answered(desk.shop(), ask("owl")).await;
    call(&stranger, ask("owl")).await.expect(403);
    call(&desk.shop, ask("nobody")).await.expect(404);

    let entries = json!(desk.list("/v1/audit?kind=call").await);
    assert_eq!(column(&entries, "kind"), ["call.refused", "call.denied", "call.started"]);
    assert_eq!(column(&entries, "actor"), ["shop", "magpie", "shop"]);
    assert_has(&entries[2], json!({ "number": made["number"], "call": made["id"], "to": "owl" }));
}

#[tokio::test]
async fn a2_an_outcome_that_the_database_refused_is_stored_once_it_works_again() {
    let mut desk = budgeted().await;
    let mend = desk.app.break_table("outcomes");
    let id = text(&desk.answered(desk.shop(), ask("owl")).await["id"]);
    // This write queues behind the outcome's.
    desk.app.register("later").await;
    desk.app.database.script(&mend);
    desk.app.advance(SWEEP * 2).await;
    assert_has(&desk.ended(&id).await, json!({ "state": "finished", "text": "hello" }));
    assert_eq!(desk.balances("owl").await, [[2.0, 0.0]]);
}

#[tokio::test]
async fn a2_a_call_whose_end_was_never_stored_reads_unknown_and_is_charged_its_estimate() {
    let mut desk = budgeted().await;
    let (id, incoming) = desk.begin(desk.shop(), ask("owl")).await;
    let mend = desk.app.break_table("outcomes");
    desk.app.stop_uncleanly().await;
    desk.app.database.script(&mend);
    desk.app.resume().await;

    let expected = json!({ "state": "unknown", "cost_usd": null, "duration_ms": null });
    assert_has(&desk.ended(&id).await, expected);
    assert_eq!((desk.balances("owl").await, desk.calls_seen()), (vec![[7.0, 0.0]], 1));
    assert_eq!(desk.under(&incoming).get("/v1/agents").await.outcome(), "401 key_invalid");
}
