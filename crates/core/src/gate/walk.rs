//! Going through the audit log by its index, and keeping that index up.

use std::{
    collections::HashSet,
    ops::{Range, RangeInclusive},
    sync::Arc,
};

use fleetbook_model::{
    journal::Link,
    sieve::{self, Sieve, Sought},
};
use fleetbook_store::StoreError;

use super::AuditOrder;
use crate::{Error, Fleet, upkeep::Job};

const SIEVES_AT_ONCE: i64 = 128;
/// In one tick, so that a long log with no index yet holds up nothing.
const INDEXED_AT_ONCE: usize = 8;

/// Reads a block at a time, so that other reads get their turn.
pub(crate) struct Walk<'a> {
    fleet: &'a Fleet,
    sought: Arc<Sought>,
    order: AuditOrder,
    left: Range<i64>,
    /// The blocks whose sieves have been read, and those of them that hold no match.
    sifted: (Range<i64>, HashSet<i64>),
    /// How many entries it has read.
    pub count: usize,
}

impl Fleet {
    /// Through those of `numbers` that the log holds.
    pub(crate) async fn audit_walk(
        &self,
        numbers: Range<i64>,
        sought: Sought,
        order: AuditOrder,
    ) -> Result<Walk<'_>, StoreError> {
        let (first, last) = self.0.reader.read(|tx| tx.journal_span()).await?.into_inner();
        Ok(Walk::new(self, numbers.start.max(first)..numbers.end.min(last + 1), sought, order))
    }
}

impl<'a> Walk<'a> {
    pub fn new(fleet: &'a Fleet, numbers: Range<i64>, sought: Sought, order: AuditOrder) -> Self {
        let sifted = (0..if sought.is_anything() { i64::MAX } else { 0 }, HashSet::new());
        Self { fleet, sought: sought.into(), order, left: numbers, sifted, count: 0 }
    }

    /// The numbers that are still to come.
    pub fn left(&self) -> Range<i64> {
        self.left.clone()
    }

    /// The entries of the next block that may match, in the walk's order.
    pub async fn next(&mut self) -> Result<Option<Vec<Link>>, StoreError> {
        while !self.left.is_empty() {
            let (block, numbers) = self.step();
            if self.is_ruled_out(block).await? {
                continue;
            }
            let mut links = self.fleet.0.reader.read(move |tx| tx.journal(numbers.clone())).await?;
            self.count += links.len();
            links.retain(|link| self.sought.may_be(link));
            if self.order == AuditOrder::NewestFirst {
                links.reverse();
            }
            return Ok(Some(links));
        }
        Ok(None)
    }

    fn step(&mut self) -> (i64, RangeInclusive<i64>) {
        let (left, is_forward) = (&mut self.left, self.order == AuditOrder::OldestFirst);
        let block = sieve::block_of(if is_forward { left.start } else { left.end - 1 });
        let (first, last) = sieve::numbers_in(block).into_inner();
        let numbers = first.max(left.start)..=last.min(left.end - 1);
        *left = if is_forward { last + 1..left.end } else { left.start..first };
        (block, numbers)
    }

    async fn is_ruled_out(&mut self, block: i64) -> Result<bool, StoreError> {
        if !self.sifted.0.contains(&block) {
            let first = block - block % SIEVES_AT_ONCE;
            let blocks = first..first + SIEVES_AT_ONCE;
            let wanted = blocks.clone();
            let sieves = self.fleet.0.reader.read(move |tx| tx.sieves(wanted.clone())).await?;
            let ruled_out = sieves.iter().filter(|(_, sieve)| !self.sought.may_be_in(sieve));
            self.sifted = (blocks, ruled_out.map(|(block, _)| *block).collect());
        }
        Ok(self.sifted.1.contains(&block))
    }
}

/// Makes a sieve for each block that has filled up.
pub(crate) struct Indexer {
    fleet: Fleet,
    next: Option<i64>,
}

impl Indexer {
    pub fn new(fleet: Fleet) -> Self {
        Self { fleet, next: None }
    }
}

impl Job for Indexer {
    async fn tick(&mut self) -> Result<(), Error> {
        let (reader, open) =
            (&self.fleet.0.reader, sieve::block_of(self.fleet.state().journal.number + 1));
        if self.next.unwrap_or(0) >= open {
            return Ok(());
        }
        let (first, mut sieves) = (reader.read(|tx| tx.sieve_next()).await?, Vec::new());
        for block in (first..open).take(INDEXED_AT_ONCE) {
            let links = reader.read(move |tx| tx.journal(sieve::numbers_in(block))).await?;
            sieves.push((block, Sieve::of(&links)));
        }
        let next = first + sieves.len() as i64;
        let store = self.fleet.maintain(move |draft| {
            sieves.iter().for_each(|(block, sieve)| draft.tx.sieve_insert(*block, sieve));
            Ok(())
        });
        store.await?;
        self.next = Some(next);
        Ok(())
    }
}
