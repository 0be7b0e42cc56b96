//! `fleetbook apply`: puts the server's fleet folder in force.

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, ensure};
use fleetbook_server::api::FleetStatus;

use crate::{
    check,
    client::{Client, Connection},
    output, text,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// Apply only if this is the server's fleet folder
    dir: Option<PathBuf>,

    /// Print the result as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    connection: Connection,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let client = Client::new(arguments.connection)?;
    if let Some(meant) = &arguments.dir {
        let status: FleetStatus = client.get(&["fleet"])?.reply().await?;
        status.folder.iter().try_for_each(|served| check_same(meant, Path::new(served)))?;
    }
    let status: FleetStatus = client.post(&["fleet", "apply"])?.reply().await?;
    if arguments.json {
        output::print_json(&status)?;
    } else {
        let mut facts = vec![
            format!("{} in force", text::counted(status.cards, "card")),
            format!("{} changed", status.changed),
        ];
        facts.extend(text::problem_counts(&status.problems));
        output::print(&format!(
            "{}Revision {}: {}\n",
            text::problem_reports(&status.problems),
            status.revision.unwrap_or_default(),
            text::list(facts)
        ))?;
    }
    Ok(check::exit_code(&status.problems))
}

/// No request can make a server read another path, so a folder that is named can only be compared.
fn check_same(meant: &Path, served: &Path) -> anyhow::Result<()> {
    if meant == served {
        return Ok(());
    }
    let real = meant.canonicalize().with_context(|| format!("cannot read {}", meant.display()))?;
    ensure!(
        served.canonicalize().is_ok_and(|served| served == real),
        "the server's fleet folder is {}, not {}; nothing was applied",
        served.display(),
        real.display()
    );
    Ok(())
}
