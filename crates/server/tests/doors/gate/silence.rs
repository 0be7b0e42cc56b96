//! Many agents that fall silent at once, and one that keeps doing so.

use futures_util::future::join_all;
use serde_json::json;

use super::note;
use crate::support::{SWEEP, TestApp, assert_has, millis, seconds, text};

#[tokio::test]
async fn l6_mass_silence_is_told_at_once_stops_routing_frees_claims_and_removes_nobody() {
    for (silent, all) in [(900, 1000), (2, 3)] {
        let mut app = TestApp::with_timeout(seconds(3)).await;
        let (operator, ids) = (app.operator(), Vec::from_iter((0..all).map(|n| format!("a{n}"))));
        let beat = async |ids: &[String]| {
            for part in ids.chunks(50) {
                let beats = join_all(part.iter().map(|id| operator.beat(id, json!({})))).await;
                assert!(beats.iter().all(|reply| reply.status == 200));
            }
        };
        app.card_put(json!({ "id": "a0", "capabilities": ["pricing"] })).await;
        for part in ids[1..].chunks(50) {
            join_all(part.iter().map(|id| app.register(id))).await;
        }
        beat(&ids).await;
        let task = operator.post("/v1/tasks?agent=a0", json!({ "title": "t" })).await.expect(201);
        let claim = |id| format!("/v1/tasks/{}/claim?agent={id}", text(&task["id"]));
        assert!(operator.post(&claim(&ids[0]), json!({})).await.status < 300);
        operator.sent(note("capability:pricing")).await;

        app.advance(seconds(2)).await;
        beat(&ids[silent..]).await;
        app.advance(seconds(1) + SWEEP).await;
        assert_eq!(app.find("presence=lapsed&limit=1000").await.len(), silent);
        let status = operator.get("/v1/fleet").await.expect(200);
        assert_has(&status, json!({ "mass_silence": { "silent": silent, "of": all } }));
        assert_eq!(operator.mail(note("capability:pricing")).await.outcome(), "404 nobody_capable");
        assert!(operator.post(&claim(&ids[silent]), json!({})).await.status < 300);

        beat(&ids).await;
        app.advance(SWEEP).await;
        assert_eq!(app.metric("fleetbook_mass_silence").await, 0);
        assert_eq!(operator.subtypes().await, ["health.mass_silence", "health.mass_silence_ended"]);
    }
}

#[tokio::test]
async fn l7_a_missed_beat_changes_nothing() {
    let mut app = TestApp::with_timeout(seconds(3)).await;
    app.register("heron").await;
    app.beat("heron", json!({})).await;
    let before = app.cursor().await;
    for beat in 1..=30 {
        app.advance(seconds(1)).await;
        if beat % 3 != 0 {
            app.beat("heron", json!({})).await;
        }
    }
    assert_eq!(app.cursor().await, before);
}

#[tokio::test]
async fn l7_a_flapping_agent_makes_few_events_and_needs_three_good_beats_to_get_work() {
    let mut app = TestApp::with_timeout(seconds(1)).await;
    let heron = app.hire(json!({ "id": "heron", "capabilities": ["pricing"] })).await;
    for _ in 0..20 {
        heron.beat("heron", json!({})).await.expect(200);
        app.advance(seconds(2)).await;
    }
    assert_eq!(app.history("heron").iter().filter(|kind| *kind == "lapsed").count(), 3);
    for status in [404, 404, 202] {
        heron.beat("heron", json!({})).await.expect(200);
        assert_eq!(app.operator().mail(note("capability:pricing")).await.status, status);
        app.advance(millis(300)).await;
    }
}
