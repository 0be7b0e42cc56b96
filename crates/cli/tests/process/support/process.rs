//! A child of the test, and what it printed.

use std::{
    fs,
    process::{ExitStatus, Stdio},
};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use serde_json::Value;
use tempfile::NamedTempFile;
use tokio::{
    io::AsyncWriteExt,
    process::{Child, Command},
};

use super::{assert_contains, in_time, wait_until};

/// It writes to files, so it never waits for the test to read. It is killed when dropped.
pub struct Process {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        command.stdin(Stdio::piped()).kill_on_drop(true);
        command.stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap());
        Self { child: command.spawn().unwrap(), stdout, stderr }
    }

    /// The whole lines on standard output so far.
    pub fn stdout(&self) -> String {
        whole_lines(&self.stdout)
    }

    pub fn stderr(&self) -> String {
        whole_lines(&self.stderr)
    }

    /// Waits until a line on either stream holds `part`.
    pub async fn wait_for(&mut self, part: &str) {
        wait_until(&format!("a line with {part:?}"), async || {
            let ended = self.child.try_wait().unwrap();
            let printed = self.stdout() + &self.stderr();
            let is_found = printed.contains(part);
            assert!(is_found || ended.is_none(), "{ended:?} before {part:?}:\n{printed}");
            is_found
        })
        .await;
    }

    pub async fn send_line(&mut self, line: &str) {
        let (input, line) = (self.child.stdin.as_mut().unwrap(), format!("{line}\n"));
        in_time("a process to read", input.write_all(line.as_bytes())).await.unwrap();
    }

    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.id().cast_signed()), signal).unwrap();
    }

    pub fn id(&self) -> u32 {
        self.child.id().expect("a child that has not been waited for")
    }

    /// Closes its standard input, and waits for it to end.
    pub async fn finish(mut self) -> Outcome {
        let status = in_time("a process to end", self.child.wait()).await.unwrap();
        let [stdout, stderr] =
            [&self.stdout, &self.stderr].map(|file| fs::read_to_string(file).unwrap());
        Outcome { status, stdout, stderr }
    }

    pub async fn end_with(self, signal: Signal) -> Outcome {
        self.signal(signal);
        self.finish().await
    }
}

fn whole_lines(file: &NamedTempFile) -> String {
    let mut bytes = fs::read(file).unwrap();
    bytes.truncate(bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1));
    String::from_utf8(bytes).unwrap()
}

#[derive(Debug)]
pub struct Outcome {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub async fn of(command: &mut Command) -> Self {
        Process::start(command).finish().await
    }

    /// Standard output, after an exit with `code`.
    #[track_caller]
    pub fn expect(&self, code: i32) -> String {
        assert_eq!(self.status.code(), Some(code), "{self:#?}");
        self.stdout.clone()
    }

    #[track_caller]
    pub fn json(&self, code: i32) -> Value {
        serde_json::from_str(&self.expect(code)).unwrap_or_else(|_| panic!("not JSON: {self:#?}"))
    }

    /// Asserts an exit with `code`, and no output but one line of error that holds `cause`.
    #[track_caller]
    pub fn expect_error(&self, code: i32, cause: &str) {
        assert_eq!(self.expect(code), "");
        assert!(
            self.stderr.starts_with("error: ") && self.stderr.lines().count() == 1,
            "{self:#?}"
        );
        assert_contains(&self.stderr, cause);
    }
}
