//! The demo's files: a fleet folder, and a project for its missions.

use std::{env, net::SocketAddr, path::Path};

use anyhow::{Context, ensure};
use rust_embed::Embed;
use serde_json::json;
use tokio::process::Command;

use crate::{
    init::{Team, files_of},
    new,
};

pub const FLEET: &str = "fleet";
pub const PROJECT: &str = "tea-shop";

#[derive(Embed)]
#[folder = "assets/demo"]
struct Files;

/// In the files, `$SIMULATOR` stands for the URL of `simulator`.
pub fn write(folder: &Path, simulator: SocketAddr) -> anyhow::Result<()> {
    let team = files_of::<Team>().map(|(name, contents)| (format!("{FLEET}/{name}"), contents));
    for (name, contents) in files_of::<Files>().chain(team).chain(overlays()) {
        let text =
            String::from_utf8(contents)?.replace("$SIMULATOR", &format!("http://{simulator}"));
        let path = folder.join(name);
        new::create(&path, text.as_bytes())
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

/// They put the starter team in the shop's org chart, and label it.
fn overlays() -> impl Iterator<Item = (String, Vec<u8>)> {
    Team::iter().filter_map(|name| {
        let place = name.strip_prefix("team/")?.strip_suffix(".md")?;
        let (id, manager) = match place.split_once('/') {
            Some(("library", _)) => return None,
            Some(("specialists", id)) => (id, "skill-router"),
            Some((_, id)) => (id, "orchestrator"),
            None if place == "orchestrator" => (place, "coordinator"),
            None => (place, "orchestrator"),
        };
        let overlay = json!({
            "extends": id, "team": "missions", "tags": ["simulated"], "org": { "reportsTo": manager },
        });
        Some((format!("{FLEET}/overlays/{id}.json"), overlay.to_string().into_bytes()))
    })
}

/// Makes the project a repository with one commit. The user's own settings and hooks play no part.
pub async fn commit(folder: &Path) -> anyhow::Result<()> {
    let author = ["-c", "user.name=fleetbook demo", "-c", "user.email=demo@example.com"];
    for step in [&["init"][..], &["add", "."], &["commit", "--message", "Open the shop"]] {
        let mut git = Command::new("git");
        git.env_clear().envs(env::var_os("PATH").map(|it| ("PATH", it)));
        git.args(author).args(step).current_dir(folder.join(PROJECT)).kill_on_drop(true);
        let ran = git.output().await.context("git cannot be run")?;
        ensure!(ran.status.success(), "git says: {}", String::from_utf8_lossy(&ran.stderr).trim());
    }
    Ok(())
}
