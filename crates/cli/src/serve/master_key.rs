//! The vault's master key, and moving the vault to a new one.
//!
//! The old key stays within reach until the database has committed the move, so a crash at any step
//! leaves a rotation that the next start finishes.

use anyhow::{Context, ensure};
use fleetbook_core::{Fleet, SealingKey};

use super::arguments::variable;
use crate::{data_folder::DataFolder, output, text};

const CURRENT: &str = "FLEETBOOK_MASTER_KEY";
const PREVIOUS: &str = "FLEETBOOK_PREVIOUS_MASTER_KEY";

pub struct MasterKeys {
    pub current: SealingKey,
    previous: Vec<SealingKey>,
}

impl MasterKeys {
    pub fn find(data: &DataFolder, rotates: bool) -> anyhow::Result<Self> {
        let mut previous =
            Vec::from_iter(variable(PREVIOUS).map(|it| read(it, PREVIOUS)).transpose()?);
        let given = variable(CURRENT);
        if rotates {
            ensure!(
                given.is_none(),
                "--rotate-master-key replaces the data folder's key, but {CURRENT} is in use; \
                 put a new key there, and the old one in {PREVIOUS}"
            );
            data.master_key_set_aside()?;
        }
        let set_aside = data.previous_master_key()?;
        previous.extend(set_aside.map(|it| read(it, "master.key.previous")).transpose()?);
        let current = match given {
            Some(digits) => read(digits, CURRENT)?,
            None => read(data.master_key()?, "master.key in the data folder")?,
        };
        Ok(Self { current, previous })
    }

    /// Until this is done, no secret that an earlier key sealed can be used.
    pub async fn reseal(self, fleet: &Fleet, data: &DataFolder) -> anyhow::Result<()> {
        if self.previous.is_empty() {
            return Ok(());
        }
        let mut moved = 0;
        for key in self.previous {
            moved += fleet.vault_reseal(key).await.context("cannot rotate the master key")?;
        }
        data.previous_master_key_retire()?;
        output::note(&format!("Moved {} to the new master key.", text::counted(moved, "secret")));
        Ok(())
    }
}

fn read(digits: String, place: &str) -> anyhow::Result<SealingKey> {
    let key: Option<[u8; 32]> = hex::FromHex::from_hex(digits).ok();
    Ok(key.with_context(|| format!("{place} must be 64 hex digits"))?.into())
}
