//! Redaction inside JSON, which stays valid.

use std::borrow::Cow;

use serde_json::{Map, Value};

use super::Redactor;

/// The fields of our own records that hold whatever a user sent.
const FREE: [&str; 6] = ["payload", "request", "response", "arguments", "metadata", "other"];
/// Those that say who acted, which may be an address. A record is of no use without them.
const WHO: [&str; 8] =
    ["actor", "by", "caller", "created_by", "decided_by", "approved_by", "name", "owner"];

const MAX_NAME: usize = 40;

impl Redactor {
    /// For what a user sent: its names and numbers too. Says whether anything has changed.
    pub fn data(&self, value: &mut Value) -> bool {
        self.data_under("", value)
    }

    /// As [`Self::data`], but for the members of a protocol's own that are `spared`.
    pub fn data_but(&self, members: &mut Map<String, Value>, spared: &[&str]) -> bool {
        let others = members.iter_mut().filter(|(name, _)| !spared.contains(&name.as_str()));
        others.fold(false, |any, (name, member)| self.data_under(name, member) | any)
    }

    fn data_under(&self, name: &str, value: &mut Value) -> bool {
        // Only its end says what it is, and it is looked at again for each item of a list.
        let name = &name[name.ceil_char_boundary(name.len().saturating_sub(MAX_NAME))..];
        let clean = match value {
            // A tool call's arguments are JSON held as text, which must stay valid too.
            Value::String(text) if text.starts_with('{') => owned(self.data_text(text)),
            Value::String(text) => owned(self.text_under(name, text)),
            Value::Number(number) if number.is_u64() => {
                owned(self.text_under(name, &number.to_string()))
            }
            Value::Array(items) => {
                return items.iter_mut().fold(false, |any, it| self.data_under(name, it) | any);
            }
            Value::Object(members) => {
                // They would spell a model's answer out again, token by token.
                let had_tokens = members
                    .get_mut("logprobs")
                    .is_some_and(|it| it.is_object() && !it.take().is_null());
                return self.data_but(members, &[]) | self.names(members) | had_tokens;
            }
            _ => None,
        };
        clean.map(|clean| *value = clean.into()).is_some()
    }

    /// Names that become the same are numbered, so that no member is lost.
    fn names(&self, members: &mut Map<String, Value>) -> bool {
        let has_any = members.keys().any(|name| !self.find(name).is_empty());
        if has_any {
            for (place, (name, member)) in std::mem::take(members).into_iter().enumerate() {
                let clean = self.text(&name).into_owned();
                members.insert(
                    if members.contains_key(&clean) { format!("{clean} {place}") } else { clean },
                    member,
                );
            }
        }
        has_any
    }

    /// For one of our own records, which keeps its shape and each text that `is_id`.
    pub fn record(&self, value: &mut Value, is_id: &dyn Fn(&str) -> bool) -> bool {
        match value {
            Value::String(text) => {
                owned(self.text(text)).filter(|_| !is_id(text)).map(|clean| *text = clean).is_some()
            }
            Value::Array(items) => {
                items.iter_mut().fold(false, |any, it| self.record(it, is_id) | any)
            }
            Value::Object(members) => members.iter_mut().fold(false, |any, (name, member)| {
                any | match name.as_str() {
                    name if FREE.contains(&name) => self.data(member),
                    name if WHO.contains(&name)
                        && member.as_str().is_some_and(|it| !it.contains(' ')) =>
                    {
                        false
                    }
                    _ => self.record(member, is_id),
                }
            }),
            _ => false,
        }
    }

    /// As [`Self::data`]. What is not JSON is redacted as text, and what has nothing to hide stays as it is.
    pub fn data_text<'a>(&self, json: &'a str) -> Cow<'a, str> {
        self.edited(json, |value| self.data(value))
    }

    /// As [`Self::data_text`], for [`Self::record`].
    pub fn record_text<'a>(&self, json: &'a str, is_id: &dyn Fn(&str) -> bool) -> Cow<'a, str> {
        self.edited(json, |value| self.record(value, is_id))
    }

    fn edited<'a>(&self, json: &'a str, edit: impl FnOnce(&mut Value) -> bool) -> Cow<'a, str> {
        let Ok(mut value) = serde_json::from_str(json) else { return self.text(json) };
        if edit(&mut value) { value.to_string().into() } else { json.into() }
    }
}

fn owned(text: Cow<str>) -> Option<String> {
    if let Cow::Owned(changed) = text { Some(changed) } else { None }
}
