//! Streamed answers, callers who hang up, and timeouts.

use serde_json::json;

use super::{Desk, Flow, ask, call, chat, said, with};
use crate::support::{assert_has, text};

#[tokio::test]
async fn each_piece_is_relayed_before_the_next_exists_and_the_whole_is_recorded() {
    let mut desk = Desk::of_owl(json!({})).await;
    let Flow { id, mut stream, outflow, .. } = desk.flowing(desk.shop(), "owl").await;
    outflow.say(" second");
    assert_eq!(said(&stream.next().await), " second");
    let so_far = desk.shop.get(&format!("/v1/executions/{id}")).await.expect(200);
    assert_has(&so_far, json!({ "state": "running", "text": "first second" }));

    outflow.finish();
    assert_eq!(stream.rest().await.last().unwrap(), "[DONE]");
    let expected = json!({ "state": "finished", "text": "first second", "cost_usd": 2,
        "usage": { "input_tokens": 1000, "output_tokens": 500 } });
    assert_has(&desk.ended(&id).await, expected);
}

#[tokio::test]
async fn a_stream_that_breaks_off_ends_with_an_error_and_not_with_done() {
    let mut desk = Desk::of_owl(json!({})).await;
    let Flow { id, stream, outflow, .. } = desk.flowing(desk.shop(), "owl").await;
    drop(outflow);
    let rest = stream.rest().await;
    assert_eq!((rest.len(), &rest[0]["error"]["code"]), (1, &json!("agent_failed")));
    assert_has(&desk.ended(&id).await, json!({ "state": "failed", "text": "first" }));
}

#[tokio::test]
async fn a_caller_that_hangs_up_cancels_its_call_and_pays_the_estimate() {
    let mut desk =
        Desk::of_owl(json!({ "runtime": { "estimateUsd": 3 }, "budget": { "usdPerDay": 100 } }))
            .await;
    let Flow { id, stream, outflow, .. } = desk.flowing(desk.shop(), "owl").await;
    drop(stream);
    outflow.hung_up().await;
    assert_has(&desk.ended(&id).await, json!({ "state": "cancelled", "text": "first" }));

    let incoming = tokio::select! {
        _ = desk.shop.post("/v1/chat/completions", chat("owl")) => panic!("nobody has answered"),
        incoming = desk.mock.next() => incoming,
    };
    let id = incoming.seen.header("x-fleetbook-call-id").unwrap().to_owned();
    incoming.hung_up().await;
    assert_eq!(desk.ended(&id).await["state"], "cancelled");
    assert_eq!(desk.balances("owl").await, [[6.0, 0.0]]);
}

/// A call's timeout runs in real time. However slow the machine, the caller hears of it.
#[tokio::test]
async fn the_timeout_covers_the_body() {
    let Desk { app: _app, shop, mut mock, .. } =
        Desk::of_owl(json!({ "runtime": { "timeoutMs": 400 } })).await;
    let stalling = tokio::spawn(async move {
        let outflow = mock.next().await.stream();
        outflow.say("first");
        std::future::pending::<()>().await;
    });
    let reply =
        call(&shop, with(ask("owl"), json!({ "terms": { "timeout_ms": 3_600_000 } }))).await;
    stalling.abort();
    assert_eq!(reply.outcome(), "504 agent_timed_out");
    let path = format!("/v1/executions/{}", text(&reply.body["execution"]));
    assert_eq!(shop.get(&path).await.expect(200)["state"], "timed_out");
}
