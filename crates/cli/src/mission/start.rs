//! `fleetbook mission run`.

use std::{path::Path, process::ExitCode};

use fleetbook_model::mission::{Autonomy, MissionView, Mode};
use serde_json::{Value, json};

use super::{Budget, follow, views};
use crate::{
    client::{Client, ClientError},
    output::{self, print_line},
    session::Plain,
    words,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// What is to be achieved
    objective: String,

    /// A project in fleetbook.toml, by its name or its folder
    #[arg(long, value_name = "NAME_OR_DIR", default_value = ".")]
    project: String,

    /// A fiche that binds the mission's agents, skills, memory and risk [default: the project's]
    #[arg(long, value_name = "ID")]
    lead: Option<String>,

    /// Which tasks wait for a person: all, those from medium risk, or those from high
    #[arg(long, value_name = "LEVEL", value_parser = words::parser::<Autonomy>())]
    autonomy: Option<Autonomy>,

    /// Keep what agents pass to each other terse
    #[arg(long)]
    eco: bool,

    #[command(flatten)]
    budget: Budget,

    /// Print the mission's id, and do not follow it
    #[arg(long)]
    no_wait: bool,

    #[command(flatten)]
    options: Plain,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let Arguments { objective, project, lead, autonomy, eco, budget, no_wait, options } = arguments;
    let (session, mut body) = (options.open()?, budget.body());
    (body["objective"], body["lead"]) = (json!(objective), json!(lead));
    (body["autonomy"], body["mode"]) = (json!(autonomy), json!(eco.then_some(Mode::Eco)));
    let view = start(&session.client, body, &project).await?;
    let MissionView { mission, .. } = &view;
    output::note(&format!("Started mission {} on `{}`.", mission.id, mission.project));
    if !no_wait {
        return follow::run(&session, &view).await;
    }
    output::note(&views::next(mission));
    session.print(json!(view), |_: Value| print_line(&mission.id.to_string()))?;
    Ok(ExitCode::SUCCESS)
}

/// A project's name wins over a folder that is called the same.
async fn start(client: &Client, body: Value, project: &str) -> Result<MissionView, ClientError> {
    let attempt = async |project: &str| {
        let mut body = body.clone();
        body["project"] = project.into();
        client.post(&["missions"])?.body(&body).reply::<MissionView>().await
    };
    let folder = Path::new(project).canonicalize().ok().filter(|it| it.is_dir());
    let Some(folder) = folder.as_deref().and_then(Path::to_str) else {
        return attempt(project).await;
    };
    if project.contains('/') || matches!(project, "." | "..") {
        return attempt(folder).await;
    }
    match attempt(project).await {
        Err(error) if error.code() == Some("project_not_found") => attempt(folder).await,
        started => started,
    }
}
