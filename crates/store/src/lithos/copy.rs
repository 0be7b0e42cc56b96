//! A private copy of another program's database.
//!
//! Even a read-only connection creates files beside a database in WAL mode, and cannot roll back
//! the journal that a crash has left. A copy has neither trouble, and locks nobody out.

use std::{
    error::Error,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use rusqlite::Connection;
use tempfile::TempDir;

use super::{LithosError, row::Row};

/// What follows a database's name in the names of the files that hold its content.
const SUFFIXES: [&str; 3] = ["", "-wal", "-journal"];
const COPY_NAME: &str = "copy.db";
const ATTEMPTS: usize = 5;

pub struct Database<'a> {
    file: &'a Path,
    warnings: &'a mut Vec<String>,
    connection: Connection,
    _folder: TempDir,
}

impl<'a> Database<'a> {
    /// `landmark` is a table that every version of this database has.
    pub fn open(
        file: &'a Path,
        landmark: &str,
        warnings: &'a mut Vec<String>,
    ) -> Result<Self, LithosError> {
        let folder = steady_copy(file).map_err(|cause| failure(file, cause))?;
        let connection =
            Connection::open(folder.path().join(COPY_NAME)).map_err(|it| failure(file, it))?;
        let database = Self { file, warnings, connection, _folder: folder };
        if database.columns(landmark)?.is_empty() {
            return Err(failure(file, format!("it has no table `{landmark}`, as Lithos's has")));
        }
        Ok(database)
    }

    /// None, if there is no such table.
    pub fn columns(&self, table: &str) -> Result<Vec<String>, LithosError> {
        let sql = "SELECT name FROM pragma_table_info(?1)";
        let names = (self.connection.prepare(sql))
            .and_then(|mut query| query.query_map([table], |row| row.get(0))?.collect());
        names.map_err(|cause| failure(self.file, cause))
    }

    /// Every row, in the order of writing. A table that a later version added has none.
    pub fn rows<T>(
        &mut self,
        table: &str,
        read: fn(&mut Row) -> Result<T, String>,
    ) -> Result<Vec<T>, LithosError> {
        let (columns, mut items) = (self.columns(table)?, Vec::new());
        if columns.is_empty() {
            return Ok(items);
        }
        let file = self.file;
        let unreadable = |cause| failure(file, format!("table `{table}`: {cause}"));
        let sql = format!("SELECT *, rowid FROM {table} ORDER BY rowid");
        let mut query = self.connection.prepare(&sql).map_err(unreadable)?;
        let mut rows = query.query([]).map_err(unreadable)?;
        while let Some(cells) = rows.next().map_err(unreadable)? {
            let mut row = Row::new(&columns, cells);
            let item = read(&mut row);
            let at_row = |cause| failure(file, format!("table `{table}`, {}: {cause}", row.name()));
            self.warnings.extend(row.slips.iter().map(|slip| at_row(slip.clone()).to_string()));
            items.push(item.map_err(at_row)?);
        }
        Ok(items)
    }
}

fn failure(file: &Path, cause: impl ToString) -> LithosError {
    LithosError { file: file.to_owned(), cause: cause.to_string() }
}

/// A copy counts only if nothing was written while it was made.
fn steady_copy(file: &Path) -> Result<TempDir, Box<dyn Error>> {
    let real = file.canonicalize()?;
    let stamps = || {
        SUFFIXES.map(|suffix| {
            let metadata = fs::metadata(suffixed(&real, suffix)).ok()?;
            Some((metadata.len(), metadata.modified().ok()))
        })
    };
    for _ in 0..ATTEMPTS {
        let (folder, before) = (TempDir::new()?, stamps());
        let mut present = SUFFIXES.iter().zip(before).filter(|(_, stamp)| stamp.is_some());
        let copied = present.try_for_each(|(suffix, _)| {
            let mut copy = File::create(suffixed(&folder.path().join(COPY_NAME), suffix))?;
            io::copy(&mut File::open(suffixed(&real, suffix))?, &mut copy).map(drop)
        });
        if stamps() == before {
            copied.map_err(|cause| format!("cannot copy it to a temporary folder: {cause}"))?;
            return Ok(folder);
        }
    }
    Err("it keeps changing; stop Lithos first".into())
}

fn suffixed(file: &Path, suffix: &str) -> PathBuf {
    let mut name = file.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
