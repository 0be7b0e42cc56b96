//! A built-in agent's run, laid out for people.

use fleetbook_model::{
    call::Execution,
    flow::{Answerer, Pause, RunRecord, StepRecord},
};

use super::wording;
use crate::text::{self, optional, section, shell_word};

pub fn described(run: &RunRecord) -> String {
    let heading = match run.version {
        _ if run.is_draft => "Run of the draft".to_owned(),
        Some(number) => format!("Run of version {number}"),
        None => "Run".to_owned(),
    };
    let pause = run.pause.as_ref();
    let waiting = pause.filter(|_| run.continued_by.is_none());
    let facts = [
        ("Continues", optional(run.continues)),
        (
            "Paused",
            optional(pause.map(|it| format!("at `{}`, for approval {}", it.step, it.approval))),
        ),
        ("To decide", optional(waiting.map(|it| format!("fleetbook approvals {}", it.approval)))),
        ("Continued by", optional(run.continued_by)),
    ];
    let lines = run.steps.iter().flat_map(step).map(|line| format!("  {}\n", text::line(&line)));
    section(&heading, &facts) + &lines.collect::<String>()
}

/// Such as `answer (model): finished, 1.2s, 40 tokens, $0.01, tiny`, and then its note and its error.
pub fn step(step: &StepRecord) -> impl Iterator<Item = String> {
    let unknown = |what: &str| step.model.as_ref().map(|_| format!("{what} unknown"));
    let facts = [
        Some(step.state.to_string()),
        step.duration_ms.map(wording::duration),
        step.usage.map(|it| format!("{} tokens", it.total())).or_else(|| unknown("tokens")),
        step.cost_usd.map(|cost| cost.to_string()).or_else(|| unknown("cost")),
        step.model.clone().filter(|model| !model.is_empty()),
    ];
    let first = format!("{} ({}): {}", step.id, step.kind, text::list(facts.into_iter().flatten()));
    let note = step.note.as_ref().map(|note| format!("  note: {note}"));
    [Some(first), note, step.error.as_ref().map(|why| format!("  error: {why}"))]
        .into_iter()
        .flatten()
}

/// How to let a run go on, if it has paused. `name` is what its caller called.
pub fn how_to_answer(execution: &Execution, name: &str) -> Option<String> {
    let run = execution.run.as_ref()?;
    let Pause { approval, step, is_question, by, .. } = run.pause.as_ref()?;
    let approve = format!("`fleetbook approve {approval}`");
    if !is_question {
        return Some(format!("The run waits at `{step}`, and goes on after {approve}."));
    }
    // A capability may lead to another agent next time.
    let name = if name.starts_with("capability:") { &execution.agent } else { name };
    let (name, session) = (shell_word(name), shell_word(&execution.session));
    let draft = if run.is_draft { " --draft" } else { "" };
    let call =
        format!("`fleetbook call {name} yes --session {session}{draft}` (or no, or 'no: WHY')");
    Some(match by {
        Answerer::Operator => {
            format!("The run waits for an operator: if you are one, {call}, or {approve}.")
        }
        Answerer::Caller => format!("The run waits for you: {call}, or an operator's {approve}."),
    })
}
