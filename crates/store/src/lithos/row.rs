//! A row of a table whose columns vary with its age, and whose types SQLite does not enforce.

use fleetbook_model::{
    Word,
    board::{EdgeType, TaskId, TaskStatus, TaskType},
    identity::AgentId,
    notes::Operation,
    time::Timestamp,
};
use rusqlite::types::ValueRef;
use serde::de::DeserializeOwned;

pub struct Row<'a> {
    columns: &'a [String],
    /// One for each column, and then the `rowid`.
    cells: &'a rusqlite::Row<'a>,
    /// The faults that were read past.
    pub slips: Vec<String>,
}

impl<'a> Row<'a> {
    pub fn new(columns: &'a [String], cells: &'a rusqlite::Row<'a>) -> Self {
        Self { columns, cells, slips: Vec::new() }
    }

    /// What to find it by.
    pub fn name(&self) -> String {
        let number: i64 = self.cells.get(self.columns.len()).unwrap_or_default();
        match self.cell("id").as_str() {
            Ok(id) => format!("row {number} (id {id:?})"),
            Err(_) => format!("row {number}"),
        }
    }

    pub fn required<T: FromText>(&self, column: &str) -> Result<T, String> {
        self.optional(column)?.ok_or_else(|| format!("`{column}` has no value"))
    }

    pub fn optional<T: FromText>(&self, column: &str) -> Result<Option<T>, String> {
        let value = match self.cell(column) {
            ValueRef::Null => return Ok(None),
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
                str::from_utf8(bytes).map_err(|_| "it is not UTF-8".into()).and_then(T::from_text)
            }
            ValueRef::Integer(_) | ValueRef::Real(_) => Err("it is a number, not text".into()),
        };
        value.map(Some).map_err(|cause| format!("`{column}`: {cause}"))
    }

    pub fn number(&self, column: &str) -> Result<f64, String> {
        let number = self.cell(column).as_f64().ok().filter(|number| number.is_finite());
        number.ok_or_else(|| format!("`{column}` is not a finite number"))
    }

    /// What cannot be read counts as unset, as it does in Lithos.
    pub fn json<T: DeserializeOwned>(&mut self, column: &str) -> Option<T> {
        let text = self.optional::<String>(column).transpose()?;
        let value = text.and_then(|text| match &*text {
            "" => Ok(None),
            text => serde_json::from_str(text).map_err(|cause| format!("`{column}`: {cause}")),
        });
        value.map_err(|cause| self.slips.push(format!("{cause}; it counts as empty"))).ok()?
    }

    fn cell(&self, column: &str) -> ValueRef<'_> {
        let index = self.columns.iter().position(|name| name == column);
        index.map_or(ValueRef::Null, |index| self.cells.get_ref_unwrap(index))
    }
}

pub trait FromText: Sized {
    fn from_text(text: &str) -> Result<Self, String>;
}

macro_rules! from_text {
    ($($type:ty),+ => $read:expr) => {$(
        impl FromText for $type {
            fn from_text(text: &str) -> Result<Self, String> {
                $read(text)
            }
        }
    )+};
}

from_text!(String, AgentId, TaskId => |text| Ok(Self::from(text)));
from_text!(TaskStatus, TaskType, EdgeType, Operation =>
    |text| Self::from_word(text).map_err(|cause| cause.to_string()));
from_text!(Timestamp =>
    |text| Self::from_iso(text).ok_or_else(|| format!("{text:?} is not an ISO 8601 time")));
