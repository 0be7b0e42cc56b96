//! A map for figures that nearly every command changes.
//!
//! A command works on a copy of the state, so each change to a plain persistent map would copy the
//! path to it. Here a change waits in a list until its command has succeeded, and then with those of
//! its transaction until that is committed. Only then does it reach the table, which all copies share.
//!
//! So unlike the rest of a snapshot, an old copy reads what has been committed since it was made.

use std::{hash::Hash, mem, sync::Arc};

use foldhash::HashMap;
use parking_lot::RwLock;

const MAX_WAITING: usize = 16;

#[derive(Debug, Clone)]
pub struct Staged<K, V> {
    published: Arc<RwLock<HashMap<K, V>>>,
    folded: Arc<HashMap<K, Option<V>>>,
    /// Each key is here once at most.
    waiting: Vec<(K, Option<V>)>,
}

impl<K: Hash + Eq + Clone, V: Clone> Staged<K, V> {
    pub fn get(&self, key: &K) -> Option<V> {
        self.change(key).cloned().unwrap_or_else(|| self.published.read().get(key).cloned())
    }

    /// `None` removes the key.
    pub fn set(&mut self, key: &K, value: Option<V>) {
        if let Some((_, own)) = self.waiting.iter_mut().find(|(own, _)| own == key) {
            *own = value;
            return;
        }
        if self.waiting.len() == MAX_WAITING {
            self.fold();
        }
        self.waiting.push((key.clone(), value));
    }

    /// What `pick` takes of each entry. It must be quick, since a commit waits for it.
    pub fn select<T>(&self, mut pick: impl FnMut(&K, &V) -> Option<T>) -> Vec<T> {
        let mut all = self.clone();
        all.fold();
        let published = all.published.read();
        let unchanged = published.iter().filter(|(key, _)| !all.folded.contains_key(key));
        let changed = all.folded.iter().filter_map(|(key, value)| Some((key, value.as_ref()?)));
        unchanged.chain(changed).filter_map(|(key, value)| pick(key, value)).collect()
    }

    pub fn is_folded(&self) -> bool {
        self.waiting.is_empty()
    }

    /// For a copy that has replaced its original. It changes nothing that can be read.
    pub fn fold(&mut self) {
        if !self.is_folded() {
            Arc::make_mut(&mut self.folded).extend(self.waiting.drain(..));
        }
    }

    pub fn is_published(&self) -> bool {
        self.is_folded() && self.folded.is_empty()
    }

    /// Shows this copy's changes to all others.
    pub fn publish(&mut self) {
        self.fold();
        let mut published = self.published.write();
        for (key, value) in Arc::unwrap_or_clone(mem::take(&mut self.folded)) {
            match value {
                Some(value) => published.insert(key, value),
                None => published.remove(&key),
            };
        }
    }

    fn change(&self, key: &K) -> Option<&Option<V>> {
        let waiting = self.waiting.iter().find(|(own, _)| own == key);
        waiting.map(|(_, value)| value).or_else(|| self.folded.get(key))
    }
}

impl<K, V> Default for Staged<K, V> {
    fn default() -> Self {
        Self { published: Arc::default(), folded: Arc::default(), waiting: Vec::new() }
    }
}

impl<K: Hash + Eq, V> FromIterator<(K, V)> for Staged<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self { published: Arc::new(RwLock::new(pairs.into_iter().collect())), ..Self::default() }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    fn check(staged: &Staged<u32, u32>, plain: &BTreeMap<u32, u32>) {
        let mut pairs = staged.select(|key, value| Some((*key, *value)));
        pairs.sort_unstable();
        assert_eq!(pairs, Vec::from_iter(plain.clone()));
        assert!((0..53).all(|key| staged.get(&key) == plain.get(&key).copied()));
    }

    #[test]
    fn a_copy_reads_its_own_changes_and_others_read_them_only_once_they_are_published() {
        let (mut staged, mut plain) = (Staged::default(), BTreeMap::new());
        let (old, mut committed) = (staged.clone(), plain.clone());
        for step in 0..300_u32 {
            let (key, value) = (step * step % 53, (step % 5 > 0).then_some(step));
            let mut refused = staged.clone();
            (0..20).for_each(|key| refused.set(&key, Some(0)));
            staged.set(&key, value);
            match value {
                Some(value) => plain.insert(key, value),
                None => plain.remove(&key),
            };
            if step % 30 == 0 {
                staged.fold();
            }
            if step % 70 == 0 {
                staged.publish();
                committed = plain.clone();
            }
            check(&staged, &plain);
            check(&old, &committed);
        }
    }
}
