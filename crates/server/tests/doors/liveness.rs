//! When an agent counts as alive, and what may never count against it.

use std::time::Duration;

use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::json;

use crate::support::{SWEEP, Setup, TestApp, assert_has, millis, seconds, text, wait_until};

/// Each agent has its own timeout, and beats at random moments that fall between ticks too.
#[tokio::test]
async fn l1_an_agent_lapses_no_sooner_than_its_timeout_and_within_one_more_sweep() {
    let (mut app, mut random) = (TestApp::start().await, StdRng::seed_from_u64(1));
    let mut agents = Vec::new();
    for number in 0..12 {
        let (id, timeout) = (format!("buoy-{number}"), random.random_range(100..3000));
        app.card_put(json!({ "id": id, "heartbeatTimeoutMs": timeout })).await;
        app.beat(&id, json!({})).await;
        agents.push((id, millis(timeout), Duration::ZERO));
    }
    let (mut near_lower_bound, mut past_upper_bound) = (0, 0);
    for step in 0..500 {
        let span = millis(random.random_range(1..200));
        app.advance(span).await;
        let alive = app.find("presence=alive").await;
        for (id, timeout, silence) in &mut agents {
            *silence += span;
            // A sweep that falls due waits for the next tick, which here may be up to 50 ms away.
            let latest = *timeout + SWEEP + millis(50);
            if silence < timeout {
                assert!(alive.contains(id), "{id} lapsed after {silence:?} of {timeout:?}");
                near_lower_bound += usize::from(*timeout - *silence < millis(100));
            } else if *silence >= latest {
                assert!(!alive.contains(id), "{id} is alive after {silence:?} of {timeout:?}");
                past_upper_bound += 1;
            }
            if random.random_bool(0.06) {
                let activity = if random.random_bool(0.2) { "busy" } else { "idle" };
                // A beat with news brings back even an agent that is flapping.
                let news = if alive.contains(id) {
                    json!({ "activity": activity })
                } else {
                    json!({ "task_id": step.to_string() })
                };
                app.beat(id, news).await;
                *silence = Duration::ZERO;
            }
        }
    }
    assert!(near_lower_bound > 50 && past_upper_bound > 50, "the schedule tried both bounds");
}

#[tokio::test]
async fn l1_both_bounds_hold_to_the_millisecond() {
    let mut app = TestApp::with_timeout(seconds(10)).await;
    app.register("due-at-the-sweep").await;
    app.advance(millis(1)).await;
    app.register("due-just-after-it").await;
    app.advance(millis(49)).await;

    app.advance(millis(9949)).await;
    assert_eq!(app.find("presence=lapsed").await, [""; 0]);
    app.advance(millis(1)).await;
    assert_eq!(app.find("presence=lapsed").await, ["due-at-the-sweep"]);
    app.advance(SWEEP).await;
    assert_has(
        &app.agent("due-just-after-it").await,
        json!({ "presence": { "state": "lapsed", "reason": "timed_out", "since": "2031-03-04T09:00:10.500Z" },
                "last_seen_at": "2031-03-04T09:00:00.001Z" }),
    );
}

#[tokio::test]
async fn the_default_timeout_is_five_minutes_and_one_heartbeat_ends_a_lapse() {
    let mut app = TestApp::start().await;
    app.register("otter").await;
    assert_eq!(app.beat("otter", json!({ "activity": "busy" })).await["timeout_ms"], 300_000);
    app.advance(seconds(299)).await;
    assert_eq!(app.presence("otter").await, "alive");
    app.advance(seconds(1)).await;
    assert_eq!(app.presence("otter").await, "lapsed");

    assert_has(
        &app.beat("otter", json!({})).await,
        json!({ "presence": { "state": "alive", "reason": "heartbeat" }, "activity": "busy" }),
    );
    assert_eq!(app.history("otter"), ["registered", "updated", "lapsed", "alive"]);
}

#[tokio::test]
async fn a_cards_timeout_wins_over_the_flag_which_wins_over_the_settings() {
    let mut app = TestApp::with_settings("[presence]\ntimeout = \"40s\"").await;
    app.card_put(json!({ "id": "tortoise", "heartbeatTimeoutMs": 60_000 })).await;
    app.beat("tortoise", json!({})).await;
    assert_eq!(app.register("hare").await["timeout_ms"], 40_000);

    app.setup.timeout = Some(seconds(20));
    app.restart().await;
    app.advance(seconds(20)).await;
    assert_eq!(app.find("presence=lapsed").await, ["hare"]);
    app.advance(seconds(39)).await;
    assert_eq!(app.find("presence=lapsed").await, ["hare"]);
    app.advance(seconds(1)).await;
    assert_eq!(app.find("presence=lapsed").await, ["tortoise", "hare"]);
}

#[tokio::test]
async fn l2_downtime_gives_every_live_agent_a_whole_timeout_as_unconfirmed() {
    let mut app = TestApp::with_timeout(seconds(10)).await;
    app.register("returns").await;
    app.register("left").await;
    app.advance(seconds(2)).await;
    app.beat("left", json!({})).await;
    app.stop().await;
    app.clock.jump(seconds(3600));
    app.resume().await;

    app.advance(millis(9950)).await;
    assert_has(
        &app.agent("left").await,
        json!({ "presence": { "state": "unconfirmed", "reason": "server_restarted" },
                "last_seen_at": "2031-03-04T09:00:02.000Z" }),
    );
    app.beat("returns", json!({})).await;
    app.advance(millis(50)).await;
    assert_eq!(app.history("returns"), ["registered", "unconfirmed", "alive"]);
    assert_eq!(app.history("left"), ["registered", "unconfirmed", "lapsed"]);
}

#[tokio::test]
async fn l3_restarts_revive_nobody_and_never_confirm_the_silent() {
    let mut app = TestApp::with_timeout(seconds(10)).await;
    app.register("lapsed").await;
    app.advance(seconds(10)).await;
    app.register("silent").await;
    app.card_put(json!({ "id": "unseen" })).await;

    for _ in 0..10 {
        app.restart().await;
        for id in ["lapsed", "unseen"] {
            assert_eq!(app.presence(id).await, id);
        }
        assert_eq!(app.presence("silent").await, "unconfirmed");
        app.advance(seconds(4)).await;
    }
    app.advance(seconds(6)).await;
    assert_eq!(app.history("lapsed"), ["registered", "lapsed"]);
    assert_eq!(app.history("silent"), ["registered", "unconfirmed", "lapsed"]);
}

#[tokio::test]
async fn l4_a_pause_of_the_whole_server_is_not_the_agents_silence() {
    let mut app = TestApp::with_timeout(seconds(10)).await;
    app.register("patient").await;
    app.clock.jump(seconds(30));
    app.advance(seconds(9)).await;
    assert_eq!(app.presence("patient").await, "alive");
    app.advance(seconds(1) + SWEEP).await;
    assert_eq!(app.presence("patient").await, "lapsed");
}

#[tokio::test]
async fn l4_a_stalled_store_is_not_the_agents_silence() {
    let mut app = TestApp::with_timeout(seconds(10)).await;
    for id in ["waiting", "beating", "silent"] {
        app.register(id).await;
    }
    let stall = app.database.stall();
    let operator = app.operator();
    let held_up =
        tokio::spawn(async move { operator.beat("waiting", json!({ "activity": "busy" })).await });
    wait_until("the writer waits", async || app.metric("fleetbook_store_writer_busy").await == 1)
        .await;

    app.advance_stalled(seconds(30)).await;
    app.beat("beating", json!({})).await;
    assert_eq!(app.agent("waiting").await["activity"], "online", "nothing shows before its commit");
    drop(stall);
    assert_eq!(held_up.await.unwrap().expect(200)["activity"], "busy");

    app.advance(seconds(9)).await;
    assert_eq!(app.find("presence=alive").await, ["waiting", "beating", "silent"]);
    app.advance(seconds(1) + SWEEP).await;
    assert_eq!(app.history("waiting"), ["registered", "updated", "lapsed"]);
    assert_eq!(app.history("silent"), ["registered", "lapsed"]);
}

#[tokio::test]
async fn l5_no_wall_clock_changes_what_happens_or_when() {
    /// Each event, with the second of running time in which it came.
    async fn story(step_hours: i64, agents_date: &str) -> Vec<String> {
        let mut app = Setup { timeout: Some(seconds(4)), ..Setup::default() }.start().await;
        let agent = app.operator().header("date", agents_date);
        app.register("steady").await;
        app.register("fitful").await;
        let (mut lines, known) = (Vec::new(), app.events().len());
        for second in 1..=12 {
            app.clock.step_wall(if second % 3 == 0 { -2 * step_hours } else { step_hours });
            app.advance(seconds(1)).await;
            let dated = json!({ "metadata": { "sent_at": agents_date } });
            agent.beat("steady", dated.clone()).await.expect(200);
            if second == 6 {
                agent.beat("fitful", dated).await.expect(200);
            }
            for event in &app.events()[known + lines.len()..] {
                lines.push(format!(
                    "{second} {} {}",
                    text(&event["agent"]["id"]),
                    text(&event["type"])
                ));
            }
        }
        lines
    }
    let expected = [
        "1 steady agent.updated",
        "4 fitful agent.lapsed",
        "6 fitful agent.alive",
        "10 fitful agent.lapsed",
    ];
    assert_eq!(story(0, "Tue, 04 Mar 2031 09:00:00 GMT").await, expected);
    assert_eq!(story(24, "Thu, 01 Jan 1970 00:00:00 GMT").await, expected);
    assert_eq!(story(-24, "Fri, 01 Jan 2100 00:00:00 GMT").await, expected);
}

#[tokio::test]
async fn an_event_and_the_roster_agree_on_last_seen_after_the_wall_clock_is_set_back() {
    let app = TestApp::start().await;
    app.register("otter").await;
    app.clock.step_wall(-24);
    app.beat("otter", json!({ "activity": "idle" })).await;
    let yesterday = "2031-03-03T09:00:00.000Z";
    assert_eq!(app.agent("otter").await["last_seen_at"], yesterday);
    assert_eq!(app.events().last().unwrap()["agent"]["last_seen_at"], yesterday);
}

#[tokio::test]
async fn l9_unchanged_heartbeats_make_no_event_and_no_commit_but_the_flush() {
    let mut app = TestApp::start().await;
    app.register("otter").await;
    let same = json!({ "activity": "busy", "task_id": "t-1", "metadata": { "depth": 3 } });
    app.beat("otter", same.clone()).await;
    let mut watcher = app.operator().watch().await;
    let commits = app.metric("fleetbook_store_transactions_total").await;
    app.advance(seconds(1)).await;

    let operator = app.operator();
    for number in 0..10_000 {
        let reply = match number % 3 {
            0 => operator.beat("otter", same.clone()).await,
            1 => operator.send("POST", "/v1/agents/otter/heartbeat", "").await,
            _ => {
                operator
                    .post("/api/agents/register/otter/heartbeat", json!({ "status": "busy" }))
                    .await
            }
        };
        assert_eq!(reply.status, 200);
    }
    assert_eq!(app.metric("fleetbook_store_transactions_total").await, commits);
    assert_eq!(app.agent("otter").await["last_seen_at"], "2031-03-04T09:00:01.000Z");

    app.advance(seconds(20)).await;
    assert_eq!(app.metric("fleetbook_store_transactions_total").await, commits + 1);
    assert_eq!(app.database.integers("SELECT at FROM last_seen"), [1_930_381_201_000]);
    app.register("next").await;
    assert_eq!(watcher.next().await["agent"]["id"], "next");
}
