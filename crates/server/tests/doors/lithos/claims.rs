//! How claims end, and what their old holders may still do.

use serde_json::json;

use super::{Hand, code, minutes, skip};
use crate::support::{Setup, TestApp, assert_has, seconds};

/// The codes for a renewal, a release, an update, a completion and a cancellation.
async fn late_writes(holder: &Hand, task: &str) -> [String; 5] {
    [
        code(&holder.claim("renew", task).await),
        code(&holder.claim("release", task).await),
        code(&holder.attempt("task_update", json!({ "task_id": task, "title": "Late" })).await),
        holder.on("task_complete", task).await,
        holder.on("task_cancel", task).await,
    ]
}

const REFUSED: [&str; 5] =
    ["claim_not_found", "claim_not_found", "claim_lost", "claim_lost", "claim_lost"];

#[tokio::test]
async fn b2_a_lapsed_lease_frees_its_claims_and_late_writes_are_refused() {
    let setup = Setup { guests: true, timeout: Some(seconds(3)), ..Setup::default() };
    let mut app = setup.start().await;
    let [otter, thinker, newt] = Hand::guests(&app, ["otter", "thinker", "newt"]);
    app.register("otter").await;
    let (task, pondered) = (newt.task("Fish", json!({})).await, newt.task("Why", json!({})).await);
    let first = otter.claim("claim", &task).await;
    thinker.claim("claim", &pondered).await;
    let mut events = newt.events("types=claim.expired").await;

    app.advance(seconds(4)).await;
    assert_has(
        &events.next().await,
        json!({ "agent": "otter", "task_id": task, "aspect": "work", "reason": "lease_ended" }),
    );
    assert_eq!(app.presence("thinker").await, "lapsed");
    assert_eq!(newt.holders(&pondered).await, ["thinker"], "writes alone give no lease");
    assert_eq!(late_writes(&otter, &task).await, REFUSED);

    let second = newt.claim("claim", &task).await;
    assert!(second["fence"].as_i64() > first["fence"].as_i64());
    app.restart().await;
    assert_eq!(late_writes(&otter, &task).await, REFUSED);
    assert_eq!(otter.attempt("task_complete", json!({ "task_id": task })).await["holder"], "newt");
    otter.act("finding_post", json!({ "task_id": task, "summary": "Still of use" })).await;

    assert_eq!(newt.on("task_complete", &task).await, "ok");
    assert_eq!(late_writes(&otter, &task).await[2], "claim_lost", "the result is safe too");
}

#[tokio::test]
async fn b2_an_agent_that_leaves_gives_up_its_claims() {
    let app = TestApp::with_guests().await;
    let [otter] = Hand::guests(&app, ["otter"]);
    app.register("otter").await;
    let task = otter.task("Fish", json!({})).await;
    otter.claim("claim", &task).await;
    app.operator().delete("/v1/agents/otter").await.expect(200);
    assert_eq!(otter.status(&task).await["claims"], json!([]));
}

#[tokio::test]
async fn b2_a_claim_that_ran_out_is_announced_once_and_lost_only_when_taken() {
    let mut app = TestApp::with_guests().await;
    let [otter, newt] = Hand::guests(&app, ["otter", "newt"]);
    let (kept, taken) = (otter.task("Kept", json!({})).await, otter.task("Taken", json!({})).await);
    otter.claim("claim", &kept).await;
    otter.act("task_claim", json!({ "task_id": taken, "ttl_minutes": 61 })).await;
    let mut events = newt.events("").await;

    skip(&mut app, minutes(60)).await;
    let expired = |task| json!({ "event": "claim.expired", "task_id": task, "reason": "ttl" });
    assert_has(&events.next().await, expired(&kept));
    assert_has(
        &newt.ask("stats", json!({})).await,
        json!({ "open_claims": 1, "expired_claims": 1 }),
    );
    assert_eq!(code(&otter.claim("renew", &kept).await), "claim_not_found");

    // This one is taken ahead of the sweep.
    app.clock.jump(minutes(1));
    assert_eq!(code(&newt.claim("claim", &taken).await), "ok");
    assert_has(&events.next().await, expired(&taken));
    assert_has(&events.next().await, json!({ "event": "task.claimed", "agent": "newt" }));
    app.advance(seconds(1)).await;
    assert_eq!(late_writes(&otter, &taken).await, REFUSED);
    assert_eq!(otter.on("task_complete", &kept).await, "ok");
    assert_eq!(events.next().await["event"], "task.completed");
}

#[tokio::test]
async fn a_new_claim_on_any_aspect_ends_the_refusals_for_good() {
    let mut app = TestApp::with_guests().await;
    let [otter, newt] = Hand::guests(&app, ["otter", "newt"]);
    let task = otter.task("Fish", json!({})).await;
    otter.claim("claim", &task).await;
    skip(&mut app, minutes(60)).await;
    newt.claim("claim", &task).await;
    for tool in ["task_claim", "task_release"] {
        otter.act(tool, json!({ "task_id": task, "aspect": "review" })).await;
    }
    assert_eq!(otter.on("task_complete", &task).await, "ok");
}

#[tokio::test]
async fn a_claim_lasts_1_to_480_minutes_and_only_its_holder_changes_it() {
    let app = TestApp::with_guests().await;
    let [otter, newt] = Hand::guests(&app, ["otter", "newt"]);
    let task = otter.task("Fish", json!({})).await;
    let (first, before) = (otter.claim("claim", &task).await, otter.status(&task).await);
    assert_eq!(first["expires_at"], "2031-03-04T10:00:00+00:00");
    for (tool, ttl, key, end) in [
        ("task_claim", i64::MAX, "expires_at", "2031-03-04T17:00:00+00:00"),
        ("task_renew", i64::MIN, "new_expires_at", "2031-03-04T09:01:00+00:00"),
    ] {
        let again = otter.act(tool, json!({ "task_id": task, "ttl_minutes": ttl })).await;
        assert_has(&again, json!({ key: end, "fence": first["fence"] }));
    }
    for verb in ["renew", "release"] {
        assert_eq!(code(&newt.claim(verb, &task).await), "claim_not_found");
    }
    newt.act("task_claim", json!({ "task_id": task, "aspect": "review" })).await;
    otter.claim("release", &task).await;
    assert_eq!(otter.holders(&task).await, ["newt"]);
    assert_eq!(otter.status(&task).await["updated_at"], before["updated_at"]);
}
