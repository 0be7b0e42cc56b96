//! One test's user: a home folder, a database, and the commands and servers that run there.

use std::{cell::LazyCell, env, ffi::OsString, fs, path::PathBuf};

use fleetbook_store::testing::TestDatabase;
use nix::sys::signal::Signal;
use serde_json::Value;
use tempfile::TempDir;
use tokio::process::Command;

use super::{Api, Outcome, Process};

pub(super) const PROGRAM: &str = env!("CARGO_BIN_EXE_fleetbook");

pub struct Home {
    /// Made when it is first needed, since many tests start no server.
    pub database: LazyCell<TestDatabase>,
    folder: TempDir,
}

impl Home {
    pub fn new() -> Self {
        Self { database: LazyCell::new(TestDatabase::default), folder: TempDir::new().unwrap() }
    }

    pub fn is_on_postgres(&self) -> bool {
        !self.database.url().starts_with("sqlite:")
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    /// Saves a file in one step, so that a server never reads half of it.
    pub fn write(&self, relative: &str, content: impl ToString) {
        let (draft, path) = (self.path("draft"), self.path(relative));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&draft, content.to_string()).unwrap();
        fs::rename(draft, path).unwrap();
    }

    pub fn operator_key(&self) -> String {
        fs::read_to_string(self.path("data/operator.key")).unwrap().trim().to_owned()
    }

    /// All that a command is given, so that no test finds the developer's own server.
    pub(super) fn environment(&self) -> [(&str, OsString); 4] {
        [
            ("PATH", env::var_os("PATH").unwrap()),
            ("HOME", self.path("").into()),
            ("TMPDIR", self.path("").into()),
            ("FLEETBOOK_DATA", self.path("data").into()),
        ]
    }

    /// `fleetbook` with the words of `line`, which are split as a shell splits them.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(PROGRAM);
        command.args(shlex::split(line).unwrap()).current_dir(&self.folder);
        command.env_clear().envs(self.environment());
        command
    }

    pub async fn run(&self, line: &str) -> Outcome {
        Outcome::of(&mut self.command(line)).await
    }

    pub async fn run_with_key(&self, key: &str, line: &str) -> Outcome {
        Outcome::of(self.command(line).env("FLEETBOOK_KEY", key)).await
    }

    pub fn start(&self, line: &str) -> Process {
        Process::start(&mut self.command(line))
    }

    pub async fn key_create(&self, name: &str, role: &str) -> String {
        self.run(&format!("key create {name} --role {role}")).await.expect(0).trim().to_owned()
    }

    pub fn serve_command(&self, arguments: &str) -> Command {
        let mut command = self.command(&format!("serve --listen 127.0.0.1:0 {arguments}"));
        command.env("FLEETBOOK_DATABASE", self.database.url()).env("FLEETBOOK_DRAIN_SECONDS", "0");
        command
    }

    pub async fn serve(&self, arguments: &str) -> Server {
        self.serve_with(&mut self.serve_command(arguments)).await
    }

    pub async fn serve_with(&self, command: &mut Command) -> Server {
        self.served(Process::start(command), "data").await
    }

    /// Waits for a server whose data folder is `data`.
    pub async fn served(&self, mut process: Process, data: &str) -> Server {
        process.wait_for("Listening").await;
        let read = |name| fs::read_to_string(self.path(data).join(name)).unwrap().trim().to_owned();
        let url = read("server.url");
        Server { process, operator: Api::new(&url, &read("operator.key")), url }
    }

    /// The whole event log, as the database holds it.
    pub fn events(&self) -> Vec<Value> {
        let bodies = self.database.texts("SELECT body FROM events ORDER BY number");
        bodies.iter().map(|body| serde_json::from_str(body).unwrap()).collect()
    }
}

pub struct Server {
    pub process: Process,
    pub url: String,
    pub operator: Api,
}

impl Server {
    /// Asks it to stop, and asserts that it did so cleanly.
    pub async fn stop(self) -> Outcome {
        let outcome = self.process.end_with(Signal::SIGTERM).await;
        outcome.expect(0);
        outcome
    }

    pub async fn kill(self) {
        self.process.end_with(Signal::SIGKILL).await;
    }
}
