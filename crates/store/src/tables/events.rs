//! The event log.

use std::ops::Range;

use fleetbook_model::{
    event::{Event, EventCursor, EventKind},
    identity::AgentNumber,
};

use crate::{
    StoreError, Tx,
    driver::Value::{Integer, Text},
    transaction::Row,
};

/// An event, with its JSON made once for the database and every watcher.
#[derive(Debug, Clone)]
pub struct LoggedEvent {
    pub cursor: EventCursor,
    pub kind: EventKind,
    /// The primary key of the row that changed.
    pub subject: String,
    pub body: String,
}

impl Tx<'_> {
    pub fn event_append(&mut self, event: &Event, subject: String) -> LoggedEvent {
        let Event { cursor, kind, .. } = *event;
        let body = serde_json::to_string(event).expect("events have only text keys");
        self.write(
            "INSERT INTO events (number, epoch, kind, subject, body) VALUES (?1, ?2, ?3, ?4, ?5)",
            vec![
                Integer(cursor.number),
                Integer(cursor.epoch.into()),
                Text(kind.to_string()),
                Text(subject.clone()),
                Text(body.clone()),
            ],
        );
        LoggedEvent { cursor, kind, subject, body }
    }

    /// The cursor of the last event, or the default cursor if there is none.
    pub fn event_head(&mut self) -> Result<EventCursor, StoreError> {
        let sql = "SELECT number, epoch FROM events ORDER BY number DESC LIMIT 1";
        Ok(self.query(sql, Vec::new(), cursor)?.pop().unwrap_or_default())
    }

    /// Up to `limit` events that follow `after`, or `None` if the log does not hold that cursor.
    pub fn events_after(
        &mut self,
        after: EventCursor,
        limit: i64,
    ) -> Result<Option<Vec<LoggedEvent>>, StoreError> {
        // The cursor's own event comes along, so that one statement both checks and reads.
        let sql = "SELECT number, epoch, kind, subject, body FROM events WHERE number >= ?1 ORDER BY number LIMIT ?2";
        let events = self.query(sql, vec![Integer(after.number), Integer(limit + 1)], |row| {
            Ok(LoggedEvent {
                cursor: cursor(row)?,
                kind: row.text()?.parse().map_err(StoreError::damaged)?,
                subject: row.text()?,
                body: row.text()?,
            })
        })?;
        let events = following(after, events, |event| event.cursor);
        Ok(events.map(|events| events.into_iter().take(limit as usize).collect()))
    }

    /// The events among `numbers` that are about one agent, newest first.
    pub fn events_about(
        &mut self,
        agent: AgentNumber,
        numbers: Range<i64>,
    ) -> Result<Vec<Event>, StoreError> {
        let sql = "SELECT body FROM events WHERE number >= ?2 AND number < ?3 AND subject = ?1 AND kind LIKE 'agent.%' ORDER BY number DESC";
        let values = vec![Text(agent.0.to_string()), Integer(numbers.start), Integer(numbers.end)];
        self.query(sql, values, Row::json)
    }

    /// Drops up to `limit` of the oldest events before `number`, and says if more are left.
    pub fn events_prune(&mut self, number: i64, limit: i64) -> Result<bool, StoreError> {
        let oldest = self.query(
            "SELECT number FROM events ORDER BY number LIMIT 1",
            Vec::new(),
            Row::integer,
        )?;
        let end = oldest.first().map_or(0, |oldest| number.min(oldest + limit));
        self.write("DELETE FROM events WHERE number < ?1", vec![Integer(end)]);
        Ok(!oldest.is_empty() && end < number)
    }
}

/// Of a log's `rows` from the number of `after` on, those that follow it, if it is in that log.
pub(super) fn following<T>(
    after: EventCursor,
    mut rows: Vec<T>,
    cursor: fn(&T) -> EventCursor,
) -> Option<Vec<T>> {
    let first = rows.first().map(cursor);
    if after == EventCursor::default() {
        return first.is_none_or(|first| first.number == 1).then_some(rows);
    }
    (first == Some(after)).then(|| rows.split_off(1))
}

pub(super) fn cursor(row: &mut Row) -> Result<EventCursor, StoreError> {
    Ok(EventCursor {
        number: row.integer()?,
        epoch: row.integer()?.try_into().map_err(StoreError::damaged)?,
    })
}
