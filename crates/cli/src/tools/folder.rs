//! The running server's fleet folder, for the commands that edit it. No request can write a file there.

use std::{
    fs::{self, Permissions},
    io::{self, ErrorKind, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, bail, ensure};
use fleetbook_core::FolderStatus;
use fleetbook_model::input::Severity;

use crate::client::Client;

pub struct Folder(PathBuf);

impl Folder {
    pub async fn of(client: &Client) -> anyhow::Result<Self> {
        let status: FolderStatus = client.get(&["fleet"])?.reply().await?;
        let path = status.folder.context(
            "this is kept in a fleet folder, and the server has none; start it with `fleetbook serve FLEET_DIR`",
        )?;
        ensure!(
            Path::new(&path).is_dir(),
            "the server's fleet folder, {path}, is not on this machine"
        );
        Ok(Self(path.into()))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    /// `None` if there is no such file.
    pub fn read(&self, name: &str) -> anyhow::Result<Option<String>> {
        match fs::read_to_string(self.path(name)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            text => {
                text.map(Some).with_context(|| format!("cannot read {}", self.path(name).display()))
            }
        }
    }

    /// Saves a file in one step, so that the server never reads half of it. It must still hold `old`.
    pub async fn replace(
        &self,
        client: &Client,
        name: &str,
        old: Option<&str>,
        new: &str,
    ) -> anyhow::Result<()> {
        // A key that may not apply the folder must not get as far as changing it.
        client.post(&["fleet", "apply"])?.send().await?;
        let path = self.path(name);
        ensure!(
            self.read(name)?.as_deref() == old,
            "{} has just been changed; try again",
            path.display()
        );
        let save = || -> io::Result<()> {
            let real = path.canonicalize().unwrap_or_else(|_| path.clone());
            let mut draft = tempfile::Builder::new()
                .permissions(Permissions::from_mode(0o666))
                .tempfile_in(real.parent().unwrap_or(&real))?;
            if old.is_some() {
                draft.as_file().set_permissions(real.metadata()?.permissions())?;
            }
            draft.write_all(new.as_bytes())?;
            draft.as_file().sync_all()?;
            Ok(draft.persist(&real).map(drop)?)
        };
        save().with_context(|| format!("cannot write {}", path.display()))
    }

    /// Puts the folder in force. An error in the file `name` is a failure.
    pub async fn apply(&self, client: &Client, name: &str) -> anyhow::Result<()> {
        let status: FolderStatus = client.post(&["fleet", "apply"])?.reply().await?;
        let mut problems = status.findings.problems.into_iter();
        match problems.find(|it| it.path == name && it.severity == Severity::Error) {
            Some(it) => {
                bail!("{name} is saved, but not in force: line {}: {}", it.line, it.message)
            }
            None => Ok(()),
        }
    }
}
