//! The keys in memory.

use std::{ops::Bound, sync::Arc};

use fleetbook_model::{
    identity::{AgentId, KeyId},
    key::{Key, KeyDigest},
    time::Timestamp,
};
use fleetbook_store::tables::StoredKey;
use imbl::{HashMap, OrdMap};

use crate::index::Index;

#[derive(Clone, Default)]
pub(crate) struct Keyring {
    /// Ids begin with the time, so this is the order in which keys were made.
    by_id: OrdMap<KeyId, Arc<StoredKey>>,
    by_digest: HashMap<KeyDigest, Arc<StoredKey>>,
    by_agent: Index<AgentId, KeyId>,
    by_parent: Index<KeyId, KeyId>,
    /// Those that the identity provider vouched for, and how many they are.
    by_subject: Index<String, KeyId>,
    vouched_count: usize,
}

impl Keyring {
    pub fn get(&self, id: KeyId) -> Option<&Arc<StoredKey>> {
        self.by_id.get(&id)
    }

    pub fn find(&self, digest: KeyDigest) -> Option<&Arc<StoredKey>> {
        self.by_digest.get(&digest)
    }

    pub fn after(&self, id: Option<KeyId>) -> impl Iterator<Item = &Key> {
        let start = id.map_or(Bound::Unbounded, Bound::Excluded);
        self.by_id.range((start, Bound::Unbounded)).map(|(_, stored)| &stored.key)
    }

    pub fn of_agent(&self, agent: &AgentId) -> Vec<KeyId> {
        self.by_agent.get(agent).copied().collect()
    }

    pub fn agent_has_key(&self, agent: &AgentId, now: Timestamp) -> bool {
        self.by_agent
            .get(agent)
            .filter_map(|id| self.get(*id))
            .any(|stored| stored.key.is_live(now))
    }

    /// Oldest first.
    pub fn of_subject(&self, subject: &str) -> impl Iterator<Item = &Key> {
        self.by_subject
            .set(subject)
            .into_iter()
            .flatten()
            .filter_map(|id| Some(&self.get(*id)?.key))
    }

    pub fn vouched_count(&self) -> usize {
        self.vouched_count
    }

    pub fn children(&self, parent: KeyId) -> Vec<KeyId> {
        self.by_parent.get(&parent).copied().collect()
    }

    pub fn child_count(&self, parent: KeyId) -> usize {
        self.by_parent.set(&parent).map_or(0, |children| children.len())
    }

    pub fn put(&mut self, stored: StoredKey) {
        let stored = Arc::new(stored);
        let key = &stored.key;
        self.remove(key.id);
        self.by_digest.insert(stored.digest, Arc::clone(&stored));
        key.agent.iter().for_each(|agent| self.by_agent.insert(agent.id.clone(), key.id));
        key.parent.iter().for_each(|parent| self.by_parent.insert(*parent, key.id));
        if let Some(identity) = &key.identity {
            self.by_subject.insert(identity.subject.clone(), key.id);
            self.vouched_count += 1;
        }
        self.by_id.insert(key.id, stored);
    }

    pub fn remove(&mut self, id: KeyId) {
        let Some(stored) = self.by_id.remove(&id) else { return };
        self.by_digest.remove(&stored.digest);
        stored.key.agent.iter().for_each(|agent| self.by_agent.remove(&agent.id, &id));
        stored.key.parent.iter().for_each(|parent| self.by_parent.remove(parent, &id));
        if let Some(identity) = &stored.key.identity {
            self.by_subject.remove(&identity.subject, &id);
            self.vouched_count -= 1;
        }
    }
}
