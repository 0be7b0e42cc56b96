//! A mission's budget, and a turn's.

use serde_json::json;

use super::{Extra, Say, Team, fiche, plan, task};
use crate::support::text;

#[tokio::test]
async fn the_budget_is_never_overrun_and_more_of_it_lets_the_mission_go_on() {
    let six = || plan(["a", "b", "c", "d", "e", "f"].map(|id| task(id, json!({}))));
    let team = Team::start(move |turn| (turn.name() == "plan").then(six)).await;
    // Each answer costs $0.002, and reserves $0.05.
    let mission = team.begin(json!({ "budget_usd": 0.07 })).await;
    let view = team.ends(&mission, "executing").await;
    let spent = view["spent"]["usd"].as_f64().unwrap();
    assert!((0.02..=0.07).contains(&spent), "{view}");
    assert!(text(&view["paused"]).contains("budget"), "{view}");

    team.operator.post(&format!("{mission}/resume"), json!({ "budget_usd": 1 })).await.expect(200);
    let view = team.ends(&mission, "validated").await;
    let turns = ["context", "plan", "work", "review", "evaluate", "summarise"];
    let answers: usize = turns.iter().map(|it| team.model.turns(it).len()).sum();
    assert_eq!(view["spent"]["tokens"], answers * 1500);
}

#[tokio::test]
async fn a_turn_writes_no_more_than_its_fiche_allows() {
    let coder = fiche("coder", "B", json!({ "budget": { "default_tokens": 1200 } }));
    let extra = Extra { settings: "[missions]\nretries = 0", files: vec![coder], peers: 0 };
    let team = Team::with(extra, |turn| {
        (turn.name() == "work").then(|| Say::Tool("listFiles", json!({})))
    })
    .await;
    team.assert_blocked(&team.run("blocked").await, "a", "1200 tokens").await;
    let allowed = team.model.turns("work").into_iter().map(|it| it.body["max_tokens"].clone());
    assert_eq!(Vec::from_iter(allowed), [1200, 700, 200]);
}
