//! What an agent may publish to its outbox.

use fleetbook_model::refusal::Refusal;
use serde_json::{Map, Value};

pub enum Publication {
    /// In the native API's shape, and always with an `id`.
    Letter(Value),
    Acknowledgement(Vec<i64>),
}

impl Publication {
    /// A letter that has no id gets `spare_id`, so that a redelivery of it is a duplicate.
    pub fn read(body: &[u8], spare_id: &str) -> Result<Self, Refusal> {
        let mut fields: Map<String, Value> = serde_json::from_slice(body)
            .map_err(|error| Refusal::invalid("body", format!("must be a JSON object: {error}")))?;
        if let Some(numbers) = fields.remove("acknowledge") {
            let numbers = serde_json::from_value(numbers).ok().filter(|_| fields.is_empty());
            return numbers.map(Self::Acknowledgement).ok_or_else(|| {
                Refusal::invalid("acknowledge", "must be a list of numbers, and the only field")
            });
        }
        let envelope = match fields.remove("envelope") {
            None => Map::new(),
            Some(Value::Object(envelope)) => envelope,
            Some(_) => return Err(Refusal::invalid("envelope", "must be an object")),
        };
        // Principal Broker's form. Nothing in it is dropped, since it may be what the gate must see.
        for (name, value) in envelope {
            let name = if name == "message_id" { "id".to_owned() } else { name };
            if *fields.entry(&name).or_insert_with(|| value.clone()) != value {
                return Err(Refusal::invalid(&name, "differs from the one in `envelope`"));
            }
        }
        if fields.get("id").is_none_or(Value::is_null) {
            fields.insert("id".to_owned(), spare_id.into());
        }
        Ok(Self::Letter(fields.into()))
    }

    pub fn id(&self) -> Option<&str> {
        match self {
            Self::Letter(letter) => letter["id"].as_str(),
            Self::Acknowledgement(_) => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_body_is_a_letter_with_an_id_or_an_acknowledgement() {
        for (body, expected) in [
            (r#"{"id":null}"#, r#"{"id":"spare"}"#),
            (r#"{"envelope":{"message_id":"m","from":"a"}}"#, r#"{"id":"m","from":"a"}"#),
            (r#"{"from":"a","envelope":{"from":"b"}}"#, "differs"),
            (r#"{"envelope":1}"#, "must be an object"),
            (r#"{"acknowledge":[1,2]}"#, "[1, 2]"),
            (r#"{"acknowledge":[1],"subtype":"a"}"#, "the only field"),
            ("[]", "must be a JSON object"),
        ] {
            let read = match Publication::read(body.as_bytes(), "spare") {
                Ok(Publication::Letter(letter)) => letter.to_string(),
                Ok(Publication::Acknowledgement(numbers)) => format!("{numbers:?}"),
                Err(refusal) => refusal.to_string(),
            };
            assert!(read.contains(expected), "{body}: {read}");
        }
    }
}
