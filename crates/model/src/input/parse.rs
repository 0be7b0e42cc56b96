//! Turns untrusted text into a JSON value that is safe to store, read back and pass on.

use std::{fmt, sync::LazyLock};

use memchr::memmem::Finder;
use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

/// Well below the 128 levels at which JSON readers give up, ours and our clients', so that a value
/// can still be read once a record or a reply is wrapped around it.
pub(crate) const MAX_DEPTH: usize = 64;
/// Under such a key, `serde_json`'s own reader takes text for more JSON, and counts its depth anew.
pub(crate) const RESERVED_KEY_PREFIX: &str = "$serde_json::private::";

/// Use this or [`decode`] for anything that came from outside, never `serde_json::from_str`.
pub fn parse(text: &str) -> Result<Value, serde_json::Error> {
    let mut deserializer = serde_json::Deserializer::from_str(text);
    let value = Level(0).deserialize(&mut deserializer)?;
    deserializer.end().map(|()| value)
}

/// Reads outside text into a type, which may borrow from it and have a `Value` in it.
pub fn decode<'a, T: Deserialize<'a>>(text: &'a [u8]) -> Result<T, serde_json::Error> {
    check_keys(text)?;
    serde_json::from_slice(text)
}

/// Refuses JSON that has a reserved key, however it is spelt. No tree is built.
pub fn check_keys(text: &[u8]) -> Result<(), serde_json::Error> {
    static STARTS: LazyLock<[Finder; 2]> = LazyLock::new(|| ["\"$", "\"\\u0024"].map(Finder::new));
    // A quote after a backslash starts no key, so no text is read twice.
    let starts = STARTS.iter().flat_map(|start| start.find_iter(text));
    let mut suspects = starts.filter(|&at| !text[..at].ends_with(b"\\")).map(|at| &text[at..]);
    let is_reserved = |rest: &[u8]| {
        let mut strings = serde_json::Deserializer::from_slice(rest).into_iter::<String>();
        strings.next().and_then(Result::ok).is_some_and(|it| it.starts_with(RESERVED_KEY_PREFIX))
            && rest[strings.byte_offset()..].trim_ascii_start().starts_with(b":")
    };
    if suspects.any(is_reserved) { Err(reserved()) } else { Ok(()) }
}

fn reserved<E: Error>() -> E {
    E::custom(format_args!("keys that start with `{RESERVED_KEY_PREFIX}` are reserved"))
}

/// A value from the reader of another syntax, under the rules of [`parse`].
pub struct Untrusted(pub Value);

impl<'de> Deserialize<'de> for Untrusted {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Level(0).deserialize(deserializer).map(Self)
    }
}

/// Whether a member that did not come through [`parse`] would have passed it.
pub(crate) fn is_storable(key: &str, value: &Value) -> bool {
    !key.starts_with(RESERVED_KEY_PREFIX) && depth(value) < MAX_DEPTH && !has_reserved_key(value)
}

pub(crate) fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(members) => 1 + members.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

pub(crate) fn has_reserved_key(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_reserved_key),
        Value::Object(members) => members
            .iter()
            .any(|(key, value)| key.starts_with(RESERVED_KEY_PREFIX) || has_reserved_key(value)),
        _ => false,
    }
}

/// Reads a value that has this many lists and objects around it.
#[derive(Clone, Copy)]
struct Level(usize);

impl Level {
    fn inside<E: Error>(self) -> Result<Self, E> {
        if self.0 == MAX_DEPTH {
            return Err(E::custom(format_args!("it is nested more than {MAX_DEPTH} levels deep")));
        }
        Ok(Self(self.0 + 1))
    }
}

impl<'de> DeserializeSeed<'de> for Level {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Level {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(flag.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let (inside, mut items) = (self.inside()?, Vec::new());
        while let Some(item) = access.next_element_seed(inside)? {
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let (inside, mut members) = (self.inside()?, Map::new());
        while let Some(key) = access.next_key::<String>()? {
            if key.starts_with(RESERVED_KEY_PREFIX) {
                return Err(reserved());
            }
            members.insert(key, access.next_value_seed(inside)?);
        }
        Ok(members.into())
    }
}

#[cfg(test)]
mod tests {
    use super::{check_keys, parse};

    #[test]
    fn a_reserved_key_is_found_however_it_is_spelt_and_only_as_a_key() {
        for (text, is_refused) in [
            (r#"[{"$serde_json::private::RawValue" : "1"}]"#, true),
            (r#"{"a\\":{"\u0024serde\u005fjson::private::RawValue":"1"}}"#, true),
            (r#"{"$ref":"$serde_json::private::RawValue"}"#, false),
            (r#"["{\"$serde_json::private::RawValue\":1}"]"#, false),
        ] {
            let found = (check_keys(text.as_bytes()).is_err(), parse(text).is_err());
            assert_eq!(found, (is_refused, is_refused), "{text}");
        }
    }

    #[test]
    fn every_kind_of_value_comes_back_as_it_was_written() {
        let text = r#"{"z":[null,true,-7,18446744073709551615,0.1,"é\n"],"a":{},"$ref":[]}"#;
        assert_eq!(parse(text).unwrap().to_string(), text);
    }

    #[test]
    fn text_after_the_value_is_an_error() {
        assert_eq!(
            parse("{} {}").unwrap_err().to_string(),
            "trailing characters at line 1 column 4"
        );
    }
}
