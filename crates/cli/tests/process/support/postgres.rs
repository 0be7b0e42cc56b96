//! A PostgreSQL server of the test's own, which it may crash. Its programs must be on the PATH.

use std::{
    fs::{self, Permissions},
    net::TcpListener,
    os::unix::fs::{MetadataExt, PermissionsExt, chown},
};

use nix::sys::signal::Signal;
use tempfile::TempDir;
use tokio::process::Command;

use super::{Outcome, Process};

/// PostgreSQL will not run as root.
const NOBODY: u32 = 65534;

pub struct Postgres {
    server: Option<Process>,
    port: u16,
    folder: TempDir,
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

impl Postgres {
    pub async fn start() -> Self {
        let folder = TempDir::new().unwrap();
        if folder.path().metadata().unwrap().uid() == 0 {
            chown(&folder, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let mut postgres = Self { server: None, port: 0, folder };
        let mut init = postgres.command("initdb");
        init.args([
            "--no-sync",
            "--auth=trust",
            "--username=admin",
            "--encoding=UTF8",
            "--no-locale",
        ]);
        Outcome::of(&mut init).await.expect(0);
        postgres.port = free_port();
        postgres.resume().await;
        postgres
    }

    pub fn url(&self) -> String {
        format!("postgres://admin@127.0.0.1:{}/postgres", self.port)
    }

    /// What `sql` prints, a line for each row.
    pub async fn sql(&self, sql: &str) -> String {
        let mut psql = Command::new("psql");
        Outcome::of(psql.args([&self.url(), "-XAtc", sql])).await.expect(0).trim().to_owned()
    }

    /// Starts it again, with TLS under this certificate and key.
    pub async fn certify(&mut self, certificate: &str, key: &str) {
        let owner = self.folder.path().metadata().unwrap();
        for (name, text) in [("server.crt", certificate), ("server.key", key)] {
            let path = self.folder.path().join("data").join(name);
            fs::write(&path, text).unwrap();
            fs::set_permissions(&path, Permissions::from_mode(0o600)).unwrap();
            chown(&path, Some(owner.uid()), Some(owner.gid())).unwrap();
        }
        self.sql("ALTER SYSTEM SET ssl = on").await;
        self.server.take().unwrap().end_with(Signal::SIGINT).await;
        self.resume().await;
    }

    /// It must recover from its log at the next start.
    pub async fn crash(&mut self) {
        self.server.take().unwrap().end_with(Signal::SIGQUIT).await;
    }

    pub async fn resume(&mut self) {
        let mut command = self.command("postgres");
        // Only processes are killed here, so what the system has been given is not lost.
        command.args(["-h", "127.0.0.1", "-p", &self.port.to_string(), "-k", "", "-F"]);
        let mut server = Process::start(&mut command);
        server.wait_for("ready to accept connections").await;
        self.server = Some(server);
    }

    fn command(&self, program: &str) -> Command {
        let (mut command, owner) = (Command::new(program), self.folder.path().metadata().unwrap());
        command.uid(owner.uid()).gid(owner.gid()).current_dir(&self.folder);
        command.env("PGDATA", self.folder.path().join("data"));
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        // Unlike a kill, this frees its shared memory.
        if let Some(server) = self.server.take() {
            server.signal(Signal::SIGQUIT);
            let lock = self.folder.path().join("data/postmaster.pid");
            for _ in (0..500).take_while(|_| lock.exists()) {
                std::thread::sleep(std::time::Duration::from_millis(10));
            }
        }
    }
}
