//! Whole databases on the move: to a backup, from one, and from SQLite to PostgreSQL.
//!
//! Each is one transaction on its target, which is read back and compared before it commits.
//! All of it blocks.

mod backup;
mod copy;

use std::{io, path::Path};

use fleetbook_model::{event::EventCursor, restore, time::Timestamp};
use uuid::Uuid;

use self::copy::copy;
pub use self::{backup::Backup, copy::Contents};
use crate::{
    Location, Sharing, StoreError, Tx,
    driver::{self, Connection},
    migrations,
    tables::{Commit, StoredKey},
};

#[derive(Debug, thiserror::Error)]
pub enum TransferError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    File(#[from] io::Error),
    #[error("it holds no Fleetbook data")]
    Unused,
    #[error("that file exists already")]
    Exists,
    #[error("it is not a file that `fleetbook backup` wrote")]
    NotABackup,
    #[error("it is damaged, or is no backup")]
    Unreadable(#[source] StoreError),
    #[error("it is damaged: the table `{0}` is not as it was written")]
    Damaged(String),
    #[error("the copy of the table `{0}` differs from its source")]
    Differs(String),
    #[error("it holds a fleet already")]
    Occupied,
}

/// Whether a server is running on `database`.
pub fn is_in_use(database: &Location) -> Result<bool, StoreError> {
    let mut connection = driver::connect(database)?;
    connection.begin_reading()?;
    match connection.exclude_servers() {
        Err(StoreError::InUse) => Ok(true),
        other => other.map(|()| false),
    }
}

/// Makes `database` hold what `backup` does, but for the keys that have ended and the switches that have
/// been set since. Claims' fences go on rising. Servers that are running load it.
pub fn restore(
    mut backup: Backup,
    database: &Location,
    replaces: bool,
    now: Timestamp,
) -> Result<(), TransferError> {
    let mut to = target(database, migrations::KNOWN, replaces)?;
    let mut tx = Tx::new(&mut *to);
    let (held_keys, held_switches, head) = (keys(&mut tx)?, tx.switches()?, tx.commit_head()?);
    let held_fences = fences(&mut tx)?;
    let copied = copy(&mut backup.connection, &mut *to, migrations::KNOWN)?;
    if let Some(table) = copied.difference(&backup.contents) {
        return Err(TransferError::Damaged(table));
    }
    let saved_keys = keys(&mut Tx::new(&mut *to))?;
    to.script("DELETE FROM commits; DELETE FROM cluster; DELETE FROM keys")?;
    let mut tx = Tx::new(&mut *to);
    let fence_base = restore::fence_base(fences(&mut tx)?, held_fences, now);
    tx.fence_base_set(fence_base);
    for (digest, key) in restore::keys(saved_keys, held_keys) {
        tx.key_put(&StoredKey { key, digest });
    }
    restore::switches(tx.switches()?, held_switches).for_each(|switch| tx.switch_put(&switch));
    // The gap tells every server that the history which it knows has gone.
    let cursor = EventCursor { epoch: Uuid::new_v4().as_fields().0, number: head.number + 2 };
    tx.commit_append(Commit { cursor, record: None });
    tx.spill()?;
    Ok(to.commit()?)
}

fn fences(tx: &mut Tx) -> Result<restore::Fences, StoreError> {
    Ok(restore::Fences { base: tx.fence_base()?, last_event: tx.event_head()?.number })
}

fn keys(tx: &mut Tx) -> Result<restore::Keys, StoreError> {
    Ok(tx.keys()?.into_iter().map(|stored| (stored.digest, stored.key)).collect())
}

/// Copies a SQLite database that no server is using to an empty PostgreSQL one.
pub fn relocate(path: &Path, url: String) -> Result<Contents, TransferError> {
    let (mut from, format) = source(&Location::Sqlite(path.to_owned()), Some(Sharing::Sole))?;
    let mut to = target(&Location::Postgres(url), format, false)?;
    if Tx::new(&mut *to).format()? != format {
        return Err(TransferError::Occupied);
    }
    let contents = copy(&mut *from, &mut *to, format)?;
    to.commit()?;
    Ok(contents)
}

/// One moment of `database`, and its format.
fn source(
    database: &Location,
    claim: Option<Sharing>,
) -> Result<(Box<dyn Connection>, i64), TransferError> {
    if matches!(database, Location::Sqlite(path) if !path.exists()) {
        return Err(TransferError::Unused);
    }
    let mut connection = driver::connect(database)?;
    claim.into_iter().try_for_each(|sharing| connection.claim(sharing))?;
    connection.begin_reading()?;
    match Tx::new(&mut *connection).format()? {
        0 => Err(TransferError::Unused),
        format => Ok((connection, format)),
    }
}

/// A transaction on `database`, in `format` at least. Dropping it leaves the database as it was.
fn target(
    database: &Location,
    format: i64,
    replaces: bool,
) -> Result<Box<dyn Connection>, TransferError> {
    let mut connection = driver::connect(database)?;
    connection.begin()?;
    Tx::new(&mut *connection).privileges_check()?;
    migrations::upgrade(&mut *connection, format)?;
    if !replaces && Tx::new(&mut *connection).event_head()? != EventCursor::default() {
        return Err(TransferError::Occupied);
    }
    Ok(connection)
}
