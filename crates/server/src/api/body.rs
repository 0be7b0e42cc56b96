//! Reads a body into a request's type, and refuses the keys that the type does not have.

use fleetbook_model::{
    input::{self, Issue, IssueKind, Severity, Step},
    refusal::Refusal,
};
use serde::{
    Deserializer,
    de::{DeserializeOwned, Error, Visitor, value},
    forward_to_deserialize_any,
};
use serde_json::Value;
use serde_path_to_error::Segment;

pub fn read<T: DeserializeOwned>(body: &Value) -> Result<T, Refusal> {
    check_keys(body, &[keys::<T>()])?;
    part(body)
}

/// Refuses a body that is no object, or has a key that none of its `parts` takes.
pub fn check_keys(body: &Value, parts: &[&[&'static str]]) -> Result<(), Refusal> {
    input::read_request(body, |field| {
        let mut object = field.object();
        for key in parts.iter().copied().flatten() {
            object.optional(key, |_| ());
        }
        object.deny_unknown();
    })
}

/// The keys of a struct with no flattened field.
pub fn keys<T: DeserializeOwned>() -> &'static [&'static str] {
    let mut keys: &[&str] = &[];
    let _ = T::deserialize(KeyProbe(&mut keys));
    keys
}

/// Reads the keys that `T` has, and passes over the others.
pub fn part<T: DeserializeOwned>(body: &Value) -> Result<T, Refusal> {
    T::deserialize(body).map_err(|_| Refusal::Invalid(faults::<T>(body.clone())))
}

/// Serde stops at the first fault, so each wrong member is taken out to find the next.
fn faults<T: DeserializeOwned>(mut body: Value) -> Vec<Issue> {
    let mut issues: Vec<Issue> = Vec::new();
    while let Err(error) = serde_path_to_error::deserialize::<_, T>(&body) {
        let issue = issue(&error);
        let Some(Step::Key(key)) = issue.path.first().cloned() else {
            issues.push(issue);
            break;
        };
        if !issues.iter().any(|earlier| earlier.path.first() == issue.path.first()) {
            issues.push(issue);
        }
        if body.as_object_mut().and_then(|members| members.shift_remove(&key)).is_none() {
            break;
        }
    }
    issues
}

fn issue(error: &serde_path_to_error::Error<serde_json::Error>) -> Issue {
    let steps = error.path().iter().filter_map(|segment| match segment {
        Segment::Map { key } => Some(Step::Key(key.clone())),
        Segment::Seq { index } => Some(Step::Index(*index)),
        Segment::Enum { .. } | Segment::Unknown => None,
    });
    let (mut path, words) = (steps.collect::<Vec<_>>(), error.inner().to_string());
    // Serde's own words repeat the value, which may be very long.
    let message = match (words.strip_prefix("missing field `"), words.rsplit_once(", expected ")) {
        (Some(key), _) => {
            path.push(Step::Key(key.trim_end_matches('`').to_owned()));
            "is required".to_owned()
        }
        (_, Some((_, expected))) => format!("must be {}", described(expected)),
        _ => format!("cannot be read: {words}"),
    };
    Issue { path, severity: Severity::Error, kind: IssueKind::Custom(message) }
}

fn described(expected: &str) -> &str {
    match expected {
        "a string" => "text",
        "a sequence" => "a list",
        "a map" => "an object",
        "a boolean" => "true or false",
        "f64" => "a number",
        "i64" => "a whole number",
        "u32" => "a whole number from 0 to 4294967295",
        other => other,
    }
}

/// Holds no data. It only notes which keys a struct asks it for.
struct KeyProbe<'a>(&'a mut &'static [&'static str]);

impl<'de> Deserializer<'de> for KeyProbe<'_> {
    type Error = value::Error;

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        *self.0 = keys;
        self.deserialize_any(visitor)
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
        Err(Error::custom("a probe holds no data"))
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}
