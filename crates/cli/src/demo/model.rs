//! The scripted model. In a mission it plays each part from `missions.json`.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Value, json};

use super::actor::words;

pub static SCRIPTS: LazyLock<Vec<Script>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../assets/demo/missions.json")).expect("it is sound")
});

#[derive(Deserialize)]
pub struct Script {
    pub objective: String,
    tasks: Vec<Task>,
}

#[derive(Deserialize)]
struct Task {
    /// As the planner gives it.
    plan: Value,
    tries: Vec<Try>,
}

#[derive(Deserialize)]
struct Try {
    /// The `name` and `arguments` of the tool that makes the change.
    tool: Value,
    report: String,
    /// Why the reviewer sends it back.
    objection: Option<String>,
    memory: Option<String>,
}

/// The assistant's next message.
pub fn answer(messages: &[Value]) -> Value {
    let said = |text: String| json!({ "role": "assistant", "content": text });
    let asked = messages.iter().rfind(|it| it["role"] == "user").map(|it| words(&it["content"]));
    let context: Value = asked.and_then(|it| serde_json::from_str(it).ok()).unwrap_or_default();
    let Some(objective) = context["mission"]["objective"].as_str() else {
        return said("[simulated] This is a script, where a real model would answer.".into());
    };
    let Some(script) = SCRIPTS.iter().find(|it| it.objective == objective) else {
        return said(blocked("The demo's model is a script, and knows only the demo's missions."));
    };
    let task = script.tasks.iter().find(|it| it.plan["id"] == context["task"]["id"]);
    let reviews = context["work"]["reviews"].as_array().into_iter().flatten();
    let sent_back = reviews.filter(|it| it["verdict"] == "needs_work").count();
    let attempt = task.and_then(|it| it.tries.get(sent_back));
    let result = messages.last().filter(|it| it["role"] == "tool").map(|it| words(&it["content"]));
    match (words(&context["task"]["turn"]), attempt, result) {
        ("work", Some(Try { tool, .. }), None) => {
            let function =
                json!({ "name": tool["name"], "arguments": tool["arguments"].to_string() });
            let call =
                json!({ "index": 0, "id": "change", "type": "function", "function": function });
            json!({ "role": "assistant", "content": null, "tool_calls": [call] })
        }
        ("work", _, Some(result)) if result.starts_with("Error") => {
            said(blocked(&format!("The script no longer fits the project. {result}")))
        }
        (turn, ..) => {
            let mut result = done(turn, script, attempt, &context);
            result["kind"] = "done".into();
            said(result.to_string())
        }
    }
}

fn done(turn: &str, script: &Script, attempt: Option<&Try>, context: &Value) -> Value {
    let label = |text: &str| format!("[simulated] {text}");
    let report = |text: &str| json!({ "outputs": [{ "kind": "report", "content": label(text) }] });
    let verdict = |verdict: &str, why: &str| json!({ "verdict": verdict, "reasons": label(why) });
    // The quality controller speaks first, so the one who follows a pass is a reviewer.
    let last = context["work"]["reviews"].as_array().and_then(|all| all.last());
    let is_reviewer = last.is_some_and(|it| it["verdict"] == "pass");
    match (turn, attempt) {
        ("context", _) => report("A small JavaScript shop. `src/shipping.js` prices shipping."),
        ("plan", _) => json!({ "tasks": Vec::from_iter(script.tasks.iter().map(|it| &it.plan)) }),
        ("route", _) => json!({ "agent": "docs-writer", "skills": ["plain-docs"] }),
        ("work", Some(attempt)) => {
            let mut result = report(&attempt.report);
            result["memoryCandidates"] = attempt.memory.iter().map(|it| label(it)).collect();
            result
        }
        ("review", Some(Try { objection: Some(why), .. })) if is_reviewer => {
            verdict("needs_work", why)
        }
        ("review", _) => verdict("pass", "The change does what its task asks."),
        ("evaluate", _) => verdict("pass", "Each agent kept to its task."),
        ("remember", _) => {
            let is_known = !words(&context["project"]["memorySummary"]).is_empty();
            json!({ "keep": Vec::from_iter((!is_known).then_some(0)) })
        }
        _ => {
            let reports = script.tasks.iter().filter_map(|it| Some(&*it.tries.last()?.report));
            report(&reports.collect::<Vec<_>>().join(" "))
        }
    }
}

fn blocked(reason: &str) -> String {
    let next = "run `fleetbook init --team` and serve that with a real model";
    json!({ "kind": "blocked", "reason": reason, "suggested_next": next }).to_string()
}
