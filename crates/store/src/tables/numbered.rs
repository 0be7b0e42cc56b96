//! Counting rows in the tables that keep only their newest. Their numbers rise, with gaps.

use fleetbook_model::call::Call;

use crate::{StoreError, Tx, driver::Value::Integer, transaction::Row};

const CALLS_PRUNED: &str = "calls_pruned";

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

    /// Newest first, each with whether lists show it. A run's step is not shown, and is always below
    /// another call, so no other record is read.
    pub fn numbers_between(
        &mut self,
        table: Numbered,
        after: i64,
        before: i64,
        limit: usize,
    ) -> Result<Vec<(i64, bool)>, StoreError> {
        let values = vec![Integer(after), Integer(before), Integer(limit as i64)];
        match table {
            Numbered::Calls => self.query(
                "SELECT number, CASE WHEN root IS NOT NULL THEN record END FROM calls
                    WHERE number > ?1 AND number < ?2 ORDER BY number DESC LIMIT ?3",
                values,
                |row| {
                    let (number, call): (_, Option<Call>) =
                        (row.integer()?, row.nullable(Row::json)?);
                    Ok((number, call.is_none_or(|call| !call.is_step())))
                },
            ),
            Numbered::ToolCalls => self.query(
                "SELECT number FROM tool_calls
                    WHERE number > ?1 AND number < ?2 ORDER BY number DESC LIMIT ?3",
                values,
                |row| Ok((row.integer()?, true)),
            ),
        }
    }

    /// No row past this number has been dropped. Calls that were open may remain before it.
    pub fn pruned_through(&mut self, table: Numbered) -> Result<i64, StoreError> {
        match table {
            Numbered::Calls => self.counter(CALLS_PRUNED),
            Numbered::ToolCalls => {
                Ok(self.numbers_after(table, 0, 1)?.pop().map_or(0, |it| it - 1))
            }
        }
    }

    pub(super) fn calls_pruned_raise(&mut self, through: i64) -> Result<(), StoreError> {
        let earlier = self.counter(CALLS_PRUNED)?;
        self.counter_set(CALLS_PRUNED, earlier.max(through));
        Ok(())
    }

    pub fn number_last(&mut self, table: Numbered) -> Result<i64, StoreError> {
        Ok(self.number_back(table, i64::MAX, 0)?.unwrap_or(0))
    }
}
