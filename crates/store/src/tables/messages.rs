//! Messages, and the inboxes that they wait in.

use fleetbook_model::{
    identity::AgentUuid,
    mail::{Inbox, Posted},
    time::Timestamp,
};

use crate::{
    StoreError, Tx,
    driver::Value::{self, Bytes, Integer, Null, Text},
    transaction::{Row, json},
};

impl Tx<'_> {
    /// Stores a message and puts it in `inboxes`. With `is_id_given`, a repeat of it can be found.
    pub fn message_insert(&mut self, posted: &Posted, is_id_given: bool, inboxes: &[Inbox]) {
        let (message, record) = (&posted.message, json(posted));
        let size = if let Text(text) = &record { text.len() as i64 } else { 0 };
        let sender = posted.sender.filter(|_| is_id_given);
        self.write(
            "INSERT INTO messages (number, at, given, record) VALUES (?1, ?2, ?3, ?4)",
            vec![
                Integer(message.number),
                Integer(message.sent_at.micros()),
                sender.map_or(Null, |sender| given(sender, &message.id)),
                record,
            ],
        );
        for inbox in inboxes {
            self.write(
                "INSERT INTO deliveries (inbox, number, size) VALUES (?1, ?2, ?3)",
                vec![key(*inbox), Integer(message.number), Integer(size)],
            );
        }
    }

    pub fn message_update(&mut self, posted: &Posted) {
        let values = vec![Integer(posted.message.number), json(posted)];
        self.write("UPDATE messages SET record = ?2 WHERE number = ?1", values);
    }

    pub fn message(&mut self, number: i64) -> Result<Option<Posted>, StoreError> {
        let sql = "SELECT record FROM messages WHERE number = ?1";
        Ok(self.query(sql, vec![Integer(number)], Row::json)?.pop())
    }

    /// The highest number that a stored message has, or 0.
    pub fn message_last(&mut self) -> Result<i64, StoreError> {
        let sql = "SELECT number FROM messages ORDER BY number DESC LIMIT 1";
        Ok(self.query(sql, Vec::new(), Row::integer)?.pop().unwrap_or(0))
    }

    pub fn message_given(&mut self, sender: Inbox, id: &str) -> Result<Option<Posted>, StoreError> {
        let sql = "SELECT record FROM messages WHERE given = ?1";
        Ok(self.query(sql, vec![given(sender, id)], Row::json)?.pop())
    }

    /// Up to `limit` messages from before `cutoff` that wait in no inbox and for no approval.
    /// With `NOT IN`, PostgreSQL would take quadratic time once the inboxes outgrow its work memory.
    pub fn messages_spent(
        &mut self,
        cutoff: Timestamp,
        limit: i64,
    ) -> Result<Vec<i64>, StoreError> {
        let sql = "SELECT number FROM messages WHERE at >= ?1 ORDER BY number LIMIT 1";
        let young = self.query(sql, vec![Integer(cutoff.micros())], Row::integer)?.pop();
        let young = young.unwrap_or(i64::MAX);
        // No index leads from a message to its inboxes, so those are read only if a message is old.
        let sql = "SELECT number FROM messages ORDER BY number LIMIT 1";
        if self.query(sql, Vec::new(), Row::integer)?.pop().is_none_or(|first| first >= young) {
            return Ok(Vec::new());
        }
        self.query(
            "SELECT number FROM messages WHERE number < ?1
                EXCEPT SELECT number FROM deliveries WHERE number < ?1
                EXCEPT SELECT number FROM approvals WHERE settled_at IS NULL
                ORDER BY number LIMIT ?2",
            vec![Integer(young), Integer(limit)],
            Row::integer,
        )
    }

    pub fn message_delete(&mut self, number: i64) {
        self.write("DELETE FROM messages WHERE number = ?1", vec![Integer(number)]);
    }

    /// The numbers and sizes of up to `limit` messages in `inbox` past `after`, oldest first.
    pub fn deliveries(
        &mut self,
        inbox: Inbox,
        after: i64,
        limit: i64,
    ) -> Result<Vec<(i64, i64)>, StoreError> {
        self.query(
            "SELECT number, size FROM deliveries WHERE inbox = ?1 AND number > ?2 ORDER BY number LIMIT ?3",
            vec![key(inbox), Integer(after), Integer(limit)],
            |row| Ok((row.integer()?, row.integer()?)),
        )
    }

    /// The messages in `inbox` with numbers from `first` to `last`.
    pub fn delivered(
        &mut self,
        inbox: Inbox,
        first: i64,
        last: i64,
    ) -> Result<Vec<Posted>, StoreError> {
        self.query(
            "SELECT record FROM deliveries JOIN messages ON messages.number = deliveries.number
                WHERE inbox = ?1 AND deliveries.number BETWEEN ?2 AND ?3 ORDER BY deliveries.number",
            vec![key(inbox), Integer(first), Integer(last)],
            Row::json,
        )
    }

    pub fn delivery_delete(&mut self, inbox: Inbox, number: i64) {
        let sql = "DELETE FROM deliveries WHERE inbox = ?1 AND number = ?2";
        self.write(sql, vec![key(inbox), Integer(number)]);
    }

    pub fn inbox_clear(&mut self, inbox: Inbox) {
        self.write("DELETE FROM deliveries WHERE inbox = ?1", vec![key(inbox)]);
    }

    /// Puts what `from` holds in `to` as well, and counts what `to` did not have.
    pub fn inbox_copy(&mut self, from: Inbox, to: Inbox) -> Result<usize, StoreError> {
        let new = self.query(
            "SELECT number FROM deliveries WHERE inbox = ?1
                EXCEPT SELECT number FROM deliveries WHERE inbox = ?2",
            vec![key(from), key(to)],
            Row::integer,
        )?;
        self.write(
            "INSERT INTO deliveries (inbox, number, size) SELECT ?2, number, size FROM deliveries
                WHERE inbox = ?1 ON CONFLICT DO NOTHING",
            vec![key(from), key(to)],
        );
        Ok(new.len())
    }

    /// How many messages each inbox that has any holds.
    pub fn inbox_counts(&mut self) -> Result<Vec<(Inbox, usize)>, StoreError> {
        self.query("SELECT inbox, COUNT(*) FROM deliveries GROUP BY inbox", Vec::new(), |row| {
            let inbox = match &*row.bytes()? {
                b"h" => Inbox::Human,
                b"w" => Inbox::Webhook,
                uuid => {
                    Inbox::Agent(AgentUuid(uuid.to_vec().try_into().map_err(StoreError::damaged)?))
                }
            };
            Ok((inbox, row.integer()? as usize))
        })
    }
}

fn name(inbox: &Inbox) -> &[u8] {
    match inbox {
        Inbox::Human => b"h",
        Inbox::Webhook => b"w",
        Inbox::Agent(uuid) => uuid.0.as_bytes(),
    }
}

fn key(inbox: Inbox) -> Value {
    Bytes(name(&inbox).into())
}

fn given(sender: Inbox, id: &str) -> Value {
    let sender = name(&sender);
    Bytes([&[sender.len() as u8], sender, id.as_bytes()].concat())
}
