//! The data folder: the database, the vault's key, the two files by which a local command finds its
//! server, and a stop that waits for the next start.

use std::{
    fs::{self, DirBuilder, File, TryLockError},
    io::{self, Write},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, bail};
use fleetbook_core::Location;
use fleetbook_model::key::KeySecret;
use serde_json::Value;

const DATABASE: &str = "fleetbook.db";
const DATABASE_PLACE: &str = "database.place";
const POSTGRES: &str = "postgres";
const LOCK: &str = "server.lock";
const MASTER_KEY: &str = "master.key";
const PREVIOUS_MASTER_KEY: &str = "master.key.previous";
const RETIRED_MASTER_KEY: &str = "master.key.retired";
const PENDING_STOP: &str = "stop.json";
const OPERATOR_KEY: &str = "operator.key";
const SERVER_URL: &str = "server.url";

#[derive(Clone)]
pub struct DataFolder(PathBuf);

/// A server's hold on its data folder. The system lets go of it however the process ends.
pub struct Claim {
    _lock: File,
    url_file: PathBuf,
}

impl DataFolder {
    /// The folder at `path`, or by default the one in the user's own data directory.
    pub fn new(path: Option<PathBuf>) -> anyhow::Result<Self> {
        let default =
            || directories::BaseDirs::new().map(|folders| folders.data_dir().join("fleetbook"));
        path.or_else(default)
            .map(Self)
            .context("cannot find a home folder for the data; pass --data DIR")
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn database(&self) -> PathBuf {
        self.0.join(DATABASE)
    }

    /// Notes which database the server uses. PostgreSQL's URL may hold a password, and is left out.
    pub fn database_note(&self, database: &Location) -> anyhow::Result<()> {
        match database {
            Location::Sqlite(path) if *path == self.database() => self.write(DATABASE_PLACE, ""),
            Location::Sqlite(path) => self.write(DATABASE_PLACE, &path.to_string_lossy()),
            Location::Postgres(_) => self.write(DATABASE_PLACE, POSTGRES),
        }
    }

    /// The file that the last server used. One left from before a move must not pass for the fleet.
    pub fn last_database(&self) -> anyhow::Result<PathBuf> {
        match self.read_if_there(DATABASE_PLACE)?.as_deref() {
            None | Some("") => Ok(self.database()),
            Some(POSTGRES) => bail!(
                "the server of {} uses PostgreSQL; give its URL in FLEETBOOK_DATABASE",
                self.0.display()
            ),
            Some(path) => Ok(path.into()),
        }
    }

    pub fn has_been_served(&self) -> bool {
        [LOCK, OPERATOR_KEY, DATABASE].iter().any(|name| self.0.join(name).exists())
    }

    /// Creates the folder if need be, for its owner alone.
    pub fn create(&self) -> anyhow::Result<()> {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&self.0)
            .with_context(|| self.unusable())
    }

    fn unusable(&self) -> String {
        format!("cannot use the data folder {}", self.0.display())
    }

    /// Creates the folder, and keeps other servers out of it.
    pub fn claim(&self) -> anyhow::Result<Claim> {
        let unusable = || self.unusable();
        self.create()?;
        let lock = File::create(self.0.join(LOCK)).with_context(unusable)?;
        // A command that looks for the server holds the lock for an instant, so try a few times.
        for _ in 0..5 {
            match lock.try_lock() {
                Ok(()) => {
                    let url_file = self.0.join(SERVER_URL);
                    let _ = fs::remove_file(&url_file);
                    return Ok(Claim { _lock: lock, url_file });
                }
                Err(TryLockError::WouldBlock) => {
                    std::thread::sleep(std::time::Duration::from_millis(20))
                }
                Err(TryLockError::Error(error)) => return Err(error).with_context(unusable),
            }
        }
        let place = self.server_url().map(|url| format!(", at {url}")).unwrap_or_default();
        bail!(
            "another Fleetbook server is using the data folder {}{place}; stop it, or pass another --data DIR",
            self.0.display()
        )
    }

    /// The URL of the server that holds this folder now. A file left by a server that was killed
    /// does not count, since anyone could be listening at that address by now.
    pub fn server_url(&self) -> Option<String> {
        let lock = File::open(self.0.join(LOCK)).ok()?;
        matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock))
            .then(|| self.read(SERVER_URL))?
    }

    pub fn server_url_set(&self, url: &str) -> anyhow::Result<()> {
        self.write(SERVER_URL, url)
    }

    pub fn operator_key(&self) -> Option<KeySecret> {
        self.read(OPERATOR_KEY).map(|secret| secret.as_str().into())
    }

    pub fn operator_key_set(&self, secret: &KeySecret) -> anyhow::Result<()> {
        self.write(OPERATOR_KEY, secret.reveal())
    }

    /// The vault's key, in hex.
    pub fn master_key(&self) -> anyhow::Result<Option<String>> {
        self.read_if_there(MASTER_KEY)
    }

    pub fn master_key_create(&self) -> anyhow::Result<[u8; 32]> {
        let key = rand::random();
        self.write(MASTER_KEY, &hex::encode(key)).map(|()| key)
    }

    /// Makes way for a new key, unless a rotation is under way already.
    pub fn master_key_set_aside(&self) -> anyhow::Result<()> {
        match self.previous_master_key()? {
            Some(_) => Ok(()),
            None => self.rename(MASTER_KEY, PREVIOUS_MASTER_KEY),
        }
    }

    /// The key that an unfinished rotation set aside.
    pub fn previous_master_key(&self) -> anyhow::Result<Option<String>> {
        self.read_if_there(PREVIOUS_MASTER_KEY)
    }

    /// Every one is kept, since the database's backups of its time open under no other.
    pub fn previous_master_key_retire(&self) -> anyhow::Result<()> {
        if self.previous_master_key()?.is_some() {
            let mut names = (1..).map(|number: u32| format!("{RETIRED_MASTER_KEY}.{number}"));
            let free = names.find(|name| !self.0.join(name).exists()).expect("they do not end");
            self.rename(RETIRED_MASTER_KEY, &free)?;
        }
        self.rename(PREVIOUS_MASTER_KEY, RETIRED_MASTER_KEY)
    }

    /// Leaves a request for a stop switch, for a server to carry out before it lets anyone in.
    pub fn pending_stop_set(&self, _no_server: &Claim, request: &Value) -> anyhow::Result<()> {
        self.write(PENDING_STOP, &request.to_string())
    }

    /// A request that cannot be read stops the start, since the fleet may be meant to stand still.
    pub fn pending_stop(&self) -> anyhow::Result<Option<Value>> {
        let path = self.0.join(PENDING_STOP);
        let read = || anyhow::Ok(serde_json::from_slice(&fs::read(&path)?)?);
        path.try_exists()?
            .then(read)
            .transpose()
            .with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn pending_stop_clear(&self) -> io::Result<()> {
        fs::remove_file(self.0.join(PENDING_STOP))
    }

    fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.0.join(name)).ok().map(|text| text.trim().to_owned())
    }

    /// A file that is there and cannot be read is an error.
    fn read_if_there(&self, name: &str) -> anyhow::Result<Option<String>> {
        let path = self.0.join(name);
        let read = || self.read(name).with_context(|| format!("cannot read {}", path.display()));
        path.try_exists()?.then(read).transpose()
    }

    /// Does nothing if there is no such file.
    fn rename(&self, from: &str, to: &str) -> anyhow::Result<()> {
        let path = self.0.join(from);
        match fs::rename(&path, self.0.join(to)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            renamed => renamed
                .and_then(|()| File::open(&self.0)?.sync_all())
                .with_context(|| format!("cannot rename {}", path.display())),
        }
    }

    /// Replaces a file in one step. Only its owner can read it.
    fn write(&self, name: &str, line: &str) -> anyhow::Result<()> {
        let path = self.0.join(name);
        let replace = || -> io::Result<()> {
            let mut file = tempfile::NamedTempFile::new_in(&self.0)?;
            writeln!(file, "{line}")?;
            file.as_file().sync_all()?;
            file.persist(&path)?;
            File::open(&self.0)?.sync_all()
        };
        replace().with_context(|| format!("cannot write {}", path.display()))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.url_file);
    }
}
