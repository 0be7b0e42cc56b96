//! Makes a fault's text fit to be shown and stored.

use fleetbook_model::{call::Fault, scrub, text::prefix};

const MAX_CHARACTERS: usize = 500;

pub fn cleaned(fault: Fault, secrets: &[String]) -> Fault {
    let clean = |text: String| {
        // Before anything is cut, or half a secret could stay. The longest first, for the same reason.
        let mut secrets: Vec<_> = secrets.iter().filter(|secret| !secret.is_empty()).collect();
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        let text = secrets.iter().fold(text, |text, secret| text.replace(*secret, "[REDACTED]"));
        prefix(&scrub::excerpt(text.trim()), MAX_CHARACTERS).to_owned()
    };
    match fault {
        Fault::Unreachable(text) => Fault::Unreachable(clean(text)),
        Fault::Garbled(text) => Fault::Garbled(clean(text)),
        Fault::Failed(text) => Fault::Failed(clean(text)),
        Fault::Status { status, detail, retry_after } => {
            Fault::Status { status, detail: clean(detail), retry_after: retry_after.map(clean) }
        }
    }
}
