//! The vault's rows. Only sealed secrets get this far.

use fleetbook_model::{identity::CredentialId, vault::HeldCredential};

use crate::{
    StoreError, Tx,
    driver::Value::{Bytes, Text},
    transaction::{Row, json},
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
        let sql = "SELECT name, origin, sealed FROM secrets WHERE name = ?1";
        Ok(self.query(sql, vec![Text(name.into())], sealed)?.pop())
    }

    pub fn secrets(&mut self) -> Result<Vec<SealedSecret>, StoreError> {
        self.query("SELECT name, origin, sealed FROM secrets", Vec::new(), sealed)
    }

    /// The secret must be named by the credential's id.
    pub fn credential_put(&mut self, credential: &HeldCredential, secret: SealedSecret) {
        self.secret_put(secret);
        self.write(
            "INSERT INTO credentials (id, record) VALUES (?1, ?2)
                ON CONFLICT (id) DO UPDATE SET record = excluded.record",
            vec![Text(credential.id.to_string()), json(credential)],
        );
    }

    pub fn credential_delete(&mut self, id: CredentialId) {
        self.secret_delete(&id.to_string());
        self.write("DELETE FROM credentials WHERE id = ?1", vec![Text(id.to_string())]);
    }

    pub fn credentials(&mut self) -> Result<Vec<(HeldCredential, SealedSecret)>, StoreError> {
        let sql = "SELECT record, name, origin, sealed FROM credentials JOIN secrets ON name = id";
        self.query(sql, Vec::new(), |row| Ok((row.json()?, sealed(row)?)))
    }
}

fn sealed(row: &mut Row) -> Result<SealedSecret, StoreError> {
    Ok(SealedSecret { name: row.text()?, origin: row.text()?, sealed: row.bytes()? })
}
