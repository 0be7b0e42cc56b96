//! Finds text in a manifest that looks like a credential.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::input::is_space;

static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"bearer [a-z0-9._~+/=-]|(?:sk-|ghp_|github_pat_)[a-z0-9_-]{12}"));
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?:api[_-]?key|token|secret|password|authorization)( ?[:=] ?[^ "'`,}]+)"#)
});

fn pattern(source: &str) -> Regex {
    Regex::new(&format!(r"(?i-u)\b(?:{source})")).expect("the pattern is valid")
}

pub fn looks_secret(text: &str) -> bool {
    let words: Vec<&str> = text.split(is_space).filter(|word| !word.is_empty()).collect();
    let text = words.join(" ");
    TOKEN.is_match(text.as_bytes())
        || ASSIGNMENT.captures_iter(text.as_bytes()).any(|found| &found[1] != b"=[REDACTED]")
}

#[cfg(test)]
mod tests {
    use super::looks_secret;

    #[test]
    fn credentials_are_found() {
        for text in [
            "the bearer of news",
            "Bearer\n\tabc",
            "token: [REDACTED]",
            "token=[REDACTED].",
            "x-token=x",
            "Authorization: Bearer [REDACTED]",
            "éBearer x",
            "API-KEY : é",
            "ghp_abcdefghijkl",
            "token=[REDACTED] secret=x",
        ] {
            assert!(looks_secret(text), "{text}");
        }
    }

    #[test]
    fn harmless_text_passes() {
        for text in [
            "Bearer [REDACTED]",
            "TOKEN=[REDACTED]",
            "my_token=x",
            "tokens: 5",
            "token=\"abc\"",
            "api key=1",
            "password:",
            "task-abcdefghijklmn",
            "sk-short",
        ] {
            assert!(!looks_secret(text), "{text}");
        }
    }
}
