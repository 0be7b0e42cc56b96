//! Single numbers, by name.

use crate::{
    StoreError, Tx,
    driver::Value::{Integer, Text},
    transaction::Row,
};

impl Tx<'_> {
    /// 0 until it is set.
    pub(super) fn counter(&mut self, name: &str) -> Result<i64, StoreError> {
        let sql = "SELECT value FROM counters WHERE name = ?1";
        Ok(self.query(sql, vec![Text(name.into())], Row::integer)?.pop().unwrap_or(0))
    }

    pub(super) fn counter_set(&mut self, name: &str, value: i64) {
        self.write(
            "INSERT INTO counters (name, value) VALUES (?1, ?2)
                ON CONFLICT (name) DO UPDATE SET value = excluded.value",
            vec![Text(name.into()), Integer(value)],
        );
    }
}
