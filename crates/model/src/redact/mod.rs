//! Finds secrets and personal data in text, and replaces each with a mark that says what it was.

mod documents;
mod numbers;
mod pieces;
mod policy;
mod secrets;
#[cfg(test)]
mod tests;

use std::{
    borrow::Cow,
    collections::BTreeMap,
    ops::Range,
    sync::{Arc, LazyLock},
};

use regex::Regex;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::{
    pieces::Pieces,
    policy::{Recipient, Redaction, Stored},
};
use crate::{Word, policy::Expression, scrub::pattern};

words! {
    /// A `card` is a payment card's number.
    DataKind { Secret = "secret", Email = "email", Phone = "phone", Card = "card", Iban = "iban" }
}

#[derive(Debug, Clone)]
pub struct Redactor {
    /// A bit for each kind.
    kinds: u8,
    patterns: Arc<BTreeMap<String, Expression>>,
}

/// Something that was found.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = RedactedSpan)]
pub struct Span {
    /// A kind, or the name of one of the operator's patterns.
    pub kind: String,
    /// In bytes of UTF-8.
    pub start: usize,
    pub end: usize,
}

impl Span {
    fn mark(&self) -> String {
        format!("[REDACTED {}]", self.kind)
    }
}

impl Default for Redactor {
    fn default() -> Self {
        Self::of(DataKind::ALL, Arc::default())
    }
}

impl Redactor {
    fn of<'a>(
        kinds: impl IntoIterator<Item = &'a DataKind>,
        patterns: Arc<BTreeMap<String, Expression>>,
    ) -> Self {
        Self { kinds: kinds.into_iter().fold(0, |bits, kind| bits | 1 << *kind as u8), patterns }
    }

    fn wants(&self, kind: DataKind) -> bool {
        self.kinds & 1 << kind as u8 != 0
    }

    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.text_under("", text)
    }

    /// `name` is that of the field that holds the text.
    fn text_under<'a>(&self, name: &str, text: &'a str) -> Cow<'a, str> {
        let spans = self.find_under(name, text);
        if spans.is_empty() { text.into() } else { replaced(text, 0..text.len(), &spans).into() }
    }

    /// In order, and with no overlap.
    pub fn find(&self, text: &str) -> Vec<Span> {
        self.find_under("", text)
    }

    fn find_under(&self, name: &str, text: &str) -> Vec<Span> {
        let mut spans = Vec::new();
        if is_encoded(text) && !secrets::is_named(name, text) {
            return spans;
        }
        let mut add = |kind: &str, Range { start, end }| {
            spans.push(Span { kind: kind.to_owned(), start, end })
        };
        let digits = text.bytes().filter(u8::is_ascii_digit).count();
        // Of two that cover the same text, the first here names it.
        for kind in
            [DataKind::Iban, DataKind::Card, DataKind::Secret, DataKind::Email, DataKind::Phone]
        {
            let found = match kind {
                _ if !self.wants(kind) => continue,
                DataKind::Secret => secrets::find(name, text),
                DataKind::Email if text.contains('@') => emails(text),
                DataKind::Phone if digits >= 7 => numbers::phones(name, text),
                DataKind::Card if digits >= 13 => numbers::cards(text),
                DataKind::Iban if digits >= 6 => numbers::ibans(text),
                _ => continue,
            };
            found.into_iter().for_each(|range| add(kind.word(), range));
        }
        for (name, expression) in self.patterns.iter() {
            let found = expression.anywhere.find_iter(text).filter(|it| !it.is_empty());
            found.for_each(|it| add(name, it.range()));
        }
        spans.sort_by_key(|span| (span.start, std::cmp::Reverse(span.end)));
        spans.dedup_by(|next, kept| {
            let overlaps = next.start < kept.end;
            kept.end = if overlaps { kept.end.max(next.end) } else { kept.end };
            overlaps
        });
        spans
    }
}

/// The `part` of `text` without what `spans` cover. A span's mark goes to the part that it starts in.
fn replaced(text: &str, part: Range<usize>, spans: &[Span]) -> String {
    let (mut clean, mut next) = (String::with_capacity(part.len()), part.start);
    for span in spans.iter().filter(|it| part.start < it.end && it.start < part.end) {
        if span.start >= part.start {
            clean += &text[next..span.start];
            clean += &span.mark();
        }
        next = span.end.min(part.end);
    }
    clean + &text[next..part.end]
}

/// An image or a file, in which anything that looks like a key is chance.
fn is_encoded(text: &str) -> bool {
    let data = text
        .strip_prefix("data:")
        .and_then(|it| it.split_once(";base64,"))
        .filter(|it| it.0.len() < 100);
    let data = data.map_or(text, |(_, data)| data);
    data.len() >= 256 && data.bytes().all(|it| it.is_ascii_alphanumeric() || b"+/=".contains(&it))
}

fn emails(text: &str) -> Vec<Range<usize>> {
    // Chinese and Japanese have no spaces, so their letters would take in the words before.
    static EMAIL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"[\w--[\u{2e80}-\u{d7af}]][[\w.%+'-]--[\u{2e80}-\u{d7af}]]*@(?:[[\w-]--[\u{2e80}-\u{d7af}]]+\.)+[A-Za-z]{2,24}",
        )
    });
    let is_address = |found: &regex::Match| {
        let (address, after) = (found.as_str(), &text[found.end()..]);
        let is_image = [".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp"]
            .iter()
            .any(|it| address.ends_with(it));
        !(is_image || address.starts_with("git@") && after.starts_with([':', '/']))
    };
    // In JSON that is held as text, the first letter may be the end of an escape.
    let range = |it: regex::Match| {
        it.start()
            + usize::from(ends_in_escape(
                &text[..it.start() + it.as_str().starts_with(['n', 'r', 't']) as usize],
            ))..it.end()
    };
    EMAIL.find_iter(text).filter(is_address).map(range).collect()
}

fn ends_in_escape(text: &str) -> bool {
    ["\\n", "\\r", "\\t"].iter().any(|it| text.ends_with(it))
}

/// Whether `range` is no part of a longer word, number or id.
fn stands_alone(text: &str, range: &Range<usize>) -> bool {
    fn is_apart(mut outward: impl Iterator<Item = char>) -> bool {
        match (outward.next(), outward.next()) {
            (Some('-'), Some(beyond)) => !beyond.is_ascii_alphanumeric(),
            (Some('.'), Some(beyond)) => !beyond.is_ascii_digit(),
            (next, _) => !next.is_some_and(|it| it.is_ascii_alphanumeric() || it == '_'),
        }
    }
    let (before, after) = (&text[..range.start], &text[range.end..]);
    (ends_in_escape(before) || is_apart(before.chars().rev())) && is_apart(after.chars())
}
