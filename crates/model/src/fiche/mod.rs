//! MultiAgentOS's fiches: the rules for one of Tier A, and what one binds its agent to in a mission.

mod duties;

use std::collections::HashSet;

pub use duties::{Duties, Permissions};
use serde_json::Value;

use crate::{
    card::Card,
    input::{Field, IssueKind, Measure},
};

const TEXTS: [&str; 4] = ["id", "name", "role", "output_format"];
const LISTS: [&str; 8] = [
    "domains",
    "responsibilities",
    "limits",
    "favorite_skills",
    "required_skills",
    "quality_criteria",
    "common_mistakes",
    "escalate_when",
];
pub const SKILL_LISTS: [&str; 2] = ["favorite_skills", "required_skills"];
const PERMISSIONS: [&str; 3] = ["fs_write", "shell", "network"];
/// `delegate`, `proposeMemory`, `requestValidation` and `requireSkill`, which every fiche has.
const RUNTIME_TOOLS: usize = 4;
const MAX_TOOLS: usize = 7;

words! { Tier { A = "A", B = "B" } }

/// How many of the keys that mark a fiche `document` has.
pub fn marks(document: &Value) -> usize {
    LISTS.iter().chain(&["output_format"]).filter(|key| document.get(key).is_some()).count()
}

/// The tier that `document` names, in either case.
pub fn tier(document: &Value) -> Option<Tier> {
    document["tier"].as_str()?.trim().to_uppercase().parse().ok()
}

pub fn status_visible(card: &Card) -> Option<bool> {
    duties::get(card, "status_visible").as_bool()
}

/// Reports everything that keeps a fiche from loading. One that names no tier is taken for Tier A,
/// and one of Tier B needs no key.
pub fn check(field: &Field) {
    let document = field.value().unwrap_or(&Value::Null);
    duties::check(field);
    if document.get("allowedTools").is_some() {
        field
            .get("allowedTools")
            .warn("has no effect in a fiche; `fleetbook allow` gives it tools");
    }
    match tier(document) {
        // It has the rest from the one that it extends.
        _ if document.get("extends").is_some() => return,
        Some(Tier::B) => return,
        Some(Tier::A) => {}
        None => filled(&field.get("tier"), |tier| _ = tier.word::<Tier>()),
    }
    for key in TEXTS {
        filled(&field.get(key), |text| _ = text.text(0..=usize::MAX));
    }
    for key in LISTS {
        filled(&field.get(key), |list| _ = list.list(0..=usize::MAX, |item| filled(item, |_| ())));
    }
    filled(&field.get("permissions"), |map| {
        map.object();
        for key in PERMISSIONS {
            filled(&map.get(key), |grant| {
                if !matches!(grant.value(), Some(Value::Bool(_) | Value::String(_))) {
                    grant.refuse("must be true, false or a word such as `scoped`");
                }
            });
        }
    });
    filled(&field.get("budget"), |map| _ = map.object());

    let named = SKILL_LISTS.iter().filter_map(|key| document[key].as_array()).flatten();
    let skills = named.collect::<HashSet<_>>().len();
    if skills + RUNTIME_TOOLS > MAX_TOOLS {
        field.get(SKILL_LISTS[0]).refuse(format!(
            "and `required_skills` name {skills} skills, which with the {RUNTIME_TOOLS} runtime tools \
             makes {} tools; a Tier A agent may have at most {MAX_TOOLS}",
            skills + RUNTIME_TOOLS
        ));
    }
}

/// Refuses a value that is missing or empty, and otherwise goes on to `check` it.
fn filled(field: &Field, check: impl FnOnce(&Field)) {
    let is_empty = match field.value() {
        None => return field.reject(IssueKind::WrongType { expected: "string", found: None }),
        Some(Value::Null) => true,
        Some(Value::String(text)) => text.trim().is_empty(),
        Some(Value::Array(items)) => items.is_empty(),
        Some(Value::Object(members)) => members.is_empty(),
        Some(_) => false,
    };
    if is_empty {
        field.reject(IssueKind::TooSmall { measure: Measure::Items, minimum: 1 });
    } else {
        check(field);
    }
}
