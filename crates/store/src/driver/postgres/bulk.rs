//! Turns many statements of one plain kind into one, which takes an array for each value.
//!
//! PostgreSQL spends far more on starting a statement than on a row.

use std::{
    collections::{HashMap, HashSet},
    sync::LazyLock,
};

use regex::Regex;

use crate::driver::Value;

static INSERT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^INSERT INTO (\w+)(?: \((\w+)[\w, ]*\))?\s+(VALUES \(([?0-9, ]+)\))([^?]*)$")
        .expect("it is valid")
});
static DELETE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^DELETE FROM (\w+) WHERE \w+ = (\?1)$").expect("it is valid"));

/// A statement that touches one table, and whose rows do not depend on each other.
#[derive(Clone, Copy)]
pub struct Plain {
    table: &'static str,
    /// What goes before and after its values.
    around: [&'static str; 2],
    is_delete: bool,
    /// One statement may not update a row twice, so no two of its rows may have one first value.
    is_upsert: bool,
}

/// Statements of one text, in order.
pub struct Batch {
    pub sql: &'static str,
    pub rows: Vec<Vec<Value>>,
    firsts: HashSet<Value>,
}

/// The statements that wait to be sent.
#[derive(Default)]
pub struct Queue {
    batches: Vec<Batch>,
    count: usize,
    /// For each table, the last batch that names it.
    last: HashMap<&'static str, usize>,
    kinds: HashMap<&'static str, Option<Plain>>,
}

impl Plain {
    pub fn of(sql: &'static str) -> Option<Self> {
        let around = |values: regex::Match| [&sql[..values.start()], &sql[values.end()..]];
        if let Some(found) = DELETE.captures(sql) {
            let (table, around) = (found.get(1)?.as_str(), around(found.get(2)?));
            return Some(Self { table, around, is_delete: true, is_upsert: false });
        }
        let found = INSERT.captures(sql)?;
        let is_in_order =
            (1..).zip(found[4].split(", ")).all(|(place, it)| it == format!("?{place}"));
        let is_upsert = found[5].contains("DO UPDATE");
        let is_keyed = found[5]
            .split(['(', ',', ')'])
            .nth(1)
            .is_some_and(|key| found.get(2).is_some_and(|first| first.as_str() == key));
        let (table, around) = (found.get(1)?.as_str(), around(found.get(3)?));
        (is_in_order && (is_keyed || !is_upsert)).then_some(Self {
            table,
            around,
            is_delete: false,
            is_upsert,
        })
    }

    /// `types` are the names of its values' types.
    pub fn in_bulk<'a>(self, types: impl Iterator<Item = &'a str>) -> String {
        let arrays = (1..).zip(types).map(|(place, name)| format!("${place}::{name}[]"));
        let (arrays, [before, after]) = (Vec::from_iter(arrays).join(", "), self.around);
        let source = if self.is_delete { "ANY" } else { "SELECT * FROM unnest" };
        format!("{before}{source}({arrays}){after}")
    }
}

impl Queue {
    /// A plain statement moves up to the last batch of its table, if that is of its kind.
    pub fn push(&mut self, sql: &'static str, values: Vec<Value>) {
        self.count += 1;
        let plain = *self.kinds.entry(sql).or_insert_with(|| Plain::of(sql));
        let first = plain.filter(|it| it.is_upsert).map(|_| values[0].clone());
        let open =
            plain.and_then(|it| self.last.get(it.table)).map(|place| &mut self.batches[*place]);
        if let Some(batch) = open.filter(|batch| batch.sql == sql)
            && first.clone().is_none_or(|first| batch.firsts.insert(first))
        {
            return batch.rows.push(values);
        }
        let place = self.batches.len();
        match plain {
            Some(plain) => _ = self.last.insert(plain.table, place),
            None => {
                let words = sql.split(|it: char| !it.is_alphanumeric() && it != '_');
                words.for_each(|word| _ = self.last.remove(word));
            }
        }
        self.batches.push(Batch { sql, rows: vec![values], firsts: first.into_iter().collect() });
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn take(&mut self) -> Vec<Batch> {
        self.count = 0;
        self.last.clear();
        std::mem::take(&mut self.batches)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ADD: &str = "INSERT INTO a (id, x) VALUES (?1, ?2)";
    const LOG: &str = "INSERT INTO b (id) VALUES (?1)";
    const PUT: &str =
        "INSERT INTO c (id, x) VALUES (?1, ?2) ON CONFLICT (id) DO UPDATE SET x = excluded.x";
    const DROP: &str = "DELETE FROM a WHERE id = ?1";
    const COPY: &str = "INSERT INTO b (id) SELECT id FROM a WHERE id = ?1";

    #[test]
    fn statements_are_joined_only_where_their_order_cannot_matter() {
        let check = |statements: &[(&'static str, i64)], expected: &[(&str, usize)]| {
            let mut queue = Queue::default();
            statements.iter().for_each(|(sql, id)| queue.push(sql, vec![Value::Integer(*id)]));
            assert_eq!(
                Vec::from_iter(queue.take().iter().map(|it| (it.sql, it.rows.len()))),
                expected
            );
        };
        check(&[(ADD, 1), (LOG, 1), (ADD, 2), (LOG, 2)], &[(ADD, 2), (LOG, 2)]);
        check(&[(ADD, 1), (DROP, 2), (DROP, 1), (ADD, 2)], &[(ADD, 1), (DROP, 2), (ADD, 1)]);
        check(
            &[(ADD, 1), (COPY, 2), (COPY, 2), (ADD, 2)],
            &[(ADD, 1), (COPY, 1), (COPY, 1), (ADD, 1)],
        );
        check(&[(PUT, 1), (PUT, 2), (PUT, 1), (PUT, 2)], &[(PUT, 2), (PUT, 2)]);
    }

    #[test]
    fn only_plain_statements_have_a_bulk_form() {
        let bulk = |sql, types: &[&str]| Some(Plain::of(sql)?.in_bulk(types.iter().copied()));
        assert_eq!(bulk(DROP, &["int8"]).unwrap(), "DELETE FROM a WHERE id = ANY($1::int8[])");
        assert_eq!(
            bulk(PUT, &["int8", "text"]).unwrap(),
            "INSERT INTO c (id, x) SELECT * FROM unnest($1::int8[], $2::text[]) ON CONFLICT (id) DO UPDATE SET x = excluded.x"
        );
        for other in [
            "INSERT INTO a (id, x) VALUES (?2, ?1)",
            "INSERT INTO a (id, x) VALUES ('one', ?1)",
            "INSERT INTO c (id, x) VALUES (?1, ?2) ON CONFLICT (x) DO UPDATE SET id = excluded.id",
        ] {
            assert_eq!(bulk(other, &[]), None);
        }
    }
}
