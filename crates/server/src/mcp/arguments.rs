//! Checks a call's arguments against its tool's schema, and forgives what models often get wrong.

use serde_json::{Map, Number, Value};

use super::schema::InputSchema;

pub struct Parameters(Vec<Parameter>);

struct Parameter {
    name: String,
    kind: Kind,
    is_required: bool,
}

#[derive(Clone, Copy)]
enum Kind {
    String,
    Integer,
    Number,
    Boolean,
    Array,
    Object,
    /// The handler judges it.
    Any,
}

impl Parameters {
    pub fn new(schema: &InputSchema) -> Self {
        let parameters = schema.properties.iter().map(|(name, property)| Parameter {
            name: name.clone(),
            kind: Kind::of(property),
            is_required: schema.required.contains(name),
        });
        Self(parameters.collect())
    }

    /// The arguments as a handler takes them, or everything that is wrong with them.
    pub fn admit(&self, mut given: Map<String, Value>) -> Result<Value, String> {
        let (mut faults, mut unknown) = (Vec::new(), None);
        given.retain(|name, value| {
            match self.0.iter().find(|parameter| parameter.name == *name) {
                None => drop(unknown.get_or_insert_with(|| name.clone())),
                Some(_) if value.is_null() => return false,
                Some(parameter) => {
                    let fault = parameter.kind.coerce(value).err();
                    faults.extend(fault.map(|wanted| format!("`{name}` must be {wanted}")));
                }
            }
            true
        });
        let missing = self.0.iter().filter(|it| it.is_required && !given.contains_key(&it.name));
        faults.extend(missing.map(|parameter| format!("`{}` is required", parameter.name)));
        faults.extend(unknown.map(|name| format!("`{name}` is unknown ({})", self.known())));
        if faults.is_empty() { Ok(given.into()) } else { Err(faults.join("; ")) }
    }

    fn known(&self) -> String {
        let names: Vec<_> = self.0.iter().map(|parameter| parameter.name.as_str()).collect();
        format!("it takes {}", if names.is_empty() { "none".into() } else { names.join(", ") })
    }
}

impl Kind {
    fn of(property: &Value) -> Self {
        match property["type"].as_str() {
            Some("string") => Self::String,
            Some("integer") => Self::Integer,
            Some("number") => Self::Number,
            Some("boolean") => Self::Boolean,
            Some("array") => Self::Array,
            Some("object") => Self::Object,
            _ => Self::Any,
        }
    }

    /// Makes `value` of this kind, or says what was wanted.
    fn coerce(self, value: &mut Value) -> Result<(), &'static str> {
        let keep = |fits: bool, wanted| if fits { Ok(()) } else { Err(wanted) };
        *value = match self {
            Self::Integer => number(value).and_then(whole).ok_or("an integer")?.into(),
            Self::Number => number(value).ok_or("a number")?.into(),
            Self::Boolean => boolean(value).ok_or("true or false")?.into(),
            Self::String => return keep(value.is_string(), "a string"),
            Self::Array => return keep(value.is_array(), "a list"),
            Self::Object => return keep(value.is_object(), "an object"),
            Self::Any => return Ok(()),
        };
        Ok(())
    }
}

fn number(value: &Value) -> Option<Number> {
    value.as_number().cloned().or_else(|| value.as_str()?.trim().parse().ok())
}

/// To JSON Schema, 5.0 is an integer.
fn whole(number: Number) -> Option<Number> {
    let Some(float) = number.as_f64().filter(|_| number.is_f64()) else { return Some(number) };
    Some(float as i64).filter(|integer| *integer as f64 == float).map(Number::from)
}

fn boolean(value: &Value) -> Option<bool> {
    value.as_bool().or_else(|| value.as_str()?.to_ascii_lowercase().parse().ok())
}
