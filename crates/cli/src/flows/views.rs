//! Flows, laid out for people.

use fleetbook_model::{
    flow::{FlowProblem, FlowSummary, FlowView, VersionView},
    input,
};
use serde_json::Value;

use crate::{
    table,
    text::{self, optional, section},
};

pub fn print_table(flows: Vec<FlowSummary>) -> anyhow::Result<()> {
    let now = text::now();
    let rows = flows.iter().map(|flow| {
        [
            flow.slug.to_string(),
            standing(flow),
            flow.name.clone(),
            text::relative(flow.updated_at, now),
            optional(flow.description.as_ref()),
        ]
    });
    let empty = "No flows. Draw one at /canvas, or run `fleetbook flow import FILE`.";
    table::print(["SLUG", "STATE", "NAME", "CHANGED", "DESCRIPTION"], 2, rows, empty)
}

pub fn print_versions(versions: Vec<VersionView>, flow: &FlowSummary) -> anyhow::Result<()> {
    let now = text::now();
    let rows = versions.into_iter().map(|VersionView { number, at, by, .. }| {
        let state = optional((flow.version == Some(number)).then_some("in force"));
        [number.to_string(), state, text::relative(at, now), by]
    });
    let empty = match &flow.path {
        Some(path) => format!("No versions, since it belongs to the file {path}."),
        None => "No versions, since it has not been published.".to_owned(),
    };
    table::print(["VERSION", "STATE", "PUBLISHED", "BY"], 2, rows, &empty)
}

/// `url` is the server's.
pub fn described(FlowView { summary, flow, problems: found, .. }: &FlowView, url: &str) -> String {
    let facts = [
        ("Name", summary.name.clone()),
        ("Description", optional(summary.description.as_ref())),
        ("Agent", optional((*summary.agent != *summary.slug).then_some(&summary.agent))),
        ("Changed", text::relative(summary.updated_at, text::now())),
        ("Canvas", format!("{url}{}", summary.canvas)),
    ];
    let mut shown = section(&format!("Flow {}: {}", summary.slug, standing(summary)), &facts);
    shown += "Steps\n";
    shown.extend(flow["steps"].as_object().into_iter().flatten().map(|(id, it)| step(id, it)));
    if !found.is_empty() {
        shown += "Problems\n";
        shown.extend(found.iter().map(|it| format!("  {}\n", text::line(&problem(it)))));
    }
    shown
}

pub fn problem(FlowProblem { step, message, blocks, .. }: &FlowProblem) -> String {
    let severity = if blocks.is_some() { "error" } else { "warning" };
    format!("{severity}{}: {message}", optional(step.as_ref().map(|id| format!(" at `{id}`"))))
}

pub fn in_force(flow: &FlowSummary) -> String {
    format!("Callers of `{}` get version {}.", flow.slug, optional(flow.version))
}

fn standing(flow: &FlowSummary) -> String {
    match (&flow.path, flow.version) {
        (Some(path), _) => format!("from {path}"),
        (_, None) => "draft".to_owned(),
        (_, Some(number)) if flow.has_changes => format!("version {number}, and a draft"),
        (_, Some(number)) => format!("version {number}"),
    }
}

/// Such as `confirm (human) -> refund, sorry`.
fn step(id: &str, step: &Value) -> String {
    let cases = step["cases"].as_array().into_iter().flatten().map(|case| &case["next"]);
    let leads = cases.chain(["to", "do", "next", "else"].map(|field| &step[field]));
    let ids = leads.flat_map(input::members);
    let next = text::list(ids.filter_map(Value::as_str));
    let (kind, arrow) =
        (optional(step["type"].as_str()), if next.is_empty() { "" } else { " -> " });
    text::line(&format!("  {id} ({kind}){arrow}{next}")) + "\n"
}
