//! The agents that wait in the library, and the skills.

use fleetbook_model::{card::HeldCard, library::Skill};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    StoreError, Tx,
    driver::Value::{Bytes, Text},
    transaction::{Row, json},
};

/// A kind of record that the library holds.
pub trait Shelved: Serialize + DeserializeOwned {
    const KIND: &'static str;
}

impl Shelved for HeldCard {
    const KIND: &'static str = "agent";
}

impl Shelved for Skill {
    const KIND: &'static str = "skill";
}

impl Tx<'_> {
    pub fn library<T: Shelved>(&mut self) -> Result<Vec<T>, StoreError> {
        self.query(
            "SELECT record FROM library WHERE kind = ?1",
            vec![Text(T::KIND.into())],
            Row::json,
        )
    }

    pub fn library_set<T: Shelved>(&mut self, id: &str, record: Option<&T>) {
        let (kind, id) = (Text(T::KIND.into()), Bytes(id.into()));
        match record {
            Some(record) => self.write(
                "INSERT INTO library (kind, id, record) VALUES (?1, ?2, ?3)
                    ON CONFLICT (kind, id) DO UPDATE SET record = excluded.record",
                vec![kind, id, json(record)],
            ),
            None => self.write("DELETE FROM library WHERE kind = ?1 AND id = ?2", vec![kind, id]),
        }
    }
}
