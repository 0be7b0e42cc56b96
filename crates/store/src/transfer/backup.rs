//! A backup: one SQLite file with the same tables, whichever database it is of, and a digest of each.

use std::{fs, path::Path};

use tempfile::NamedTempFile;

use super::{Contents, TransferError, copy::copy, source};
use crate::{
    Location, StoreError, Tx,
    driver::{Connection, Sqlite},
    migrations,
    transaction::{Row, json},
};

/// One that is whole, and in this version's format.
pub struct Backup {
    pub(super) connection: Sqlite,
    pub(super) contents: Contents,
    /// A copy, for one that had to be upgraded.
    _upgraded: Option<NamedTempFile>,
}

impl Backup {
    /// Writes one moment of `database` to `path`, while servers go on using it. The file appears whole
    /// or not at all, and only its owner can read it.
    pub fn write(database: &Location, path: &Path) -> Result<Contents, TransferError> {
        if path.try_exists()? {
            return Err(TransferError::Exists);
        }
        let folder = std::path::absolute(path)?.with_file_name("");
        let file = NamedTempFile::with_prefix_in(".backup", &folder)?;
        let (mut from, format) = source(database, None)?;
        let mut to = Sqlite::open_backup(file.path(), true)?;
        to.begin()?;
        migrations::upgrade(&mut to, format)?;
        let contents = copy(&mut *from, &mut to, format)?;
        to.script("CREATE TABLE backup (record TEXT NOT NULL)")?;
        to.execute("INSERT INTO backup (record) VALUES (?1)", vec![json(&contents)])?;
        to.commit()?;
        file.as_file().sync_all()?;
        file.persist_noclobber(path).map_err(|failure| failure.error)?;
        fs::File::open(folder)?.sync_all()?;
        Ok(contents)
    }

    /// Reads every row, and refuses a file that is not as it was written.
    pub fn open(path: &Path) -> Result<Self, TransferError> {
        fs::File::open(path)?;
        let unreadable = |error| match error {
            StoreError::TooNew { .. } => error.into(),
            other => TransferError::Unreadable(other),
        };
        let mut connection = Sqlite::open_backup(path, false).map_err(unreadable)?;
        let (listed, found) = survey(&mut connection).map_err(unreadable)?;
        let listed = listed.ok_or(TransferError::NotABackup)?;
        if let Some(table) = found.difference(&listed).or(listed.difference(&found)) {
            return Err(TransferError::Damaged(table));
        }
        if found.format == migrations::KNOWN {
            return Ok(Self { connection, contents: found, _upgraded: None });
        }
        let mut upgraded = NamedTempFile::new()?;
        std::io::copy(&mut fs::File::open(path)?, &mut upgraded)?;
        let mut connection = Sqlite::open_backup(upgraded.path(), true)?;
        migrations::run(&mut connection, migrations::KNOWN)?;
        let contents = Contents::of(&mut connection, migrations::KNOWN)?;
        Ok(Self { connection, contents, _upgraded: Some(upgraded) })
    }

    pub fn contents(&self) -> &Contents {
        &self.contents
    }

    pub fn read<T>(&mut self, read: impl FnOnce(&mut Tx) -> T) -> T {
        read(&mut Tx::new(&mut self.connection))
    }
}

/// What the file says it holds, and what it does.
fn survey(connection: &mut Sqlite) -> Result<(Option<Contents>, Contents), StoreError> {
    let mut tx = Tx::new(connection);
    let listed = match tx.has_table("backup")? {
        true => tx.query("SELECT record FROM backup", Vec::new(), Row::json)?.pop(),
        false => None,
    };
    let format = if listed.is_some() { tx.format()? } else { 0 };
    Ok((listed, Contents::of(connection, format)?))
}
