//! The lists of sentences that an agent is told. YAML reads one that has a colon in it as a map.

use fleetbook_model::{fiche::Duties, input::Step};
use serde_json::Value;

use super::fields;
use crate::document::{Outline, Page};

/// Makes each item of those lists text again.
pub fn mend(document: &mut Value, page: &Page) {
    for key in Duties::prose_keys() {
        let list = page.outline.child(&Step::Key(key.to_owned()));
        let items = document.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten();
        for (index, item) in items.enumerate().filter(|(_, it)| !it.is_string() && !it.is_null()) {
            *item = sentence(item, nth(list, index), &page.source.text).into();
        }
    }
}

/// Double quotes are put back, since in `escalate_when` they mark the phrases to look for.
fn sentence(value: &Value, outline: Option<&Outline>, text: &str) -> String {
    match value {
        Value::Array(items) => {
            let item = |(index, item)| sentence(item, nth(outline, index), text);
            items.iter().enumerate().map(item).collect::<Vec<_>>().join(", ")
        }
        Value::Object(members) => {
            let each = members.iter().enumerate().map(|(index, (key, member))| {
                let place = nth(outline, index);
                let quote = if written(place, text).starts_with('"') { "\"" } else { "" };
                let told = format!("{quote}{key}{quote}: {}", sentence(member, place, text));
                told.trim_end().to_owned()
            });
            each.collect::<Vec<_>>().join("; ")
        }
        Value::String(words) if written(outline, text).ends_with('"') && !words.ends_with('"') => {
            format!("\"{words}\"")
        }
        other => fields::prose(other),
    }
}

fn nth(outline: Option<&Outline>, index: usize) -> Option<&Outline> {
    outline?.children.get(index).map(|(_, child)| child)
}

fn written<'a>(outline: Option<&Outline>, text: &'a str) -> &'a str {
    outline.and_then(|it| text.get(it.span.clone())).unwrap_or_default().trim()
}
