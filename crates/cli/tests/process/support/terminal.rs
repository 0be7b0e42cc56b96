//! A command at a terminal of its own.

use std::{env, path::Path, process::ExitStatus};

use pty_process::{Command, Pty, Size};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    process::Child,
};

use super::{Home, home::PROGRAM, in_time};

pub struct Terminal {
    pty: Pty,
    child: Child,
    shown: Vec<u8>,
}

impl Terminal {
    pub fn start(home: &Home, columns: u16, line: &str) -> Self {
        let command = Command::new(PROGRAM).args(shlex::split(line).unwrap());
        Self::open(columns, command.env_clear().envs(home.environment()))
    }

    /// A shell in the home folder, with `fleetbook` on its path. It stops at the first failure.
    pub fn shell(home: &Home, script: &str) -> Self {
        let folder = Path::new(PROGRAM).parent().unwrap().display();
        let command = Command::new("sh").args(["-ec", script]).current_dir(home.path(""));
        let command = command.env_clear().envs(home.environment());
        Self::open(120, command.env("PATH", format!("{folder}:{}", env::var("PATH").unwrap())))
    }

    fn open(columns: u16, command: Command) -> Self {
        let (pty, pts) = pty_process::open().unwrap();
        pty.resize(Size::new(24, columns)).unwrap();
        Self { pty, child: command.kill_on_drop(true).spawn(pts).unwrap(), shown: Vec::new() }
    }

    pub async fn wait_for(&mut self, part: &str) {
        while !self.screen().contains(part) {
            assert!(self.read().await, "ended before {part:?}:\n{}", self.screen());
        }
    }

    pub async fn press(&mut self, keys: &str) {
        self.pty.write_all(keys.as_bytes()).await.unwrap();
    }

    pub async fn finish(mut self) -> (ExitStatus, String) {
        while self.read().await {}
        (in_time("a process to end", self.child.wait()).await.unwrap(), self.screen())
    }

    /// False once the other side has closed, which Linux reports as an error.
    async fn read(&mut self) -> bool {
        let read = in_time("output at the terminal", self.pty.read_buf(&mut self.shown));
        read.await.is_ok_and(|count| count > 0)
    }

    fn screen(&self) -> String {
        String::from_utf8_lossy(&self.shown).replace("\r\n", "\n")
    }
}
