//! `fleetbook run`: any program as an agent.
//!
//! The program keeps our terminal, streams and process group, so it behaves as if the shell had
//! started it. Once it runs, nothing that happens to the server ends it.

mod handover;
mod lease;
mod signals;

use std::{
    ffi::OsString,
    io::{ErrorKind, IsTerminal, stderr},
    os::unix::process::ExitStatusExt,
    process::{ExitCode, ExitStatus},
};

use anyhow::anyhow;
use handover::Handover;
pub use lease::{Holder, Identity, Lease};
use signal_hook::consts::SIGINT;
use signals::Relay;
use tokio::process::Command;
use tokio_util::sync::CancellationToken;

use crate::{
    client::{Client, Connection},
    output,
};

/// The statuses that `env` and `timeout` use, to be told from the program's own.
pub const OWN_FAILURE: u8 = 125;
const NOT_EXECUTABLE: u8 = 126;
const NOT_FOUND: u8 = 127;

const ENVIRONMENT: &str = "The program is given:
  FLEETBOOK_URL         the server
  FLEETBOOK_AGENT_ID    its id
  FLEETBOOK_KEY         a key for that agent alone, which ends with the program
  FLEETBOOK_AGENT_FILE  a JSON file of url, id and key, rewritten if they change";

#[derive(clap::Args)]
#[command(after_help = ENVIRONMENT)]
pub struct Arguments {
    /// The agent's id; if that agent is alive, the program runs as ID~2, ID~3 and so on
    id: String,

    /// The program and its arguments
    #[arg(last = true, required = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,

    #[command(flatten)]
    connection: Connection,
}

pub async fn run(Arguments { id, command, connection }: Arguments) -> anyhow::Result<ExitCode> {
    let mut lease = Lease::start(Client::new(connection)?, id.clone(), Handover::new()?).await?;
    if lease.id() != id {
        notice(&format!("`{id}` is already alive, so this is `{}`", lease.id()));
    } else if stderr().is_terminal() {
        notice(&format!("running as `{id}`"));
    }
    let mut program = Command::new(&command[0]);
    lease.holder().give(program.args(&command[1..]));
    let ending = supervise(&mut program, &mut lease).await;
    lease.end().await;
    match ending? {
        Ending::Exited(status) => Ok(exit_code(status)),
        Ending::NeverStarted(cause) => {
            let code = if cause == ErrorKind::NotFound { NOT_FOUND } else { NOT_EXECUTABLE };
            let cause =
                if code == NOT_FOUND { "no such program".to_owned() } else { cause.to_string() };
            output::error(&anyhow!("cannot run `{}`: {cause}", command[0].display()));
            Ok(code.into())
        }
    }
}

enum Ending {
    Exited(ExitStatus),
    NeverStarted(ErrorKind),
}

async fn supervise(program: &mut Command, lease: &mut Lease<Handover>) -> anyhow::Result<Ending> {
    let mut relay = Relay::start()?;
    let mut child = match program.spawn() {
        Ok(child) => child,
        Err(error) => return Ok(Ending::NeverStarted(error.kind())),
    };
    let exited = CancellationToken::new();
    let wait = async {
        let _cancel = exited.drop_guard_ref();
        relay.until_exit(&mut child).await
    };
    let (status, ()) = tokio::join!(wait, lease.keep(&exited));
    Ok(Ending::Exited(status?))
}

fn exit_code(status: ExitStatus) -> ExitCode {
    if status.signal() == Some(SIGINT) {
        // A shell leaves its loop or script on Ctrl-C only if its child died of that signal.
        let _ = signal_hook::low_level::emulate_default_handler(SIGINT);
    }
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    code.and_then(|code| u8::try_from(code).ok()).unwrap_or(OWN_FAILURE).into()
}

/// Our lines are marked, since they fall among the program's.
pub fn notice(message: &str) {
    output::note(&format!("fleetbook: {message}"));
}
