//! The vault's master key, and moving the vault to a new one.
//!
//! The old key stays within reach until the database has committed the move, so a crash at any step
//! leaves a rotation that the next start finishes.

use anyhow::{Context, bail, ensure};
use fleetbook_core::{Fleet, Seal, SealingKey};

use super::arguments::variable;
use crate::{data_folder::DataFolder, output, text};

const CURRENT: &str = "FLEETBOOK_MASTER_KEY";
const PREVIOUS: &str = "FLEETBOOK_PREVIOUS_MASTER_KEY";

pub struct MasterKeys {
    pub current: SealingKey,
    previous: Vec<SealingKey>,
}

/// Refuses a start that has none of the keys that the database may be under. It writes nothing.
pub fn check(seal: &Seal, data: &DataFolder) -> anyhow::Result<()> {
    let current = current(data)?;
    let is_missing = current.is_none();
    if seal.is_blank() || previous(data)?.into_iter().chain(current).any(|key| seal.fits(&key)) {
        return Ok(());
    }
    let cause = if is_missing { "this server has none" } else { "this server has another" };
    bail!(
        "it is under a master key, and {cause}; set {CURRENT} to the first server's, which is in \
         master.key in its data folder, or pass --reset-master-key if that is lost"
    )
}

/// The key that a server would use, unless it would have to make one.
pub fn current(data: &DataFolder) -> anyhow::Result<Option<SealingKey>> {
    match variable(CURRENT) {
        Some(digits) => read(digits, CURRENT).map(Some),
        None => data.master_key()?.map(|it| read(it, "master.key in the data folder")).transpose(),
    }
}

fn previous(data: &DataFolder) -> anyhow::Result<Vec<SealingKey>> {
    let given = variable(PREVIOUS).map(|it| read(it, PREVIOUS));
    let set_aside = data.previous_master_key()?.map(|it| read(it, "master.key.previous"));
    given.into_iter().chain(set_aside).collect()
}

impl MasterKeys {
    pub fn find(data: &DataFolder, rotates: bool) -> anyhow::Result<Self> {
        if rotates {
            ensure!(
                variable(CURRENT).is_none(),
                "--rotate-master-key replaces the data folder's key, but {CURRENT} is in use; \
                 put a new key there, and the old one in {PREVIOUS}"
            );
            data.master_key_set_aside()?;
        }
        let previous = previous(data)?;
        let current =
            current(data)?.map_or_else(|| data.master_key_create().map(Into::into), Ok)?;
        Ok(Self { current, previous })
    }

    pub fn is_rotating(&self) -> bool {
        !self.previous.is_empty()
    }

    /// Until this is done, no secret that an earlier key sealed can be used.
    pub async fn reseal(self, fleet: &Fleet, data: &DataFolder) -> anyhow::Result<()> {
        if !self.is_rotating() {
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
