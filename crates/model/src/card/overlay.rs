//! Overlays: an operator's additions to an agent that someone else's file describes.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::Card;
use crate::{identity::AgentId, input::Field};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Overlay {
    pub path: String,
    pub extends: AgentId,
    /// The fields that the overlay gives, as a card writes them.
    fields: Map<String, Value>,
}

impl Overlay {
    pub fn read(field: &Field, path: &str) -> Self {
        let card = Card::read_with(field, |object| {
            let extends = object.required("extends", AgentId::read);
            object.nullable("id", |id| {
                if id.value().is_some_and(|id| *id != *extends) {
                    id.warn("has no effect, since an overlay keeps the id of the agent it extends");
                }
            });
            extends
        });
        if card.instructions.is_some() {
            field.get("instructions").refuse("belongs in the agent's own file, not in an overlay");
        }
        let given = field.value().unwrap_or(&Value::Null);
        let mut fields = only_given(json!(card), given);
        fields.shift_remove("id");
        if let Some(org) = fields.get_mut("org") {
            *org = only_given(org.take(), &given["org"]).into();
        }
        Self { path: path.to_owned(), extends: card.id, fields }
    }

    pub fn avatar(&self) -> Option<&str> {
        self.fields.get("avatar")?.as_str()
    }

    pub(super) fn gives(&self, key: &str) -> bool {
        self.fields.contains_key(key)
    }

    /// `card` with each of the overlay's fields in place of its own. Only `org` is merged.
    pub(super) fn over(&self, card: &Card) -> Card {
        let mut merged = json!(card);
        for (key, value) in &self.fields {
            match (&mut merged[key], value) {
                (Value::Object(own), Value::Object(given)) if key == "org" => {
                    own.extend(given.clone());
                }
                (own, given) => *own = given.clone(),
            }
        }
        Card::deserialize(merged).expect("each field was written by a card")
    }
}

fn only_given(all: Value, given: &Value) -> Map<String, Value> {
    let Value::Object(mut members) = all else { return Map::new() };
    members.retain(|key, _| !given[key].is_null());
    members
}
