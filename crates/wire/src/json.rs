//! Small ways with JSON that both protocols need.

use std::{borrow::Cow, fmt};

use bytes::Bytes;
use fleetbook_model::{call::Fault, input};
use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::{Value, value::RawValue};

const BOM: &[u8] = "\u{feff}".as_bytes();

/// An object's members in their order, each value as it was written. No tree is built.
pub struct Members<'a>(pub Vec<(Cow<'a, str>, &'a str)>);

impl<'a> Members<'a> {
    pub fn parse(text: &'a str) -> Result<Self, serde_json::Error> {
        serde_json::from_str(text)
    }

    /// The last member of that name, unless it is null.
    pub fn get(&self, key: &str) -> Option<&'a str> {
        let (_, value) = self.0.iter().rfind(|(name, _)| name == key)?;
        Some(*value).filter(|value| *value != "null")
    }

    pub fn read<T: Deserialize<'a>>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.get(key)?).ok()
    }
}

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::with_capacity(8)))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut access: A) -> Result<Self, A::Error> {
        #[derive(Deserialize)]
        struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

        while let Some((Key(key), value)) = access.next_entry::<Key, &RawValue>()? {
            self.0.push((key, value.get()));
        }
        Ok(self)
    }
}

/// Writes an object of at least one member.
pub struct Writer(Vec<u8>);

impl Writer {
    pub fn with_capacity(bytes: usize) -> Self {
        Self(Vec::with_capacity(bytes))
    }

    pub fn key(&mut self, key: &str) -> &mut Vec<u8> {
        self.0.push(if self.0.is_empty() { b'{' } else { b',' });
        serde_json::to_writer(&mut self.0, key).expect("memory takes any text");
        self.0.push(b':');
        &mut self.0
    }

    pub fn member(&mut self, key: &str, value: impl serde::Serialize) {
        serde_json::to_writer(self.key(key), &value).expect("its keys are text");
    }

    pub fn finish(mut self) -> Bytes {
        self.0.push(b'}');
        self.0.into()
    }
}

pub fn without_bom(body: Bytes) -> Bytes {
    if body.starts_with(BOM) { body.slice(BOM.len()..) } else { body }
}

/// Reads what an agent sent.
pub fn parse(body: &[u8]) -> Result<Value, Fault> {
    let text = str::from_utf8(body.strip_prefix(BOM).unwrap_or(body)).map_err(not_json)?;
    input::parse(text).map_err(not_json)
}

pub fn not_json(error: impl fmt::Display) -> Fault {
    Fault::Garbled(format!("it is not a JSON object: {error}"))
}

pub fn bytes(value: &Value) -> Bytes {
    value.to_string().into()
}

/// The items of a list. Anything else has none.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Text that is not empty.
pub fn text(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

pub fn remove(object: &mut Value, key: &str) -> Option<Value> {
    object.as_object_mut()?.shift_remove(key).filter(|value| !value.is_null())
}

pub fn rename(object: &mut Value, from: &str, to: &str) {
    if let Some(value) = remove(object, from) {
        object[to] = value;
    }
}

/// Edits the member `key`, if it is an object.
pub fn inside(object: &mut Value, key: &str, edit: impl FnOnce(&mut Value)) {
    if let Some(member) = object.get_mut(key).filter(|member| member.is_object()) {
        edit(member);
    }
}

/// Edits each object in the list under `key`.
pub fn each(object: &mut Value, key: &str, edit: impl FnMut(&mut Value)) {
    let all = object.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten();
    all.filter(|item| item.is_object()).for_each(edit);
}

/// The list under `key` of an object, which is made if it is not there.
pub fn list<'a>(object: &'a mut Value, key: &str) -> &'a mut Vec<Value> {
    if !object[key].is_array() {
        object[key] = Value::Array(Vec::new());
    }
    object[key].as_array_mut().expect("it was just made a list")
}

/// What an error says, in any of the shapes that servers give one.
pub fn error_message(error: &Value) -> String {
    let error = error.get(0).filter(|first| first.get("error").is_some()).unwrap_or(error);
    let places = [&error["error"]["message"], &error["error"], &error["message"], &error["detail"]];
    let message = places.into_iter().chain([error]).find_map(text);
    message.map_or_else(|| error.to_string(), str::to_owned)
}

/// The name or number of the cause in a reply's `error`: OpenAI's, JSON-RPC's or HTTP+JSON's.
pub fn error_code(reply: &Value) -> Option<String> {
    let error = &reply["error"];
    let reason = items(&error["details"]).iter().find_map(|it| text(&it["reason"]));
    // A positive number only repeats the status.
    let number = || Some(error["code"].as_i64().filter(|code| *code < 0)?.to_string());
    let is_name = |name: &&str| {
        name.len() <= 64 && name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_')
    };
    reason.or(text(&error["code"])).filter(is_name).map(str::to_owned).or_else(number)
}
