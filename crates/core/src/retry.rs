//! Idempotency keys: a repeated request has its effect once, and gets the first reply again.
//!
//! A reply may hold a new key's secret, so it is stored encrypted under the caller's own secret,
//! which the database does not have. The request is bound in as associated data, so a different
//! request under the same key cannot open it.

use std::time::Duration;

use fleetbook_model::refusal::Refusal;
use fleetbook_store::StoreError;
use serde::{Serialize, de::DeserializeOwned};
use sha2::{Digest, Sha256};

use crate::{Error, SealingKey, draft::Draft};

const KEPT_FOR: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Clone)]
pub(crate) struct Retry {
    slot: [u8; 32],
    seal: SealingKey,
    request: [u8; 32],
}

impl Retry {
    pub fn new(secret: &str, idempotency_key: &[u8], request: &[&[u8]]) -> Self {
        Self {
            slot: digest(&[b"slot", secret.as_bytes(), idempotency_key]),
            seal: digest(&[b"seal", secret.as_bytes(), idempotency_key]).into(),
            request: digest(request),
        }
    }

    pub fn once<T: Serialize + DeserializeOwned>(
        &self,
        draft: &mut Draft,
        command: impl FnOnce(&mut Draft) -> Result<T, Error>,
    ) -> Result<T, Error> {
        if let Some(stored) = draft.tx.reply(&self.slot)? {
            let reply =
                self.seal.open(&stored, &self.request).ok_or(Refusal::IdempotencyMismatch)?;
            return Ok(serde_json::from_slice(&reply).map_err(StoreError::damaged)?);
        }
        let result = command(draft)?;
        let reply = serde_json::to_vec(&result).expect("replies have only text keys");
        let stored = self.seal.seal(&reply, &self.request);
        draft.tx.reply_insert(&self.slot, draft.now + KEPT_FOR, stored);
        Ok(result)
    }
}

fn digest(parts: &[&[u8]]) -> [u8; 32] {
    let hash = |hash: Sha256, part: &&[u8]| {
        hash.chain_update((part.len() as u64).to_le_bytes()).chain_update(part)
    };
    parts.iter().fold(Sha256::new(), hash).finalize().into()
}
