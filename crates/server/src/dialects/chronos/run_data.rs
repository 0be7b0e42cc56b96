//! A run's steps and its pause, as Chronos's nodes and action.

use fleetbook_model::{
    call::{CallId, Execution, Usage},
    flow::{Pause, RunRecord, StepKind, StepRecord, StepState},
};
use serde_json::{Value, json};

/// The steps, and what the run still waits for. Any other agent's execution has neither.
pub fn of_execution(execution: &Execution) -> (Value, Option<Value>) {
    match &execution.run {
        Some(run) => of_run(execution.id, run, !execution.state.is_open()),
        None => (json!([]), None),
    }
}

pub fn of_run(id: CallId, run: &RunRecord, has_ended: bool) -> (Value, Option<Value>) {
    let pause = run.pause.as_ref().filter(|_| run.continued_by.is_none());
    let action = pause.map(|pause| action(id, pause, &run.steps));
    let node = |step: &StepRecord| {
        let mut node = progress(step);
        (node["previousNodeIds"], node["data"]) = (json!(step.from), data(step));
        match step.state {
            // Another step failed, or the call was cut.
            StepState::Running if has_ended => node["status"] = "TERMINATED".into(),
            StepState::Paused if pause.is_some_and(|it| it.step == step.id) => {
                node["data"]["output"]["humanInputAction"] = json!(action);
            }
            _ => {}
        }
        node
    };
    (run.steps.iter().map(node).collect(), action)
}

/// What is told of a step as it begins or ends.
pub fn progress(step: &StepRecord) -> Value {
    let status = match step.state {
        StepState::Running => "INPROGRESS",
        StepState::Finished => "FINISHED",
        StepState::Failed => "ERROR",
        StepState::Paused => "STOPPED",
    };
    let mut node = json!({ "nodeId": step.id, "nodeLabel": label(step), "status": status });
    step.error.iter().for_each(|error| node["error"] = json!(error));
    node
}

pub fn usage(usage: Usage) -> Value {
    let Usage { input_tokens: input, output_tokens: output } = usage;
    json!({ "input_tokens": input, "output_tokens": output, "total_tokens": usage.total() })
}

fn data(step: &StepRecord) -> Value {
    let start = step.at.millis();
    let time = |delta| json!({ "start": start, "end": start + delta as i64, "delta": delta });
    let output = [
        ("content", step.output.as_deref().map(Value::from)),
        ("usageMetadata", step.usage.map(usage)),
        ("timeMetadata", step.duration_ms.map(time)),
        ("note", step.note.as_deref().map(Value::from)),
    ];
    let output: Value = output.into_iter().filter_map(|(key, it)| Some((key, it?))).collect();
    let name = format!("{}Agentflow", node_name(step.kind));
    let mut data = json!({ "id": step.id, "name": name, "output": output });
    step.error.iter().for_each(|error| data["error"] = json!(error));
    data
}

/// An act that the gate has escalated is not the caller's to approve, so it has no buttons.
fn action(id: CallId, pause: &Pause, steps: &[StepRecord]) -> Value {
    let step = steps.iter().rfind(|step| step.id == pause.step);
    let buttons = [("approve", "Proceed"), ("reject", "Reject")];
    let buttons = buttons.into_iter().filter(|_| pause.is_question);
    let element =
        |(key, label)| json!({ "type": format!("agentflowcanvas-{key}-button"), "label": label });
    json!({
        "id": id,
        "approval": pause.approval,
        "mapping": buttons.clone().collect::<Value>(),
        "elements": buttons.map(element).collect::<Value>(),
        "data": {
            "nodeId": pause.step,
            "nodeLabel": step.map_or(&*pause.step, label),
            "input": { "messages": [{ "role": "user", "content": pause.text }] },
        },
    })
}

fn label(step: &StepRecord) -> &str {
    step.label.as_deref().unwrap_or(&step.id)
}

fn node_name(kind: StepKind) -> &'static str {
    match kind {
        StepKind::Start => "start",
        StepKind::Model => "llm",
        StepKind::Agent => "agent",
        StepKind::Tool => "tool",
        StepKind::Call => "executeFlow",
        StepKind::Condition => "condition",
        StepKind::Choose => "conditionAgent",
        StepKind::Loop => "loop",
        StepKind::Each => "iteration",
        StepKind::Http => "http",
        StepKind::Human => "humanInput",
        StepKind::Notes => "retriever",
        StepKind::Reply => "directReply",
        StepKind::Comment => "stickyNote",
    }
}
