//! A call that is sent again under its idempotency key reaches its agent once.

use serde_json::json;

use super::{Desk, ask, call, chat, said, with};
use crate::support::{TestApp, agent::MockAgent};

#[tokio::test]
async fn a_repeat_joins_the_running_call_and_later_gets_its_record() {
    let mut desk = Desk::of_owl(json!({})).await;
    let once = desk.shop.header("idempotency-key", "one");
    let (first, second, ()) =
        tokio::join!(call(&once, ask("owl")), call(&once, ask("owl")), async {
            desk.mock.next().await.answer("hello")
        });
    desk.app.restart().await;
    let third = call(&once, ask("owl")).await;
    for reply in [&second, &third] {
        assert_eq!(reply.expect(200), first.expect(200));
    }
    assert_eq!(desk.calls_seen(), 1);
}

#[tokio::test]
async fn a_repeat_through_the_openai_door_is_not_sent_and_a_streamed_one_has_the_whole_answer() {
    let (app, agent) = (TestApp::start().await, MockAgent::echo().await);
    app.card_put(agent.card("owl", json!({}))).await;
    let once = app.operator().header("idempotency-key", "one");
    let body = with(chat("owl"), json!({ "stream": true }));
    for _ in 0..2 {
        let pieces = once.stream_post("/v1/chat/completions", body.clone()).await.rest().await;
        assert_eq!((&*said(&pieces[0]), pieces.last().unwrap()), ("echo: hi", &json!("[DONE]")));
    }
    let other_terms = once.header("x-fleetbook-terms", r#"{"max_usd": 1}"#);
    assert!(other_terms.post("/v1/chat/completions", body).await.outcome().contains("idempotency"));
    assert_eq!(agent.seen(axum::http::Method::POST).len(), 1);
}

#[tokio::test]
async fn a_repeat_whose_reply_was_too_large_to_keep_says_so() {
    let mut desk = Desk::of_owl(json!({})).await;
    let once = desk.shop.header("idempotency-key", "one");
    let long = "a".repeat(4 << 20);
    desk.served(once.clone(), ask("owl"), |it| it.answer(&long)).await.expect(200);
    assert_eq!(call(&once, ask("owl")).await.outcome(), "409 reply_not_kept");
}
