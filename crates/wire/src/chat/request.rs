//! A chat-completions body. It is looked at and passed on, and never built into a tree.

use bytes::Bytes;
use fleetbook_model::refusal::Refusal;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{
    json::{Members, Writer},
    prompt::unreadable,
};

#[derive(Debug)]
pub struct Request {
    pub(crate) body: Bytes,
    pub(crate) model: Option<String>,
    pub(crate) streams: bool,
    /// Whether the caller asked for the chunk that holds only the usage.
    pub(crate) wants_usage: bool,
    /// Whether the body's own `stream` says otherwise than `streams`.
    is_overridden: bool,
}

/// What an agent gets other than as the caller wrote it.
pub struct Changes<'a> {
    /// Replaces the body's model.
    pub model: Option<&'a str>,
    /// The model if nothing else names one.
    pub default_model: &'a str,
    /// Members that replace the caller's.
    pub extra: &'a [(&'static str, String)],
}

impl Request {
    pub(crate) fn read(body: Bytes, streams: Option<bool>) -> Result<Self, Refusal> {
        let text = str::from_utf8(&body).map_err(unreadable)?;
        let members = Members::parse(text).map_err(unreadable)?;
        // The agent's reader might take the other one.
        for key in ["model", "stream"] {
            if members.0.iter().filter(|(name, _)| name == key).count() > 1 {
                return Err(Refusal::invalid(key, "must be given only once"));
            }
        }
        match members.get("messages") {
            Some(messages) if messages.starts_with('[') => {}
            Some(_) => return Err(Refusal::invalid("messages", "must be a list")),
            None => return Err(Refusal::invalid("messages", "is required")),
        }
        let model = optional(&members, "model", "must be text")?;
        let own = optional(&members, "stream", "must be true or false").map(|it| it == Some(true));
        let streams = streams.map_or_else(|| own.clone(), Ok)?;
        let options = members.read::<Members>("stream_options");
        let wants_usage = options.and_then(|options| options.read("include_usage")) == Some(true);
        Ok(Self { model, streams, wants_usage, is_overridden: own.ok() != Some(streams), body })
    }

    pub(crate) fn changed(&self, changes: &Changes) -> Bytes {
        let model = changes.model.or(self.model.as_deref()).unwrap_or(changes.default_model);
        let sets_model = Some(model) != self.model.as_deref();
        let sets_stream = self.is_overridden || (self.streams && !self.wants_usage);
        if !sets_model && !sets_stream && changes.extra.is_empty() {
            return self.body.clone();
        }
        let members = str::from_utf8(&self.body).ok().and_then(|text| Members::parse(text).ok());
        let members = members.expect("it was read before");
        let is_replaced = |key: &str| match key {
            "model" => sets_model,
            "stream" | "stream_options" => sets_stream,
            _ => changes.extra.iter().any(|(name, _)| *name == key),
        };
        let mut object = Writer::with_capacity(self.body.len() + 256);
        for (key, value) in members.0.iter().filter(|(key, _)| !is_replaced(key)) {
            object.key(key).extend_from_slice(value.as_bytes());
        }
        if sets_model {
            object.member("model", model);
        }
        if sets_stream && self.streams {
            let mut options: Map<_, Value> = members.read("stream_options").unwrap_or_default();
            options.insert("include_usage".into(), true.into());
            object.member("stream", true);
            object.member("stream_options", options);
        }
        for (key, value) in changes.extra {
            object.member(key, value);
        }
        object.finish()
    }
}

fn optional<T: DeserializeOwned>(
    members: &Members,
    key: &str,
    rule: &str,
) -> Result<Option<T>, Refusal> {
    let value = members.get(key).map(serde_json::from_str).transpose();
    value.map_err(|_| Refusal::invalid(key, rule))
}
