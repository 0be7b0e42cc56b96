//! What a command sees of the database.

use std::vec;

use serde::{Serialize, de::DeserializeOwned};

use crate::{
    StoreError,
    driver::{Connection, EachRow, Value},
};

/// A command's access to the database.
///
/// Its writes are held back until it succeeds, so a refused command leaves nothing behind and
/// needs no savepoint. Its queries see every earlier command's writes, but not its own.
pub struct Tx<'a> {
    connection: &'a mut dyn Connection,
    writes: Vec<(&'static str, Vec<Value>)>,
    pub(crate) has_spilled: bool,
}

impl<'a> Tx<'a> {
    pub(crate) fn new(connection: &'a mut dyn Connection) -> Self {
        Self { connection, writes: Vec::new(), has_spilled: false }
    }

    pub(crate) fn write(&mut self, sql: &'static str, values: Vec<Value>) {
        self.writes.push((sql, values));
    }

    /// Drops the command's writes so far.
    pub fn discard(&mut self) {
        assert!(!self.has_spilled, "spilled writes go only with the whole transaction");
        self.writes.clear();
    }

    /// Hands the writes so far to the database, for a command with too many to hold. If it is
    /// refused after this, that is a fault, and the transaction is rolled back.
    pub fn spill(&mut self) -> Result<(), StoreError> {
        self.has_spilled = true;
        self.writes.drain(..).try_for_each(|(sql, values)| self.connection.execute(sql, values))
    }

    pub(crate) fn is_postgres(&self) -> bool {
        self.connection.is_postgres()
    }

    pub(crate) fn query<T>(
        &mut self,
        sql: &'static str,
        values: Vec<Value>,
        read: impl FnMut(&mut Row) -> Result<T, StoreError>,
    ) -> Result<Vec<T>, StoreError> {
        gather(|each| self.connection.query(sql, &values, each), read)
    }

    /// As [`Connection::query_any`].
    pub(crate) fn query_any<T>(
        &mut self,
        sql: &'static str,
        keys: impl IntoIterator<Item = Value>,
        read: impl FnMut(&mut Row) -> Result<T, StoreError>,
    ) -> Result<Vec<T>, StoreError> {
        gather(|each| self.connection.query_any(sql, &Vec::from_iter(keys), each), read)
    }
}

fn gather<T>(
    query: impl FnOnce(EachRow) -> Result<(), StoreError>,
    mut read: impl FnMut(&mut Row) -> Result<T, StoreError>,
) -> Result<Vec<T>, StoreError> {
    let mut items = Vec::new();
    query(&mut |row| {
        items.push(read(&mut Row(row.into_iter()))?);
        Ok(())
    })?;
    Ok(items)
}

/// A row, read column by column from the left.
pub(crate) struct Row(vec::IntoIter<Value>);

impl Row {
    pub fn integer(&mut self) -> Result<i64, StoreError> {
        match self.0.next() {
            Some(Value::Integer(number)) => Ok(number),
            _ => Err(StoreError::damaged("expected an integer")),
        }
    }

    pub fn text(&mut self) -> Result<String, StoreError> {
        match self.0.next() {
            Some(Value::Text(text)) => Ok(text),
            _ => Err(StoreError::damaged("expected text")),
        }
    }

    pub fn bytes(&mut self) -> Result<Vec<u8>, StoreError> {
        match self.0.next() {
            Some(Value::Bytes(bytes)) => Ok(bytes),
            _ => Err(StoreError::damaged("expected bytes")),
        }
    }

    /// Text that is stored as bytes, since it may hold a zero.
    pub fn id(&mut self) -> Result<String, StoreError> {
        String::from_utf8(self.bytes()?).map_err(StoreError::damaged)
    }

    pub fn json<T: DeserializeOwned>(&mut self) -> Result<T, StoreError> {
        serde_json::from_str(&self.text()?).map_err(StoreError::damaged)
    }

    pub fn nullable<T>(
        &mut self,
        read: fn(&mut Self) -> Result<T, StoreError>,
    ) -> Result<Option<T>, StoreError> {
        if self.0.as_slice().first() == Some(&Value::Null) {
            self.0.next();
            return Ok(None);
        }
        read(self).map(Some)
    }
}

pub(crate) fn json(record: &impl Serialize) -> Value {
    Value::Text(serde_json::to_string(record).expect("records have only text keys"))
}
