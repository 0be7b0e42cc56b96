//! Keys, by the digest of their secret.

use fleetbook_model::{
    identity::KeyId,
    key::{Key, KeyDigest},
};

use crate::{
    StoreError, Tx,
    driver::Value::{Bytes, Text},
    transaction::{Row, json},
};

#[derive(Debug, Clone)]
pub struct StoredKey {
    pub key: Key,
    pub digest: KeyDigest,
}

impl Tx<'_> {
    pub fn keys(&mut self) -> Result<Vec<StoredKey>, StoreError> {
        self.query("SELECT record, digest FROM keys", Vec::new(), stored_key)
    }

    pub fn keys_of(&mut self, ids: &[KeyId]) -> Result<Vec<StoredKey>, StoreError> {
        let ids = ids.iter().map(|id| Text(id.to_string()));
        self.query_any("SELECT record, digest FROM keys WHERE id = ?1", ids, stored_key)
    }

    pub fn key_put(&mut self, StoredKey { key, digest }: &StoredKey) {
        self.write(
            "INSERT INTO keys (id, digest, record) VALUES (?1, ?2, ?3)
                ON CONFLICT (id) DO UPDATE SET record = excluded.record",
            vec![Text(key.id.to_string()), Bytes(digest.0.to_vec()), json(key)],
        );
    }

    pub fn key_delete(&mut self, id: KeyId) {
        self.write("DELETE FROM keys WHERE id = ?1", vec![Text(id.to_string())]);
    }
}

fn stored_key(row: &mut Row) -> Result<StoredKey, StoreError> {
    let key = row.json()?;
    let digest = row.bytes()?.try_into().map_err(|_| StoreError::damaged("expected a digest"))?;
    Ok(StoredKey { key, digest: KeyDigest(digest) })
}
