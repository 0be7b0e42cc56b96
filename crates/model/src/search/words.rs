//! The words of a text, in the form under which they are compared.

use rust_stemmers::{Algorithm, Stemmer};

use crate::text::abridged;

/// Longer runs are digests and encoded data.
const MAX_WORD: usize = 40;

/// Calls `each` with the words of `text`, in lower-case ASCII. `PostgreSQL` and `CodeReviewer`
/// count both whole and in parts, and `C++` and `C#` keep their signs.
pub fn split(text: &str, mut each: impl FnMut(&str)) {
    let text = deunicode::deunicode_with_tofu_cow(text, " ");
    let mut word = String::new();
    let mut emit = |part: &str| {
        if (1..=MAX_WORD).contains(&part.len()) {
            part.clone_into(&mut word);
            word.make_ascii_lowercase();
            each(&word);
        }
    };
    for run in text.split_inclusive(|character: char| !is_in_run(character)) {
        let run = run.trim_end_matches(|character| !is_in_run(character));
        let stem = run.trim_end_matches(['+', '#']);
        if stem.len() == 1 {
            emit(run);
            continue;
        }
        for whole in stem.split(['+', '#']) {
            emit(whole);
            let bytes = whole.as_bytes();
            let is_hump =
                |at: &usize| bytes[at - 1].is_ascii_lowercase() && bytes[*at].is_ascii_uppercase();
            let mut start = 0;
            for end in (1..bytes.len()).filter(is_hump) {
                emit(&whole[start..end]);
                start = end;
            }
            if start > 0 {
                emit(&whole[start..]);
            }
        }
    }
}

fn is_in_run(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '+' | '#')
}

pub fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

/// The distinct words of a query. Those that only hold a sentence together are left out, unless
/// there are no others.
pub fn of_query(text: &str) -> Vec<String> {
    const GLUE: &str = "a about am an and any are as at be but by can could do does for from has \
        have how i if in into is it its me my need of on or our please should so some someone that \
        the their them there this to us want was we what when which who why will with would you your";
    let mut words: Vec<String> = Vec::new();
    split(text, |word| {
        if !words.iter().any(|seen| seen == word) {
            words.push(word.to_owned());
        }
    });
    let is_glue = |word: &String| GLUE.split(' ').any(|glue| glue == word);
    if !words.iter().all(is_glue) {
        words.retain(|word| !is_glue(word));
    }
    words
}

/// The part of `text` around the first of the query's words, or else its start.
pub fn snippet(text: &str, query: &str) -> String {
    const LEAD: usize = 60;
    let stems: Vec<String> = of_query(query).iter().map(|word| stem(word)).collect();
    let lower = text.to_ascii_lowercase();
    let first = stems.iter().filter_map(|stem| lower.find(stem)).min().unwrap_or(0);
    let lead = &text[..text.floor_char_boundary(first.saturating_sub(LEAD))];
    match lead.rfind(char::is_whitespace) {
        Some(start) => format!("…{}", abridged(&text[start..], 200)),
        None => abridged(text, 200),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_signs_and_accents_split_as_people_search_for_them() {
        for (text, expected) in [
            ("CodeReviewer, api_docs-v2", "codereviewer code reviewer api docs v2"),
            ("C++, C# and c; ## Go+Rust", "c++ c# c go rust"),
            ("Sécurité réseau", "securite reseau"),
            ("I need someone to fix the CI", "fix ci"),
            ("The Who", "the who"),
        ] {
            assert_eq!(of_query(text).join(" "), expected);
        }
    }
}
