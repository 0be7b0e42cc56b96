//! Guesses which of a server's settings are secrets.

use fleetbook_model::scrub;

const TELLING_ENDS: [&str; 10] = [
    "key",
    "token",
    "secret",
    "password",
    "passwd",
    "passphrase",
    "credential",
    "cookie",
    "authorization",
    "webhook",
];
const TELLING_WORDS: [&str; 7] = ["pass", "pwd", "pat", "auth", "dsn", "header", "bearer"];
/// After a telling word, these name something about the secret.
const HARMLESS_ENDS: [&str; 8] = ["path", "file", "dir", "mode", "type", "method", "name", "limit"];

/// Whether the name of a variable or a flag says that `value` is a secret.
pub fn is_labelled(label: &str, value: &str) -> bool {
    let is_setting =
        matches!(value.trim(), "" | "true" | "false" | "0" | "1") || value.starts_with("--");
    !is_setting && is_telling(label)
}

/// Whether `text` holds a well-known key, a URL's password, or a telling name with its value.
pub fn is_inside(text: &str) -> bool {
    let has_password = text.split("://").skip(1).any(|rest| {
        let authority = rest.split('/').next().unwrap_or_default();
        authority.rsplit_once('@').is_some_and(|(user, _)| user.contains(':'))
    });
    let mut pairs = text.split(['?', '&', ';', ' ']).filter_map(|pair| pair.split_once('='));
    has_password || pairs.any(|(name, value)| is_labelled(name, value)) || scrub::has_secret(text)
}

/// Whether `text` takes its value from a variable with a telling name.
pub fn is_drawn_on(text: &str) -> bool {
    let names = text.split("${").skip(1).filter_map(|rest| rest.split_once('}'));
    names.map(|(name, _)| name.split(":-").next().unwrap_or_default()).any(is_telling)
}

fn is_telling(label: &str) -> bool {
    let label = label.to_ascii_lowercase();
    let words: Vec<_> = label.split(|it: char| !it.is_ascii_alphanumeric()).collect();
    let tells = |word: &&str| {
        let singular = word.strip_suffix('s').unwrap_or(word);
        [*word, singular].iter().any(|word| {
            TELLING_WORDS.contains(word) || TELLING_ENDS.iter().any(|end| word.ends_with(end))
        })
    };
    words.iter().any(tells)
        && label != "pwd"
        && !words.iter().any(|word| ["max", "no"].contains(word))
        && !words.last().is_some_and(|last| HARMLESS_ENDS.contains(last))
}
