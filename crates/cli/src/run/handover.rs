//! What the program is told, and what is kept from it.

use std::{env, io::Write, path::PathBuf};

use anyhow::Context;
use fleetbook_model::sso::VARIABLE_PREFIX;
use tempfile::{NamedTempFile, TempDir};
use tokio::process::Command;

use super::{Holder, Identity};

/// The server's secrets and the way to its operator key, which the shell that starts an agent may hold.
const WITHHELD: [&str; 11] = [
    "FLEETBOOK_DATA",
    "FLEETBOOK_DATABASE",
    "FLEETBOOK_MOVE_TO",
    "FLEETBOOK_MASTER_KEY",
    "FLEETBOOK_PREVIOUS_MASTER_KEY",
    "FLEETBOOK_EMBEDDINGS_KEY",
    "FLEETBOOK_MODEL_KEY",
    "FLEETBOOK_NATS",
    "FLEETBOOK_OPERATOR_KEY",
    "VERITAS_ADMIN_KEY",
    "VERITAS_API_KEYS",
];

/// A running program's environment cannot be changed, so its identity is also kept in a file that
/// only this user can read. The file goes when this is dropped.
pub struct Handover {
    folder: TempDir,
    identity: Identity,
}

impl Handover {
    pub fn new() -> anyhow::Result<Self> {
        let folder = TempDir::with_prefix("fleetbook-run-");
        let folder = folder.context("cannot make a temporary folder for the agent's key")?;
        Ok(Self { folder, identity: Identity::default() })
    }

    pub fn give(&self, program: &mut Command) {
        for name in WITHHELD {
            program.env_remove(name);
        }
        for (name, _) in env::vars_os() {
            if name.as_encoded_bytes().starts_with(VARIABLE_PREFIX.as_bytes()) {
                program.env_remove(name);
            }
        }
        program
            .env("FLEETBOOK_URL", &self.identity.url)
            .env("FLEETBOOK_AGENT_ID", &self.identity.id)
            .env("FLEETBOOK_KEY", &self.identity.key)
            .env("FLEETBOOK_AGENT_FILE", self.path());
    }

    fn path(&self) -> PathBuf {
        self.folder.path().join("agent.json")
    }
}

impl Holder for Handover {
    const WHERE_THE_KEY_IS: &str = "; its key is in $FLEETBOOK_AGENT_FILE";

    fn set(&mut self, identity: Identity) -> anyhow::Result<()> {
        if identity != self.identity {
            let replace = || -> anyhow::Result<()> {
                let mut file = NamedTempFile::new_in(&self.folder)?;
                writeln!(file, "{}", serde_json::to_string(&identity)?)?;
                file.persist(self.path())?;
                Ok(())
            };
            replace().with_context(|| format!("cannot write {}", self.path().display()))?;
            self.identity = identity;
        }
        Ok(())
    }
}
