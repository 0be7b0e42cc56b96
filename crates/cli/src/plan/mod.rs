//! `fleetbook plan`, and the two questions that its engine also answers.

pub mod questions;
mod report;

use std::{path::PathBuf, process::ExitCode};

use anyhow::bail;
use fleetbook_formats::folder::{Files, Root};
use fleetbook_model::{plan::Plan, time::Timestamp};
use serde_json::json;

use crate::{flags::moment, output, session::Plain, text};

const WIDENS: u8 = 2;

#[derive(clap::Args)]
pub struct Arguments {
    /// The fleet folder as it would be; it need not be on the server's machine
    #[arg(value_name = "FLEET_DIR")]
    folder: PathBuf,

    /// Print Markdown, for a comment on a pull request
    #[arg(long, conflicts_with = "json")]
    markdown: bool,

    /// Judge again only the acts from this time on, or from this long ago, such as 7d
    #[arg(long, value_name = "TIME", value_parser = moment)]
    since: Option<Timestamp>,

    #[command(flatten)]
    options: Plain,
}

pub async fn run(
    Arguments { folder, markdown, since, options }: Arguments,
) -> anyhow::Result<ExitCode> {
    let files = match Files::documents(&Root::fleet(&folder)?) {
        Ok(files) => files,
        Err(problems) => {
            text::problem_reports(&problems).lines().for_each(output::note);
            bail!("there is no plan, since some of {} cannot be read", folder.display());
        }
    };
    let session = options.open_for_waiting()?;
    let request = session.client.post(&["plan"])?.body(&json!({ "files": files, "since": since }));
    let plan: Plan = request.reply().await?;
    match (session.is_json(), markdown) {
        (true, _) => output::print_json(&plan)?,
        (_, true) => output::print(&report::markdown(&plan))?,
        _ => output::print(&report::terminal(&plan))?,
    }
    Ok(match (plan.errors.is_empty(), plan.widens) {
        (false, _) => ExitCode::FAILURE,
        (_, true) => WIDENS.into(),
        _ => ExitCode::SUCCESS,
    })
}
