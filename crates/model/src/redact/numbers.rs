//! Phone numbers, payment cards and IBANs.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use super::stands_alone;
use crate::scrub::pattern;

/// Each country in SWIFT's IBAN registry, with the length of its numbers.
const IBAN_LENGTHS: &str = "AD24 AE23 AL28 AT20 AZ28 BA20 BE16 BG22 BH22 BI27 BR29 BY28 CH21 CR22 CY28 \
    CZ24 DE22 DJ27 DK18 DO28 EE20 EG29 ES24 FI18 FK18 FO18 FR27 GB22 GE22 GI23 GL18 GR27 GT28 HN28 HR21 \
    HU28 IE22 IL23 IQ23 IS26 IT27 JO30 KW30 KZ20 LB28 LC32 LI21 LT20 LU20 LV21 LY25 MC27 MD24 ME22 MK19 \
    MN20 MR27 MT31 MU30 NI28 NL18 NO15 OM23 PK24 PL28 PS29 PT25 QA29 RO24 RS22 RU33 SA24 SC31 SD18 SE24 \
    SI19 SK24 SM27 SO23 ST25 SV28 TL23 TN24 TR26 UA29 VA22 VG24 XK20 YE30";
/// How far before a number a word can say that it is a phone's.
const CUE_BYTES: usize = 40;

fn digits(text: &str) -> impl DoubleEndedIterator<Item = u32> + Clone {
    text.chars().filter_map(|it| it.to_digit(10))
}

/// Each start of `found` that ends with a whole group of digits, the longest first.
fn starts(text: &str, found: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let is_digit = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    (found.start + 1..=found.end)
        .rev()
        .filter(move |end| is_digit(end - 1) && !is_digit(*end))
        .map(move |end| found.start..end)
}

/// Tries `check` at each match, and after a failure again from the next group of digits.
fn scan(text: &str, form: &Regex, check: impl Fn(Range<usize>) -> bool) -> Vec<Range<usize>> {
    let (mut all, mut next) = (Vec::new(), 0);
    while let Some(found) = form.find_at(text, next) {
        let good =
            starts(text, found.range()).find(|it| stands_alone(text, it) && check(it.clone()));
        let group = text[found.start() + 1..].bytes().take_while(u8::is_ascii_digit).count();
        next = good.as_ref().map_or(found.start() + 1 + group, |it| it.end);
        all.extend(good);
    }
    all
}

pub(super) fn cards(text: &str) -> Vec<Range<usize>> {
    static CARD: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"[2-6][0-9]{3}(?:[0-9]{9,15}|(?:[ \u{a0}-][0-9]{3,6}){2,3}(?:[ \u{a0}-][0-9]{1,4})?)",
        )
    });
    scan(text, &CARD, |range| {
        let all = digits(&text[range]);
        let luhn =
            all.clone().rev().zip([1, 2].into_iter().cycle()).map(|(digit, weight)| digit * weight);
        (13..=19).contains(&all.count()) && luhn.map(|it| it / 10 + it % 10).sum::<u32>() % 10 == 0
    })
}

pub(super) fn ibans(text: &str) -> Vec<Range<usize>> {
    static START: LazyLock<Regex> = LazyLock::new(|| pattern("[A-Za-z]{2}[0-9]{2}"));
    let whole = |start: regex::Match| {
        let country = start.as_str()[..2].to_ascii_uppercase();
        let length: usize =
            IBAN_LENGTHS.split(' ').find_map(|it| it.strip_prefix(&country))?.parse().ok()?;
        let rest = text[start.start()..].char_indices().take(length + length / 2);
        let signs: Vec<_> =
            rest.filter(|(_, it)| !matches!(it, ' ' | '\u{a0}' | '-')).take(length).collect();
        let values = signs.get(4..length)?.iter().chain(&signs[..4]).map(|(_, it)| it.to_digit(36));
        let remainder = values
            .into_iter()
            .try_fold(0, |sum, it| Some((sum * if it? < 10 { 10 } else { 100 } + it?) % 97))?;
        Some(start.start()..start.start() + signs.last()?.0 + 1)
            .filter(|it| remainder == 1 && stands_alone(text, it))
    };
    START.find_iter(text).filter_map(whole).collect()
}

/// One with its country's code, in North America's form, in groups after a leading zero, or in any
/// form after a word such as "phone".
pub(super) fn phones(name: &str, text: &str) -> Vec<Range<usize>> {
    static RUN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?:\+ ?)?\(?[0-9](?:[ \u{a0}()./-]{0,3}[0-9]){6,17}(?: ?(?:x|ext\.? ?)[0-9]{1,5})?",
        )
    });
    static AMERICAN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"\A(?:(?:00)?1[ .-])?(?:\([2-9][0-9]{2}\) ?|[2-9][0-9]{2}[.-])[0-9]{3}[ .-][0-9]{4}\z",
        )
    });
    static NATIONAL: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\A\(?0[0-9]{1,4}\)?(?:[ \u{a0}./-]{1,3}[0-9]{2,8}){1,5}\z"));
    static OTHER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"\A(?:[0-9]{4}[./-][01]?[0-9][./-][0-3]?[0-9]|[0-3]?[0-9][./-][0-3]?[0-9][./-](?:19|20)[0-9]{2})(?: |\z)|\A\+?[0-9]+\.[0-9]+\z",
        )
    });
    static CUE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i-u)phone|\btel\b|mobile|\bcell\b|\bfax\b|whatsapp|\bsms\b|msisdn|\b(?:call|text|ring|reach) (?:me|us|him|her|them)\b",
        )
    });
    scan(text, &RUN, |range| {
        let number = text[range.clone()].split(['x', 'e']).next().unwrap_or_default().trim_end();
        let before =
            &text[text.ceil_char_boundary(range.start.saturating_sub(CUE_BYTES))..range.start];
        let follows_digits = before.trim_end_matches(' ').ends_with(|it: char| it.is_ascii_digit());
        let count = digits(number).count();
        (7..=15).contains(&count)
            && !OTHER.is_match(number)
            && (number.starts_with('+') && count >= 8 && digits(number).next() != Some(0)
                || AMERICAN.is_match(number)
                || (9..=14).contains(&count) && NATIONAL.is_match(number) && !follows_digits
                || CUE.is_match(before)
                || CUE.is_match(name))
    })
}
