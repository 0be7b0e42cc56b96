use fleetbook_wire::mcp::{mirror, result};
use serde_json::{Value, json, value::RawValue};

#[test]
fn a_tool_is_relayable_only_if_each_header_mark_is_valid() {
    let marked = |kind: &str, name: Value| json!({ "type": kind, "x-mcp-header": name });
    let good = || marked("string", "Region".into());
    let cases = [
        (
            true,
            json!({ "a": good(), "b": { "properties": { "c": marked("integer", "C".into()) } } }),
        ),
        (true, json!({ "x-mcp-header": { "default": { "x-mcp-header": "" } } })),
        (false, json!({ "a": good(), "b": marked("string", "REGION".into()) })),
        (false, json!({ "a": marked("number", "A".into()) })),
        (false, json!({ "a": marked("string", "".into()) })),
        (false, json!({ "a": marked("string", "a\r\nb".into()) })),
        (false, json!({ "a": marked("string", 1.into()) })),
        (false, json!({ "a": { "items": good() } })),
        (false, json!({ "default": { "anyOf": [{ "properties": { "b": good() } }] } })),
    ];
    for (expected, properties) in cases {
        let tool = json!({ "inputSchema": { "properties": properties } });
        assert_eq!(mirror::is_relayable(&tool), expected, "{properties}");
    }
}

#[test]
fn text_survives_a_header() {
    assert_eq!(mirror::encode("two words"), "two words");
    for text in [" padded", "a\nb", "世界", "=?base64?YQ==?="] {
        let encoded = mirror::encode(text);
        assert_ne!(encoded, text);
        assert_eq!(mirror::decode(&encoded).unwrap(), text);
    }
}

#[test]
fn a_modern_result_has_a_type_and_is_never_cached_in_public() {
    let modern = |method, text: &str| {
        result::modern(method, RawValue::from_string(text.into()).unwrap()).get().to_owned()
    };
    assert_eq!(modern("tools/call", r#"{"a":1e400}"#), r#"{"resultType":"complete","a":1e400}"#);
    assert_eq!(
        modern("prompts/list", r#"{"cacheScope":"public","ttlMs":5}"#),
        r#"{"resultType":"complete","ttlMs":5,"cacheScope":"private"}"#
    );
    let unfinished = r#"{"resultType":"input_required"}"#;
    assert_eq!(modern("resources/read", unfinished), unfinished);
}

#[test]
fn a_legacy_result_has_structured_content_only_if_that_is_an_object() {
    for (given, expected) in [
        (r#"{ "structuredContent": {} }"#, r#"{ "structuredContent": {} }"#),
        (r#"{"structuredContent":null,"isError":true}"#, r#"{"content":[],"isError":true}"#),
        (r#"{"structuredContent":0}"#, r#"{"content":[{"type":"text","text":"0"}]}"#),
        (r#"{"content":[{"a":1e400}],"structuredContent":0}"#, r#"{"content":[{"a":1e400}]}"#),
    ] {
        assert_eq!(result::legacy(RawValue::from_string(given.into()).unwrap()).get(), expected);
    }
}
