//! Makes a fault's text fit to be shown and stored.

use std::cmp::Reverse;

use fleetbook_model::{call::Fault, scrub, text::prefix};

pub const REDACTED: &str = "[REDACTED]";
const MAX_CHARACTERS: usize = 500;
/// A shorter id, such as `1`, would be found in words and numbers that are not it.
const MIN_ID: usize = 8;

pub fn cleaned(fault: Fault, secrets: &[String]) -> Fault {
    // Before the text is cut, or part of a secret could stay.
    edited(fault, |text| {
        prefix(&scrub::excerpt(without(text, secrets).trim()), MAX_CHARACTERS).to_owned()
    })
}

/// The longest first, since one may hold another.
pub fn without(text: String, secrets: &[String]) -> String {
    let mut secrets: Vec<_> = secrets.iter().filter(|secret| !secret.is_empty()).collect();
    secrets.sort_by_key(|secret| Reverse(secret.len()));
    secrets.iter().fold(text, |text, secret| text.replace(*secret, REDACTED))
}

pub fn renamed(fault: Fault, id: &str, other: &str) -> Fault {
    if id.len() < MIN_ID { fault } else { edited(fault, |text| text.replace(id, other)) }
}

fn edited(fault: Fault, edit: impl Fn(String) -> String) -> Fault {
    match fault {
        Fault::Full(text) => Fault::Full(text),
        Fault::Unreachable(text) => Fault::Unreachable(edit(text)),
        Fault::Garbled(text) => Fault::Garbled(edit(text)),
        Fault::Failed(text) => Fault::Failed(edit(text)),
        Fault::Status { status, code, detail, retry_after } => {
            let (code, retry_after) = (code.map(&edit), retry_after.map(&edit));
            Fault::Status { status, code, detail: edit(detail), retry_after }
        }
    }
}
