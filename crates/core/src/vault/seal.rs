//! Tells whether a master key is the one that a database is under.

use fleetbook_store::{Location, Reader, StoreError, Tx, tables::SealedSecret};

use crate::SealingKey;

/// The name of an empty secret that is there only to be opened.
const PROOF: &str = "master_key_proof";

/// What a database has under its master key. With no proof, any of its secrets stands in.
pub struct Seal(Vec<SealedSecret>);

impl Seal {
    /// It changes nothing, and refuses a database that a server could not use.
    pub async fn of(database: Location) -> Result<Self, StoreError> {
        let reader = Reader::open(database).await?;
        let seal = reader.read(|tx| tx.privileges_check().and_then(|()| Self::read(tx))).await;
        reader.close().await;
        seal
    }

    pub fn read(tx: &mut Tx) -> Result<Self, StoreError> {
        if !tx.has_table("secrets")? {
            return Ok(Self(Vec::new()));
        }
        tx.secret(PROOF)?.map_or_else(|| tx.secrets(), |proof| Ok(vec![proof])).map(Self)
    }

    /// Whether no key has been used on it yet.
    pub fn is_blank(&self) -> bool {
        self.0.is_empty()
    }

    pub fn fits(&self, key: &SealingKey) -> bool {
        self.is_blank() || self.0.iter().any(|secret| key.secret_open(secret).is_some())
    }

    pub(crate) fn is_proof_of(&self, key: &SealingKey) -> bool {
        self.0.first().is_some_and(|secret| secret.name == PROOF) && self.fits(key)
    }

    pub(crate) fn write(tx: &mut Tx, key: &SealingKey) {
        tx.secret_put(key.secret_seal(PROOF, String::new(), &[]));
    }
}
