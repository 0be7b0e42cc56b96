//! Makes a result fit for a client of either era, without reading more than its top level.

use serde_json::{json, value::RawValue};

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

/// A legacy client takes only an object as a tool's structured content, so any other goes as text,
/// unless the result has content already.
pub fn legacy(result: Box<RawValue>) -> Box<RawValue> {
    const STRUCTURED: &str = "structuredContent";
    let members = Some(result.get()).filter(|text| text.contains(STRUCTURED)).map(Members::parse);
    let Some(Ok(members)) = members else { return result };
    if !members.0.iter().any(|(name, value)| name == STRUCTURED && !value.starts_with('{')) {
        return result;
    }
    let mut object = Writer::with_capacity(result.get().len() + 64);
    match members.read::<Vec<&RawValue>>("content").filter(|blocks| !blocks.is_empty()) {
        Some(blocks) => object.member("content", blocks),
        None => {
            let block = members.get(STRUCTURED).map(|text| json!({ "type": "text", "text": text }));
            object.member("content", Vec::from_iter(block));
        }
    }
    for (name, value) in members.0.iter().filter(|(it, _)| it != STRUCTURED && it != "content") {
        object.key(name).extend_from_slice(value.as_bytes());
    }
    serde_json::from_slice(&object.finish()).expect("members of an object make an object")
}
