//! A2A agent cards, from 0.1 to 1.0. Their `protocolVersion` does not tell their shape.

use fleetbook_model::{
    card::{Card, Format},
    declaration::FilePlace,
    identity::AgentId,
    text::prefix,
};
use serde_json::{Value, json};

use super::fields::{self, Fields};

/// The extension in which an exported card keeps its harness's tool lists.
pub const TOOLS_EXTENSION: &str = "urn:fleetbook:harness-tools:v1";

pub fn is_card(value: &Value) -> bool {
    let has_skills = value["skills"].as_array().is_some_and(|all| all.iter().all(Value::is_object));
    let marks = [
        value["url"].is_string() || interfaces(value).is_array(),
        has_skills,
        value["capabilities"].is_object(),
        value.get("defaultInputModes").or(value.get("protocolVersion")).is_some(),
    ];
    value["name"].is_string()
        && value.get("authority").is_none()
        && marks.into_iter().filter(|mark| *mark).count() >= 2
}

/// Our card, as JSON, for an A2A card that comes from no file. `None` if it is not one.
pub fn read_a2a(value: Value) -> Option<Value> {
    let place = FilePlace { path: "agent".to_owned(), root_length: 0, is_scanned: false };
    is_card(&value).then(|| card(value, &place))
}

fn interfaces(value: &Value) -> &Value {
    value.get("supportedInterfaces").unwrap_or(&value["supported_interfaces"])
}

/// The card, as JSON. Its skills become capabilities, and are also kept whole.
pub fn card(value: Value, place: &FilePlace) -> Value {
    let each = |key: &str| -> Value {
        let skills = value["skills"].as_array().into_iter().flatten();
        skills.map(|skill| skill[key].clone()).collect()
    };
    let (capabilities, tags) = (fields::names(&each("id")), fields::names(&each("tags")));
    // The first interface is the preferred one.
    let url = interfaces(&value)[0]["url"].as_str().or(value["url"].as_str());
    let endpoints = url.map(|url| json!({ "a2a": url }));
    let mut extensions = value["capabilities"]["extensions"].as_array().into_iter().flatten();
    let ours = extensions.find(|extension| extension["uri"] == TOOLS_EXTENSION);
    let lists = ours.map(|extension| extension["params"].clone()).unwrap_or_default();

    let mut fields = Fields::new(value);
    let name = fields.line("name").unwrap_or_else(|| fields::stem(place).to_owned());
    // Most of these files are called `agent-card.json`, so the name makes the better id.
    let slug = slug::slugify(&name);
    let card = json!({
        "id": if slug.is_empty() { fields::stem(place) } else { prefix(&slug, AgentId::MAX_LENGTH) },
        "name": name,
        "description": fields.text("description", Card::MAX_DESCRIPTION),
        "version": fields.line("version"),
        "capabilities": capabilities,
        "tags": tags,
        "endpoints": endpoints,
        "tools": lists["tools"],
        "disallowedTools": lists["disallowedTools"],
    });
    fields.into_card(Format::A2a, card)
}
