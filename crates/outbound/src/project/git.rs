//! Runs git, with arguments of our own. What agents wrote only ever goes to its standard input.

use std::{env, path::Path, process::Stdio, time::Duration};

use fleetbook_model::text::abridged;
use tokio::{io::AsyncWriteExt, process::Command, time::timeout};

const PATIENCE: Duration = Duration::from_secs(60);

/// It gets none of the server's secrets, and does not look for a repository above `folder`.
pub async fn git(folder: &Path, arguments: &[&str], input: &str) -> Result<Vec<u8>, String> {
    let kept = ["PATH", "HOME", "XDG_CONFIG_HOME"]
        .into_iter()
        .filter_map(|it| Some((it, env::var_os(it)?)));
    let mut command = Command::new("git");
    command
        .env_clear()
        .envs(kept)
        .env("GIT_CEILING_DIRECTORIES", folder.parent().unwrap_or(folder));
    command
        .args(["-c", "core.fsmonitor=false", "-C"])
        .arg(folder)
        .args(arguments)
        .kill_on_drop(true);
    let spawned =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = spawned.map_err(|error| format!("git cannot be started: {error}"))?;
    let mut stdin = child.stdin.take().expect("it is piped");
    // If git stops reading, its status says why.
    let writing = async move { drop(stdin.write_all(input.as_bytes()).await) };
    let done = timeout(PATIENCE, async { tokio::join!(writing, child.wait_with_output()).1 }).await;
    let output = done.map_err(|_| "git took more than a minute")?.map_err(|it| it.to_string())?;
    match output.status.success() {
        true => Ok(output.stdout),
        false => {
            Err(format!("git says: {}", abridged(&String::from_utf8_lossy(&output.stderr), 1000)))
        }
    }
}
