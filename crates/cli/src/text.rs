//! Values as text for a terminal.
//!
//! Agents choose their own names and tasks. So whatever comes from a server or a file goes through
//! [`line`], [`block`] or [`json`], and can neither move the cursor nor pose as a line of ours.

use std::{fmt::Display, time::Duration};

use fleetbook_core::{
    FolderStatus,
    clock::{Clock, SystemClock},
};
pub use fleetbook_model::text::counted;
use fleetbook_model::{
    declaration::FileProblem, presence::Standing, time::Timestamp, view::AgentSummary,
};

/// Whether a terminal would obey `character`, or reorder the text around it, rather than show it.
fn is_active(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escaped(text: &str, escape: fn(char) -> String) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_active(character) {
            shown += &escape(character);
        } else {
            shown.push(character);
        }
    }
    shown
}

/// `text` on one line, with its control characters spelt out.
pub fn line(text: &str) -> String {
    escaped(text, |character| character.escape_default().to_string())
}

/// As [`line`], for text whose line breaks are ours.
pub fn block(text: &str) -> String {
    text.lines().map(|each| line(each) + "\n").collect()
}

/// The same JSON, with escapes for the active characters that JSON lets stand.
pub fn json(text: &str) -> String {
    escaped(text, |character| match character {
        '\n' => "\n".to_owned(),
        _ => format!("\\u{:04x}", u32::from(character)),
    })
}

/// `word` as it is typed in a shell.
pub fn shell_word(word: &str) -> String {
    let is_plain = |it: char| it.is_ascii_alphanumeric() || "=._-/:".contains(it);
    match !word.is_empty() && word.chars().all(is_plain) {
        true => word.to_owned(),
        false => shlex::try_quote(word).unwrap_or_default().into_owned(),
    }
}

pub fn list(items: impl IntoIterator<Item: Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// The text of `value`, or none.
pub fn optional(value: Option<impl Display>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// A heading over its facts. One with no value is left out.
pub fn section(heading: &str, facts: &[(&str, String)]) -> String {
    let facts = facts.iter().filter(|(_, value)| !value.is_empty());
    let lines = facts.map(|(label, value)| format!("  {label:<16}{}\n", line(value)));
    format!("{}\n{}", line(heading), lines.collect::<String>())
}

pub fn now() -> Timestamp {
    SystemClock::default().wall()
}

/// Such as `3m ago` or `in 8h`.
pub fn relative(moment: Timestamp, now: Timestamp) -> String {
    // A server's clock may be a little ahead of ours, and "seen in 1s" would puzzle.
    if moment.since(now) > Duration::from_secs(5) {
        format!("in {}", span(moment.since(now)))
    } else {
        format!("{} ago", span(now.since(moment)))
    }
}

/// The nearest whole number of the largest unit that fits.
fn span(length: Duration) -> String {
    let seconds = length.as_secs();
    let units = [(86_400, 'd'), (3600, 'h'), (60, 'm')];
    let (size, unit) = units.into_iter().find(|(size, _)| seconds >= *size).unwrap_or((1, 's'));
    format!("{}{unit}", (seconds + size / 2) / size)
}

/// An agent's presence, and those of its other three facts that are worth a word.
pub fn status(agent: &AgentSummary) -> String {
    let facts = [
        Some(agent.presence.state.to_string()),
        agent.presence.is_live().then(|| agent.activity.to_string()),
        (agent.standing != Standing::Active).then(|| agent.standing.to_string()),
        agent.archived_at.map(|_| "archived".to_owned()),
    ];
    list(facts.into_iter().flatten())
}

/// What last changed an agent's presence.
pub fn reason(agent: &AgentSummary) -> String {
    agent.presence.reason.to_string().replace('_', " ")
}

pub fn task(agent: &AgentSummary) -> String {
    match (&agent.task_id, &agent.task_title) {
        (Some(id), Some(title)) => format!("{id}: {title}"),
        (id, title) => optional(id.as_ref().or(title.as_ref())),
    }
}

/// Each problem with its source excerpt, and an empty line after it.
pub fn problem_reports(problems: &[FileProblem]) -> String {
    problems.iter().map(|problem| block(&problem.report) + "\n").collect()
}

/// Such as `1 error` and `2 warnings`, for each severity that occurs.
pub fn problem_counts(errors: usize, warnings: usize) -> impl Iterator<Item = String> {
    let counts = [(errors, "error"), (warnings, "warning")].into_iter();
    counts.filter(|(count, _)| *count > 0).map(|(count, thing)| counted(count, thing))
}

/// What a server's files hold, such as `9 cards` and `2 skills`.
pub fn holdings(status: &FolderStatus) -> Vec<String> {
    let mut facts = vec![counted(status.cards, "card")];
    facts.extend((status.library > 0).then(|| format!("{} in the library", status.library)));
    facts.extend((status.skills > 0).then(|| counted(status.skills, "skill")));
    facts
}

/// Others' text of many lines, set in so that none of them can pose as a heading.
pub fn indented(words: &str) -> String {
    let lines = words.lines().map(|each| line(&each.replace('\t', "    ")));
    lines.map(|line| format!("  {line}").trim_end().to_owned() + "\n").collect()
}
