//! An A2A agent card that clients of both 0.3 and 1.0 can read.

use fleetbook_model::card::{Card, Format};
use serde_json::{Value, json};

use super::{Unwritten, Written};
use crate::agents::TOOLS_EXTENSION;

/// `url` is where the agent is reached, if not at the card's own A2A endpoint.
pub fn a2a(card: &Card, url: Option<&str>) -> Written {
    let (mut rest, mut notes) = (Unwritten::new(card), Vec::new());
    let original = rest.take_original(card, Format::A2a);
    let description = card.description.as_deref().unwrap_or(&card.name);
    let mut written = basics(card);
    let is_from_a2a = !original.is_empty();
    let made = json!({
        "protocolVersion": "0.3.0",
        "capabilities": {},
        "defaultInputModes": ["text/plain"],
        "defaultOutputModes": ["text/plain"],
        "skills": skills(card, description),
    });
    let fields = if is_from_a2a { Some(&original) } else { made.as_object() };
    for (key, value) in fields.into_iter().flatten() {
        written[key] = value.clone();
    }

    let own = card.endpoints.as_ref().and_then(|endpoints| endpoints.a2a.as_deref());
    let kept = written["supportedInterfaces"][0]["url"].as_str().or(written["url"].as_str());
    match url.or(own) {
        Some(url) if Some(url) != kept => {
            written["url"] = url.into();
            written["supportedInterfaces"] =
                json!([{ "url": url, "protocolBinding": "JSONRPC", "protocolVersion": "1.0" }]);
            // They signed the card as it was.
            let signatures = written.as_object_mut().and_then(|all| all.shift_remove("signatures"));
            rest.original
                .extend(signatures.map(|signatures| ("signatures".to_owned(), signatures)));
        }
        None if kept.is_none() => {
            written["supportedInterfaces"] = json!([]);
            notes.push(
                "The agent has no A2A address, which clients need. Give one with --endpoint."
                    .to_owned(),
            );
        }
        _ => {}
    }
    let lists =
        ["tools", "disallowedTools"].into_iter().filter_map(|key| Some((key, rest.take(key)?)));
    let lists = Value::from_iter(lists);
    if !is_from_a2a && lists != json!({}) {
        written["capabilities"]["extensions"] =
            json!([{ "uri": TOOLS_EXTENSION, "params": lists }]);
    }
    if rest.own.get("endpoints") == Some(&json!({ "a2a": own })) {
        rest.take("endpoints");
    }
    rest.mark_written(&["id", "name", "description", "version", "capabilities", "tags"]);
    rest.finish(super::json(&written), notes)
}

/// The members that every card must have, and that ours has a place for.
pub(super) fn basics(card: &Card) -> Value {
    fn given(text: &Option<String>) -> Option<&str> {
        text.as_deref().filter(|text| !text.is_empty())
    }
    json!({
        "name": card.name,
        "description": given(&card.description).unwrap_or(&card.name),
        "version": given(&card.version).unwrap_or("1.0.0"),
    })
}

/// One for each capability or, since a card needs a skill, one for the agent as a whole.
pub(super) fn skills(card: &Card, description: &str) -> Vec<Value> {
    let skill = |id: &str, name: &str, description: &str| {
        let tags = if card.tags.is_empty() { json!([id]) } else { json!(card.tags) };
        json!({ "id": id, "name": name, "description": description, "tags": tags })
    };
    match &*card.capabilities {
        [] => vec![skill(&card.id, &card.name, description)],
        names => names.iter().map(|name| skill(name, name, name)).collect(),
    }
}
