//! Brings a database up to this version's format.

use std::collections::BTreeSet;

use crate::{
    StoreError, Tx,
    driver::{Connection, Value},
    transaction::Row,
};

/// A released migration never changes. The format is the number that have been run.
const MIGRATIONS: &[&str] = &[
    include_str!("../migrations/0001_roster.sql"),
    include_str!("../migrations/0002_library.sql"),
    include_str!("../migrations/0003_board.sql"),
    include_str!("../migrations/0004_gate.sql"),
    include_str!("../migrations/0005_calls.sql"),
    include_str!("../migrations/0006_tools.sql"),
    include_str!("../migrations/0007_flows.sql"),
    include_str!("../migrations/0008_missions.sql"),
    include_str!("../migrations/0009_sieves.sql"),
    include_str!("../migrations/0010_replicas.sql"),
    include_str!("../migrations/0011_deliveries.sql"),
    include_str!("../migrations/0012_postings.sql"),
];

pub(crate) const KNOWN: i64 = MIGRATIONS.len() as i64;

/// The tables that the migrations up to `format` make.
pub(crate) fn tables(format: i64) -> impl Iterator<Item = &'static str> {
    let lines = MIGRATIONS.iter().take(format as usize).flat_map(|script| script.lines());
    let made = lines.filter_map(|line| line.strip_prefix("CREATE TABLE ")?.split(' ').next());
    BTreeSet::from_iter(made).into_iter()
}

/// Runs what is missing up to the format `through`, all or nothing. Of servers that start together,
/// one does it while the others wait.
pub(crate) fn run(connection: &mut dyn Connection, through: i64) -> Result<(), StoreError> {
    if Tx::new(connection).format()? >= through {
        return Ok(());
    }
    while let Err(error) = connection.begin() {
        if !matches!(error, StoreError::Busy) {
            return Err(error);
        }
    }
    let result = upgrade(connection, through).and_then(|()| connection.commit());
    result.inspect_err(|_| connection.rollback())
}

/// As [`run`], within a transaction.
pub(crate) fn upgrade(connection: &mut dyn Connection, through: i64) -> Result<(), StoreError> {
    let found = Tx::new(connection).format()?;
    if found >= through {
        return Ok(());
    }
    connection.exclude_servers().map_err(|error| match error {
        StoreError::InUse => StoreError::OlderRunning { found, known: KNOWN },
        other => other,
    })?;
    connection.script("CREATE TABLE IF NOT EXISTS migrations (format INTEGER PRIMARY KEY)")?;
    for (format, script) in (1..=through).zip(MIGRATIONS).filter(|(format, _)| *format > found) {
        connection.script(script)?;
        connection
            .execute("INSERT INTO migrations (format) VALUES (?1)", vec![Value::Integer(format)])?;
    }
    Ok(())
}

impl Tx<'_> {
    /// It is 0 for a database that has never been used. Data in a newer format is refused.
    pub fn format(&mut self) -> Result<i64, StoreError> {
        if !self.has_table("migrations")? {
            return Ok(0);
        }
        let formats = self.query("SELECT format FROM migrations", Vec::new(), Row::integer)?;
        match formats.into_iter().max().unwrap_or(0) {
            found if found > KNOWN => Err(StoreError::TooNew { found, known: KNOWN }),
            found => Ok(found),
        }
    }
}

#[cfg(test)]
mod tests {
    use fleetbook_model::mail::Inbox;

    use super::*;
    use crate::{driver, testing::TestDatabase};

    #[test]
    fn d3_each_format_is_upgraded_to_the_next_with_its_rows() {
        let database = TestDatabase::default();
        let connection = &mut *driver::connect(&database.location()).unwrap();
        for format in 1..=KNOWN {
            run(connection, format).unwrap();
            let mut tx = Tx::new(connection);
            assert_eq!(tx.format().unwrap(), format);
            assert!(tables(format).all(|table| tx.has_table(table).unwrap()));
            let has_calls = tx.has_table("open_calls").unwrap();
            database.script(&format!("INSERT INTO last_seen VALUES ({format}, 0)"));
            if has_calls {
                database.script(&format!("INSERT INTO open_calls (number) VALUES ({format})"));
            }
        }
        assert_eq!(database.integers("SELECT COUNT(*) FROM last_seen"), [KNOWN]);
        assert_eq!(database.integers("SELECT owner FROM open_calls WHERE number < 10"), [0; 5]);
    }

    #[test]
    fn d3_mail_that_waited_in_format_10_still_does() {
        let database = TestDatabase::default();
        let connection = &mut *driver::connect(&database.location()).unwrap();
        run(connection, 10).unwrap();
        for (inbox, number) in [(b"w", 7), (b"h", 7), (b"h", 3)] {
            let values = vec![Value::Bytes(inbox.into()), Value::Integer(number)];
            connection.execute("INSERT INTO deliveries VALUES (?1, ?2, 1)", values).unwrap();
        }
        connection.flush().unwrap();
        run(connection, KNOWN).unwrap();
        let inboxes = Tx::new(connection).inboxes().unwrap();
        assert_eq!(inboxes, [(Inbox::Human, vec![3, 7]), (Inbox::Webhook, vec![7])].into());
    }
}
