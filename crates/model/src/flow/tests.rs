use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use super::*;
use crate::{mail::Decision, time::Timestamp};

fn now() -> Timestamp {
    Timestamp::from_millis(0)
}

fn checked(steps: Value) -> Checked {
    Checked::new(&json!({ "steps": steps }), &"f".into())
}

#[track_caller]
fn flow(steps: Value) -> Flow {
    let checked = checked(steps);
    assert_eq!(checked.errors(), []);
    checked.flow
}

fn begin(flow: &Flow, question: &str) -> Progress {
    Progress::new(flow, vec![message("user", question)], Memory::default()).unwrap()
}

/// Runs a flow of replies, conditions, loops and iterations, and returns what each step gave. Of the
/// steps that run side by side, `pick` says which ends next. The progress is stored at each turn.
fn walk(
    flow: &Flow,
    question: &str,
    mut pick: impl FnMut(usize) -> usize,
) -> Result<Vec<String>, String> {
    let (mut progress, mut running, mut log) = (begin(flow, question), Vec::new(), Vec::new());
    loop {
        progress = serde_json::from_str(&serde_json::to_string(&progress).unwrap()).unwrap();
        let (place, done) = match progress.turn(flow)? {
            Some(Turn::Begin(place, _)) => {
                running.push(place);
                continue;
            }
            Some(Turn::Close(place, output)) => (place, Done { output, branch: None }),
            None if running.is_empty() => return Ok(log),
            None => {
                let place = running.remove(pick(running.len()));
                let render = |it: &Template| it.render(&progress.values(flow, place, now()));
                let done = match &flow.steps[place].action {
                    Action::Reply(text) => Done { output: render(text)?.into(), branch: None },
                    Action::Condition { cases, otherwise } => {
                        let values = progress.values(flow, place, now());
                        let taken = cases.iter().find(|(test, _)| test.holds(&values).unwrap());
                        Done {
                            output: Value::Null,
                            branch: Some(taken.map_or(otherwise, |it| &it.1)),
                        }
                    }
                    Action::Loop { to: Some(to), max, .. } => {
                        let branch = progress
                            .loops_back(flow, place, *to, *max)
                            .then_some(std::slice::from_ref(to));
                        Done { output: Value::Null, branch }
                    }
                    Action::Each { items, .. } => {
                        let items = items.render(&progress.values(flow, place, now()))?;
                        progress.each_begin(place, items)?;
                        continue;
                    }
                    _ => Done::default(),
                };
                (place, done)
            }
        };
        log.extend(Some(as_text(&done.output).into_owned()).filter(|it| !it.is_empty()));
        progress.finish(flow, place, done, now())?;
    }
}

#[track_caller]
fn assert_says(steps: Value, question: &str, expected: &str) {
    assert_eq!(walk(&flow(steps), question, |_| 0).unwrap().join(" "), expected);
}

fn say(text: &str, next: Value) -> Value {
    json!({ "type": "reply", "text": text, "next": next })
}

#[test]
fn each_fault_is_named_at_its_step_and_field() {
    let reply = |text| json!({ "a": say(text, json!([])) });
    let http = |more: Value| {
        let mut step = json!({ "type": "http", "url": "http://shop.test/" });
        step.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        json!({ "a": step })
    };
    for (steps, expected) in [
        (
            json!({ "a": say("x", json!("b")), "b": say("x", json!("a")) }),
            "b: `next` leads back to `a`, which only a `loop`",
        ),
        (json!({ "a": say("x", json!("a")) }), "a: `next` leads back to `a`"),
        (
            json!({ "a": say("x", json!(["gone"])) }),
            "a: `next[0]` leads to `gone`, which is no step",
        ),
        (reply("{{ nope }}"), "a: `text` uses `nope`, which is neither"),
        (reply("{{ $vars.x }}"), "a: `text` uses `$vars.x`, which is neither"),
        (reply("{{ a }}"), "a: `text` uses `a`, a step that gives no output before"),
        (reply("{{ item }}"), "a: `text` uses `item`, which only the body"),
        (reply("{{ output }}"), "a: `text` uses `output`, which only `set`"),
        (reply("{{ form.x }}"), "a: `text` uses `form.x`, but no `start` has a `form`"),
        (
            json!({ "m": { "type": "model", "output": { "x": "text" }, "next": "a" }, "a": say("{{ m.y }}", json!([])) }),
            "a: `text` uses `m.y`, but `m` has only: x",
        ),
        (
            json!({ "a": { "type": "reply", "set": { "x": 1 } } }),
            "a: `set.x` is not in the `state`",
        ),
        (
            json!({ "a": { "type": "model", "promt": "x" } }),
            "a: the step has an unknown key: `promt` (did you mean `prompt`?)",
        ),
        (
            json!({ "a": { "type": "javascript", "code": "" } }),
            "a: `type` must be one of: start, model",
        ),
        (
            json!({ "a": { "type": "start" }, "b": { "type": "start" } }),
            "b: the step is a second `start`",
        ),
        (json!({ "now": { "type": "start" } }), "now: the step has the name of a variable"),
        (
            json!({ "a": { "type": "loop", "to": "b", "next": "b" }, "b": { "type": "reply" } }),
            "a: `to` is `b`, which does not come before",
        ),
        (
            json!({ "e": { "type": "each", "do": "b", "next": "b" }, "b": { "type": "reply" } }),
            "b: the step is in the body of an `each`, and is also",
        ),
        (
            json!({ "a": { "type": "condition", "cases": [{ "is": "matches", "to": "(" }] } }),
            "a: `cases[0].to` is no pattern",
        ),
        (
            http(json!({ "url": "http://{{ question }}/" })),
            "a: `url` must be an http or https URL, with no variable",
        ),
        (
            http(json!({ "url": "http://shop.test{{ question }}" })),
            "a: `url` must be an http or https URL, with no variable",
        ),
        (http(json!({ "url": "http://me:pw@shop.test/" })), "a: `url` holds a login"),
        (
            http(json!({ "headers": { "Authorization": "Bearer x" } })),
            "a: `headers.Authorization` is a secret",
        ),
        (
            http(
                json!({ "headers": { "Content-Type": "application/json" }, "body": "{\"a\": \"{{ question }}\"}" }),
            ),
            "a: `body` is text that its variables could break out of",
        ),
    ] {
        let problems = checked(steps).problems();
        let errors: Vec<_> = problems.iter().filter(|it| it.blocks == Some(Blocks::Save)).collect();
        let [FlowProblem { step: Some(step), message, .. }] = errors[..] else {
            panic!("{expected}: {errors:?}")
        };
        assert!(format!("{step}: {message}").starts_with(expected), "{step}: {message}");
    }
}

#[test]
fn what_is_unfinished_may_be_saved_and_not_published() {
    let steps = json!({
        "a": { "type": "agent", "tools": ["webSearch", "sums.add"], "next": "b" },
        "b": { "type": "http" },
        "stray": { "type": "tool" },
    });
    let found =
        checked(steps).problems().into_iter().map(|it| (it.step.unwrap(), it.field, it.blocks));
    let publish =
        |step: &str, field: &str| (step.to_owned(), Some(field.to_owned()), Some(Blocks::Publish));
    assert_eq!(
        found.collect::<Vec<_>>(),
        [("stray".into(), None, None), publish("a", "tools"), publish("b", "url")]
    );
}

#[test]
fn a_draft_widens_only_the_lists_that_the_card_leaves_to_the_steps() {
    let steps = |tool| json!({ "a": { "type": "agent", "tools": [tool] } });
    let draft = flow(steps("sums.drop"));
    let tools = |document| json!(Checked::new(&document, &"f".into()).card(&draft).allowed_tools);
    assert_eq!(tools(json!({ "steps": steps("sums.add") })), json!(["sums.add", "sums.drop"]));
    assert_eq!(
        tools(json!({ "allowedTools": ["sums.add"], "steps": steps("sums.*") })),
        json!(["sums.add"])
    );
}

#[test]
fn what_fills_a_template_is_never_expanded() {
    let steps = json!({
        "start": { "type": "start", "state": { "secret": "hidden" }, "next": "a" },
        "a": say("{{question}}", json!("b")),
        "b": say(r#"{{ a }}|\{{ a }}|{{"json": 1}}|{{{ a.x }}}|{{"#, json!([])),
    });
    assert_says(
        steps.clone(),
        "{{ state.secret }}",
        r#"{{ state.secret }} {{ state.secret }}|{{ a }}|{{"json": 1}}|{}|{{"#,
    );
    assert_says(steps, r#"{"x": "é"}"#, r#"{"x": "é"} {"x": "é"}|{{ a }}|{{"json": 1}}|{é}|{{"#);
}

#[test]
fn what_fills_a_request_stays_a_value() {
    let flow = flow(json!({ "a": {
        "type": "http", "method": "POST", "url": "http://shop.test/orders/{{ question }}?fixed=1",
        "query": { "q": "{{ question }}" }, "body": { "note": "say {{ question }}", "loops": "{{ loops }}" },
    } }));
    let Action::Http(template) = &flow.steps[0].action else { panic!() };
    let render = |question| template.render(&begin(&flow, question).values(&flow, 0, now()));
    let request = render(r#"../a b&c=#"@x"#).unwrap();
    assert_eq!(
        request.url,
        "http://shop.test/orders/..%2Fa%20b%26c%3D%23%22%40x?fixed=1&q=..%2Fa+b%26c%3D%23%22%40x"
    );
    assert_eq!(request.body.unwrap(), r#"{"note":"say ../a b&c=#\"@x","loops":0}"#);
    for text in ["..", ""] {
        assert!(render(text).unwrap_err().contains("would lead elsewhere"));
    }
}

#[test]
fn each_comparison_holds_when_it_should() {
    for (value, is, to, expected) in [
        (" a\n", "equal", "a", Ok(true)),
        ("A", "equal", "a", Ok(false)),
        ("A", "not_equal", "a", Ok(true)),
        ("tea pot", "contains", "a p", Ok(true)),
        ("tea pot", "not_contains", "a p", Ok(false)),
        ("tea pot", "starts_with", "pot", Ok(false)),
        ("tea pot", "ends_with", "pot", Ok(true)),
        ("order 12", "matches", r"\d+$", Ok(true)),
        ("10", "greater", "9", Ok(true)),
        ("9", "at_least", "9.0", Ok(true)),
        ("9", "less", "9", Ok(false)),
        ("-1", "at_most", "0", Ok(true)),
        ("[]", "empty", "", Ok(true)),
        ("0", "not_empty", "", Ok(true)),
        ("NaN", "less", "9", Err("it compares the size of what is no number".to_owned())),
    ] {
        let flow = flow(
            json!({ "a": { "type": "condition", "cases": [{ "value": "{{ question }}", "is": is, "to": to }] } }),
        );
        let Action::Condition { cases, .. } = &flow.steps[0].action else { panic!() };
        assert_eq!(
            cases[0].0.holds(&begin(&flow, value).values(&flow, 0, now())),
            expected,
            "{value} {is} {to}"
        );
    }
}

#[test]
fn a_join_waits_for_a_loop_and_not_for_a_branch_that_was_not_taken() {
    let steps = json!({
        "start": { "type": "start", "next": ["quick", "work"] },
        "quick": say("quick", json!("join")),
        "work": say("work{{ loops }}", json!(["aside", "check"])),
        "aside": say("aside", json!([])),
        "check": { "type": "condition", "cases": [{ "value": "{{ loops }}", "to": 2, "next": "join" }, { "value": "no", "next": "never" }], "else": "again" },
        "never": say("never", json!("join")),
        "again": { "type": "loop", "to": "work" },
        "join": say("{{ quick }}+{{ work }}{{ never }}", json!([])),
    });
    assert_says(steps, "", "quick work0 aside work1 aside work2 aside quick+work2");
}

#[test]
fn loops_and_iterations_nest_and_count_afresh() {
    let steps = json!({
        "rows": { "type": "each", "items": "{{ question }}", "do": "cells", "next": "end" },
        "cells": { "type": "each", "items": "{{ item }}", "do": "cell" },
        "cell": say("{{ index }}{{ item }}", json!("twice")),
        "twice": { "type": "loop", "to": "cell", "max": 2 },
        "end": say("{{ rows.0.1 }}", json!([])),
    });
    assert_says(steps, r#"[["a", "b"], []]"#, r#"0a 0a 1b 1b ["0a","1b"] [] [["0a","1b"],[]] 1b"#);
    let steps = json!({
        "outer": say("o", json!("inner")),
        "inner": say("i", json!("small")),
        "small": { "type": "loop", "to": "inner", "max": 2, "next": "big" },
        "big": { "type": "loop", "to": "outer", "max": 2 },
    });
    assert_says(steps, "", "o i i o i i");
}

#[test]
fn a_run_that_grows_without_end_is_stopped_by_a_named_limit() {
    for (set, expected) in [
        (json!(1), "it has taken the 1000 steps that `maxSteps` allows"),
        (json!("{{ state.x }}{{ state.x }}"), "a text has grown past the limit of 4 MiB"),
        (json!(["{{ state.x }}"]), "a value is nested too deeply, or has a reserved key"),
    ] {
        let flow = flow(json!({
            "start": { "type": "start", "state": { "x": "x".repeat(100_000 * usize::from(set.is_string())) }, "next": "grow" },
            "grow": { "type": "reply", "set": { "x": set }, "next": "again" },
            "again": { "type": "loop", "to": "grow", "max": 10_000 },
        }));
        assert_eq!(walk(&flow, "", |_| 0).unwrap_err(), expected);
    }
}

#[test]
fn a_model_gets_instructions_first_roles_in_turn_and_a_user_last() {
    let told = |step: Value, messages: Vec<Value>| {
        let flow = flow(json!({ "a": step }));
        let memory = Memory {
            turns: vec![message("user", "q0"), message("assistant", "a0")],
            ..Memory::default()
        };
        let mut progress = Progress::new(&flow, messages, memory).unwrap();
        progress.hear(Speaker::Assistant, "draft".into()).unwrap();
        let Action::Model(ask) = &flow.steps[0].action else { panic!() };
        let (all, _) =
            progress.conversation.for_model(ask, &progress.values(&flow, 0, now())).unwrap();
        let lines = all
            .iter()
            .map(|it| format!("{}:{}", as_text(&it["role"]), text_of(it).replace("\n\n", "+")));
        lines.collect::<Vec<_>>().join(" ")
    };
    let asked = || vec![message("system", "theirs"), message("user", "q")];
    assert_eq!(
        told(json!({ "type": "model", "system": "ours" }), asked()),
        "system:ours+theirs user:q0 assistant:a0 user:q+draft"
    );
    assert_eq!(
        told(
            json!({ "type": "model", "prompt": "p" }),
            vec![message("user", "own"), message("user", "q")]
        ),
        "user:own+q assistant:draft user:p"
    );
    assert_eq!(told(json!({ "type": "model", "memory": false }), asked()), "user:q");
}

#[test]
fn structured_text_is_checked_field_by_field() {
    let output = json!({ "n": "number", "c": ["x", "y"], "l": { "type": "list", "fields": { "b": "boolean" } }, "o": { "optional": true } });
    let flow = flow(json!({ "a": { "type": "model", "output": output } }));
    let fields = flow.steps[0].output().unwrap();
    let taken = fields
        .take("```json\n{\"n\": 1.5, \"c\": \"y\", \"l\": [{\"b\": true}], \"more\": 1}\n```");
    assert_eq!(taken.unwrap(), json!({ "n": 1.5, "c": "y", "l": [{ "b": true }], "o": null }));
    assert_eq!(
        fields.take(r#"{"n": "1", "c": "z", "l": [{}]}"#).unwrap_err(),
        "does not fit: `n` must be a number, not text; `c` must be one of: x, y; `l[0].b` is required"
    );
    assert!(fields.take("{\"n\":").unwrap_err().starts_with("is not JSON"));
    assert_eq!(fields.schema()["required"], json!(["n", "c", "l", "o"]));
}

#[test]
fn only_a_plain_yes_or_no_decides() {
    let read = |text| Decision::of_text(text).map(|it| (it.approve, it.reason));
    assert_eq!(read(" Yes. "), Some((true, None)));
    assert_eq!(read("no: too long: cut it"), Some((false, Some("too long: cut it".into()))));
    assert_eq!(read(r#"{"approve": true}"#), Some((true, None)));
    for text in ["Yes, but not today", "nobody", r#"{"approve": true, "x": 1}"#, "[true, null]"] {
        assert_eq!(read(text), None, "{text}");
    }
}

/// Steps that lead only down the list, by the bits of their masks. Some are conditions or loops.
fn random_steps(kinds: &[(u8, u8, u8)]) -> Value {
    let steps = kinds.iter().enumerate().map(|(place, &(kind, mask, back))| {
        let after = |mask: u8| -> Value {
            let later = (place + 1..kinds.len()).filter(|it| mask >> (it - place - 1) & 1 == 1);
            later.map(|it| format!("s{it}")).collect()
        };
        let step = match kind {
            0 => json!({ "type": "condition", "cases": [{ "value": "{{ loops }}", "to": back % 2, "next": after(mask) }], "else": after(back) }),
            1 if place > 0 => json!({ "type": "loop", "to": format!("s{}", usize::from(back) % place), "max": 2, "next": after(mask) }),
            _ => say(&format!("s{place}"), after(mask | 1)),
        };
        (format!("s{place}"), step)
    });
    steps.collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn without_loops_each_step_runs_once_after_all_that_lead_to_it(
        kinds in prop::collection::vec((2..3_u8, any::<u8>(), any::<u8>()), 1..9),
        mut picks: u64,
    ) {
        let flow = flow(random_steps(&kinds));
        let log = walk(&flow, "", |count| { picks = picks.rotate_left(7); picks as usize % count }).unwrap();
        prop_assert_eq!(log, (0..kinds.len()).map(|it| format!("s{it}")).collect::<Vec<_>>());
    }

    #[test]
    fn no_run_ends_with_a_step_still_waiting(
        kinds in prop::collection::vec((0..4_u8, any::<u8>(), any::<u8>()), 1..9),
        mut picks: u64,
    ) {
        let checked = checked(random_steps(&kinds));
        if checked.errors().is_empty() {
            let ended = walk(&checked.flow, "", |count| { picks = picks.rotate_left(7); picks as usize % count });
            prop_assert!(ended.is_ok(), "{ended:?}");
        }
    }

    #[test]
    fn text_with_no_variable_comes_out_as_it_went_in(text in "[{} a\"é]{0,24}") {
        let checked = checked(json!({ "x": say(&text, json!([])) }));
        if checked.errors().is_empty() {
            prop_assert_eq!(walk(&checked.flow, "", |_| 0).unwrap().concat(), text);
        }
    }
}
