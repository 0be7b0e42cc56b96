//! The record of tool calls.

use futures_util::future::join_all;
use serde_json::json;

use super::{Shed, call, outcome};
use crate::support::{assert_has, column, items, seconds, text};

#[tokio::test]
async fn a2_every_call_has_a_row_an_entry_and_a_count_however_it_ends() {
    let shed = Shed::start().await;
    let clerk = shed.clerk(json!({})).await;
    call(&clerk, "sums.add", json!({})).await.expect(200);
    call(&clerk, "sums.add", json!({ "result": { "content": [], "isError": true } }))
        .await
        .expect(200);
    call(&clerk, "sums.pay", json!({ "error": { "code": 1, "message": "No." } })).await.expect(200);
    call(&clerk, "sums.pay", json!({ "status": 500 })).await.expect(502);
    let refused = call(&clerk, "sums.none", json!({})).await.expect(403);

    assert_eq!(shed.states().await, ["refused", "failed", "failed", "failed", "succeeded"]);
    let row = shed.operator.get(&format!("/v1/tool-calls/{}", refused["request_id"])).await;
    let expected =
        json!({ "agent": "clerk", "server": "sums", "tool": "none", "reason": "tool_not_allowed" });
    assert_has(&row.expect(200), expected);
    assert_eq!(shed.list("/v1/audit?kind=tool.called").await.len(), 4);
    assert_eq!(shed.list("/v1/audit?kind=tool.refused").await.len(), 1);
    for (state, count) in [("succeeded", 1), ("failed", 3), ("refused", 1), ("cancelled", 0)] {
        let series = format!("fleetbook_tool_calls_total{{state=\"{state}\"}}");
        assert_eq!(shed.app.metric(&series).await, count);
    }

    let query = "/v1/tool-calls?agent=clerk&tool=add&limit=1";
    let first = shed.operator.get(query).await.expect(200);
    let second = shed.list(&format!("{query}&cursor={}", text(&first["next"]))).await;
    assert_eq!(
        column(&[items(&first["items"]), &second].concat().into(), "state"),
        ["failed", "succeeded"]
    );
}

#[tokio::test]
async fn arguments_are_kept_only_if_policy_says_so_even_when_an_error_repeats_them() {
    let shed = Shed::with("keep_arguments = \"sums.pay\"", json!({})).await;
    for arguments in [
        json!({ "note": "private" }),
        json!({ "error": { "code": 1, "message": "private" } }),
        json!({ "status": 400, "note": "private" }),
    ] {
        call(&shed.operator, "sums.add", arguments).await;
    }
    call(&shed.operator, "sums.pay", json!({ "to": "baker", "password": "private" })).await;
    let kept = &shed.list("/v1/tool-calls").await[0]["arguments"];
    assert_eq!(*kept, json!({ "to": "baker", "password": "[REDACTED]" }));
    for path in ["/v1/tool-calls", "/v1/audit"] {
        assert!(!shed.operator.get(path).await.text.contains("private"), "{path}");
    }
}

#[tokio::test]
async fn a1_a_call_that_cannot_be_recorded_is_not_sent() {
    let shed = Shed::start().await;
    let mend = shed.app.break_table("tool_calls");
    assert_eq!(outcome(&shed.operator, "sums.add").await, "503 database_unavailable");
    shed.app.database.script(&mend);
    let stall = shed.app.database.stall();
    assert_eq!(outcome(&shed.operator, "sums.add").await, "503 database_unavailable");
    drop(stall);
    assert_eq!(outcome(&shed.operator, "sums.add").await, "200");
    assert_eq!(shed.mock.calls().len(), 1);
}

#[tokio::test]
async fn a2_a_call_whose_end_was_not_stored_reads_unknown_after_a_restart() {
    let mut shed = Shed::start().await;
    let mend = shed.app.break_table("tool_outcomes");
    assert_eq!(outcome(&shed.operator, "sums.add").await, "200");
    shed.app.restart().await;
    shed.app.database.script(&mend);
    assert_eq!(shed.states().await, ["unknown"]);
}

#[tokio::test]
async fn only_the_newest_calls_are_kept() {
    let mut shed = Shed::start().await;
    outcome(&shed.operator, "sums.drop").await;
    join_all((0..100).map(|_| outcome(&shed.operator, "sums.add"))).await;
    shed.app.advance(seconds(31)).await;
    assert_eq!(column(&shed.list("/v1/tool-calls?limit=200").await.into(), "tool"), ["add"; 100]);
    assert_eq!(shed.app.database.texts("SELECT record FROM tool_outcomes").len(), 100);
}
