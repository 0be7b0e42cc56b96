//! A tool's input schema, merged from Rust structs. It is kept plain, with no references and no
//! nullable types, since the models' APIs each take a different part of JSON Schema.

use std::collections::HashMap;

use serde_json::{Map, Value, json};
use utoipa::ToSchema;

#[derive(Default)]
pub struct InputSchema {
    pub properties: Map<String, Value>,
    pub required: Vec<String>,
    /// Listed as required, but not enforced.
    asked_for: Vec<&'static str>,
}

/// The schemas that references lead to, by name.
type Named = HashMap<String, Value>;

impl InputSchema {
    /// Where two structs have the same field, the first describes it.
    pub fn merge<T: ToSchema>(&mut self) {
        let mut named = Vec::new();
        T::schemas(&mut named);
        let named = named.into_iter().map(|(name, schema)| (name, json!(schema))).collect();
        self.add(&plain(&json!(T::schema()), &named));
    }

    pub fn ask_for(&mut self, name: &'static str) {
        self.asked_for.push(name);
    }

    pub fn to_json(&self) -> Value {
        let unknown = self.asked_for.iter().find(|name| !self.properties.contains_key(**name));
        assert_eq!(unknown, None, "a tool asks for an argument that it does not take");
        let is_listed = |name: &&String| {
            self.required.contains(name) || self.asked_for.contains(&name.as_str())
        };
        json!({
            "type": "object",
            "properties": self.properties,
            "required": self.properties.keys().filter(is_listed).collect::<Vec<_>>(),
            "additionalProperties": false,
        })
    }

    fn add(&mut self, object: &Value) {
        // A struct with a flattened field.
        items(&object["allOf"]).for_each(|part| self.add(part));
        for (name, schema) in object["properties"].as_object().into_iter().flatten() {
            self.properties.entry(name).or_insert_with(|| schema.clone());
        }
        self.required.extend(items(&object["required"]).filter_map(Value::as_str).map(Into::into));
    }
}

fn plain(schema: &Value, named: &Named) -> Value {
    let Some(keywords) = schema.as_object() else { return schema.clone() };
    let (mut own, mut inherited) = (Map::new(), Value::Null);
    for (keyword, value) in keywords {
        let value = match (keyword.as_str(), value) {
            ("$ref", Value::String(path)) => {
                inherited = plain(&named[path.rsplit('/').next().unwrap_or(path)], named);
                continue;
            }
            ("oneOf" | "anyOf" | "allOf", Value::Array(choices)) => {
                let choices = choices.iter().filter(|choice| choice["type"] != "null");
                match sole(choices.map(|choice| plain(choice, named)).collect()) {
                    several @ Value::Array(_) => several,
                    only => {
                        inherited = only;
                        continue;
                    }
                }
            }
            ("type", Value::Array(kinds)) => {
                sole(kinds.iter().filter(|kind| *kind != "null").cloned().collect())
            }
            ("properties", Value::Object(members)) => {
                members.iter().map(|(name, member)| (name.clone(), plain(member, named))).collect()
            }
            ("items" | "additionalProperties", _) => plain(value, named),
            ("description", Value::String(text)) => text.replace('\n', " ").into(),
            ("default", Value::Null) | ("format" | "propertyNames", _) => continue,
            _ => value.clone(),
        };
        own.insert(keyword.clone(), value);
    }
    let mut merged = if let Value::Object(inherited) = inherited { inherited } else { Map::new() };
    merged.extend(own);
    merged.into()
}

/// The only item, or else the list.
fn sole(list: Vec<Value>) -> Value {
    <[Value; 1]>::try_from(list).map_or_else(Value::Array, |[only]| only)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

#[cfg(test)]
#[expect(dead_code, reason = "only the structs' schemas are used")]
mod tests {
    use fleetbook_model::presence::Activity;

    use super::*;

    #[derive(ToSchema)]
    struct Task {
        title: String,
        /// How
        /// busy.
        activity: Option<Activity>,
        #[serde(flatten)]
        page: Page,
    }

    #[derive(ToSchema)]
    struct Page {
        limit: Option<i32>,
    }

    #[derive(ToSchema)]
    struct Author {
        agent: Option<String>,
        format: Vec<bool>,
    }

    #[test]
    fn structs_merge_into_one_object_with_no_references_or_nulls() {
        let mut schema = InputSchema::default();
        schema.merge::<Task>();
        schema.merge::<Author>();
        schema.ask_for("agent");
        let activities = ["online", "busy", "idle"];
        let expected = json!({
            "type": "object",
            "properties": {
                "limit": { "type": "integer" },
                "title": { "type": "string" },
                "activity": { "type": "string", "description": "How busy.", "enum": activities },
                "agent": { "type": "string" },
                "format": { "type": "array", "items": { "type": "boolean" } },
            },
            "required": ["title", "agent", "format"],
            "additionalProperties": false,
        });
        assert_eq!(schema.to_json(), expected);
        assert_eq!(schema.required, ["title", "format"]);
    }
}
