//! The JSON Schema of a card or an overlay, for editors. It is made from the model's own types.

use fleetbook_model::card::Card;
use serde_json::{Map, Value, json};
use utoipa::{PartialSchema, ToSchema};

pub fn card() -> String {
    let mut parts = Vec::new();
    Card::schemas(&mut parts);
    let parts: Map<_, _> = parts.into_iter().map(|(name, schema)| (name, json!(schema))).collect();
    let mut schema = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Fleetbook agent card",
        "type": "object",
        "anyOf": [{ "required": ["id"] }, { "required": ["extends"] }],
        "properties": json!(Card::schema())["properties"],
        "$defs": parts,
    });
    // The types describe a card as it is sent. A file may be written in more ways.
    let (fields, either) = (&mut schema["properties"], json!(["string", "number", "null"]));
    fields["extends"] =
        json!({ "type": "string", "description": "Makes this an overlay on that agent." });
    for key in ["version", "tier"] {
        fields[key]["type"] = either.clone();
    }
    for key in ["tools", "disallowedTools"] {
        fields[key]["type"] = json!(["array", "string", "null"]);
    }
    let parts = &mut schema["$defs"];
    parts["Authority"]["additionalProperties"] = false.into();
    parts["Sla"]["required"] = json!([]);
    if let Value::Array(tiers) = &mut parts["RiskTier"]["enum"] {
        tiers.push("blocking".into());
    }
    super::json(&schema).replace("#/components/schemas/", "#/$defs/")
}
