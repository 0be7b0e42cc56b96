//! Adds tools to a card or an overlay that a person wrote, and leaves the rest of its text alone.

use std::ops::Range;

use fleetbook_model::identity::AgentId;
use jsonc_parser::cst::CstRootNode;
use serde_json::{Value, json};

use crate::{
    agents::Syntax,
    syntax::{
        front_matter::{self, Split},
        yaml,
    },
};

const KEY: &str = "allowedTools";

/// An overlay that gives `tools`, and nothing else.
pub fn overlay(id: &AgentId, tools: &[String]) -> String {
    super::json(&json!({ "extends": id, KEY: tools }))
}

/// The file's text with `tools` in its list. If it has no list, one is made, which starts with the
/// `inherited` tools. `None` unless the result reads back as the old file with only that change.
pub fn extended(name: &str, text: &str, inherited: &[String], tools: &[String]) -> Option<String> {
    let syntax = Syntax::of(name)?;
    let (mark, body) = text.split_at(text.len() - text.trim_start_matches('\u{feff}').len());
    let mut wanted = value(syntax, body).filter(Value::is_object)?;
    let (mut list, inherited) = match &wanted[KEY] {
        Value::Null => (Vec::new(), inherited),
        given => (given.as_array()?.clone(), &[][..]),
    };
    let mut new = Vec::new();
    for tool in inherited.iter().chain(tools) {
        if !list.iter().any(|listed| listed == tool) {
            list.push(json!(tool));
            new.push(tool.as_str());
        }
    }
    if new.is_empty() {
        return Some(text.to_owned());
    }
    wanted[KEY] = list.into();
    let edits = match syntax {
        Syntax::Json => vec![json_edit(body, &new)?],
        _ => yaml_edits(body, yaml_part(syntax, body)?, &new),
    };
    let sound = edits.into_iter().find(|edit| value(syntax, edit).as_ref() == Some(&wanted))?;
    Some(format!("{mark}{sound}"))
}

fn value(syntax: Syntax, text: &str) -> Option<Value> {
    match syntax {
        Syntax::Json => crate::syntax::json::loose(text),
        _ => Some(yaml::parse(text, yaml_part(syntax, text)?).ok()?.value),
    }
}

fn yaml_part(syntax: Syntax, text: &str) -> Option<Range<usize>> {
    match (syntax, front_matter::split(text)) {
        (Syntax::Yaml, _) => Some(0..text.len()),
        (Syntax::Markdown, Split::Found { matter, .. }) => Some(matter),
        _ => None,
    }
}

fn json_edit(text: &str, tools: &[&str]) -> Option<String> {
    let root = CstRootNode::parse(text, &Default::default()).ok()?;
    let list = root.object_value()?.array_value_or_set(KEY);
    for tool in tools {
        list.append((*tool).into());
    }
    Some(root.to_string())
}

/// One edit for each way in which the list may be written.
fn yaml_edits(text: &str, part: Range<usize>, tools: &[&str]) -> Vec<String> {
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let tools: Vec<_> = tools.iter().map(|tool| yaml_text(tool)).collect();
    let inserted = |at: usize, addition: &str| [&text[..at], addition, &text[at..]].concat();
    let as_lines = |at: usize, head: &str, indent: &str| {
        let gap = if text[..at].ends_with('\n') { "" } else { newline };
        let items = tools.iter().map(|tool| format!("{indent}- {tool}{newline}"));
        inserted(at, &format!("{gap}{head}{}", items.collect::<String>()))
    };
    let mut lines = front_matter::lines(text, part.clone());
    let Some((key, _)) = lines.find(|(_, line)| line.starts_with(&format!("{KEY}:"))) else {
        return vec![as_lines(part.end, &format!("{KEY}:{newline}"), "  ")];
    };
    let below = lines.take_while(|(_, line)| line.starts_with([' ', '-', '#', '\r', '\n']));
    let last = below.filter(|(_, line)| line.trim_start().starts_with("- ")).last();
    let mut edits = vec![match last {
        Some((item, line)) => as_lines(item.end, "", &line[..line.len() - line.trim_start().len()]),
        None => as_lines(key.end, "", "  "),
    }];
    if let Some(length) = text[key.start..part.end].find(']') {
        let at = key.start + text[key.start..][..length].trim_end().len();
        let gap = match text[..at].chars().next_back() {
            Some('[') => "",
            Some(',') => " ",
            _ => ", ",
        };
        edits.push(inserted(at, &format!("{gap}{}", tools.join(", "))));
    }
    edits
}

fn yaml_text(tool: &str) -> String {
    let is_plain = tool.starts_with(|it: char| it.is_ascii_alphabetic())
        && tool.chars().all(|it| it.is_ascii_alphanumeric() || "._-*".contains(it));
    if is_plain { tool.to_owned() } else { json!(tool).to_string() }
}
