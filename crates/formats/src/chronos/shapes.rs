//! The fields of a form and of a model's structured output.

use serde_json::{Map, Value, json};

use super::{
    draft::Draft,
    inputs::{is_on, is_set, list, text},
    template,
};

impl Draft<'_> {
    pub fn form(&mut self, rows: &Value) -> Map<String, Value> {
        let fields = self.list(rows).into_iter().map(|row| {
            let (name, label) = (text(&row["name"]), text(&row["label"]));
            let mut shape = match &*text(&row["type"]) {
                "options" => choice(list(&row["addOptions"]).iter().map(|it| text(&it["option"]))),
                other => self.scalar(other),
            };
            if !label.eq_ignore_ascii_case(&name) {
                shape["description"] = label.into();
            }
            (name.into(), shortest(shape))
        });
        fields.collect()
    }

    pub fn output(&mut self, rows: &Value) -> Map<String, Value> {
        let rows = self.list(rows).into_iter().filter(|row| is_set(&row["key"]));
        let fields = rows.map(|row| {
            let key = text(&row["key"]);
            let mut shape = match &*text(&row["type"]) {
                "enum" => choice(text(&row["enumValues"]).split(',')),
                "stringArray" => json!({"type": "list"}),
                "jsonArray" => {
                    let schema = template::json(&text(&row["jsonSchema"])).unwrap_or_default();
                    if !schema.is_object() {
                        self.error(format!("the schema of the output `{key}` is no JSON object"));
                    }
                    json!({"type": "list", "fields": self.fields(&schema)})
                }
                other => self.scalar(other),
            };
            shape["description"] = row["description"].clone();
            (key.into(), shortest(shape))
        });
        fields.collect()
    }

    /// From the `properties` of a JSON Schema, whose depth its parser has bounded.
    fn fields(&mut self, properties: &Value) -> Map<String, Value> {
        let fields = properties.as_object().into_iter().flatten().map(|(name, schema)| {
            let items = &schema["items"];
            let mut shape = match &*text(&schema["type"]) {
                _ if is_set(&schema["enum"]) => choice(list(&schema["enum"]).iter().map(text)),
                "object" => json!({"type": "object", "fields": self.fields(&schema["properties"])}),
                "array" => {
                    if !matches!(&*text(&items["type"]), "" | "string" | "object") {
                        self.warn(format!("the list `{name}` now holds texts"));
                    }
                    json!({"type": "list", "fields": self.fields(&items["properties"])})
                }
                other => self.scalar(other),
            };
            shape["description"] = schema["description"].clone();
            if is_on(&schema["optional"]) {
                shape["optional"] = true.into();
            }
            (name.clone(), shortest(shape))
        });
        fields.collect()
    }

    fn scalar(&mut self, kind: &str) -> Value {
        let kind = match kind {
            "" | "string" => "text",
            "number" | "integer" => "number",
            "boolean" => kind,
            _ => {
                self.warn(format!("we lack fields of the type `{kind}`, and made them text"));
                "text"
            }
        };
        json!({"type": kind})
    }
}

fn choice(options: impl Iterator<Item = impl AsRef<str>>) -> Value {
    let options = options.map(|it| it.as_ref().trim().to_owned()).filter(|it| !it.is_empty());
    json!({"type": "choice", "options": options.collect::<Value>()})
}

fn shortest(mut shape: Value) -> Value {
    let Some(members) = shape.as_object_mut() else { return shape };
    members.retain(|_, value| is_set(value));
    match (members.len(), shape["type"].as_str()) {
        (1, Some("text" | "number" | "boolean")) => shape["type"].take(),
        (2, _) if shape["options"].is_array() => shape["options"].take(),
        _ => shape,
    }
}
