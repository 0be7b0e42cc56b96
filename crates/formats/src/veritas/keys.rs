//! Veritas Kanban's `VERITAS_API_KEYS`: a comma list of `name:key` or `name:key:role`.

use fleetbook_model::{
    access::Role,
    key::{GivenKey, KeyKind},
};

/// Names an entry by its place, since any part of its text may be a secret.
#[derive(Debug, thiserror::Error)]
#[error(
    "entry {0} of VERITAS_API_KEYS is not `name:key:role` with the role admin, agent or read-only"
)]
pub struct BadEntry(usize);

pub fn parse(list: &str) -> Result<Vec<GivenKey>, BadEntry> {
    let entries = (1..).zip(list.split(',')).filter(|(_, entry)| !entry.trim().is_empty());
    entries.map(|(place, entry)| parse_entry(entry).ok_or(BadEntry(place))).collect()
}

fn parse_entry(entry: &str) -> Option<GivenKey> {
    let mut parts = entry.splitn(3, ':').map(str::trim);
    let name = parts.next().filter(|name| !name.is_empty())?;
    let secret = parts.next().filter(|secret| !secret.is_empty())?;
    let role = match parts.next() {
        Some("admin") => Role::Operator,
        Some("agent") => Role::Shared,
        Some("read-only" | "") | None => Role::Viewer,
        Some(_) => return None,
    };
    Some(GivenKey {
        name: name.to_owned(),
        role,
        kind: KeyKind::Environment,
        secret: secret.into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn roles_map_to_ours_and_default_to_viewer() {
        let keys = parse("a:1:admin, b : 2 : agent,c:3:read-only,d:4,").unwrap();
        let read: Vec<_> = keys
            .iter()
            .map(|key| format!("{} {} {}", key.name, key.secret.reveal(), key.role))
            .collect();
        assert_eq!(read, ["a 1 operator", "b 2 shared", "c 3 viewer", "d 4 viewer"]);
    }

    #[test]
    fn a_bad_entry_is_named_by_its_place_alone() {
        for list in ["a:1,hunter2", "a:1,b:hunter2:root", "a:1,:hunter2"] {
            let message = parse(list).unwrap_err().to_string();
            assert!(message.starts_with("entry 2 ") && !message.contains("hunter2"), "{message}");
        }
    }
}
