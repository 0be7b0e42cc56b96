//! `fleetbook policy`: the rules in force, in the order in which they are tried.

use fleetbook_model::policy::Limits;
use humantime::format_duration;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{
    output,
    session::Plain,
    table,
    text::{self, indented},
};

/// The reply, with each rule as the names and values that `policy.toml` would give it.
#[derive(Deserialize)]
struct Rules {
    is_unread: bool,
    hard_blocks: Rule,
    acts: Vec<Rule>,
    routes: Vec<Rule>,
    monitors: Vec<String>,
    limits: Limits,
}

type Rule = Map<String, Value>;

pub async fn run(options: Plain) -> anyhow::Result<()> {
    let session = options.open()?;
    session.answer(session.client.get(&["policy"])?, show).await
}

fn show(
    Rules { is_unread, hard_blocks, acts, routes, monitors, limits }: Rules,
) -> anyhow::Result<()> {
    let blocks = ["actions", "resources"].map(|key| (key, cell(hard_blocks.get(key))));
    let span = |span| format_duration(span).to_string();
    let limits = [
        ["manager_timeout".to_owned(), span(limits.manager_timeout)],
        ["approval_timeout".to_owned(), span(limits.approval_timeout)],
        ["redelivery".to_owned(), span(limits.redelivery)],
        ["replay_window".to_owned(), span(limits.replay_window)],
        ["sla_window".to_owned(), span(limits.sla_window)],
        ["audit_window".to_owned(), span(limits.audit_window)],
        ["inbox_size".to_owned(), limits.inbox_size.to_string()],
        ["audit_entries".to_owned(), limits.audit_entries.to_string()],
    ];
    let route_keys = ["name", "priority", "subtype", "sender_type", "addressed", "to", "receipt"];
    let parts = [
        Some(text::section("Hard blocks", &blocks)),
        Some(rules("Acts", ["match", "risk", "amount", "modifies", "capabilities"], &acts)),
        Some(rules("Routes", route_keys, &routes)),
        (!monitors.is_empty())
            .then(|| format!("Monitors\n  {}\n", text::line(&text::list(&monitors)))),
        Some(format!("Limits\n{}", indented(&table::render(["NAME", "VALUE"], 2, &limits)))),
    ];
    output::print(&parts.into_iter().flatten().collect::<Vec<_>>().join("\n"))?;
    if is_unread {
        output::note(
            "warning: policy.toml has an error and no earlier version, so no agent may act",
        );
    }
    Ok(())
}

fn rules<const N: usize>(heading: &str, keys: [&str; N], rules: &[Rule]) -> String {
    let rows: Vec<_> = rules.iter().map(|rule| keys.map(|key| cell(rule.get(key)))).collect();
    let headings = keys.map(str::to_uppercase);
    let table = table::render(headings.each_ref().map(String::as_str), N, &rows);
    format!("{heading}\n{}", indented(&table))
}

fn cell(value: Option<&Value>) -> String {
    match value.unwrap_or(&Value::Null) {
        Value::Null => String::new(),
        Value::String(word) => word.clone(),
        Value::Array(items) => text::list(items.iter().map(|item| cell(Some(item)))),
        Value::Object(members) => {
            text::list(members.iter().map(|(key, value)| format!("{key}:{}", cell(Some(value)))))
        }
        other => other.to_string(),
    }
}
