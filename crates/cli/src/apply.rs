//! `fleetbook apply`: puts the server's folders in force.

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, ensure};
use fleetbook_core::FolderStatus;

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
        let status: FolderStatus = client.get(&["fleet"])?.reply().await?;
        status.folder.iter().try_for_each(|served| check_same(meant, Path::new(served)))?;
    }
    let status: FolderStatus = client.post(&["fleet", "apply"])?.reply().await?;
    if arguments.json {
        output::print_json(&status)?;
    } else {
        let (mut facts, findings) = (text::holdings(&status), &status.findings);
        facts[0] += " in force";
        facts.push(format!("{} changed", findings.changed));
        facts.extend(text::problem_counts(findings.errors, findings.warnings));
        output::print(&format!(
            "{}Revision {}: {}\n",
            text::problem_reports(&findings.problems),
            status.revision.unwrap_or_default(),
            text::list(facts)
        ))?;
    }
    Ok(check::exit_code(status.findings.errors))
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
