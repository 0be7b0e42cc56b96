//! The vault's rows. Only sealed secrets get this far.

use crate::{
    StoreError, Tx,
    driver::Value::{Bytes, Text},
};

#[derive(Debug, Clone, PartialEq)]
pub struct SealedSecret {
    pub name: String,
    /// The only place that the secret may be sent to.
    pub origin: String,
    pub sealed: Vec<u8>,
}

impl Tx<'_> {
    pub fn secret_put(&mut self, SealedSecret { name, origin, sealed }: SealedSecret) {
        self.write(
            "INSERT INTO secrets (name, origin, sealed) VALUES (?1, ?2, ?3)
                ON CONFLICT (name) DO UPDATE SET origin = excluded.origin, sealed = excluded.sealed",
            vec![Text(name), Text(origin), Bytes(sealed)],
        );
    }

    pub fn secret_delete(&mut self, name: &str) {
        self.write("DELETE FROM secrets WHERE name = ?1", vec![Text(name.into())]);
    }

    pub fn secret(&mut self, name: &str) -> Result<Option<SealedSecret>, StoreError> {
        let sql = "SELECT origin, sealed FROM secrets WHERE name = ?1";
        let mut found = self.query(sql, vec![Text(name.into())], |row| {
            Ok(SealedSecret { name: name.into(), origin: row.text()?, sealed: row.bytes()? })
        })?;
        Ok(found.pop())
    }
}
