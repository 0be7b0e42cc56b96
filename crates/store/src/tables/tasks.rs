//! Tasks, their claims, and the edges that end at them.

use std::{ops::RangeInclusive, sync::Arc};

use fleetbook_model::board::{Entry, TaskNumber};

use super::numbered::bounds;
use crate::{
    StoreError, Tx,
    driver::Value::Integer,
    transaction::{Row, json},
};

impl Tx<'_> {
    pub fn tasks(
        &mut self,
        ranges: impl IntoIterator<Item = RangeInclusive<i64>>,
    ) -> Result<Vec<Entry>, StoreError> {
        let sql = "SELECT number, tasks.record, task_claims.record, task_edges.record FROM tasks
            LEFT JOIN task_claims ON task_claims.task = number LEFT JOIN task_edges ON task_edges.task = number
            WHERE number BETWEEN ?1 AND ?2 ORDER BY number";
        self.query_each(sql, &bounds(ranges), |row| {
            Ok(Entry {
                number: TaskNumber(row.integer()?),
                task: row.json()?,
                holds: row.nullable(Row::json)?.unwrap_or_default(),
                links: row.nullable(Row::json)?.unwrap_or_default(),
            })
        })
    }

    /// Stores the parts of `new` that are not `old`'s.
    pub fn task_put(&mut self, old: Option<&Entry>, new: &Entry) {
        let number = || Integer(new.number.0);
        if old.is_none_or(|old| !Arc::ptr_eq(&old.task, &new.task)) {
            self.write(
                "INSERT INTO tasks (number, record) VALUES (?1, ?2) ON CONFLICT (number) DO UPDATE SET record = excluded.record",
                vec![number(), json(&new.task)],
            );
        }
        if old.map_or(&[][..], |old| &old.holds) != &*new.holds {
            self.write(
                "INSERT INTO task_claims (task, record) VALUES (?1, ?2) ON CONFLICT (task) DO UPDATE SET record = excluded.record",
                vec![number(), json(&new.holds)],
            );
        }
        if old.map_or(&[][..], |old| &old.links) != &*new.links {
            self.write(
                "INSERT INTO task_edges (task, record) VALUES (?1, ?2) ON CONFLICT (task) DO UPDATE SET record = excluded.record",
                vec![number(), json(&new.links)],
            );
        }
    }
}
