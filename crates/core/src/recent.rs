//! Numbered pages of the newest executions and tool calls, with their total.
//!
//! The rows' numbers are remembered from the first request on, so a later one reads only those that
//! are new, and the records of its own page.

use std::ops::Range;

use fleetbook_store::{Reader, tables::Numbered};
use tokio::sync::Mutex;

use crate::{Error, Fleet, Page, Window};

/// How many of the newest rows are counted.
pub const RECENT_ROWS: usize = 50_000;
/// One more tells whether there are others.
const WANTED: usize = RECENT_ROWS + 1;
/// How many rows one read takes, so that it holds up no other.
const STRIDE: usize = 1000;

/// Some places of a list, newest first.
pub struct Part<T> {
    pub items: Vec<T>,
    /// How many items the list has among the newest [`RECENT_ROWS`].
    pub total: usize,
    /// Whether there are older rows.
    pub is_partial: bool,
}

#[derive(Default)]
pub(crate) struct Recent {
    calls: Mutex<Known>,
    tool_calls: Mutex<Known>,
}

/// A row's number, and whether lists show it.
type Row = (i64, bool);

#[derive(Default)]
struct Known {
    /// A restore gives us another epoch, and may have taken rows back.
    epoch: u32,
    /// Newest first, with no row left out between them.
    rows: Vec<Row>,
}

impl Fleet {
    /// `list` must show every row of `table` that lists do.
    pub(crate) async fn recent_part<T, F: Future<Output = Result<Page<T>, Error>>>(
        &self,
        table: Numbered,
        places: Range<usize>,
        list: impl Fn(Window) -> F,
    ) -> Result<Part<T>, Error> {
        let mut known = match table {
            Numbered::Calls => self.0.recent.calls.lock().await,
            Numbered::ToolCalls => self.0.recent.tool_calls.lock().await,
        };
        let epoch = self.state().epoch;
        if known.epoch != epoch {
            *known = Known { epoch, rows: Vec::new() };
        }
        let older = known.refresh(&self.0.reader, table).await?;
        let (first, total, is_partial) = locate(known.rows.iter().chain(&older), places.start);
        drop(known);

        let (count, mut items) = (places.end.min(total).saturating_sub(places.start), Vec::new());
        let mut cursor = first.map(|number| (number + 1).to_string());
        while cursor.is_some() && items.len() < count {
            let page = list(Window { cursor, limit: count - items.len() }).await?;
            items.extend(page.items);
            cursor = page.next;
        }
        Ok(Part { items, total, is_partial })
    }
}

impl Known {
    /// Returns the rows that pruning has passed over. Those may go at any time, so are not kept.
    async fn refresh(&mut self, reader: &Reader, table: Numbered) -> Result<Vec<Row>, Error> {
        let newest = self.rows.first().map_or(0, |row| row.0);
        let new = rows_between(reader, table, newest, i64::MAX, WANTED).await?;
        let pruned = reader.read(move |tx| tx.pruned_through(table)).await?;
        self.advance(new, pruned);
        rows_between(reader, table, 0, pruned + 1, WANTED - self.rows.len()).await
    }

    fn advance(&mut self, new: Vec<Row>, pruned: i64) {
        self.rows.truncate(WANTED - new.len());
        self.rows.splice(..0, new);
        self.rows.truncate(self.rows.partition_point(|row| row.0 > pruned));
    }
}

/// The number of the row that lists show at `place`, how many they show, and whether there are more.
fn locate<'a>(
    mut rows: impl Iterator<Item = &'a Row> + Clone,
    place: usize,
) -> (Option<i64>, usize, bool) {
    let shown = rows.clone().take(RECENT_ROWS).filter(|row| row.1);
    (shown.clone().nth(place).map(|row| row.0), shown.count(), rows.nth(RECENT_ROWS).is_some())
}

/// The newest `limit`.
async fn rows_between(
    reader: &Reader,
    table: Numbered,
    after: i64,
    before: i64,
    limit: usize,
) -> Result<Vec<Row>, Error> {
    let mut rows: Vec<Row> = Vec::new();
    while rows.len() < limit {
        let (before, step) =
            (rows.last().map_or(before, |row| row.0), STRIDE.min(limit - rows.len()));
        let part = reader.read(move |tx| tx.numbers_between(table, after, before, step)).await?;
        rows.extend(&part);
        if part.len() < step {
            break;
        }
    }
    Ok(rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_newest_rows_are_counted_as_they_come_and_go() {
        let (mut known, mut last) = (Known::default(), 0);
        // Every tenth row is a step.
        for (newest, pruned, expected) in [
            (50_000, 0, (Some(49_998), 45_000, false)),
            (50_001, 0, (Some(49_999), 45_000, true)),
            (50_001, 1, (Some(49_999), 45_000, false)),
            (200_005, 1, (Some(200_004), 45_000, true)),
            (200_006, 200_001, (Some(200_005), 5, false)),
            (200_006, 200_005, (None, 1, false)),
        ] {
            let new = (last..newest).rev().take(WANTED).map(|it| (it + 1, (it + 1) % 10 != 0));
            known.advance(new.collect(), pruned);
            last = newest;
            assert_eq!(locate(known.rows.iter(), 1), expected, "{newest} {pruned}");
        }
    }
}
