//! SQLite, in WAL mode, with every commit synced.

mod checkpoints;

use std::{
    fs::{File, TryLockError},
    io,
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use rusqlite::{
    ErrorCode, OpenFlags, ToSql, params_from_iter,
    types::{Assign, ValueRef},
};

use self::checkpoints::Checkpoints;
use super::{Connection, EachRow, Sharing, Value};
use crate::StoreError;

/// SQLite's own checkpoint is only for a transaction that outruns [`Checkpoints`].
const PRAGMAS: &str = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
    PRAGMA wal_autocheckpoint = 16000; PRAGMA journal_size_limit = 67108864;";
/// It is set by a connection's first write. A reader's cache is emptied by each commit, and what a start
/// loads is not read again, so neither gains by more than SQLite's usual 2 MB.
const WRITERS_CACHE: &str = "PRAGMA cache_size = -12000";

pub struct Sqlite {
    /// It is dropped first, so that the connection is the last to close, and takes the log away.
    checkpoints: Option<Checkpoints>,
    connection: rusqlite::Connection,
    /// `None` for a backup, which no server uses.
    path: Option<PathBuf>,
    lock: Option<Lock>,
    has_written: bool,
}

impl Sqlite {
    pub fn open(path: &Path) -> Result<Self, StoreError> {
        // SQLite would let every user read a new file, and gives its logs the same mode. If it cannot
        // be made, opening it says why.
        let _ = File::options().write(true).create_new(true).mode(0o600).open(path);
        let connection = rusqlite::Connection::open(path).map_err(classify)?;
        connection.busy_timeout(Duration::from_secs(5)).map_err(classify)?;
        connection.execute_batch(PRAGMAS).map_err(classify)?;
        // Where WAL cannot be had, SQLite keeps another mode without an error.
        let mode =
            connection.pragma_query_value(None, "journal_mode", |row| row.get::<_, String>(0));
        if mode.map_err(classify)? != "wal" {
            return Err(StoreError::unreachable(io::Error::other("its file system cannot do WAL")));
        }
        connection.set_prepared_statement_cache_capacity(256);
        // A link to it must lead to the same lock.
        let path = path.canonicalize().map_err(StoreError::unreachable)?;
        Ok(Self {
            checkpoints: Some(Checkpoints::new(&path)),
            connection,
            path: Some(path),
            lock: None,
            has_written: false,
        })
    }

    /// One file, with no log beside it. Whoever writes it syncs it.
    pub fn open_backup(path: &Path, writes: bool) -> Result<Self, StoreError> {
        let flags = if writes {
            OpenFlags::SQLITE_OPEN_READ_WRITE
        } else {
            OpenFlags::SQLITE_OPEN_READ_ONLY
        };
        let connection = rusqlite::Connection::open_with_flags(path, flags).map_err(classify)?;
        if writes {
            let pragmas = "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF";
            connection.execute_batch(pragmas).map_err(classify)?;
        }
        Ok(Self { checkpoints: None, connection, path: None, lock: None, has_written: false })
    }
}

struct Lock(File);

/// Closing it is not enough: a program that is just being started holds a copy of each open file.
impl Drop for Lock {
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

/// Locks a file beside the database. The system lets go of it however the process ends.
fn lock(database: &Path) -> Result<Lock, StoreError> {
    let file =
        File::create(database.with_added_extension("lock")).map_err(StoreError::unreachable)?;
    match file.try_lock() {
        Ok(()) => Ok(Lock(file)),
        Err(TryLockError::WouldBlock) => Err(StoreError::InUse),
        Err(TryLockError::Error(error)) => Err(StoreError::unreachable(error)),
    }
}

impl Connection for Sqlite {
    fn is_postgres(&self) -> bool {
        false
    }

    fn claim(&mut self, sharing: Sharing) -> Result<(), StoreError> {
        if sharing == Sharing::Sole && self.lock.is_none() {
            self.lock = self.path.as_deref().map(lock).transpose()?;
        }
        Ok(())
    }

    fn exclude_servers(&mut self) -> Result<(), StoreError> {
        self.path.iter().filter(|_| self.lock.is_none()).try_for_each(|path| lock(path).map(drop))
    }

    fn begin_reading(&mut self) -> Result<(), StoreError> {
        self.execute("BEGIN", Vec::new())
    }

    fn begin(&mut self) -> Result<(), StoreError> {
        if !self.has_written {
            self.script(WRITERS_CACHE)?;
            self.has_written = true;
        }
        self.execute("BEGIN IMMEDIATE", Vec::new())
    }

    fn execute(&mut self, sql: &'static str, values: Vec<Value>) -> Result<(), StoreError> {
        let mut statement = self.connection.prepare_cached(sql).map_err(classify)?;
        statement.execute(params_from_iter(&values)).map(drop).map_err(classify)
    }

    fn flush(&mut self) -> Result<(), StoreError> {
        Ok(())
    }

    fn query(
        &mut self,
        sql: &'static str,
        values: &[Value],
        each: EachRow,
    ) -> Result<(), StoreError> {
        let mut statement = self.connection.prepare_cached(sql).map_err(classify)?;
        let columns = statement.column_count();
        let mut rows = statement.query(params_from_iter(values)).map_err(classify)?;
        while let Some(row) = rows.next().map_err(classify)? {
            let values = (0..columns).map(|index| value(row.get_ref_unwrap(index)));
            each(values.collect::<Result<_, _>>()?)?;
        }
        Ok(())
    }

    fn script(&mut self, sql: &str) -> Result<(), StoreError> {
        self.connection.execute_batch(sql).map_err(classify)
    }

    fn commit(&mut self) -> Result<(), StoreError> {
        self.execute("COMMIT", Vec::new())?;
        if let Some(checkpoints) = &mut self.checkpoints {
            checkpoints.keep_up(&self.connection).unwrap_or_else(checkpoints::report);
        }
        Ok(())
    }

    fn rollback(&mut self) {
        // After some failures, such as a full disk, SQLite has rolled back by itself.
        if !self.connection.is_autocommit()
            && let Err(error) = self.connection.execute_batch("ROLLBACK")
        {
            tracing::error!(%error, "Could not roll back");
        }
    }
}

impl ToSql for Value {
    fn to_sql(&self, target: Assign) -> rusqlite::Result<()> {
        match self {
            Self::Null => target.assign_null(),
            Self::Integer(number) => number.to_sql(target),
            Self::Text(text) => text.to_sql(target),
            Self::Bytes(bytes) => bytes.to_sql(target),
        }
    }
}

fn value(stored: ValueRef) -> Result<Value, StoreError> {
    Ok(match stored {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => Value::Integer(number),
        ValueRef::Blob(bytes) => Value::Bytes(bytes.to_vec()),
        other => Value::Text(other.as_str().map_err(StoreError::damaged)?.to_owned()),
    })
}

fn classify(error: rusqlite::Error) -> StoreError {
    match error.sqlite_error_code() {
        Some(
            ErrorCode::DatabaseBusy
            | ErrorCode::CannotOpen
            | ErrorCode::DiskFull
            | ErrorCode::SystemIoFailure
            | ErrorCode::ReadOnly
            | ErrorCode::OutOfMemory,
        ) => StoreError::unreachable(error),
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => StoreError::damaged(error),
        _ => StoreError::Statement(Arc::new(error)),
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    /// Killing a process cannot show that a commit survives power loss; these settings do.
    #[test]
    fn d1_commits_are_synced_on_a_version_without_the_wal_reset_race() {
        let folder = tempfile::tempdir().unwrap();
        let sqlite = Sqlite::open(&folder.path().join("test.db")).unwrap();
        let synchronous =
            sqlite.connection.pragma_query_value(None, "synchronous", |row| row.get(0));
        let journal = sqlite.connection.pragma_query_value(None, "journal_mode", |row| row.get(0));
        assert_eq!((synchronous, journal), (Ok(2), Ok("wal".to_owned())));
        assert!(rusqlite::version_number() >= 3_051_003, "{}", rusqlite::version());
    }

    #[test]
    fn d2_a_full_disk_is_blamed_on_no_statement() {
        let folder = tempfile::tempdir().unwrap();
        let mut sqlite = Sqlite::open(&folder.path().join("test.db")).unwrap();
        sqlite.script("CREATE TABLE a (b BLOB); PRAGMA max_page_count = 4").unwrap();
        let mut insert = || sqlite.execute("INSERT INTO a VALUES (zeroblob(99999))", Vec::new());
        assert!(matches!(insert(), Err(StoreError::Unreachable(_))));
    }

    #[test]
    fn a_database_is_its_owners_alone_and_has_one_lock_under_any_name() {
        let folder = tempfile::tempdir().unwrap();
        let [path, log, link] = ["test.db", "test.db-wal", "link"].map(|it| folder.path().join(it));
        let mut first = Sqlite::open(&path).unwrap();
        first.claim(Sharing::Sole).unwrap();
        first.script("CREATE TABLE a (b BLOB)").unwrap();
        for file in [&path, &log] {
            assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        }
        symlink(&path, &link).unwrap();
        assert!(matches!(
            Sqlite::open(&link).unwrap().claim(Sharing::Sole),
            Err(StoreError::InUse)
        ));
    }
}
