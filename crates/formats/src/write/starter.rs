//! Files to start from. Each is valid as it is, and gives the least authority.

use fleetbook_model::identity::AgentId;
use serde_json::{Value, json};

use super::markdown;
use crate::{agents::Syntax, syntax::yaml};

const PURPOSE: &str = "Say what this agent is for, and when to use it.";
const INSTRUCTIONS: &str = "Write the agent's instructions here.";

/// A card, in the syntax that `file_name` ends in. `None` if a card cannot be written in that.
pub fn card(id: &AgentId, file_name: &str) -> Option<String> {
    let card = json!({ "id": id, "name": id, "description": PURPOSE, "capabilities": [] });
    written(with_authority(card), file_name, INSTRUCTIONS)
}

/// As [`card`], for an overlay on the agent `id`.
pub fn overlay(id: &AgentId, file_name: &str) -> Option<String> {
    written(with_authority(json!({ "extends": id })), file_name, "")
}

/// As [`card`], for a fiche of Tier A.
pub fn fiche(id: &AgentId, file_name: &str) -> Option<String> {
    let fiche = json!({
        "id": id,
        "name": id,
        "tier": "A",
        "role": PURPOSE,
        "domains": ["all"],
        "responsibilities": ["Name one thing that this agent decides"],
        "limits": ["Name one thing that it leaves to others"],
        "favorite_skills": ["planning"],
        "required_skills": ["planning"],
        "permissions": { "fs_write": false, "shell": false, "network": false },
        "budget": { "default_tokens": 2000 },
        "quality_criteria": ["Say how to tell a good result"],
        "output_format": "markdown",
        "common_mistakes": ["Name a mistake to avoid"],
        "escalate_when": ["Say when a person must decide"],
    });
    (Syntax::of(file_name)? == Syntax::Markdown).then(|| markdown(&fiche, INSTRUCTIONS))
}

fn with_authority(mut card: Value) -> Value {
    card["org"] = json!({ "reportsTo": null });
    card["authority"] = json!(fleetbook_model::authority::Authority::default());
    card["allowedTools"] = json!([]);
    card
}

fn written(value: Value, file_name: &str, body: &str) -> Option<String> {
    match Syntax::of(file_name)? {
        Syntax::Json => Some(super::json(&value)),
        Syntax::Yaml => Some(yaml::write(&value)),
        Syntax::Markdown => Some(markdown(&value, body)),
        Syntax::Toml => None,
    }
}
