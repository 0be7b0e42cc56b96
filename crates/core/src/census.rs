//! Finds where a table's newest rows begin, without reading them all again each time.

use fleetbook_store::{Reader, tables::Numbered};

use crate::Error;

/// How many rows one read takes, so that it holds up no other.
const STRIDE: usize = 1000;

pub(crate) struct Census {
    table: Numbered,
    /// The last number of each whole stride of rows, oldest first.
    ends: Vec<i64>,
}

impl Census {
    pub fn new(table: Numbered) -> Self {
        Self { table, ends: Vec::new() }
    }

    /// The number of the row before the newest `kept`. Rows may be dropped from the old end
    /// meanwhile, since it only ever counts back from the new one.
    pub async fn before_newest(
        &mut self,
        reader: &Reader,
        kept: i64,
    ) -> Result<Option<i64>, Error> {
        let table = self.table;
        let tail = loop {
            let after = self.ends.last().copied().unwrap_or(0);
            let numbers = reader.read(move |tx| tx.numbers_after(table, after, STRIDE)).await?;
            let Some(&end) = numbers.get(STRIDE - 1) else { break numbers };
            self.ends.push(end);
        };
        let Some(back) = (kept as usize).checked_sub(tail.len()) else {
            return Ok(tail.into_iter().nth_back(kept as usize));
        };
        let Some(stride) = self.ends.len().checked_sub(back / STRIDE + 1) else { return Ok(None) };
        let end = self.ends[stride];
        self.ends.drain(..stride);
        Ok(reader.read(move |tx| tx.number_back(table, end, back % STRIDE)).await?)
    }
}
