//! The audit log.

use std::ops::RangeInclusive;

use fleetbook_model::journal::{Head, Link};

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
    }
}

/// A digest of the wrong length is left for a check of the chain to report.
fn head(row: &mut Row) -> Result<Head, StoreError> {
    Ok(Head { number: row.integer()?, digest: row.bytes()?.try_into().unwrap_or_default() })
}
