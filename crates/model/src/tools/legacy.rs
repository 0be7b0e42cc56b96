//! A tool's definition within the narrower schemas of MCP before 2026-07-28.

use serde_json::{Value, json};

/// Clients of those revisions refuse a whole list for one schema that is not an object's, or has a
/// property that is not an object. What `inputSchema` admits stays the same.
pub fn narrow(definition: &mut Value) {
    let Some(members) = definition.as_object_mut() else { return };
    members.retain(|key, schema| key != "outputSchema" || schema["type"] == "object");
    for key in ["inputSchema", "outputSchema"] {
        let Some(Value::Object(schema)) = members.get_mut(key) else { continue };
        schema.retain(|key, it| !(it.is_null() && ["properties", "required"].contains(&&**key)));
        let Some(Value::Object(properties)) = schema.get_mut("properties") else { continue };
        for property in properties.values_mut() {
            if let Some(admits) = property.as_bool() {
                *property = if admits { json!({}) } else { json!({ "not": {} }) };
            }
        }
    }
}
