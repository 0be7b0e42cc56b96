//! Room on SQLite's disk that is kept for revocations.
//!
//! It is a file beside the database, since freeing pages inside the database would itself need room
//! in the log. Only the writer's thread shrinks it, and grows it again before any other command
//! runs, so ordinary writes never get what it gave up.

use std::{
    fs::File,
    io::{self, Read, Write},
    os::unix::fs::OpenOptionsExt,
    path::PathBuf,
};

use rusqlite::ErrorCode;

use crate::{Location, StoreError};

const SIZE: u64 = 4 << 20;
/// What is given up first. It is small, since another program may take whatever is free.
const PIECE: u64 = 128 << 10;

pub(crate) struct Reserve {
    path: PathBuf,
    is_whole: bool,
}

impl Reserve {
    /// PostgreSQL has none, since its disk is not ours.
    pub fn beside(location: &Location) -> Option<Self> {
        let Location::Sqlite(database) = location else { return None };
        // A link to the database may be on another disk.
        let database = database.canonicalize().unwrap_or_else(|_| database.clone());
        let mut reserve = Self { path: database.with_added_extension("reserve"), is_whole: true };
        reserve.restore();
        Some(reserve)
    }

    /// Whether room might mend `error`. SQLite reports an exhausted quota as an I/O error.
    pub fn may_mend(error: &StoreError) -> bool {
        let StoreError::Unreachable(cause) = error else { return false };
        let code = cause.downcast_ref().and_then(rusqlite::Error::sqlite_error_code);
        matches!(code, Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure))
    }

    /// Gives up more and more room until `attempt` succeeds or none is left, and takes back the rest.
    pub fn spend(&mut self, mut attempt: impl FnMut() -> bool) {
        let mut step = PIECE;
        loop {
            let left = self.shrink(step).unwrap_or_else(|error| {
                tracing::error!(%error, "Could not give up the room kept for revocations");
                0
            });
            if attempt() || left == 0 {
                break;
            }
            step *= 2;
        }
        self.restore();
    }

    /// Takes back what is missing, as far as the disk allows.
    pub fn keep(&mut self) {
        if !self.is_whole {
            self.restore();
        }
    }

    fn restore(&mut self) {
        let filled = self.fill();
        if let (Err(error), true) = (&filled, self.is_whole) {
            tracing::warn!(%error, path = %self.path.display(), "Less room than usual is kept for revocations");
        }
        self.is_whole = filled.is_ok();
    }

    fn fill(&self) -> io::Result<()> {
        let mut file = self.open()?;
        let mut missing = SIZE.saturating_sub(file.metadata()?.len());
        // Zeros would take no room on a file system that compresses.
        let mut piece = vec![0; PIECE.min(missing) as usize];
        File::open("/dev/urandom")?.read_exact(&mut piece)?;
        while missing > 0 {
            let length = PIECE.min(missing);
            file.write_all(&piece[..length as usize])?;
            missing -= length;
        }
        Ok(())
    }

    /// Returns how much is left.
    fn shrink(&self, by: u64) -> io::Result<u64> {
        let file = self.open()?;
        let left = file.metadata()?.len().saturating_sub(by);
        file.set_len(left)?;
        // Some file systems hand the blocks out again only after this. On a full disk it may fail.
        let _ = file.sync_all();
        Ok(left)
    }

    fn open(&self) -> io::Result<File> {
        File::options().append(true).create(true).mode(0o600).open(&self.path)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::{CommandError, Sharing, Tx, View, Writer, driver::Value, transaction::Row};

    const PAGE: u64 = 4096;

    /// A disk that the database and its reserve fill, as a cap on the database's pages.
    struct Disk {
        reserve: PathBuf,
        pages: Option<u64>,
    }

    impl View for Disk {
        type Batch = ();

        fn begin(&mut self, tx: &mut Tx) -> Result<(), StoreError> {
            let used = tx.query("PRAGMA page_count", Vec::new(), Row::integer)?[0].unsigned_abs();
            let all = *self.pages.get_or_insert(used + SIZE / PAGE);
            let cap = all - fs::metadata(&self.reserve).unwrap().len() / PAGE;
            let sql = format!("PRAGMA max_page_count = {cap}").leak();
            tx.query(sql, Vec::new(), Row::integer).map(drop)
        }

        fn publish(&mut self, (): ()) {}
    }

    fn insert(bytes: u64) -> impl FnMut(&mut Tx, &mut ()) -> Result<(), CommandError> {
        move |tx, ()| {
            let sql = "INSERT INTO counters (name, value) VALUES (hex(randomblob(?1 / 2)), ?1)";
            tx.write(sql, vec![Value::Integer(bytes as i64)]);
            Ok(())
        }
    }

    #[tokio::test]
    async fn d2_a_full_disk_takes_revocations_alone_while_the_reserve_lasts() {
        let folder = tempfile::tempdir().unwrap();
        let location = Location::Sqlite(folder.path().join("test.db"));
        let reserve = folder.path().join("test.db.reserve");
        let disk = Disk { reserve: reserve.clone(), pages: None };
        let writer = Writer::open(location, Sharing::Sole, disk).await.unwrap();

        // The second needs more than is given up at first, and the third more than there is.
        for (bytes, fits) in [(10_000, true), (2 * PIECE, true), (SIZE, false)] {
            let (before, revoked, after) = tokio::join!(
                writer.run(insert(20_000)),
                writer.run_revoking(insert(bytes)),
                writer.run(insert(20_000))
            );
            assert_eq!([before.is_ok(), revoked.is_ok(), after.is_ok()], [false, fits, false]);
            assert_eq!(fs::metadata(&reserve).unwrap().len(), SIZE);
        }
        let sql = "SELECT value FROM counters ORDER BY value";
        let stored = writer.run(|tx, ()| Ok(tx.query(sql, Vec::new(), Row::integer)?)).await;
        assert_eq!(stored.unwrap(), [10_000, 2 * PIECE as i64]);
    }
}
