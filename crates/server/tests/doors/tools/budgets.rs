//! Tools that spend money.

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::{Shed, call, decide, refusal, rpc, usual};
use crate::support::{Client, tool_server::MockTools};

const POLICY: &str = r#"acts = [{ match = "sums.pay", risk = "low", amount = "/total" }]"#;

/// It may pay $10 at once, and $25 a day.
async fn payer(shed: &Shed) -> Client {
    shed.clerk(
        json!({ "authority": { "maxAutonomousDollars": 10 }, "budget": { "usdPerDay": 25 } }),
    )
    .await
}

async fn spent(shed: &Shed) -> f64 {
    shed.states().await;
    shed.list("/v1/budgets?agent=clerk").await[0]["spent"].as_f64().unwrap()
}

#[tokio::test]
async fn calls_at_once_never_pass_a_budget_and_no_ceiling_covers_an_amount_in_doubt() {
    let shed = Shed::with(POLICY, json!({})).await;
    let clerk = payer(&shed).await;
    for arguments in [
        json!({ "total": 11 }),
        json!({}),
        json!({ "total": "1" }),
        json!({ "total": 1, "Total": 99 }),
    ] {
        assert_eq!(call(&clerk, "sums.pay", arguments).await.outcome(), "403 approval_pending");
    }
    let replies = join_all((0..8).map(|_| call(&clerk, "sums.pay", json!({ "total": 10 })))).await;
    assert_eq!(replies.iter().filter(|it| it.outcome() == "403 denied").count(), 6);
    assert_eq!((shed.mock.calls().len(), spent(&shed).await), (2, 20.0));
}

#[tokio::test]
async fn only_a_call_that_was_never_sent_gets_its_money_and_its_approval_back() {
    let shed = Shed::with(POLICY, json!({})).await;
    let clerk = payer(&shed).await;
    call(&clerk, "sums.pay", json!({ "total": 5, "status": 500 })).await.expect(502);
    let pay = async || call(&clerk, "sums.pay", json!({ "total": 15 })).await;
    decide(&shed.operator, &pay().await.body["approval"], true).await.expect(200);
    shed.mock
        .register(
            &shed.app,
            "sums",
            json!({ "auth": [{ "type": "bearer", "credential": "none" }] }),
        )
        .await;
    assert_eq!((pay().await.outcome(), spent(&shed).await), ("502 server_failed".into(), 5.0));
    shed.mock.register(&shed.app, "sums", json!({})).await;
    assert_eq!((pay().await.outcome(), spent(&shed).await), ("200".into(), 20.0));
}

#[tokio::test]
async fn a_call_that_stops_for_input_is_paid_and_approved_once_and_starts_no_second_run() {
    let shed = Shed::of(MockTools::modern(usual()).await, POLICY, json!({})).await;
    let clerk = payer(&shed).await;
    let round = async |state: Option<&Value>| {
        let mut params = json!({ "name": "sums__pay", "arguments": { "total": 12, "asks": true } });
        state.into_iter().for_each(|state| params["requestState"] = state.clone());
        rpc(&clerk, true, "tools/call", params).await
    };
    let approval = round(None).await["_meta"]["fleetbook/refusal"]["approval"].take();
    decide(&shed.operator, &approval, true).await.expect(200);
    let asked = round(None).await;
    assert_eq!((&asked["resultType"], spent(&shed).await), (&json!("input_required"), 12.0));
    assert_eq!(refusal(&round(None).await), "approval_pending");

    let state = Some(&asked["requestState"]);
    assert_eq!(round(state).await["content"][0]["type"], "text");
    assert_eq!(refusal(&round(state).await), "approval_pending");
    assert_eq!((shed.mock.calls().len(), spent(&shed).await), (2, 12.0));
}
