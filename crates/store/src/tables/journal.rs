//! The audit log.

use std::ops::{Range, RangeInclusive};

use fleetbook_model::{
    journal::{Head, Link},
    sieve::{self, Sieve},
    time::Timestamp,
};

use crate::{
    StoreError, Tx,
    driver::Value::{Bytes, Integer, Text},
    transaction::Row,
};

impl Tx<'_> {
    pub fn journal_append(&mut self, Link { head, text }: Link) {
        self.write(
            "INSERT INTO journal (number, digest, record) VALUES (?1, ?2, ?3)",
            vec![Integer(head.number), Bytes(head.digest.into()), Text(text)],
        );
    }

    pub fn journal_head(&mut self) -> Result<Head, StoreError> {
        let sql = "SELECT number, digest FROM journal ORDER BY number DESC LIMIT 1";
        Ok(self.query(sql, Vec::new(), head)?.pop().unwrap_or_default())
    }

    /// The numbers of the oldest entry and of the newest. With no entries, the range is empty.
    pub fn journal_span(&mut self) -> Result<RangeInclusive<i64>, StoreError> {
        let sql = "SELECT number FROM journal ORDER BY number LIMIT 1";
        let first = self.query(sql, Vec::new(), Row::integer)?.pop().unwrap_or(1);
        Ok(first..=self.journal_head()?.number)
    }

    /// Oldest first.
    pub fn journal(&mut self, numbers: RangeInclusive<i64>) -> Result<Vec<Link>, StoreError> {
        self.query(
            "SELECT number, digest, record FROM journal WHERE number BETWEEN ?1 AND ?2 ORDER BY number",
            vec![Integer(*numbers.start()), Integer(*numbers.end())],
            |row| Ok(Link { head: head(row)?, text: row.text()? }),
        )
    }

    pub fn journal_prune(&mut self, through: i64) {
        self.write("DELETE FROM journal WHERE number <= ?1", vec![Integer(through)]);
        self.write("DELETE FROM sieves WHERE block < ?1", vec![Integer(sieve::block_of(through))]);
    }

    pub fn sieve_insert(&mut self, block: i64, Sieve { earliest, latest, hashes }: &Sieve) {
        self.write(
            "INSERT INTO sieves (block, earliest, latest, hashes) VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO NOTHING",
            vec![Integer(block), Integer(earliest.micros()), Integer(latest.micros()), Bytes(hashes.clone())],
        );
    }

    pub fn sieves(&mut self, blocks: Range<i64>) -> Result<Vec<(i64, Sieve)>, StoreError> {
        let sql =
            "SELECT block, earliest, latest, hashes FROM sieves WHERE block >= ?1 AND block < ?2";
        self.query(sql, vec![Integer(blocks.start), Integer(blocks.end)], |row| {
            let (block, times) = (row.integer()?, [row.integer()?, row.integer()?]);
            let [earliest, latest] = times.map(Timestamp::from_micros);
            Ok((block, Sieve { earliest, latest, hashes: row.bytes()? }))
        })
    }

    /// The first block that has entries and no sieve.
    pub fn sieve_next(&mut self) -> Result<i64, StoreError> {
        let sql = "SELECT block + 1 FROM sieves ORDER BY block DESC LIMIT 1";
        let next = self.query(sql, Vec::new(), Row::integer)?.pop().unwrap_or(0);
        Ok(next.max(sieve::block_of(*self.journal_span()?.start())))
    }
}

/// A digest of the wrong length is left for a check of the chain to report.
fn head(row: &mut Row) -> Result<Head, StoreError> {
    Ok(Head { number: row.integer()?, digest: row.bytes()?.try_into().unwrap_or_default() })
}
