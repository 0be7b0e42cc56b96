//! Who was shown which note.

use fleetbook_model::{
    identity::AgentId,
    notes::{Access, AccessFilter},
    time::Timestamp,
};

use crate::{
    StoreError, Tx,
    driver::Value::{Bytes, Integer, Text},
    transaction::Row,
};

impl Tx<'_> {
    pub fn access_insert(
        &mut self,
        Access { agent_id, doc_id, operation, timestamp, .. }: &Access,
    ) {
        self.write(
            "INSERT INTO note_accesses (number, at, note, agent, operation)
                VALUES ((SELECT COALESCE(MAX(number), 0) + 1 FROM note_accesses), ?1, ?2, ?3, ?4)",
            vec![
                Integer(timestamp.micros()),
                Bytes(doc_id.as_bytes().into()),
                Bytes(agent_id.as_bytes().into()),
                Text(operation.to_string()),
            ],
        );
    }

    /// Newest first, from before a microsecond and a row.
    pub fn accesses(
        &mut self,
        filter: &AccessFilter,
        before: (i64, i64),
        limit: i64,
    ) -> Result<Vec<Access>, StoreError> {
        macro_rules! select {
            ($condition:literal) => {
                concat!(
                    "SELECT number, agent, note, operation, at FROM note_accesses WHERE at > ?1 ",
                    "AND (at, number) < (?3, ?4) ",
                    $condition,
                    " ORDER BY at DESC, number DESC LIMIT ?2"
                )
            };
        }
        let sql = match (&filter.agent_id, &filter.doc_id) {
            (Some(_), Some(_)) => select!("AND agent = ?5 AND note = ?6"),
            (Some(_), None) => select!("AND agent = ?5"),
            (None, Some(_)) => select!("AND note = ?5"),
            (None, None) => select!(""),
        };
        let mut values = vec![Integer(filter.after.map_or(-1, Timestamp::micros)), Integer(limit)];
        values.extend([before.0, before.1].map(Integer));
        values.extend(
            filter
                .agent_id
                .as_deref()
                .into_iter()
                .chain(filter.doc_id.as_deref())
                .map(|id| Bytes(id.into())),
        );
        self.query(sql, values, |row| {
            Ok(Access {
                id: row.integer()?,
                agent_id: row.id()?.as_str().into(),
                doc_id: row.id()?,
                operation: row.text()?.parse().map_err(StoreError::damaged)?,
                timestamp: Timestamp::from_micros(row.integer()?),
            })
        })
    }

    /// Drops all but the last `kept`.
    pub fn accesses_prune(&mut self, kept: i64) {
        // With only an upper bound, PostgreSQL would read the whole table.
        self.write(
            "DELETE FROM note_accesses
                WHERE number BETWEEN (SELECT MIN(number) FROM note_accesses)
                    AND (SELECT MAX(number) FROM note_accesses) - ?1",
            vec![Integer(kept)],
        );
    }

    pub fn read_count(&mut self, note: &str) -> Result<i64, StoreError> {
        let sql = "SELECT COUNT(*) FROM note_accesses WHERE note = ?1 AND operation = 'read'";
        Ok(self.query(sql, vec![Bytes(note.into())], Row::integer)?.pop().unwrap_or(0))
    }

    pub fn accesses_reattribute(&mut self, from: &AgentId, to: &AgentId) {
        let ids = vec![Bytes(from.as_bytes().into()), Bytes(to.as_bytes().into())];
        self.write("UPDATE note_accesses SET agent = ?2 WHERE agent = ?1", ids);
    }
}
