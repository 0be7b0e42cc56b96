//! A database of its own for each test.
//!
//! It is SQLite, unless `FLEETBOOK_TEST_POSTGRES` holds the URL of a PostgreSQL server on which
//! the user may create databases. The full test command runs every test both ways.

use std::{env, sync::mpsc, thread};

use tempfile::TempDir;

use crate::{
    Location, StoreError, Tx,
    driver::{self, Connection},
    migrations,
    transaction::Row,
};

pub struct TestDatabase {
    location: Location,
    /// The server's URL and the name of our database on it.
    postgres: Option<(String, String)>,
    _folder: TempDir,
}

impl Default for TestDatabase {
    fn default() -> Self {
        let folder = TempDir::with_prefix("fleetbook_").expect("a temporary folder");
        let Ok(server) = env::var("FLEETBOOK_TEST_POSTGRES") else {
            let location = Location::Sqlite(folder.path().join("fleetbook.db"));
            return Self { location, postgres: None, _folder: folder };
        };
        let name = folder.path().file_name().expect("a name").to_string_lossy().to_lowercase();
        let create = format!("CREATE DATABASE {name}");
        on_thread(&Location::Postgres(server.clone()), |connection| connection.script(&create));
        let separator = if server.contains('?') { '&' } else { '?' };
        let location = Location::Postgres(format!("{server}{separator}dbname={name}"));
        Self { location, postgres: Some((server, name)), _folder: folder }
    }
}

impl TestDatabase {
    pub fn location(&self) -> Location {
        self.location.clone()
    }

    /// The value for `fleetbook serve --database`.
    pub fn url(&self) -> String {
        match &self.location {
            Location::Sqlite(path) => format!("sqlite:{}", path.display()),
            Location::Postgres(url) => url.clone(),
        }
    }

    /// Runs statements behind the server's back.
    pub fn script(&self, sql: &str) {
        on_thread(&self.location, |connection| connection.script(sql));
    }

    /// Commits what `work` writes, with no server. The tables are made if need be.
    pub fn transact<T: Send>(
        &self,
        work: impl FnOnce(&mut Tx) -> Result<T, StoreError> + Send,
    ) -> T {
        on_thread(&self.location, |connection| {
            migrations::run(connection, migrations::KNOWN)?;
            connection.begin()?;
            let mut tx = Tx::new(connection);
            let result = work(&mut tx)?;
            tx.spill()?;
            connection.flush().and_then(|()| connection.commit()).map(|()| result)
        })
    }

    /// The integers in the first column of a query.
    pub fn integers(&self, sql: &'static str) -> Vec<i64> {
        on_thread(&self.location, |connection| {
            Tx::new(connection).query(sql, Vec::new(), Row::integer)
        })
    }

    /// The text in the first column of a query.
    pub fn texts(&self, sql: &'static str) -> Vec<String> {
        on_thread(&self.location, |connection| {
            Tx::new(connection).query(sql, Vec::new(), Row::text)
        })
    }

    /// Holds the write lock until the result is dropped, so that the server's writer waits.
    pub fn stall(&self) -> impl Sized + use<> {
        let (release, released) = mpsc::channel::<()>();
        let (held, is_held) = mpsc::channel();
        let location = self.location();
        thread::spawn(move || {
            let mut connection = driver::connect(&location).expect("a connection");
            connection.begin().expect("the write lock");
            held.send(()).expect("the test is waiting");
            let _ = released.recv();
        });
        is_held.recv().expect("the write lock");
        release
    }
}

impl Drop for TestDatabase {
    fn drop(&mut self) {
        if let Some((server, name)) = self.postgres.take() {
            let sql = format!("DROP DATABASE {name} WITH (FORCE)");
            on_thread(&Location::Postgres(server), |connection| connection.script(&sql));
        }
    }
}

/// A connection blocks, which an asynchronous test's own thread may not.
fn on_thread<T: Send>(
    location: &Location,
    work: impl FnOnce(&mut dyn Connection) -> Result<T, StoreError> + Send,
) -> T {
    let run = || work(&mut *driver::connect(location)?);
    thread::scope(|scope| scope.spawn(run).join())
        .expect("no panic")
        .expect("the test database answers")
}
