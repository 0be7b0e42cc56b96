//! What a restore does not take back: it lets nobody in again, and sets nobody going again.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::{
    gate::Switch,
    key::{Key, KeyDigest, KeyKind},
};

pub type Keys = HashMap<KeyDigest, Key>;

/// The keys after a backup with those `saved` has replaced a database with those `held`.
pub fn keys(saved: Keys, held: Keys) -> Keys {
    let has_first = held.values().any(|key| key.kind == KeyKind::First);
    // Most kinds leave no record when they end. These two go without one only with their agent,
    // which the backup brings back.
    let may_return = |key: &Key| match key.kind {
        KeyKind::Created | KeyKind::Card => true,
        KeyKind::First => !has_first,
        kind => held.is_empty() && !kind.is_one_time(),
    };
    let (mut keys, mut ended) = (Keys::new(), HashSet::new());
    for (digest, mut key) in saved {
        let known = held.get(&digest);
        if let Some(known) = known {
            key.revoked_at = key.revoked_at.or(known.revoked_at);
            key.expires_at = key.expires_at.into_iter().chain(known.expires_at).min();
        }
        let is_gone = known.is_none() && !may_return(&key);
        if is_gone || key.revoked_at.is_some() {
            ended.insert(key.id);
        }
        if !is_gone || key.revoked_at.is_some() {
            keys.insert(digest, key);
        }
    }
    loop {
        let is_orphan = |_: &KeyDigest, key: &mut Key| {
            key.revoked_at.is_none() && key.parent.is_some_and(|parent| ended.contains(&parent))
        };
        let orphans = Vec::from_iter(keys.extract_if(is_orphan).map(|(_, key)| key.id));
        if orphans.is_empty() {
            break;
        }
        ended.extend(orphans);
    }
    for (digest, key) in held {
        // The running servers were started with the former, and the latter would be let in as new.
        if matches!(key.kind, KeyKind::Local | KeyKind::First | KeyKind::Environment)
            || (key.kind == KeyKind::Token && key.revoked_at.is_some())
        {
            keys.entry(digest).or_insert(key);
        }
    }
    keys
}

/// Every switch of either, each in its stricter form.
pub fn switches(saved: Vec<Switch>, held: Vec<Switch>) -> impl Iterator<Item = Switch> {
    let mut all = BTreeMap::from_iter(saved.into_iter().map(|it| (it.key.clone(), it)));
    for switch in held {
        let set = all.entry(switch.key.clone()).or_insert_with(|| switch.clone());
        if let Some(stricter) = switch.over(set) {
            *set = stricter;
        }
    }
    all.into_values()
}
