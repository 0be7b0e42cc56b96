//! Takes credentials out of text that is about to be recorded.

use std::{
    borrow::Cow,
    io::{self, Write},
    sync::LazyLock,
};

use regex::Regex;
use serde::Serialize;
use serde_json::{Serializer, Value, ser::Formatter};

use crate::text::prefix;

const MARK: &str = "[REDACTED]";
/// How many characters of a payload or a refused request the audit log keeps.
const EXCERPT: usize = 2000;

pub(crate) static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:fbk_|whsec_|ghp_|gho_|github_pat_|xox[abps]-|(?-u:\b)sk-|AKIA)[A-Za-z0-9_+/=-]{12,}|eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_.-]{8,}|[Bb]earer +[A-Za-z0-9._~+/=-]{6,}",
    )
});
/// A value under a telling name, in JSON, in JSON inside JSON, in a header or in a query.
pub(crate) static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"((?i-u:api[_-]?key|private[_-]?key|access[_-]?key|token|secret|password|passphrase|authorization|cookie|"key)\\?["']? *[:=] *)(?:"(?:[^"\\]|\\.)*"?|\\"[^"]*"?|'[^']*'?|(?:[Bb]asic |[Bb]earer )?[^ "'\\,&}\]\n]+)"#,
    )
});

pub(crate) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// `text` without anything that has the form of a well-known key.
fn tokens(text: &str) -> Cow<'_, str> {
    // Most text in a record is a field's name, and shorter than any key.
    if text.len() < "bearer 123456".len() { text.into() } else { TOKEN.replace_all(text, MARK) }
}

/// Whether `text` holds a well-known key, or a value under a telling name.
pub fn has_secret(text: &str) -> bool {
    TOKEN.is_match(text) || ASSIGNMENT.is_match(text)
}

pub(crate) fn is_secret_name(name: &str) -> bool {
    ASSIGNMENT.is_match(&format!("\"{name}\": 0"))
}

/// `value` as JSON, with no well-known key in any of its text.
pub fn json(value: &impl Serialize) -> String {
    struct Scrubbing;
    impl Formatter for Scrubbing {
        fn write_string_fragment<W: ?Sized + Write>(
            &mut self,
            to: &mut W,
            text: &str,
        ) -> io::Result<()> {
            to.write_all(tokens(text).as_bytes())
        }
    }
    let mut text = Vec::with_capacity(512);
    let written = value.serialize(&mut Serializer::with_formatter(&mut text, Scrubbing));
    written.ok().and_then(|()| String::from_utf8(text).ok()).expect("records have only text keys")
}

/// `text` without the keys and grants that Fleetbook has made. JSON stays valid, and no other word
/// changes, so a request can be sent again.
pub fn own_keys(text: &str) -> Cow<'_, str> {
    static KEY: LazyLock<Regex> = LazyLock::new(|| pattern("bk_[0-9a-f]{48,}"));
    // The first letter stays, since it may be the end of an escape.
    KEY.replace_all(text, "bk_[REDACTED]")
}

/// As [`own_keys`], for a value.
pub fn own_keys_in(value: &Value) -> Value {
    serde_json::from_str(&own_keys(&value.to_string())).unwrap_or_default()
}

/// A value as a record keeps it: without keys, without what stands under a name like a secret's, and
/// only as the start of its text if it is long.
pub fn kept_value(value: &Value) -> Value {
    const MAX_KEPT: usize = 64 * 1024;
    fn hide(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(hide),
            Value::Object(members) => members.iter_mut().for_each(|(name, member)| {
                if is_secret_name(name) { *member = MARK.into() } else { hide(member) }
            }),
            _ => {}
        }
    }
    let mut value = value.clone();
    hide(&mut value);
    match json(&value) {
        text if text.len() > MAX_KEPT => excerpt(&text).into(),
        text => serde_json::from_str(&text).unwrap_or_default(),
    }
}

/// The start of `text`, without keys and without the values of fields that are named like one.
pub fn excerpt(text: &str) -> String {
    let start = prefix(text, EXCERPT);
    let clean = ASSIGNMENT.replace_all(start, "${1}[REDACTED]");
    tokens(&clean).into_owned() + if start.len() < text.len() { "…" } else { "" }
}

#[cfg(test)]
mod tests {
    use super::excerpt;

    #[test]
    fn a3_no_secret_survives() {
        for text in [
            r#"{"api_key": "hunter 2\" hunter"}"#,
            r#"{"accessToken":"hunter"#,
            r#"{"key":"hunter"}"#,
            r#"{"body":"{\"password\":\"hunter\"}"}"#,
            "Authorization: Basic hunter",
            "curl -H 'x: Bearer hunter22'",
            "https://example.com/?token=hunter&b=1",
            "my fbk_0123456789hunter",
            "secret = 'a hunter'",
        ] {
            assert!(!excerpt(text).contains("hunter"), "{}", excerpt(text));
        }
    }

    #[test]
    fn scrubbing_never_breaks_an_escape() {
        let text = super::json(&["\u{c}bk_0123456789abcdef", "\nfbk_0123456789abcdef"]);
        assert_eq!(text, r#"["\fbk_0123456789abcdef","\n[REDACTED]"]"#);
    }

    #[test]
    fn other_text_stays_and_long_text_is_cut() {
        let text = r#"{"tokens":5,"task":"task-abcdefghijklmnop","monkey":"é"}"#;
        assert_eq!(excerpt(text), text);
        assert_eq!(excerpt(&"é".repeat(3000)), "é".repeat(2000) + "…");
    }
}
