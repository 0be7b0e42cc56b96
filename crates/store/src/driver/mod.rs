//! One blocking connection, to either database.
//!
//! A connection lives on the thread that uses it, so a statement on SQLite is a function call.
//! Placeholders are written `?1`, `?2`, and values are integers, text, bytes or null.

mod postgres;
mod sqlite;

use std::{fmt, path::PathBuf};

use fleetbook_model::cluster::ReplicaId;

pub(crate) use self::sqlite::Sqlite;
use crate::StoreError;

/// Where the data is.
#[derive(Clone)]
pub enum Location {
    Sqlite(PathBuf),
    /// A `postgres://` URL, which may hold a password.
    Postgres(String),
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sqlite(path) => path.display().fmt(formatter),
            Self::Postgres(_) => formatter.write_str("the PostgreSQL database"),
        }
    }
}

impl Location {
    /// The same place, for connections that others can tell are those of `replica`.
    pub fn used_by(&self, replica: ReplicaId) -> Self {
        match self {
            Self::Sqlite(_) => self.clone(),
            Self::Postgres(url) => {
                let separator = if url.contains('?') { '&' } else { '?' };
                Self::Postgres(format!("{url}{separator}application_name={}", label(replica)))
            }
        }
    }
}

pub(crate) fn label(replica: ReplicaId) -> String {
    format!("fleetbook-{replica}")
}

/// Whether a writer keeps other writers from opening the database.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Sharing {
    Sole,
    Shared,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Value {
    Null,
    Integer(i64),
    Text(String),
    Bytes(Vec<u8>),
}

pub(crate) type EachRow<'a> = &'a mut dyn FnMut(Vec<Value>) -> Result<(), StoreError>;

pub(crate) trait Connection {
    fn is_postgres(&self) -> bool;

    /// Says, for as long as this lives, that a server is using the database.
    fn claim(&mut self, sharing: Sharing) -> Result<(), StoreError>;

    /// Keeps servers out until the transaction ends, and fails if another is running.
    fn exclude_servers(&mut self) -> Result<(), StoreError>;

    /// Starts a transaction that only reads, sees one moment, and waits for no writer.
    fn begin_reading(&mut self) -> Result<(), StoreError>;

    /// Starts a transaction that no other writer runs beside.
    fn begin(&mut self) -> Result<(), StoreError>;

    /// Runs a statement now or later, but in order. Its failure may surface in any later call.
    fn execute(&mut self, sql: &'static str, values: Vec<Value>) -> Result<(), StoreError>;

    /// Waits for every statement so far.
    fn flush(&mut self) -> Result<(), StoreError>;

    fn query(
        &mut self,
        sql: &'static str,
        values: &[Value],
        each: EachRow,
    ) -> Result<(), StoreError>;

    /// The rows for each of `keys`, of a query whose one condition is `= ?1`.
    fn query_any(
        &mut self,
        sql: &'static str,
        keys: &[Value],
        each: EachRow,
    ) -> Result<(), StoreError> {
        keys.chunks(1).try_for_each(|key| self.query(sql, key, each))
    }

    /// Runs several statements that are written with SQLite's type names, for as long as they take.
    fn script(&mut self, sql: &str) -> Result<(), StoreError>;

    fn commit(&mut self) -> Result<(), StoreError>;

    fn rollback(&mut self);
}

pub(crate) fn connect(location: &Location) -> Result<Box<dyn Connection>, StoreError> {
    Ok(match location {
        Location::Sqlite(path) => Box::new(Sqlite::open(path)?),
        Location::Postgres(url) => Box::new(postgres::Postgres::connect(url)?),
    })
}
