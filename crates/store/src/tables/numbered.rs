//! Counting rows in the tables that keep only their newest. Their numbers rise, with gaps.

use crate::{StoreError, Tx, driver::Value::Integer, transaction::Row};

#[derive(Clone, Copy)]
pub enum Numbered {
    Calls,
    ToolCalls,
}

macro_rules! numbers {
    ($table:expr, $rest:literal) => {
        match $table {
            Numbered::Calls => concat!("SELECT number FROM calls ", $rest),
            Numbered::ToolCalls => concat!("SELECT number FROM tool_calls ", $rest),
        }
    };
}

impl Tx<'_> {
    /// Oldest first.
    pub fn numbers_after(
        &mut self,
        table: Numbered,
        after: i64,
        limit: usize,
    ) -> Result<Vec<i64>, StoreError> {
        let sql = numbers!(table, "WHERE number > ?1 ORDER BY number LIMIT ?2");
        self.query(sql, vec![Integer(after), Integer(limit as i64)], Row::integer)
    }

    /// The number `rows` before the last one up to `through`. It reads that many rows.
    pub fn number_back(
        &mut self,
        table: Numbered,
        through: i64,
        rows: usize,
    ) -> Result<Option<i64>, StoreError> {
        let sql = numbers!(table, "WHERE number <= ?1 ORDER BY number DESC LIMIT 1 OFFSET ?2");
        Ok(self.query(sql, vec![Integer(through), Integer(rows as i64)], Row::integer)?.pop())
    }

    pub fn number_last(&mut self, table: Numbered) -> Result<i64, StoreError> {
        Ok(self.number_back(table, i64::MAX, 0)?.unwrap_or(0))
    }
}
