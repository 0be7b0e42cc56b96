//! Columns that hold JSON. They are returned as text, and taken as either a value or text.

use fleetbook_model::{input, refusal::Refusal};
use serde_json::{Map, Value};

/// The value that `given` stands for. Text that is not JSON stands for itself, and none for `null`.
pub fn read(given: &Value) -> Value {
    match given.as_str() {
        Some("") => Value::Null,
        Some(text) => input::parse(text).unwrap_or_else(|_| given.clone()),
        None => given.clone(),
    }
}

pub fn write(value: Value) -> Value {
    match value {
        Value::Null | Value::String(_) => value,
        _ => value.to_string().into(),
    }
}

/// The members of `body`, with those under `columns` read.
pub fn members(body: &Value, columns: &[&str]) -> Result<Map<String, Value>, Refusal> {
    let mut members = input::read_request(body, |body| body.object().keep_unknown())?;
    for (_, value) in members.iter_mut().filter(|(key, _)| columns.contains(&key.as_str())) {
        *value = read(value);
    }
    Ok(members)
}
