//! A Claude Code sub-agent.

use fleetbook_model::card::{Card, Format};
use serde_json::{Map, Value};

use super::{Unwritten, Written, markdown};

pub fn claude(card: &Card) -> Written {
    let (mut rest, mut matter, mut notes) = (Unwritten::new(card), Map::new(), Vec::new());
    let source = card.original.as_ref().map_or(Format::Card, |original| original.format);
    let is_native = matches!(source, Format::Card | Format::Claude | Format::Fiche);
    // Claude Code wants lower-case letters and hyphens, but a name that it had it keeps.
    let name = if source == Format::Claude { card.name.clone() } else { slug::slugify(&*card.id) };
    rest.own.retain(|key, value| !(key == "id" || (key == "name" && *value == *name)));
    matter.insert("name".into(), name.into());
    matter
        .insert("description".into(), rest.take("description").unwrap_or(card.name.clone().into()));

    // With no list, Claude Code gives every tool. So whatever limit the card has becomes one.
    let gateway = card.allowed_tools.as_ref().map(|all| {
        let name =
            |tool: String| format!("mcp__{}", tool.trim_end_matches(".*").replacen('.', "__", 1));
        all.iter().map(|tool| name(tool.to_string())).collect::<Vec<_>>()
    });
    if card.tools.is_some() || gateway.is_some() {
        let names = [card.tools.clone(), gateway].into_iter().flatten().flatten().collect();
        matter.insert("tools".into(), list(names));
    }
    if !card.disallowed_tools.is_empty() {
        let names = card.disallowed_tools.iter().flat_map(|name| spellings(name, is_native));
        matter.insert("disallowedTools".into(), list(names.collect()));
    }
    if !is_native && card.tools.iter().flatten().chain(&card.disallowed_tools).next().is_some() {
        notes.push(format!(
            "The tools are named as {source} names them. Check them against Claude Code's."
        ));
    }
    rest.mark_written(&["tools", "allowedTools", "disallowedTools", "instructions"]);
    let shared = ["model"].into_iter().filter(|_| is_native).chain(["skills"]);
    matter.extend(shared.filter_map(|key| Some((key.to_owned(), rest.take(key)?))));
    if source == Format::Claude {
        let described = ["version", "capabilities", "tags", "domains", "emoji", "avatar"];
        matter.extend(
            described.into_iter().filter_map(|key| Some((key.to_owned(), rest.take(key)?))),
        );
    }
    for (key, value) in rest.take_original(card, Format::Claude) {
        matter.entry(key).or_insert(value);
    }
    rest.finish(markdown(&matter.into(), card.instructions.as_deref().unwrap_or_default()), notes)
}

/// Claude Code's own form, but an empty line would read as if nothing were said.
fn list(names: Vec<String>) -> Value {
    if names.is_empty() { Value::Array(Vec::new()) } else { names.join(", ").into() }
}

/// A prohibition in another tool's spelling would forbid nothing, so Claude Code's is added.
fn spellings(name: &str, is_native: bool) -> Vec<String> {
    let own = match name {
        _ if is_native => "",
        "edit" | "write" | "patch" => "Edit Write NotebookEdit",
        "bash" => "Bash",
        "read" => "Read",
        "grep" => "Grep",
        "glob" => "Glob",
        "task" => "Task",
        "skill" => "Skill",
        "webfetch" => "WebFetch",
        "websearch" => "WebSearch",
        _ => "",
    };
    [name].into_iter().chain(own.split_whitespace()).map(str::to_owned).collect()
}
