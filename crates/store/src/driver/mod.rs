//! One blocking connection, to either database.
//!
//! A connection lives on the thread that uses it, so a statement on SQLite is a function call.
//! Placeholders are written `?1`, `?2`, and values are integers, text, bytes or null.

mod postgres;
mod sqlite;

use std::{fmt, path::PathBuf};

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

/// Whether a writer keeps other writers from opening the database.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Sharing {
    Sole,
    Shared,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Value {
    Null,
    Integer(i64),
    Text(String),
    Bytes(Vec<u8>),
}

pub(crate) type EachRow<'a> = &'a mut dyn FnMut(Vec<Value>) -> Result<(), StoreError>;

pub(crate) trait Connection {
    /// Starts a transaction that no other writer runs beside.
    fn begin(&mut self) -> Result<(), StoreError>;

    /// Runs a statement now or later, but in order. Its failure may surface in any later call.
    fn execute(&mut self, sql: &'static str, values: Vec<Value>) -> Result<(), StoreError>;

    /// Waits for every statement so far.
    fn flush(&mut self) -> Result<(), StoreError>;

    fn query(
        &mut self,
        sql: &'static str,
        values: Vec<Value>,
        each: EachRow,
    ) -> Result<(), StoreError>;

    /// Runs several statements that are written with SQLite's type names.
    fn script(&mut self, sql: &str) -> Result<(), StoreError>;

    fn commit(&mut self) -> Result<(), StoreError>;

    fn rollback(&mut self);
}

pub(crate) fn connect(
    location: &Location,
    sharing: Sharing,
) -> Result<Box<dyn Connection>, StoreError> {
    Ok(match location {
        Location::Sqlite(path) => Box::new(sqlite::Sqlite::open(path, sharing)?),
        Location::Postgres(url) => Box::new(postgres::Postgres::connect(url, sharing)?),
    })
}
