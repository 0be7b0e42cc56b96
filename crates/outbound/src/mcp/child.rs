//! Starts and ends the program of a stdio server, with all that it starts in turn.

use std::{env, path::Path, process::Stdio, time::Duration};

use fleetbook_model::call::Fault;
use nix::{
    sys::signal::{Signal, killpg},
    unistd::Pid,
};
use parking_lot::Mutex;
use tokio::{
    process::{self, ChildStderr, ChildStdin, ChildStdout, Command},
    sync::OwnedSemaphorePermit,
    time::{Instant, timeout},
};

use super::bounds;

const INHERITED: [&str; 2] = ["PATH", "HOME"];
/// After its input is closed, and again after SIGTERM.
const PATIENCE: Duration = Duration::from_secs(1);
/// Leads the process group, and ends it when our end of its input closes, even if we were killed.
const WATCHER: &str = "trap '' TERM; read -r _; kill -s TERM 0; sleep 1; kill -s KILL 0";

/// A program that ran for this long did not fail to start.
const SETTLED: Duration = Duration::from_secs(30);
const MAX_DELAY_SECONDS: u64 = 30;

pub struct Child {
    program: process::Child,
    /// `None` on a system without a shell.
    watcher: Option<process::Child>,
    group: Option<Pid>,
    started: Instant,
    _place: OwnedSemaphorePermit,
}

pub struct Pipes {
    pub input: ChildStdin,
    pub output: ChildStdout,
    pub errors: ChildStderr,
}

impl Child {
    pub fn start(
        command: &str,
        args: &[String],
        env: &[(String, String)],
        cwd: Option<&Path>,
    ) -> Result<(Self, Pipes), Fault> {
        let place = bounds::CHILDREN.take()?;
        let mut watcher = bare("/bin/sh");
        watcher.args(["-c", WATCHER]).stdout(Stdio::null()).stderr(Stdio::null());
        let watcher = watcher.process_group(0).spawn().ok();
        let leader = watcher.as_ref().and_then(pid);

        let mut program = bare(command);
        program.args(args).envs(env.iter().map(|(name, value)| (name, value)));
        program.stdout(Stdio::piped()).stderr(Stdio::piped());
        program.process_group(leader.map_or(0, Pid::as_raw)).kill_on_drop(watcher.is_none());
        if let Some(cwd) = cwd {
            program.current_dir(cwd);
        }
        let unstarted = |error| Fault::Unreachable(format!("its program did not start: {error}"));
        let mut program = program.spawn().map_err(unstarted)?;
        let pipes = Pipes {
            input: program.stdin.take().expect("it is piped"),
            output: program.stdout.take().expect("it is piped"),
            errors: program.stderr.take().expect("it is piped"),
        };
        let group = leader.or(pid(&program));
        Ok((Self { program, watcher, group, started: Instant::now(), _place: place }, pipes))
    }

    pub fn age(&self) -> Duration {
        self.started.elapsed()
    }

    pub async fn exited(&mut self) {
        let _ = self.program.wait().await;
    }

    /// Its input must have been closed. Returns how the program ended.
    pub async fn end(mut self) -> String {
        for signal in [Signal::SIGTERM, Signal::SIGKILL] {
            let _ = timeout(PATIENCE, self.exited()).await;
            let _ = self.group.map(|group| killpg(group, signal));
        }
        // It may have left the group.
        let _ = self.program.start_kill();
        if let Some(watcher) = &mut self.watcher {
            let _ = watcher.wait().await;
        }
        self.program
            .wait()
            .await
            .map_or_else(|error| error.to_string(), |status| status.to_string())
    }
}

fn bare(program: &str) -> Command {
    let mut command = Command::new(program);
    let inherited = INHERITED.into_iter().filter_map(|name| Some((name, env::var_os(name)?)));
    command.env_clear().envs(inherited).stdin(Stdio::piped());
    command
}

fn pid(child: &process::Child) -> Option<Pid> {
    Some(Pid::from_raw(child.id()?.try_into().ok()?))
}

/// Spaces out the starts of a program that keeps ending by itself.
#[derive(Default)]
pub struct Restarts(Mutex<Option<Streak>>);

struct Streak {
    length: u32,
    last: Instant,
    why: String,
}

impl Restarts {
    pub fn note(&self, age: Duration, why: &str) {
        let mut streak = self.0.lock();
        let before = streak.take().filter(|it| age < SETTLED && it.last.elapsed() < SETTLED * 4);
        let length = before.map_or(0, |streak| streak.length) + 1;
        *streak = Some(Streak { length, last: Instant::now(), why: why.into() });
    }

    /// The first restart is at once. Then the delay doubles from one second.
    pub fn check(&self) -> Result<(), Fault> {
        let Some(Streak { length: length @ 2.., last, why }) = &*self.0.lock() else {
            return Ok(());
        };
        let delay = 2_u64.saturating_pow(length - 2).min(MAX_DELAY_SECONDS);
        if last.elapsed() >= Duration::from_secs(delay) {
            return Ok(());
        }
        Err(Fault::Unreachable(format!("it is not started again for {delay} s, since {why}")))
    }
}
