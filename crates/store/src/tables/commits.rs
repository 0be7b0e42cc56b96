//! The log by which replicas follow each other.

use fleetbook_model::event::EventCursor;

use super::events::{cursor, following};
use crate::{
    StoreError, Tx,
    driver::Value::{Integer, Null, Text},
    transaction::Row,
};

pub struct Commit {
    pub cursor: EventCursor,
    pub record: Option<String>,
}

impl Tx<'_> {
    pub fn commit_append(&mut self, Commit { cursor, record }: Commit) {
        self.write(
            "INSERT INTO commits (number, epoch, record) VALUES (?1, ?2, ?3)",
            vec![Integer(cursor.number), Integer(cursor.epoch.into()), record.map_or(Null, Text)],
        );
    }

    pub fn commit_head(&mut self) -> Result<EventCursor, StoreError> {
        let sql = "SELECT number, epoch FROM commits ORDER BY number DESC LIMIT 1";
        Ok(self.query(sql, Vec::new(), cursor)?.pop().unwrap_or_default())
    }

    /// All that follow `after`, or `None` if the log does not hold that cursor.
    pub fn commits_after(&mut self, after: EventCursor) -> Result<Option<Vec<Commit>>, StoreError> {
        let sql = "SELECT number, epoch, CASE WHEN number > ?1 THEN record END FROM commits
            WHERE number >= ?1 ORDER BY number";
        let commits = self.query(sql, vec![Integer(after.number)], |row| {
            Ok(Commit { cursor: cursor(row)?, record: row.nullable(Row::text)? })
        })?;
        Ok(following(after, commits, |commit| commit.cursor))
    }

    pub fn commits_prune(&mut self, before: i64) {
        self.write("DELETE FROM commits WHERE number < ?1", vec![Integer(before)]);
    }
}
