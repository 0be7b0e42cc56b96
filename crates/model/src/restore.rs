//! What a restore does not take back: it lets nobody in again, and sets nobody going again.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::{
    gate::Switch,
    key::{Key, KeyDigest, KeyKind},
    time::Timestamp,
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

/// What a database's claims have used up: each fence is `base` and an event's number.
#[derive(Debug, Clone, Copy)]
pub struct Fences {
    pub base: i64,
    pub last_event: i64,
}

/// The base that puts every later fence above those of both databases. An empty one knows nothing of
/// the lost one's, but there are fewer events than microseconds, so no fence has overtaken the time.
pub fn fence_base(saved: Fences, held: Fences, now: Timestamp) -> i64 {
    let highest = |it: Fences| it.base + it.last_event;
    highest(saved).max(highest(held)).max(now.micros()) - saved.last_event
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn d3_fences_rise_over_a_restore_even_if_the_clock_is_behind() {
        for (saved, held, now, next) in [
            ((0, 10), (0, 0), 5000, 5001),
            ((0, 10), (5000, 70), 40, 5071),
            ((5000, 10), (0, 70), 40, 5011),
        ] {
            let [saved, held] = [saved, held].map(|(base, last_event)| Fences { base, last_event });
            let base = fence_base(saved, held, Timestamp::from_micros(now));
            assert_eq!(base + saved.last_event + 1, next);
        }
    }
}
