//! Long texts: prompts, skills' bodies and avatars. Each is stored once, under its digest, and is
//! loaded only when someone asks for it.

use std::fmt;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TextId(#[serde(with = "hex")] pub [u8; 32]);

impl TextId {
    pub fn of(text: &str) -> Self {
        Self(Sha256::digest(text).into())
    }
}

impl fmt::Display for TextId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&hex::encode(self.0))
    }
}

/// A text on its way to the store.
#[derive(Debug, Clone)]
pub struct Text {
    pub id: TextId,
    pub body: String,
}

impl From<String> for Text {
    fn from(body: String) -> Self {
        Self { id: TextId::of(&body), body }
    }
}

/// The first `characters` of `text`.
pub fn prefix(text: &str, characters: usize) -> &str {
    text.char_indices().nth(characters).map_or(text, |(end, _)| &text[..end])
}

/// `text` on one line, in at most `characters`. It is cut between words, and then ends in `…`.
pub fn abridged(text: &str, characters: usize) -> String {
    let start = prefix(text.trim(), characters);
    let is_cut = start.len() < text.trim().len();
    let start = match is_cut {
        true => start.rsplit_once(' ').map_or(prefix(start, characters - 1), |(whole, _)| whole),
        false => start,
    };
    start.split_whitespace().collect::<Vec<_>>().join(" ") + if is_cut { "…" } else { "" }
}

/// A unified diff. Past some thousands of lines, the shortest would take too long to find, so all of
/// both are listed.
pub fn diff(before: &str, after: &str) -> String {
    const MAX_ALIGNED: usize = 5000;
    if before != after && before.lines().count() + after.lines().count() > MAX_ALIGNED {
        let marked = |(mark, text): (char, &str)| -> String {
            text.lines().map(|line| format!("{mark}{line}\n")).collect()
        };
        return [('-', before), ('+', after)].map(marked).concat();
    }
    similar::TextDiff::from_lines(before, after)
        .unified_diff()
        .missing_newline_hint(false)
        .to_string()
}

pub fn counted(count: usize, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::abridged;

    #[test]
    fn an_abridged_text_is_one_line_within_its_limit() {
        assert_eq!(abridged(" one\n two \n", 8), "one two");
        assert_eq!(abridged("one two three", 9), "one two…");
        assert_eq!(abridged("ééééé", 4), "ééé…");
    }
}
