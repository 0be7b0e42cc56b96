//! Replies that are kept so that a repeated request has its effect once.

use fleetbook_model::time::Timestamp;

use crate::{
    StoreError, Tx,
    driver::Value::{Bytes, Integer},
    transaction::Row,
};

impl Tx<'_> {
    pub fn reply(&mut self, slot: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        Ok(self
            .query(
                "SELECT sealed FROM replies WHERE slot = ?1",
                vec![Bytes(slot.to_vec())],
                Row::bytes,
            )?
            .pop())
    }

    pub fn reply_insert(&mut self, slot: &[u8], expires_at: Timestamp, sealed: Vec<u8>) {
        self.write(
            "INSERT INTO replies (slot, expires_at, sealed) VALUES (?1, ?2, ?3)",
            vec![Bytes(slot.to_vec()), Integer(expires_at.millis()), Bytes(sealed)],
        );
    }

    pub fn replies_prune(&mut self, now: Timestamp) {
        self.write("DELETE FROM replies WHERE expires_at <= ?1", vec![Integer(now.millis())]);
    }
}
