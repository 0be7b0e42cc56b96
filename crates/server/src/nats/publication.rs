//! What an agent may publish to its outbox.

use fleetbook_model::{input, mail::Letter, refusal::Refusal};
use serde_json::{Map, Value};

pub enum Publication {
    /// In the native API's shape, and always with an `id`.
    Letter(Value),
    Acknowledgement(Vec<i64>),
}

impl Publication {
    /// A letter that has no id gets `spare_id`, so that a redelivery of it is a duplicate.
    pub fn read(body: &[u8], spare_id: &str) -> Result<Self, Refusal> {
        let mut fields: Map<String, Value> = input::decode(body)
            .map_err(|error| Refusal::invalid("body", format!("must be a JSON object: {error}")))?;
        if let Some(numbers) = fields.remove("acknowledge") {
            let numbers = serde_json::from_value(numbers).ok().filter(|_| fields.is_empty());
            return numbers.map(Self::Acknowledgement).ok_or_else(|| {
                Refusal::invalid("acknowledge", "must be a list of numbers, and the only field")
            });
        }
        let mut fields = Letter::unwrapped(fields)?;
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
            (r#"{"id":{"$serde_json::private::RawValue":"7"}}"#, "are reserved"),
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
