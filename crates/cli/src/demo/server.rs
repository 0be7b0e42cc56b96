//! The demo's server, which is `fleetbook serve` as a child.

use std::{
    env,
    fs::{self, File},
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use anyhow::{Context, anyhow};
use fleetbook_model::key::KeySecret;
use tokio::process::{Child, ChildStdin, Command};

use super::site;
use crate::{client::Client, data_folder::DataFolder};

const POLL: Duration = Duration::from_millis(20);
const STOP_PATIENCE: Duration = Duration::from_secs(5);

pub struct Server {
    child: Child,
    /// The server stops when this closes, so it does not outlive a demo that is killed.
    tether: Option<ChildStdin>,
    data: DataFolder,
    log: PathBuf,
}

impl Server {
    /// It gets none of the user's variables, which could name their own database or model.
    pub fn start(folder: &Path, port: u16) -> anyhow::Result<Self> {
        let (data, log) = (DataFolder::new(Some(folder.join("data")))?, folder.join("server.log"));
        let mut command = Command::new(env::current_exe()?);
        command.arg("serve").arg(folder.join(site::FLEET)).arg("--data").arg(data.path());
        command.args(["--listen", &format!("127.0.0.1:{port}"), "--log", "error", "--tethered"]);
        command.env_clear().envs(env::var_os("PATH").map(|it| ("PATH", it)));
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(File::create(&log)?);
        // Ctrl-C is for the demo alone, which stops its agents first.
        let mut child = command.process_group(0).spawn().context("cannot start the server")?;
        Ok(Self { tether: child.stdin.take(), child, data, log })
    }

    pub fn data(&self) -> &DataFolder {
        &self.data
    }

    pub fn client(&self) -> anyhow::Result<Client> {
        Client::local(self.data.clone())
    }

    /// The operator's key, once the server listens.
    pub async fn ready(&mut self) -> anyhow::Result<KeySecret> {
        while self.data.server_url().is_none() {
            if let Ok(error) = tokio::time::timeout(POLL, self.ended()).await {
                return Err(error);
            }
        }
        self.data.operator_key().context("the server has made no operator key")
    }

    /// Waits for it to end by itself, and says why it did.
    pub async fn ended(&mut self) -> anyhow::Error {
        let status = self.child.wait().await.map_or_else(|it| it.to_string(), |it| it.to_string());
        let log = fs::read_to_string(&self.log).unwrap_or_default();
        let cause = log.lines().last().and_then(|it| it.strip_prefix("error: "));
        let cause = cause.unwrap_or(&status).replace("--listen ADDRESS", "--port");
        anyhow!("the demo's server has stopped: {cause}")
    }

    pub async fn stop(mut self) {
        drop(self.tether.take());
        if tokio::time::timeout(STOP_PATIENCE, self.child.wait()).await.is_err() {
            let _ = self.child.kill().await;
        }
    }
}
