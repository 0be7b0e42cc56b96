//! Answers that cannot be read, and tasks that are blocked.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::SeqCst},
};

use serde_json::json;

use super::{Say, Team, plan, report, task, verdict};
use crate::support::text;

/// The turn called `name` is answered by `say` each time, and so `key` is blocked.
async fn assert_blocks(name: &'static str, say: fn() -> Say, key: &str, cause: &str) {
    let team = Team::start(move |turn| (turn.name() == name).then(say)).await;
    let mission = team.run("blocked").await;
    team.assert_blocked(&mission, key, cause).await;
    let turns = team.model.turns(name);
    assert_eq!(turns.len(), 3);
    assert!(text(&turns[2].context["task"]["lastError"]).contains(cause));
    let report = text(&team.get(&format!("{mission}/report")).await["markdown"]);
    assert!(report.contains("is blocked: 0 of"), "{report}");
}

#[tokio::test]
async fn a_plan_that_cannot_be_read_is_asked_for_again_and_then_blocks() {
    assert_blocks("plan", || Say::Text("Sure! Here is my plan."), "@plan", "is not JSON").await;
    let cycle = || plan([task("a", json!({ "depends_on": ["a"] }))]);
    assert_blocks("plan", cycle, "@plan", "depend on each other").await;
}

#[tokio::test]
async fn a_result_that_cannot_be_read_is_never_done() {
    assert_blocks("work", || Say::Json(json!({ "kind": "done" })), "a", "`outputs`").await;
    assert_blocks("work", || report("# Heading first"), "a", "summary").await;
    assert_blocks("work", || Say::Fail, "a", "400").await;
}

#[tokio::test]
async fn a_verdict_that_cannot_be_read_is_never_a_pass() {
    assert_blocks("review", || Say::Text("PASS"), "a", "is not JSON").await;
    assert_blocks("review", || verdict("looks good"), "a", "`verdict`").await;
}

#[tokio::test]
async fn a_form_that_is_only_copied_is_no_answer() {
    for (name, key) in [("plan", "@plan"), ("work", "a"), ("review", "a")] {
        let team = Team::start(move |turn| {
            let form = turn.system.split_once("this JSON:\n")?.1.lines().next()?;
            (turn.name() == name).then(|| Say::Json(form.parse().unwrap()))
        })
        .await;
        team.assert_blocked(&team.run("blocked").await, key, "does not fit").await;
    }
}

#[tokio::test]
async fn the_reports_first_line_has_the_evaluators_doubt() {
    let team = Team::start(|turn| (turn.name() == "evaluate").then(|| verdict("block"))).await;
    let report = team.get(&format!("{}/report", team.run("validated").await)).await;
    assert!(
        text(&report["markdown"]).lines().next().unwrap().ends_with("Its evaluator says block.")
    );
}

#[tokio::test]
async fn a_mission_does_without_a_summary_or_an_evaluation() {
    let is_optional = |name: &str| ["context", "evaluate", "summarise"].contains(&name);
    let team = Team::start(move |turn| is_optional(turn.name()).then_some(Say::Text("?"))).await;
    let mission = team.run("validated").await;
    assert_eq!(team.task(&mission, "@evaluate").await["stage"], "skipped");
}

#[tokio::test]
async fn a_blocked_task_blocks_its_dependants_until_the_mission_is_resumed() {
    let is_stuck = Arc::new(AtomicBool::new(true));
    let flag = Arc::clone(&is_stuck);
    let team = Team::start(move |turn| match (turn.name(), turn.key()) {
        ("plan", _) => Some(plan([
            task("a", json!({})),
            task("b", json!({ "depends_on": ["a"] })),
            task("c", json!({ "depends_on": ["b"] })),
            task("apart", json!({})),
        ])),
        ("work", "a") if flag.load(SeqCst) => Some(Say::Json(
            json!({ "kind": "blocked", "reason": "No price list.", "suggested_next": "Add one." }),
        )),
        _ => None,
    })
    .await;
    let mission = team.run("blocked").await;
    assert_eq!(team.task(&mission, "a").await["block"]["suggested_next"], "Add one.");
    team.assert_blocked(&mission, "c", "depends on `a`").await;
    assert_eq!(team.task(&mission, "apart").await["stage"], "done");

    is_stuck.store(false, SeqCst);
    team.steer(&mission, "resume").await.expect(200);
    team.ends(&mission, "validated").await;
    let order = Vec::from_iter(team.model.turns("work").iter().map(|it| it.key().to_owned()));
    assert_eq!(order[2..], ["a", "b", "c"]);
}
