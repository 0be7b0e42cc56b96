//! A secondary index that is cheap to copy.

use std::{borrow::Borrow, hash::Hash};

use imbl::{HashMap, OrdSet};

/// Leads from a key to an ordered set of values.
#[derive(Clone)]
pub(crate) struct Index<K: Hash + Eq + Clone, V: Ord + Clone>(HashMap<K, OrdSet<V>>);

impl<K: Hash + Eq + Clone, V: Ord + Clone> Default for Index<K, V> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<K: Hash + Eq + Clone, V: Ord + Clone> Index<K, V> {
    pub fn insert(&mut self, key: K, value: V) {
        self.0.entry(key).or_default().insert(value);
    }

    pub fn remove(&mut self, key: &K, value: &V) {
        let Some(values) = self.0.get_mut(key) else { return };
        values.remove(value);
        if values.is_empty() {
            self.0.remove(key);
        }
    }

    pub fn set<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<&OrdSet<V>>
    where
        K: Borrow<Q>,
    {
        self.0.get(key)
    }

    pub fn get(&self, key: &K) -> impl Iterator<Item = &V> + use<'_, K, V> {
        self.set(key).into_iter().flatten()
    }
}
