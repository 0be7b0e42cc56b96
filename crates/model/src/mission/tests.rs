use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use super::*;

fn plan(tasks: Value) -> Result<Plan, String> {
    let text = json!({ "kind": "done", "tasks": tasks }).to_string();
    match TaskResult::read(&MissionTask::of_duty(1, Duty::Plan, Vec::new()), &text)? {
        TaskResult::Done(Answer::Plan(plan), _) => Ok(plan),
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_plan_that_could_run_wrongly_is_refused_with_the_cause() {
    let task = |key: &str, value: Value| {
        let mut task = json!({ "id": "a", "title": "t", "risk": "low" });
        task[key] = value;
        json!([task])
    };
    let twice = json!([{ "id": 1, "title": "t", "risk": "low" }, { "id": "1", "title": "t", "risk": "low" }]);
    for (tasks, cause) in [
        (json!([]), "tasks"),
        (twice, "as another task's is"),
        (task("depends_on", json!(["b"])), "which is no task"),
        (task("dependsOn", json!(["a"])), "dependsOn"),
        (task("risk", json!("none")), "risk"),
        (task("risk", Value::Null), "risk"),
        (task("sandbox", json!("../other")), "stay below"),
        (task("id", json!("@plan")), "neither"),
    ] {
        let why = plan(tasks).unwrap_err();
        assert!(why.contains(cause), "{why}");
    }
}

#[test]
fn a_verdicts_reasons_are_text_or_a_list_of_it() {
    let read = |reasons: Value| {
        let text = json!({ "kind": "done", "verdict": "pass", "reasons": reasons }).to_string();
        match TaskResult::read(&MissionTask::of_duty(1, Duty::Evaluate, Vec::new()), &text) {
            Ok(TaskResult::Done(Answer::Verdict(_, reasons), _)) => Some(reasons),
            _ => None,
        }
    };
    assert_eq!(read(json!("It works.")).unwrap(), "It works.");
    assert_eq!(read(json!(["It works.", " It is short."])).unwrap(), "It works.\nIt is short.");
    for bad in [json!([]), json!(["..."]), json!([1]), json!(vec!["a".repeat(2500); 2])] {
        assert_eq!(read(bad), None);
    }
}

#[test]
fn words_are_rated_whole_and_in_any_case() {
    for (text, risk) in [
        ("Format the form", RiskTier::Low),
        ("Evaluate the environment", RiskTier::Low),
        ("Deploy it", RiskTier::High),
        ("Send the e-mail", RiskTier::High),
        ("RM -rf build", RiskTier::Critical),
        ("Edit .env", RiskTier::Critical),
        ("git push origin -f", RiskTier::Critical),
        ("Delete the old branch", RiskTier::Critical),
    ] {
        assert_eq!(MissionPolicy::default().risk_of(text), risk, "{text}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_plan_in_any_order_keeps_each_dependency_and_puts_it_first(
        order in Just(Vec::from_iter(0..12_usize)).prop_shuffle(),
        edges in prop::collection::btree_set((0..12_usize, 0..12_usize), 0..30),
    ) {
        let needs = |task: usize| edges.iter().filter(move |it| it.0 == task && it.1 < task).map(|it| it.1);
        let each = order.iter().map(|it| json!({ "id": it, "title": "t", "risk": "low", "depends_on": Vec::from_iter(needs(*it)) }));
        let Plan(tasks) = plan(each.collect()).unwrap();
        prop_assert_eq!(tasks.len(), 12);
        for (place, (key, _, after)) in tasks.iter().enumerate() {
            prop_assert!(after.iter().all(|it| *it < place));
            let mut named: Vec<usize> = after.iter().map(|it| tasks[*it].0.parse().unwrap()).collect();
            named.sort_unstable();
            prop_assert_eq!(named, Vec::from_iter(needs(key.parse().unwrap())));
        }
    }
}
