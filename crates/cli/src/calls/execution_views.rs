//! Executions, laid out for people.

use fleetbook_model::call::{CallId, Comparison, Execution, Step};

use super::{run_views, wording};
use crate::{
    client::Listing,
    table,
    text::{self, indented, optional, section},
};

/// How many calls of a tree are drawn.
pub const MAX_TREE: usize = 1000;

pub fn print_table(executions: Vec<Execution>) -> anyhow::Result<()> {
    let now = text::now();
    let rows = executions.iter().map(|execution| {
        [
            execution.id.to_string(),
            wording::state(execution.state),
            wording::callee(execution),
            execution.caller.clone(),
            text::relative(execution.created_at, now),
            optional(execution.duration_ms.map(wording::duration)),
            wording::tokens(execution),
            wording::cost(execution),
        ]
    });
    let headings = ["ID", "STATE", "AGENT", "CALLER", "WHEN", "TOOK", "TOKENS", "COST"];
    table::print(headings, 2, rows, "No executions.")
}

pub fn described(execution: &Execution, tree: &Listing<Execution>, tool_calls: &str) -> String {
    let Execution { id, usage, steps, .. } = execution;
    let tokens = usage.map(|it| format!("{} in, {} out", it.input_tokens, it.output_tokens));
    let is_open = execution.state.is_open();
    let facts = [
        (
            if execution.fleet_model.is_some() { "Asked" } else { "Agent" },
            wording::callee(execution),
        ),
        ("Caller", format!("{} ({})", execution.caller, execution.door)),
        ("Under", optional(execution.parent)),
        ("Chain", text::list(&execution.chain)),
        ("Replay of", optional(execution.replay_of)),
        ("Session", optional(Some(&execution.session).filter(|it| **it != id.to_string()))),
        ("Made", text::relative(execution.created_at, text::now())),
        ("Took", optional(execution.duration_ms.map(wording::duration))),
        ("Model", optional(execution.model.as_ref())),
        ("Tokens", tokens.unwrap_or_else(|| wording::tokens(execution))),
        ("Cost", wording::cost(execution)),
        ("Reserved", optional(is_open.then(|| wording::spend(execution.reserved)))),
        ("Charged", optional(execution.charged.map(wording::spend))),
        ("Approval", optional(execution.approval)),
        ("Verdict", format!("fleetbook why {}", execution.number)),
        ("Error", optional(execution.error.as_ref())),
    ];
    let mut shown =
        section(&format!("Execution {id}: {}", wording::state(execution.state)), &facts);
    shown += "Steps\n";
    // The tool calls have a section of their own, which says more.
    shown.extend(steps.iter().filter(|it| it.name != "tool").map(|it| step(execution, it)));
    shown.extend(execution.run.as_deref().map(run_views::described));
    if tree.items.len() > 1 {
        shown += "Calls\n";
        branch(&tree.items, *id, 1, &mut shown);
        shown += if tree.has_more { "  and more\n" } else { "" };
    }
    shown += tool_calls;
    if let Some(answer) = execution.text.as_deref().filter(|text| !text.is_empty()) {
        shown += &format!("Answer\n{}", indented(answer));
    }
    shown
}

fn step(execution: &Execution, Step { name, at, detail, .. }: &Step) -> String {
    let offset = wording::duration(at.since(execution.created_at).as_millis() as u64);
    let detail = optional(detail.as_ref().map(|detail| format!(": {detail}")));
    text::line(&format!("  +{offset:<15}{}{detail}", name.replace('_', " "))) + "\n"
}

fn branch(tree: &[Execution], id: CallId, depth: usize, shown: &mut String) {
    let Some(call) = tree.iter().find(|it| it.id == id) else { return };
    let line = format!(
        "{}{}: {}  {id}",
        "  ".repeat(depth),
        wording::callee(call),
        wording::summary(call)
    );
    *shown += &(text::line(&line) + "\n");
    for child in tree.iter().filter(|it| it.parent == Some(id)) {
        branch(tree, child.id, depth + 1, shown);
    }
}

pub fn compared(Comparison { original, replay, is_same_text, diff, .. }: &Comparison) -> String {
    let side = |heading: &str, it: &Execution| {
        let facts = [
            ("Agent", wording::callee(it)),
            ("Outcome", wording::summary(it)),
            ("Error", optional(it.error.as_ref())),
        ];
        section(&format!("{heading} {}", it.id), &facts)
    };
    let verdict = if *is_same_text { "The answers are the same." } else { "The answers differ" };
    format!("{}{}{verdict}\n{}", side("Original", original), side("Replay", replay), indented(diff))
}
