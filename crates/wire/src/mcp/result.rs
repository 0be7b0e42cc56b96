//! Makes a result fit for a modern client, without reading more than its top level.

use serde_json::value::RawValue;

use crate::json::{Members, Writer};

const CACHEABLE: [&str; 6] = [
    "server/discover",
    "tools/list",
    "prompts/list",
    "resources/list",
    "resources/templates/list",
    "resources/read",
];

/// Adds what a legacy result lacks. No cache may share a result, since only some keys may see it.
pub fn modern(method: &str, result: Box<RawValue>) -> Box<RawValue> {
    let Ok(members) = Members::parse(result.get()) else { return result };
    let kind = members.get("resultType");
    let is_cacheable = CACHEABLE.contains(&method) && kind.is_none_or(|it| it == r#""complete""#);
    if kind.is_some() && !is_cacheable {
        return result;
    }
    let ours = [
        ("resultType", kind.unwrap_or(r#""complete""#)),
        ("ttlMs", members.get("ttlMs").unwrap_or("0")),
        ("cacheScope", r#""private""#),
    ];
    let ours = &ours[..if is_cacheable { 3 } else { 1 }];
    let theirs = members.0.iter().map(|(name, value)| (&**name, *value));
    let theirs = theirs.filter(|(name, _)| ours.iter().all(|(own, _)| own != name));
    let mut object = Writer::with_capacity(result.get().len() + 64);
    for (name, value) in ours.iter().copied().chain(theirs) {
        object.key(name).extend_from_slice(value.as_bytes());
    }
    serde_json::from_slice(&object.finish()).expect("members of an object make an object")
}
