//! Messages, and the inboxes that they wait in.

use std::collections::HashMap;

use fleetbook_model::{
    identity::AgentUuid,
    mail::{Inbox, Posted},
    time::Timestamp,
};

use crate::{
    StoreError, Tx,
    driver::Value::{self, Bytes, Integer, Null},
    transaction::{Row, json},
};

impl Tx<'_> {
    /// With `is_id_given`, a repeat of it can be found.
    pub fn message_insert(&mut self, posted: &Posted, is_id_given: bool) {
        let message = &posted.message;
        let sender = posted.sender.filter(|_| is_id_given);
        self.write(
            "INSERT INTO messages (number, at, given, record) VALUES (?1, ?2, ?3, ?4)",
            vec![
                Integer(message.number),
                Integer(message.sent_at.micros()),
                sender.map_or(Null, |sender| given(sender, &message.id)),
                json(posted),
            ],
        );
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

    /// Those of `numbers` that are stored, oldest first, until they fill `bytes`.
    pub fn messages(&mut self, numbers: &[i64], bytes: i64) -> Result<Vec<Posted>, StoreError> {
        let sql =
            "SELECT number, CAST(octet_length(record) AS BIGINT) FROM messages WHERE number = ?1";
        let keys = numbers.iter().copied().map(Integer);
        let mut sizes = self.query_any(sql, keys, |row| Ok((row.integer()?, row.integer()?)))?;
        sizes.sort_unstable();
        let fitting = sizes.into_iter().scan(bytes, |room, (number, size)| {
            (std::mem::replace(room, *room - size) > 0).then_some(Integer(number))
        });
        let sql = "SELECT record FROM messages WHERE number = ?1";
        let mut found: Vec<Posted> = self.query_any(sql, fitting, Row::json)?;
        found.sort_unstable_by_key(|it| it.message.number);
        Ok(found)
    }

    /// The number and the time of up to `limit` messages past `after`, oldest first, and whether each
    /// waits in an inbox or for an approval.
    pub fn message_ages(
        &mut self,
        after: i64,
        limit: usize,
    ) -> Result<Vec<(i64, Timestamp, bool)>, StoreError> {
        self.query(
            "SELECT number, at, (SELECT COUNT(*) FROM deliveries WHERE number = messages.number)
                + (SELECT COUNT(*) FROM approvals WHERE number = messages.number AND settled_at IS NULL)
                FROM messages WHERE number > ?1 ORDER BY number LIMIT ?2",
            vec![Integer(after), Integer(limit as i64)],
            |row| Ok((row.integer()?, Timestamp::from_micros(row.integer()?), row.integer()? > 0)),
        )
    }

    pub fn message_delete(&mut self, number: i64) {
        self.write("DELETE FROM messages WHERE number = ?1", vec![Integer(number)]);
    }

    pub fn delivery_set(&mut self, inbox: Inbox, number: i64, is_waiting: bool) {
        let sql = match is_waiting {
            true => "INSERT INTO deliveries (number, inbox) VALUES (?1, ?2)",
            false => "DELETE FROM deliveries WHERE number = ?1 AND inbox = ?2",
        };
        self.write(sql, vec![Integer(number), Bytes(name(&inbox).into())]);
    }

    /// The numbers in each inbox that has any, oldest first.
    pub fn inboxes(&mut self) -> Result<HashMap<Inbox, Vec<i64>>, StoreError> {
        let mut inboxes = HashMap::<_, Vec<_>>::new();
        self.query("SELECT inbox, number FROM deliveries ORDER BY number", Vec::new(), |row| {
            let inbox = match &*row.bytes()? {
                b"h" => Inbox::Human,
                b"w" => Inbox::Webhook,
                uuid => {
                    Inbox::Agent(AgentUuid(uuid.to_vec().try_into().map_err(StoreError::damaged)?))
                }
            };
            inboxes.entry(inbox).or_default().push(row.integer()?);
            Ok(())
        })?;
        Ok(inboxes)
    }
}

fn name(inbox: &Inbox) -> &[u8] {
    match inbox {
        Inbox::Human => b"h",
        Inbox::Webhook => b"w",
        Inbox::Agent(uuid) => uuid.0.as_bytes(),
    }
}

fn given(sender: Inbox, id: &str) -> Value {
    let sender = name(&sender);
    Bytes([&[sender.len() as u8], sender, id.as_bytes()].concat())
}
