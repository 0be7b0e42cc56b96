//! Reads the front matter that agent tools accept and strict YAML refuses.
//!
//! Nearly all of it is an unquoted description that holds `: `, or runs on over unindented lines
//! of sample dialogue. So the text is cut into its top-level entries, each is parsed alone, and one
//! that still fails is taken as it is written.
//!
//! A missing tool list means every tool. So a line that names tools is never taken for prose, and
//! where it is in doubt the list only shrinks.

use std::{collections::HashSet, ops::Range};

use fleetbook_model::{card::tools, input::Step};
use serde_json::{Map, Value};

use super::{
    front_matter::lines,
    yaml::{self, Failure},
};
use crate::{
    document::{Document, Outline},
    source::{Fault, Slip},
};

const TOOLS: &str = "tools";
const DISALLOWED: &str = "disallowedTools";
/// Keys that end a description wherever they stand.
const SETTINGS: [&str; 8] =
    [TOOLS, DISALLOWED, "name", "model", "color", "mode", "permission", "permissionMode"];
const PROSE: [&str; 3] = ["description", "role", "summary"];
/// Words that start a line of sample dialogue.
const SPEAKERS: [&str; 8] =
    ["user", "assistant", "human", "context", "commentary", "example", "http", "https"];
/// Each entry costs a parse, and no real file comes near.
const MAX_ENTRIES: usize = 1000;

pub struct Repaired {
    pub document: Document,
    pub slips: Vec<Slip>,
}

struct Entry<'a> {
    key: &'a str,
    span: Range<usize>,
}

/// Parses the part `range` of `text`, strictly if that works.
pub fn parse(text: &str, range: Range<usize>) -> Result<Repaired, Fault> {
    let fault = match yaml::parse(text, range.clone()) {
        Ok(document) => return Ok(Repaired { document, slips: Vec::new() }),
        Err(Failure::Limit(fault)) => return Err(fault),
        Err(Failure::Syntax(fault)) => fault,
    };
    let entries = entries(text, range.clone());
    let count = entries.len();
    if !(1..=MAX_ENTRIES).contains(&count) {
        return Err(fault);
    }
    let (mut members, mut children, mut slips) = (Map::new(), Vec::new(), Vec::new());
    let mut buried = Vec::new();
    for Entry { key, span } in entries {
        let written = &text[span.clone()];
        let (value, below) = match value_of(text, span.clone(), key, count) {
            Ok(found) => found,
            Err(Some(limit)) => return Err(Fault { span, ..limit }),
            Err(None) => {
                let message =
                    format!("`{key}` is not strict YAML; check its quotes and its indentation");
                let is_harmless = key == "description" && written.lines().count() == 1;
                slips.push(Slip { fault: Fault { span: span.clone(), message }, is_harmless });
                buried.extend(
                    written.lines().skip(1).filter(|line| key_of(line.trim_start()) == Some(TOOLS)),
                );
                let mended = reindented(written);
                let found = value_of(&mended, 0..mended.len(), key, count);
                (found.map_or_else(|_| as_written(written, key), |(value, _)| value), Vec::new())
            }
        };
        match members.get_mut(key) {
            Some(first) => {
                slips.push(Slip::doubtful(Fault::twice(key, span.start)));
                narrow(key, first, &value);
            }
            None => {
                members.insert(key.to_owned(), value);
                children.push((Step::Key(key.to_owned()), Outline { span, children: below }));
            }
        }
    }
    if let Some(line) = buried.first().filter(|_| !members.contains_key(TOOLS)) {
        members.insert(TOOLS.to_owned(), as_written(line.trim_start(), TOOLS));
    }
    if slips.is_empty() {
        slips.push(Slip::doubtful(fault));
    }
    let document = Document { value: members.into(), outline: Outline { span: range, children } };
    Ok(Repaired { document, slips })
}

fn entries(text: &str, range: Range<usize>) -> Vec<Entry<'_>> {
    let mut entries: Vec<Entry> = Vec::new();
    let (mut is_in_example, mut margin) = (false, "");
    for (span, line) in lines(text, range) {
        let is_in_prose = entries.last().is_some_and(|entry| PROSE.contains(&entry.key));
        let is_setting = |key: &&str| {
            let is_spoken = !key.starts_with(char::is_lowercase) || SPEAKERS.contains(key);
            SETTINGS.contains(key) || !(is_in_prose && (is_in_example || is_spoken))
        };
        // The whole block may be indented, and then its first line tells by how much.
        if entries.is_empty() {
            margin = &line[..line.len() - line.trim_start_matches([' ', '\t']).len()];
        }
        match (
            key_of(line.strip_prefix(margin).unwrap_or(line)).filter(is_setting),
            entries.last_mut(),
        ) {
            (Some(key), _) => entries.push(Entry { key, span }),
            (None, Some(entry)) => entry.span.end = span.end,
            (None, None) => {}
        }
        if let Some(at) = line.rfind("example>") {
            is_in_example = line[..at].ends_with('<');
        }
    }
    entries
}

/// The key that `line` starts with, at its very first character.
fn key_of(line: &str) -> Option<&str> {
    let (key, rest) = line.split_once(':')?;
    let key = key.trim_end().trim_matches(['"', '\'']);
    let is_in_key = |character: char| character.is_alphanumeric() || "_-.$".contains(character);
    let is_spaced = rest.chars().next().is_none_or(char::is_whitespace);
    let is_known = SETTINGS.contains(&key) || PROSE.contains(&key);
    let is_word = !key.is_empty() && !key.starts_with('-') && key.chars().all(is_in_key);
    (is_word && (is_spaced || is_known)).then_some(key)
}

type Parts = Vec<(Step, Outline)>;

/// The value of one of `count` entries and where its parts stand, if it is strict YAML by itself.
/// The error is set if it passes a limit.
fn value_of(
    text: &str,
    entry: Range<usize>,
    key: &str,
    count: usize,
) -> Result<(Value, Parts), Option<Fault>> {
    match yaml::parse_piece(text, entry, count) {
        Ok(Document { value: Value::Object(mut members), mut outline }) if members.len() == 1 => {
            let below = outline.children.pop().map(|(_, member)| member.children);
            Ok((members.remove(key).ok_or(None)?, below.unwrap_or_default()))
        }
        Err(Failure::Limit(fault)) => Err(Some(fault)),
        _ => Err(None),
    }
}

/// Mends a list whose `]` is not indented, and indentation by tabs.
fn reindented(entry: &str) -> String {
    let is_bracketed =
        entry.split_once(':').is_some_and(|(_, it)| it.trim_start().starts_with(['[', '{']));
    let margin = if is_bracketed { "\n " } else { "\n" };
    entry.replace("\n\t", "\n  ").replace('\n', margin)
}

fn as_written(entry: &str, key: &str) -> Value {
    let rest = entry.split_once(':').map_or("", |(_, rest)| rest);
    let (first, below) = rest.split_once('\n').unwrap_or((rest, ""));
    let items = || below.lines().filter_map(|line| line.trim_start().strip_prefix("- "));
    if key == TOOLS || key == DISALLOWED {
        // What follows a whole line of names is prose, which may mention other tools.
        let lines: Vec<&str> = match first.trim() {
            "" => items().collect(),
            "[" => below.lines().take_while(|line| line.starts_with([' ', '\t'])).collect(),
            _ => vec![first],
        };
        let listed = lines.into_iter().filter_map(|line| line.split('#').next()).collect();
        let names = tools::switches(&listed).on.into_iter();
        let names = names.map(|name| name.trim_matches(['[', ']', '"', '\'', ' ']).to_owned());
        // A switch, such as `bash: false`, is no name.
        return names.filter(|name| !name.is_empty() && !name.contains(": ")).collect();
    }
    if first.trim().is_empty() && below.trim_start().starts_with("- ") && !PROSE.contains(&key) {
        return items().map(unquoted).collect();
    }
    let is_block = first.trim().chars().all(|character| "|>+-".contains(character));
    let lines = (!is_block).then_some(first).into_iter().chain(below.lines());
    unquoted(&lines.map(str::trim).collect::<Vec<_>>().join("\n")).into()
}

fn unquoted(text: &str) -> &str {
    let text = text.trim();
    let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or_else(|| inside('\'')).unwrap_or(text)
}

/// Of two values for one key the first stands, but of two tool lists only what both allow.
fn narrow(key: &str, first: &mut Value, second: &Value) {
    if key == TOOLS {
        let allowed: HashSet<_> = tools::switches(second).on.into_iter().collect();
        *first = tools::switches(first).on.into_iter().filter(|it| allowed.contains(it)).collect();
    } else if key == DISALLOWED {
        let mut all = match first.take() {
            Value::Array(all) => all,
            one => vec![one],
        };
        all.extend(tools::switches(second).on.into_iter().map(Value::from));
        *first = all.into();
    }
}
