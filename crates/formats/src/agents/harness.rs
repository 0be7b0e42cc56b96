//! The agents of Claude Code, Copilot, Gemini, OpenCode and Codex, and MultiAgentOS's fiches.
//! They differ in little but their folders, so one reader serves them all.

use fleetbook_model::{
    card::{Card, Format, tools},
    declaration::FilePlace,
    fiche::{self, Tier},
    identity::AgentId,
};
use serde_json::{Value, json};

use super::fields::{self, Fields};

/// The card, as JSON, and its instructions.
///
/// No field that is taken here gives any authority, but a fiche's `delegates`. In particular, these tools' `role` is a
/// description, and never a rank.
pub fn card(
    value: Value,
    format: Format,
    place: &FilePlace,
    body: Option<String>,
) -> (Value, Option<String>) {
    let tier = tier(&value, format, place);
    let mut fields = Fields::new(value);
    let instructions = body.or_else(|| fields.text("developer_instructions", usize::MAX));
    let (name, stem) = (fields.line("name"), fields::stem(place));
    let id = fields.text("id", AgentId::MAX_LENGTH).or(name.clone().filter(|name| is_handle(name)));
    let mut skills = fields.names("skills");
    if format == Format::Fiche {
        fields.0.shift_remove("tier");
        let lists = fiche::SKILL_LISTS.iter().filter_map(|key| fields.0.get(*key));
        skills = fields::names(&lists.cloned().chain([skills.into()]).collect());
        fields.0.values_mut().for_each(mend_prose_list);
    }
    let (tools, disallowed) = tools(&mut fields);
    let is_fiche = format == Format::Fiche;
    let delegates = fields.0.get("delegates").filter(|_| is_fiche).cloned();
    // One that extends another has that one's instructions, even with none of its own.
    let instructions =
        instructions.or_else(|| (is_fiche && fields.0.contains_key("extends")).then(String::new));
    let card = json!({
        "id": id.as_deref().unwrap_or(stem),
        "name": name.as_deref().unwrap_or(stem),
        "description": (fields.text("description", Card::MAX_DESCRIPTION))
            .or_else(|| fields.text("role", Card::MAX_DESCRIPTION)),
        "version": fields.line("version"),
        "model": model(&mut fields),
        "capabilities": fields.names("capabilities"),
        "skills": skills,
        "tags": fields.names("tags"),
        "domains": fields.names("domains"),
        "tier": tier,
        "delegates": delegates,
        "emoji": fields.line("emoji"),
        "avatar": fields.text("avatar", Card::MAX_LOCATION),
        "tools": tools,
        "disallowedTools": disallowed,
    });
    (fields.into_card(format, card), instructions)
}

/// A Claude Code agent in the fleet's own library is of Tier B, unless it names another.
fn tier(value: &Value, format: Format, place: &FilePlace) -> Option<Tier> {
    match format {
        Format::Fiche => fiche::tier(value),
        Format::Claude if place.is_in_library() && !place.is_scanned => {
            (value["tier"].is_null() || fiche::tier(value) == Some(Tier::B)).then_some(Tier::B)
        }
        _ => None,
    }
}

/// Whether `name` is what people type to call the agent, rather than a title.
fn is_handle(name: &str) -> bool {
    let is_plain =
        |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-_.:".contains(&byte);
    name.len() <= AgentId::MAX_LENGTH
        && name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.bytes().all(is_plain)
}

/// Of a list of models, the first is preferred.
fn model(fields: &mut Fields) -> Option<String> {
    let first = |value: &Value| fields::names(value).into_iter().next();
    match fields.0.get("model") {
        Some(list @ (Value::Array(_) | Value::Object(_))) => first(list),
        Some(_) => fields.line("model"),
        None => first(fields.0.get("budget")?.get("model")?),
    }
}

/// The tools that the file gives, if it says, and those that it takes away.
fn tools(fields: &mut Fields) -> (Option<Vec<String>>, Vec<String>) {
    let listed = fields.0.get("tools").map(tools::switches);
    if fields.0.get("tools").is_some_and(|tools| !tools.is_object()) {
        fields.0.shift_remove("tools");
    }
    let (on, mut off) = listed.map_or((None, Vec::new()), |listed| (Some(listed.on), listed.off));
    let disallowed = fields.0.shift_remove("disallowedTools").unwrap_or_default();
    off.extend(tools::switches(&disallowed).on);
    let rules = fields.0.get("permission").and_then(Value::as_object).into_iter().flatten();
    off.extend(rules.filter(|(_, rule)| *rule == "deny").map(|(tool, _)| tool.clone()));
    (on, off)
}

fn mend_prose_list(value: &mut Value) {
    let is_sentence = |item: &&mut Value| {
        item.as_object()
            .is_some_and(|map| map.len() == 1 && map.keys().all(|key| key.contains(' ')))
    };
    for item in value.as_array_mut().into_iter().flatten().filter(is_sentence) {
        *item = fields::prose(item).into();
    }
}
