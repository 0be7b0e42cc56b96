//! Keys of well-known forms, and values under names like a secret's.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use super::ends_in_escape;
use crate::scrub::{ASSIGNMENT, TOKEN, is_secret_name, pattern};

/// Beside those that no record ever keeps. Where there is a group, that alone is the secret.
static FORMS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]*-----|\z)",
        r"|(?:glpat-|gh[sur]_|[sr]k_(?:live|test)_|xapp-|pypi-|dop_v1_|shpat_|hvs\.|gsk_|xai-|AIza)[A-Za-z0-9_-]{16,}",
        r"|(?:npm|hf)_[A-Za-z0-9]{30,}|ASIA[A-Z2-7]{16}|SG\.[A-Za-z0-9_-]{16,}\.[A-Za-z0-9_-]{16,}",
        r"|hooks\.slack\.com/services/([A-Za-z0-9/]{20,})",
        r#"|://[^ \n/:@"]*:([^ \n/"]+)@"#,
        r#"|(?i-u:passwd|secret[_-]?key|account[_-]?key)\\?["']? *[:=] *\\?["']?([^ "'\\,;&}\]\n]{4,})"#,
    ))
});

/// Whether all of `text` is a secret, by the `name` of its field.
pub(super) fn is_named(name: &str, text: &str) -> bool {
    name.len() >= "key".len() && is_plausible(name, text) && is_secret_name(name)
}

pub(super) fn find(name: &str, text: &str) -> Vec<Range<usize>> {
    if is_named(name, text) {
        return std::iter::once(0..text.len()).collect();
    }
    if text.len() < "token=1234".len() {
        return Vec::new();
    }
    let forms = FORMS.captures_iter(text).filter_map(|it| it.iter().flatten().last());
    let forms = forms.filter(|it| !is_placeholder(it.as_str())).map(|it| it.range());
    // "Bearer" is also a word.
    let tokens = TOKEN
        .find_iter(text)
        .filter(|it| it.as_str().split_once(' ').is_none_or(|(_, rest)| is_plausible("", rest)));
    let named = ASSIGNMENT.captures_iter(text).filter_map(|it| {
        let (label, end) = (it.get(1)?, it.get(0)?.end());
        let quoted = &text[label.end()..end];
        let value = quoted.trim_start_matches(['\\', '"', '\'']);
        let (start, value) = (end - value.len(), value.trim_end_matches(['\\', '"', '\'']));
        is_plausible(
            &text[text.ceil_char_boundary(label.start().saturating_sub(16))..label.end()],
            value,
        )
        .then(|| start..start + value.len())
    });
    let starts_word = |it: &Range<usize>| {
        let before = &text[..it.start];
        ends_in_escape(before) || !before.ends_with(|it: char| it.is_ascii_alphanumeric())
    };
    forms.chain(tokens.map(|it| it.range())).filter(starts_word).chain(named).collect()
}

fn is_placeholder(value: &str) -> bool {
    value.starts_with(['$', '<', '{', '[', '*', '%'])
        || matches!(value, "" | "null" | "true" | "false" | "None")
}

/// Anything can be a password. But a short word or number after "token:" is prose, a short `key`
/// is an id, and a page's token is a cursor. `label` ends with the name.
fn is_plausible(label: &str, value: &str) -> bool {
    let words = label.to_ascii_lowercase().replace(['_', '-'], "");
    let name = words.trim_end_matches(|it: char| !it.is_ascii_alphabetic());
    let name = name.rsplit(|it: char| !it.is_ascii_alphabetic()).next().unwrap_or_default();
    let is_cursor = ["page", "next", "continuation", "progress", "sync"]
        .iter()
        .any(|it| name.strip_suffix("token").is_some_and(|start| start.ends_with(it)));
    let is_only =
        |class: fn(&u8) -> bool| value.trim_end_matches(['.', ')']).bytes().all(|it| class(&it));
    let is_prose =
        value.len() < 16 && (is_only(u8::is_ascii_alphabetic) || is_only(u8::is_ascii_digit));
    let is_id = name == "key" && value.len() < 16;
    !(is_placeholder(value) || is_cursor || is_id) && (!is_prose || name.contains("pass"))
}
