//! Pausing, cancelling and stopping.

use serde_json::json;

use super::{Say, Team, plan, report, task, write};
use crate::support::text;

async fn at_work() -> (Team, String) {
    let team = Team::start(|turn| (turn.name() == "work").then_some(Say::Hold)).await;
    let mission = team.begin(json!({})).await;
    team.asked("work", 1).await;
    (team, mission)
}

#[tokio::test]
async fn a_pause_lets_the_turn_end_and_outlasts_a_restart() {
    let (mut team, mission) = at_work().await;
    team.steer(&mission, "pause").await.expect(200);
    report("Done.").to(team.model.release());
    let is_in = async || team.task(&mission, "a").await["stage"] == "review";
    crate::support::wait_until("the work is in", is_in).await;
    team.app.restart().await;
    assert!(text(&team.get(&mission).await["paused"]).contains("asked for that"));
    assert_eq!(team.model.turns("review").len(), 0);
    team.steer(&mission, "resume").await.expect(200);
    team.ends(&mission, "validated").await;
    assert_eq!(team.model.turns("work").len(), 1);
}

#[tokio::test]
async fn cancelling_cuts_turns_and_withdraws_approvals() {
    let team = Team::start(|turn| match turn.name() {
        "plan" => Some(plan([task("a", json!({})), task("b", json!({ "risk": "high" }))])),
        "work" => turn.steps([write("new.txt", "x"), Say::Hold]),
        _ => None,
    })
    .await;
    let mission = team.begin(json!({})).await;
    team.approval().await;
    team.asked("work", 2).await;
    assert_eq!(team.steer(&mission, "cancel").await.expect(200)["state"], "cancelled");
    team.model.release().hung_up().await;
    assert_eq!(team.list("/v1/approvals?state=pending").await.len(), 0);
    assert_eq!(team.list("/v1/tasks?status=cancelled").await.len(), 2);
    for reply in [team.accept(&mission).await, team.steer(&mission, "resume").await] {
        assert_eq!(reply.outcome(), "409 mission_state");
    }
}

#[tokio::test]
async fn a_stop_switch_pauses_the_mission() {
    let (team, mission) = at_work().await;
    let switch = json!({ "scope": "agent", "target": "reviewer" });
    assert!(team.operator.post("/v1/switches", switch.clone()).await.status < 300);
    report("Done.").to(team.model.release());
    assert!(text(&team.rests(&mission).await["paused"]).contains("reviewer"));
    team.operator.post("/v1/switches/resume", switch).await.expect(200);
    team.steer(&mission, "resume").await.expect(200);
    team.ends(&mission, "validated").await;
}

#[tokio::test]
async fn risky_work_that_a_restart_cuts_off_needs_leave_again() {
    let mut team = Team::start(|turn| match turn.name() {
        "plan" => Some(plan([task("a", json!({ "risk": "high" }))])),
        "work" => turn.context["task"]["lastError"].is_null().then_some(Say::Hold),
        _ => None,
    })
    .await;
    let mission = team.begin(json!({})).await;
    let first = team.decide(true).await;
    team.asked("work", 1).await;
    team.app.restart().await;
    assert_ne!(team.decide(true).await["id"], first["id"]);
    team.ends(&mission, "validated").await;
}

#[tokio::test]
async fn only_the_dispatcher_changes_its_tasks_on_the_board() {
    let (team, mission) = at_work().await;
    let id = text(&team.task(&mission, "a").await["board_task"]);
    for verb in ["complete", "cancel"] {
        let reply =
            team.operator.post(&format!("/v1/tasks/{id}/{verb}?agent=coder"), json!({})).await;
        assert_eq!(reply.outcome(), "409 task_owned_by_mission");
    }
}

#[tokio::test]
async fn restarts_use_up_no_retries_and_what_was_allowed_is_asked_for_again() {
    let mut team = Team::start(|turn| {
        let ask = Say::Tool("requestValidation", json!({ "action": "Charge it", "risk": "high" }));
        turn.steps([ask, Say::Hold]).filter(|_| turn.name() == "work")
    })
    .await;
    let mission = team.begin(json!({})).await;
    for round in 1..=4 {
        assert_eq!(team.decide(true).await["cause"], "Charge it");
        team.asked("work", 2 * round).await;
        team.app.restart().await;
    }
    assert_eq!(team.task(&mission, "a").await["stage"], "work");
}
