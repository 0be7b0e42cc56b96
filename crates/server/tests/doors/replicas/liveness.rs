//! Heartbeats that go to any replica, and the work that one of them does for all.

use axum::http::Method;
use serde_json::json;

use super::{at_each, three};
use crate::support::{SWEEP, Setup, TestApp, agent::MockAgent, items, millis, seconds};

async fn with_timeout(timeout_ms: u64) -> TestApp {
    let app = Setup { timeout: Some(millis(timeout_ms)), ..three() }.start().await;
    app.register("otter").await;
    app
}

#[tokio::test]
async fn l1_an_agent_lapses_on_time_after_its_last_beat_whichever_replica_heard_it() {
    // The first is over before a flush, so the leader hears of those beats only by asking.
    for timeout in [400, 3000] {
        let mut app = with_timeout(timeout).await;
        for replica in at_each(&app, &app.operator()).iter().rev().cycle().take(8) {
            app.advance(millis(timeout - 100)).await;
            replica.beat("otter", json!({})).await.expect(200);
        }
        app.advance(millis(timeout - 50)).await;
        assert_eq!(app.history("otter"), ["registered"]);
        app.advance(SWEEP + millis(150)).await;
        assert_eq!(app.history("otter"), ["registered", "lapsed"]);
    }
}

#[tokio::test]
async fn l8_a_beat_that_comes_during_the_roll_call_is_never_acknowledged_and_then_lapsed() {
    let mut app = with_timeout(1000).await;
    let [_, _, last] = at_each(&app, &app.operator());
    // Everyone has answered, and the leader has yet to see that.
    app.advance(seconds(1) + SWEEP).await;
    assert!(app.database.texts("SELECT record FROM cluster")[0].contains("\"suspects\":[1]"));
    last.beat("otter", json!({})).await.expect(200);
    app.advance(millis(900)).await;
    assert_eq!(app.history("otter"), ["registered"]);
}

#[tokio::test]
async fn a_replica_that_comes_or_goes_unconfirms_nobody_and_keeps_no_silent_agent_alive() {
    let mut app = with_timeout(2000).await;
    app.advance(millis(1500)).await;
    app.peer_add().await;
    app.stop_first().await;
    app.advance(SWEEP * 2 + millis(150)).await;
    assert_eq!(app.history("otter"), ["registered", "lapsed"]);
}

#[tokio::test]
async fn each_agent_is_probed_by_one_replica_and_by_the_next_when_that_has_gone() {
    let settings = vec![("fleetbook.toml", "[calls]\nprobe_interval = \"2s\"\n".to_owned())];
    let (mut app, mock) =
        (Setup { files: settings, ..three() }.start().await, MockAgent::echo().await);
    app.card_put(mock.card("owl", json!({}))).await;
    app.advance(seconds(5)).await;
    assert_eq!(mock.seen(Method::GET).len(), 3);
    for replica in at_each(&app, &app.operator()) {
        assert_eq!(replica.get("/v1/agents/owl/probe").await.expect(200)["is_healthy"], true);
    }
    app.stop_first().await;
    app.advance(seconds(3)).await;
    assert_eq!(mock.seen(Method::GET).len(), 5);
    let replicas = app.operator().get("/v1/replicas").await.expect(200);
    let leads = items(&replicas["items"]).iter().map(|replica| &replica["is_leader"]);
    assert_eq!(Vec::from_iter(leads), [true, false]);
}
