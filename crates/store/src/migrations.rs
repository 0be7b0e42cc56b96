//! Brings a database up to this version's format.

use crate::{
    StoreError, Tx,
    driver::{Connection, Value},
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
];

/// Runs what is missing, all or nothing. Data in a newer format is refused untouched.
pub(crate) fn run(connection: &mut dyn Connection) -> Result<(), StoreError> {
    connection.begin()?;
    let result = upgrade(connection).and_then(|()| connection.commit());
    result.inspect_err(|_| connection.rollback())
}

fn upgrade(connection: &mut dyn Connection) -> Result<(), StoreError> {
    connection.script("CREATE TABLE IF NOT EXISTS migrations (format INTEGER PRIMARY KEY)")?;
    let formats =
        Tx::new(connection)
            .query("SELECT format FROM migrations", Vec::new(), |row| row.integer())?;
    let (found, known) = (formats.into_iter().max().unwrap_or(0), MIGRATIONS.len() as i64);
    if found > known {
        return Err(StoreError::TooNew { found, known });
    }
    for (format, script) in (1..).zip(MIGRATIONS).filter(|(format, _)| *format > found) {
        connection.script(script)?;
        connection
            .execute("INSERT INTO migrations (format) VALUES (?1)", vec![Value::Integer(format)])?;
    }
    Ok(())
}
