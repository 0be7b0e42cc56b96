//! `fleetbook server import`. It writes `fleetbook.toml` itself, since no request may start a program.

use std::{env, path::PathBuf};

use anyhow::anyhow;
use fleetbook_core::ServerView;
use fleetbook_formats::mcp_config::{ClientConfig, Fate, Fleet, Line, NewCredential, Plan};
use fleetbook_model::vault::HeldCredential;
use serde_json::{Value, json};

use super::folder::Folder;
use crate::{client::Client, output, session::Plain, text};

const SETTINGS: &str = "fleetbook.toml";

#[derive(clap::Args)]
pub struct Arguments {
    /// The JSON file in which Claude, Cursor, Windsurf or VS Code lists its MCP servers
    file: PathBuf,

    /// Only say what would happen, and print the tables
    #[arg(long)]
    dry_run: bool,

    #[command(flatten)]
    options: Plain,
}

pub async fn run(Arguments { file, dry_run, options }: Arguments) -> anyhow::Result<()> {
    let config = ClientConfig::read(&file).map_err(|why| anyhow!(why))?;
    let session = options.open_for_waiting()?;
    let client = &session.client;
    let folder = Folder::of(client).await?;
    let old = folder.read(SETTINGS)?;
    let servers = client.list::<ServerView>("servers", &[]).await?.items;
    let credentials = client.list::<HeldCredential>("credentials", &[]).await?.items;
    let fleet = Fleet {
        url: &client.target()?.url,
        settings: old.as_deref().unwrap_or_default(),
        servers: servers.into_iter().map(|it| (it.slug, it.spec)).collect(),
        credentials: credentials.into_iter().map(|it| it.name).collect(),
    };
    let plan = config.plan(fleet, &|name| env::var(name).ok()).map_err(|why| anyhow!(why))?;
    let is_changed = !dry_run && !plan.tables.is_empty();
    if is_changed {
        save(client, &folder, old.as_deref(), &plan).await?;
        folder.apply(client, SETTINGS).await?;
    }
    let path = folder.path(SETTINGS).display().to_string();
    if session.is_json() {
        let report = json!({ "path": path, "dry_run": dry_run, "servers": plan.lines, "tables": plan.tables });
        return output::print_json(&report);
    }
    let lines = plan.lines.iter().map(|line| text::line(&described(line, dry_run)) + "\n");
    let tables = if dry_run { text::block(&plan.tables) } else { String::new() };
    output::print(&(lines.collect::<String>() + &tables))?;
    output::note(&match is_changed {
        true => format!(
            "They are in {path}. `fleetbook server list` shows how they start, and `fleetbook allow` gives their tools to an agent."
        ),
        false => "Nothing has changed.".to_owned(),
    });
    Ok(())
}

/// The secrets go first, so that no server starts without its own. They go again if the file is not saved.
async fn save(
    client: &Client,
    folder: &Folder,
    old: Option<&str>,
    plan: &Plan,
) -> anyhow::Result<()> {
    let mut stored = Vec::new();
    let saving = async {
        for NewCredential { name, origin, secrets } in &plan.credentials {
            let fields = Value::from_iter(secrets.0.iter().cloned());
            let body = json!({ "name": name, "origin": origin, "fields": fields });
            client.post(&["credentials"])?.body(&body).send().await?;
            stored.push(name);
        }
        folder
            .replace(client, SETTINGS, old, &[old.unwrap_or_default(), &plan.tables].concat())
            .await
    };
    let saved = saving.await;
    for name in stored.into_iter().filter(|_| saved.is_err()) {
        if client.delete(&["credentials", name])?.send().await.is_err() {
            output::note(&format!("warning: the credential `{name}` is left over"));
        }
    }
    saved
}

fn described(Line { name, fate }: &Line, is_dry: bool) -> String {
    let renamed = |slug: &str| text::optional((slug != name).then(|| format!(" as `{slug}`")));
    let aside = |label: &str, names: &[String]| {
        text::optional((!names.is_empty()).then(|| format!("; {label}: {}", text::list(names))))
    };
    match fate {
        Fate::Added { slug, secrets, left_out } => format!(
            "{} `{name}`{}{}{}",
            if is_dry { "Would add" } else { "Added" },
            renamed(slug),
            aside("to the vault", secrets),
            aside("left out", left_out)
        ),
        Fate::Present { slug } => format!("Already has `{name}`{}", renamed(slug)),
        Fate::Skipped { reason } => format!("Skipped `{name}`: {reason}"),
    }
}
