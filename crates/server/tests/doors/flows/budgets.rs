//! What a run spends.

use serde_json::json;

use super::{Studio, ask, assert_fails};
use crate::support::assert_has;

#[tokio::test]
async fn each_model_step_is_paid_for_once_and_a_budget_stops_the_run_between_steps() {
    let studio = Studio::echo().await;
    let steps = json!({ "think": { "type": "model", "next": "again" }, "again": { "type": "loop", "to": "think" } });
    studio
        .publish(
            "owl",
            steps,
            json!({ "budget": { "usdPerDay": 7 }, "runtime": { "estimateUsd": 2 } }),
        )
        .await;
    assert_fails(ask(&studio.shop, "owl", "hi").await, "at step `think`: Denied");
    assert_eq!(studio.asked().len(), 3);
    assert_has(
        &studio.list("/v1/budgets?agent=owl").await[0],
        json!({ "spent": 6.0, "held": 0.0 }),
    );
    let usage = json!({ "input_tokens": 3000, "output_tokens": 1500 });
    assert_has(
        &studio.list("/v1/usage?agent=owl").await[0],
        json!({ "calls": 1, "failed": 1, "cost_usd": 6, "usage": usage, "unpriced": 0 }),
    );
}

#[tokio::test]
async fn a_model_step_that_cannot_be_recorded_is_not_sent() {
    let mut studio = Studio::manual().await;
    studio
        .flow(json!({ "one": { "type": "model", "next": "two" }, "two": { "type": "model" } }))
        .await;
    let (failed, mend) = tokio::join!(ask(&studio.shop, "owl", "hi"), async {
        let first = studio.model.next().await;
        let mend = studio.app.break_table("journal");
        first.answer("one");
        mend
    });
    assert_fails(failed, "at step `two`: the database is unavailable");
    studio.app.database.script(&mend);
    assert_eq!(studio.asked().len(), 1);
}
