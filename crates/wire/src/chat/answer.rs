//! A chat agent's answer, whole or as far as it has come.

use bytes::Bytes;
use fleetbook_model::call::{Fault, Reading};
use serde_json::{Value, json};

use super::merge;
use crate::{
    Labels,
    json::{self, Members, items},
    usage,
};

pub enum Answer {
    /// The agent's own bytes.
    Whole(Bytes),
    Folded(Value),
}

impl Answer {
    pub fn whole(body: Bytes, reading: &mut Reading) -> Result<Self, Fault> {
        let body = json::without_bom(body);
        let members = glance(str::from_utf8(&body).map_err(json::not_json)?, reading)?;
        match members.get("choices") {
            Some(choices) if choices.starts_with('[') => Ok(Self::Whole(body)),
            _ => Err(Fault::Garbled("it has no list of `choices`".into())),
        }
    }

    pub fn empty(labels: &Labels) -> Self {
        Self::Folded(labels.completion("chat.completion", json!([])))
    }

    pub fn read_chunk(text: &str, reading: &mut Reading) -> Result<Value, Fault> {
        glance(text, reading)?;
        json::parse(text.as_bytes())
    }

    pub fn fold(&mut self, chunk: &Value) -> Result<(), Fault> {
        match self {
            Self::Folded(completion) => merge::fold(completion, chunk),
            Self::Whole(_) => Ok(()),
        }
    }

    /// The answer as one chunk, and the chunk with its usage.
    pub fn chunks(&self) -> Result<(Value, Option<Value>), Fault> {
        self.value().map(merge::split)
    }

    pub fn value(&self) -> Result<Value, Fault> {
        json::parse(&self.bytes())
    }

    pub fn has_choices(&self) -> bool {
        match self {
            Self::Whole(_) => true,
            Self::Folded(completion) => !items(&completion["choices"]).is_empty(),
        }
    }

    pub fn has_stopped(&self) -> bool {
        let Self::Folded(completion) = self else { return true };
        let mut choices = items(&completion["choices"]).iter();
        self.has_choices() && choices.all(|choice| !choice["finish_reason"].is_null())
    }

    pub fn bytes(&self) -> Bytes {
        match self {
            Self::Whole(body) => body.clone(),
            Self::Folded(completion) => json::bytes(&merge::finished(completion.clone())),
        }
    }
}

/// Notes what a completion or a chunk says of itself. One that is an error may still have cost.
fn glance<'a>(text: &'a str, reading: &mut Reading) -> Result<Members<'a>, Fault> {
    let members = Members::parse(text).map_err(json::not_json)?;
    usage::note(reading, &members);
    match members.get("error").filter(|error| !["false", "\"\"", "{}"].contains(error)) {
        Some(error) => Err(Fault::Failed(json::error_message(&json::parse(error.as_bytes())?))),
        None => Ok(members),
    }
}

/// The text of a message or a delta.
pub fn text(message: &Value) -> String {
    match &message["content"] {
        Value::String(text) if !text.is_empty() => text.clone(),
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        _ => message["refusal"].as_str().unwrap_or_default().to_owned(),
    }
}
