//! Copies the write-ahead log into the database on another thread.
//!
//! SQLite would have the commit that fills the log do that, and every writer wait for it. The log starts
//! again only once all of it is copied, so the writer still copies the little that comes last.

use std::{
    fs::File,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
    thread::{self, JoinHandle},
};

use rusqlite::{Connection, OpenFlags};

/// In pages, as are the next three. A long log (32 MB) lets a busy page be copied once instead of many times.
const DUE: i64 = 8000;
/// Past this, commits wait for the copy.
const MOST: i64 = 14_000;
/// What the writer can be left to copy.
const LITTLE: i64 = 200;
/// How much more is written before the next try, if a reader has kept the log from starting again.
const AGAIN: i64 = 1000;
const MAX_ROUNDS: usize = 5;

type Failure = Box<dyn std::error::Error>;

pub(super) struct Checkpoints {
    database: Arc<Database>,
    copying: Option<JoinHandle<()>>,
    /// The log's length after the last try, until it starts again.
    tried: i64,
}

struct Database {
    path: PathBuf,
    /// It is never closed, since that would drop every lock that this process has on the database.
    file: OnceLock<&'static File>,
}

impl Checkpoints {
    pub fn new(path: &Path) -> Self {
        let database = Arc::new(Database { path: path.to_owned(), file: OnceLock::new() });
        Self { database, copying: None, tried: 0 }
    }

    /// For after each commit on `connection`.
    pub fn keep_up(&mut self, connection: &Connection) -> Result<(), Failure> {
        let pages = checkpoint(connection, MEASURE)?;
        if pages < self.tried {
            self.tried = 0;
        }
        if let Some(copying) = self.copying.take_if(|it| it.is_finished() || pages >= MOST) {
            let _ = copying.join();
            self.tried = pages;
            checkpoint(connection, COPY)?;
        } else if self.copying.is_none() && pages >= DUE.max(self.tried + AGAIN) {
            let database = Arc::clone(&self.database);
            let copy = move || database.copy().unwrap_or_else(report);
            self.copying =
                Some(thread::Builder::new().name("store-copier".to_owned()).spawn(copy)?);
        }
        Ok(())
    }
}

impl Drop for Checkpoints {
    fn drop(&mut self) {
        let _ = self.copying.take().map(JoinHandle::join);
    }
}

impl Database {
    /// Each round takes what came during the last.
    fn copy(&self) -> Result<(), Failure> {
        let connection =
            Connection::open_with_flags(&self.path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        connection.execute_batch(super::PRAGMAS)?;
        if self.file.get().is_none() {
            let _ = self.file.set(Box::leak(Box::new(File::open(&self.path)?)));
        }
        for _ in 0..MAX_ROUNDS {
            let pages = checkpoint(&connection, COPY)?;
            // SQLite syncs the database only once it has caught up, which would leave all of that to the writer.
            self.file.get().into_iter().try_for_each(|file| file.sync_data())?;
            if checkpoint(&connection, MEASURE)? - pages < LITTLE {
                break;
            }
        }
        Ok(())
    }
}

const MEASURE: &str = "PRAGMA wal_checkpoint(NOOP)";
const COPY: &str = "PRAGMA wal_checkpoint(PASSIVE)";

/// Returns how many pages the log had when it began.
fn checkpoint(connection: &Connection, sql: &str) -> rusqlite::Result<i64> {
    connection.prepare_cached(sql)?.query_one([], |row| row.get(1))
}

/// Nothing is lost, since the log keeps what was not copied.
pub(super) fn report(error: Failure) {
    tracing::warn!(%error, "Could not copy the write-ahead log into the database");
}

#[cfg(test)]
mod tests {
    use super::{super::Sqlite, *};
    use crate::driver::Connection as _;

    #[test]
    fn the_log_stays_short_with_no_help_from_sqlite_and_nothing_is_lost() {
        const PAGE: i64 = 4096;
        let folder = tempfile::tempdir().unwrap();
        let [path, log] = ["test.db", "test.db-wal"].map(|it| folder.path().join(it));
        let mut sqlite = Sqlite::open(&path).unwrap();
        sqlite.script("PRAGMA wal_autocheckpoint = 0; CREATE TABLE a (b BLOB)").unwrap();
        // Each is about 500 pages.
        for _ in 0..40 {
            sqlite.begin().unwrap();
            sqlite.execute("INSERT INTO a VALUES (zeroblob(2000000))", Vec::new()).unwrap();
            sqlite.commit().unwrap();
            assert!((log.metadata().unwrap().len() as i64) < (MOST + 1000) * PAGE);
        }
        drop(sqlite);
        assert!(!log.exists());
        let sql = "SELECT sum(length(b)), (SELECT * FROM pragma_integrity_check) FROM a";
        let found = Connection::open(&path).unwrap().query_one(sql, [], |row| row.try_into());
        assert_eq!(found, Ok((80_000_000_i64, "ok".to_owned())));
    }
}
