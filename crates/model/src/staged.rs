//! A persistent map for figures that nearly every command changes.
//!
//! A command works on a copy of the state, so each change to a plain persistent map would copy the
//! path to it. Here the last few wait in a list. They are folded in once the copy has replaced the
//! original, when most of each path belongs to it alone.

use std::hash::Hash;

use imbl::HashMap;

const MAX_WAITING: usize = 16;

#[derive(Debug, Clone)]
pub struct Staged<K, V> {
    folded: HashMap<K, V>,
    /// Each key is here once at most.
    waiting: Vec<(K, Option<V>)>,
}

impl<K: Hash + Eq + Clone, V: Copy> Staged<K, V> {
    pub fn get(&self, key: &K) -> Option<V> {
        match self.waiting.iter().find(|(own, _)| own == key) {
            Some((_, value)) => *value,
            None => self.folded.get(key).copied(),
        }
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

    pub fn iter(&self) -> impl Iterator<Item = (&K, V)> {
        let is_current = |key: &K| self.waiting.iter().all(|(own, _)| own != key);
        let folded = self.folded.iter().filter(move |(key, _)| is_current(key));
        let waiting = self.waiting.iter().filter_map(|(key, value)| Some((key, (*value)?)));
        folded.map(|(key, value)| (key, *value)).chain(waiting)
    }

    pub fn is_folded(&self) -> bool {
        self.waiting.is_empty()
    }

    /// Changes nothing that can be read.
    pub fn fold(&mut self) {
        for (key, value) in self.waiting.drain(..) {
            match value {
                Some(value) => self.folded.insert(key, value),
                None => self.folded.remove(&key),
            };
        }
    }
}

impl<K, V> Default for Staged<K, V> {
    fn default() -> Self {
        Self { folded: HashMap::default(), waiting: Vec::new() }
    }
}

impl<K: Hash + Eq + Clone, V: Copy> From<Vec<(K, V)>> for Staged<K, V> {
    fn from(pairs: Vec<(K, V)>) -> Self {
        Self { folded: pairs.into(), waiting: Vec::new() }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn it_reads_as_a_plain_map_does_and_so_do_its_earlier_copies() {
        let (mut staged, mut plain, mut copies) = (Staged::default(), BTreeMap::new(), Vec::new());
        for step in 0..300_u32 {
            let (key, value) = (step * step % 53, (step % 5 > 0).then_some(step));
            staged.set(&key, value);
            match value {
                Some(value) => plain.insert(key, value),
                None => plain.remove(&key),
            };
            if step % 70 == 0 {
                staged.fold();
            }
            copies.push((staged.clone(), plain.clone()));
        }
        for (staged, plain) in copies {
            let mut pairs = Vec::from_iter(staged.iter().map(|(key, value)| (*key, value)));
            pairs.sort_unstable();
            assert!((0..53).all(|key| staged.get(&key) == plain.get(&key).copied()));
            assert_eq!(pairs, Vec::from_iter(plain));
        }
    }
}
