//! Passes signals on to the program, once each.

use std::{fs, io, process::ExitStatus, thread};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2},
    iterator::{SignalsInfo, exfiltrator::WithOrigin},
    low_level::siginfo::Origin,
};
use tokio::{process::Child, sync::mpsc};

const RELAYED: [i32; 6] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];

pub struct Relay(mpsc::Receiver<Origin>);

impl Relay {
    /// From here on, these signals no longer end this process.
    pub fn start() -> io::Result<Self> {
        // Catching a signal that is ignored, as under `nohup`, would stop the program inheriting that.
        let ignored = ignored_signals().unwrap_or(0);
        let caught = RELAYED.into_iter().filter(|signal| ignored & (1 << (signal - 1)) == 0);
        let mut signals = SignalsInfo::<WithOrigin>::new(caught)?;
        let (sender, receiver) = mpsc::channel(RELAYED.len());
        thread::spawn(move || {
            for origin in &mut signals {
                let _ = sender.blocking_send(origin);
            }
        });
        Ok(Self(receiver))
    }

    pub async fn until_exit(&mut self, child: &mut Child) -> io::Result<ExitStatus> {
        loop {
            let origin = tokio::select! {
                status = child.wait() => return status,
                Some(origin) = self.0.recv() => origin,
            };
            // Until it has been waited for, the child's id cannot pass to another process.
            if let Some(pid) = child.id().map(u32::cast_signed)
                && is_for_us_alone(&origin, pid)
                && let Ok(signal) = Signal::try_from(origin.signal)
            {
                let _ = kill(Pid::from_raw(pid), signal);
            }
        }
    }
}

/// A terminal sends Ctrl-C to the whole process group, and many programs take a second one as
/// "quit now". A hang-up, though, may reach only the session's leader.
fn is_for_us_alone(origin: &Origin, child: i32) -> bool {
    match origin.process {
        Some(sender) => sender.pid != child,
        None => !matches!(origin.signal, SIGINT | SIGQUIT),
    }
}

/// A bit for each signal that this process ignores. Only Linux tells without `unsafe`.
fn ignored_signals() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    u64::from_str_radix(mask.trim(), 16).ok()
}
