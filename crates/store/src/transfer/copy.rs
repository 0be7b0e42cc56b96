//! Copies every table from one database to another, and checks what arrived.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::TransferError;
use crate::{
    StoreError,
    driver::{Connection, EachRow, Value},
    migrations,
};

/// These say who is running now, which does not carry over.
const OF_THE_MOMENT: [&str; 3] = ["commits", "cluster", "beacons"];
/// How many bytes of rows may wait to be sent.
const MAX_UNSENT: usize = 16 << 20;

/// What a database holds, table by table.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Contents {
    pub format: i64,
    pub tables: BTreeMap<String, Sum>,
}

/// Of rows in any order.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Sum {
    pub rows: u64,
    digest: u128,
}

impl Sum {
    /// Returns the row's size.
    fn add(&mut self, row: &[Value]) -> usize {
        let (mut hash, mut size) = (Sha256::new(), 0);
        for value in row {
            let (kind, bytes): (u8, &[u8]) = match value {
                Value::Null => (0, &[]),
                Value::Integer(number) => (1, &number.to_le_bytes()),
                Value::Text(text) => (2, text.as_bytes()),
                Value::Bytes(bytes) => (3, bytes),
            };
            hash = hash.chain_update([kind]).chain_update((bytes.len() as u64).to_le_bytes());
            hash.update(bytes);
            size += bytes.len();
        }
        let digest = u128::from_le_bytes(*hash.finalize().first_chunk().expect("it has 32"));
        *self = Self { rows: self.rows + 1, digest: self.digest.wrapping_add(digest) };
        size
    }
}

impl Contents {
    pub(super) fn of(connection: &mut dyn Connection, format: i64) -> Result<Self, StoreError> {
        let sums = tables(format).map(|table| {
            let mut sum = Sum::default();
            rows(connection, table, &mut |row| {
                sum.add(&row);
                Ok(())
            })?;
            Ok((table.to_owned(), sum))
        });
        Ok(Self { format, tables: sums.collect::<Result<_, StoreError>>()? })
    }

    pub fn rows(&self) -> u64 {
        self.tables.values().map(|sum| sum.rows).sum()
    }

    /// The first table that `other` does not have just as this has.
    pub(super) fn difference(&self, other: &Self) -> Option<String> {
        let differs = |(name, sum): &(&String, &Sum)| other.tables.get(*name) != Some(sum);
        self.tables.iter().find(differs).map(|(name, _)| name.clone())
    }
}

/// Both have `format`, and are in a transaction. What `to` held is dropped.
pub(super) fn copy(
    from: &mut dyn Connection,
    to: &mut dyn Connection,
    format: i64,
) -> Result<Contents, TransferError> {
    let mut sent = Contents { format, tables: BTreeMap::new() };
    for table in tables(format) {
        to.script(&format!("DELETE FROM {table}"))?;
        let (sum, mut insert) = (sent.tables.entry(table.to_owned()).or_default(), None);
        let mut unsent = 0;
        rows(from, table, &mut |row| {
            unsent += sum.add(&row);
            to.execute(insert.get_or_insert_with(|| insertion(table, row.len())), row)?;
            if unsent >= MAX_UNSENT {
                unsent = 0;
                to.flush()?;
            }
            Ok(())
        })?;
    }
    match Contents::of(to, format)?.difference(&sent) {
        Some(table) => Err(TransferError::Differs(table)),
        None => Ok(sent),
    }
}

fn tables(format: i64) -> impl Iterator<Item = &'static str> {
    migrations::tables(format).filter(|table| !OF_THE_MOMENT.contains(table))
}

// Statements are cached by their text for good, and a command makes a few dozen of these.
fn rows(connection: &mut dyn Connection, table: &str, each: EachRow) -> Result<(), StoreError> {
    connection.query(format!("SELECT * FROM {table}").leak(), &[], each)
}

fn insertion(table: &str, columns: usize) -> &'static str {
    let places = Vec::from_iter((1..=columns).map(|place| format!("?{place}")));
    format!("INSERT INTO {table} VALUES ({})", places.join(", ")).leak()
}
