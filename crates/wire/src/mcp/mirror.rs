//! The parts of a modern request that HTTP headers repeat.

use std::borrow::Cow;

use base64::{Engine, prelude::BASE64_STANDARD};
use fleetbook_model::egress::is_token;
use serde_json::{Map, Value};

pub const VERSION: &str = "mcp-protocol-version";
pub const SESSION: &str = "mcp-session-id";
pub const METHOD: &str = "mcp-method";
pub const NAME: &str = "mcp-name";
pub const PARAMETER_PREFIX: &str = "mcp-param-";

const MARK: &str = "x-mcp-header";
const ENCODED: (&str, &str) = ("=?base64?", "?=");
/// Keywords whose values are instances, in which the mark is only a word.
const DATA: [&str; 4] = ["const", "default", "enum", "examples"];
/// Keywords whose members have names of the author's choosing.
const NAMED: [&str; 5] =
    ["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"];

/// What `Mcp-Name` repeats.
pub fn name<'a>(method: &str, params: &'a Map<String, Value>) -> Option<&'a str> {
    match method {
        "tools/call" | "prompts/get" => params.get("name")?.as_str(),
        "resources/read" => params.get("uri")?.as_str(),
        _ => None,
    }
}

/// A header's value that stands for `text`. It is always visible ASCII and spaces.
pub fn encode(text: &str) -> Cow<'_, str> {
    let is_safe = text.bytes().all(|byte| matches!(byte, b' '..=b'~')) && text.trim() == text;
    if is_safe && encoded_part(text).is_none() {
        return text.into();
    }
    [ENCODED.0, &BASE64_STANDARD.encode(text), ENCODED.1].concat().into()
}

pub fn decode(value: &str) -> Option<Cow<'_, str>> {
    let Some(encoded) = encoded_part(value) else { return Some(value.into()) };
    String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok().map(Cow::Owned)
}

fn encoded_part(text: &str) -> Option<&str> {
    text.strip_prefix(ENCODED.0)?.strip_suffix(ENCODED.1)
}

/// Each header that a tool asks for, in lower case, with the text of its argument if that is given.
pub fn parameters(definition: &Value, arguments: &Value) -> Vec<(String, Option<String>)> {
    let mut found = Vec::new();
    each_marked(&definition["inputSchema"], arguments, &mut |property, argument| {
        let text = match argument {
            Value::String(text) => Some(text.clone()),
            Value::Bool(flag) => Some(flag.to_string()),
            Value::Number(number) if number.is_f64() => number.as_f64().map(|it| it.to_string()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        };
        found.extend(header_of(property).map(|header| (header, text)));
    });
    found
}

/// False if a tool's `x-mcp-header` marks break the rules, in which case no client may offer it.
pub fn is_relayable(definition: &Value) -> bool {
    let mut headers: Vec<_> = parameters(definition, &Value::Null);
    headers.sort_unstable();
    headers.dedup();
    headers.len() == marks(&definition["inputSchema"])
}

/// Visits the marked properties that a chain of `properties` leads to.
fn each_marked(schema: &Value, instance: &Value, visit: &mut impl FnMut(&Value, &Value)) {
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        if property.get(MARK).is_some() {
            visit(property, &instance[name]);
        }
        each_marked(property, &instance[name], visit);
    }
}

fn header_of(property: &Value) -> Option<String> {
    let is_plain = |kind: &Value| matches!(kind.as_str(), Some("string" | "integer" | "boolean"));
    let has_plain_type = match &property["type"] {
        Value::Array(kinds) => kinds.iter().all(|kind| is_plain(kind) || kind == "null"),
        kind => is_plain(kind),
    };
    let name = property[MARK].as_str()?;
    let is_valid = has_plain_type && (1..=256).contains(&name.len()) && is_token(name);
    is_valid.then(|| PARAMETER_PREFIX.to_owned() + &name.to_ascii_lowercase())
}

/// How many marks there are anywhere in a schema.
fn marks(schema: &Value) -> usize {
    let under = |(keyword, value): (&String, &Value)| match (keyword.as_str(), value) {
        (MARK, _) => 1,
        (keyword, _) if DATA.contains(&keyword) => 0,
        (keyword, Value::Object(named)) if NAMED.contains(&keyword) => {
            named.values().map(marks).sum()
        }
        _ => marks(value),
    };
    match schema {
        Value::Object(keywords) => keywords.iter().map(under).sum(),
        Value::Array(schemas) => schemas.iter().map(marks).sum(),
        _ => 0,
    }
}
