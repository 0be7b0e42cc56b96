//! Tasks, their claims, and the edges that end at them.

use std::{collections::BTreeSet, sync::Arc};

use fleetbook_model::board::{Entry, TaskNumber};

use crate::{
    StoreError, Tx,
    driver::Value::Integer,
    transaction::{Row, json},
};

macro_rules! tasks {
    ($condition:literal) => {
        concat!(
            "SELECT number, record, (SELECT record FROM task_claims WHERE task = number), (SELECT record FROM task_edges WHERE task = number)
            FROM tasks ", $condition, " ORDER BY number"
        )
    };
}

impl Tx<'_> {
    /// What is added to an event's number to make a claim's fence. Only a restore changes it.
    pub fn fence_base(&mut self) -> Result<i64, StoreError> {
        self.counter("fence_base")
    }

    pub(crate) fn fence_base_set(&mut self, base: i64) {
        self.counter_set("fence_base", base);
    }

    pub fn tasks(&mut self) -> Result<Vec<Entry>, StoreError> {
        self.query(tasks!(""), Vec::new(), entry)
    }

    pub fn tasks_at(&mut self, numbers: &BTreeSet<i64>) -> Result<Vec<Entry>, StoreError> {
        self.query_any(tasks!("WHERE number = ?1"), numbers.iter().copied().map(Integer), entry)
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

fn entry(row: &mut Row) -> Result<Entry, StoreError> {
    Ok(Entry {
        number: TaskNumber(row.integer()?),
        task: row.json()?,
        holds: row.nullable(Row::json)?.unwrap_or_default(),
        links: row.nullable(Row::json)?.unwrap_or_default(),
    })
}
