//! The names under which tools are offered side by side.
//!
//! Clients differ in what they take, and some read `-` as `_`. A slug has no `_` and no `--`, so two
//! names can clash only within one server.

use std::collections::HashSet;

use sha2::{Digest, Sha256};

const MAX_LENGTH: usize = 48;
const HASH_DIGITS: usize = 8;

/// The names that one server's tools have been given.
#[derive(Default)]
pub(super) struct Names(HashSet<String>);

impl Names {
    /// Says whether it was free.
    pub fn take(&mut self, name: &str) -> bool {
        self.0.insert(name.replace('-', "_"))
    }

    /// `server__tool`, with a hash at its end if it would be too long or is taken.
    pub fn give(&mut self, server: &str, tool: &str) -> String {
        let safe: String = tool.chars().map(|it| if is_safe(it) { it } else { '_' }).collect();
        let plain = format!("{server}__{safe}");
        let (mut name, mut digest) = (plain.clone(), Sha256::digest(format!("{server}.{tool}")));
        while name.len() > MAX_LENGTH || !self.take(&name) {
            let stem = &plain[..plain.len().min(MAX_LENGTH - HASH_DIGITS - 1)];
            // Cut to `slug_`, the stem would make a name of the server `slug`.
            let stem = if stem.contains("__") { stem } else { stem.trim_end_matches(['_', '-']) };
            name = format!("{stem}_{}", hex::encode(&digest[..HASH_DIGITS / 2]));
            digest = Sha256::digest(digest);
        }
        name
    }
}

pub(super) fn is_safe(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-')
}
