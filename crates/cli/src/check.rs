//! `fleetbook check`: what a server would make of some files.

use std::{path::PathBuf, process::ExitCode};

use fleetbook_formats::FleetFiles;
use fleetbook_model::{card::HeldCard, declaration::FileProblem, input::Severity};
use serde_json::{Value, json};

use crate::{output, text};

#[derive(clap::Args)]
pub struct Arguments {
    /// Files and folders, which are judged together as one fleet
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Print the agents, the skipped files and the problems as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let verdict = FleetFiles::read_paths(&arguments.paths)?.judge(&[]);
    if arguments.json {
        let agents: Vec<Value> = verdict.cards.values().map(agent_entry).collect();
        output::print_json(
            &json!({ "agents": agents, "skipped": verdict.skipped, "problems": verdict.problems }),
        )?;
    } else {
        let mut facts = vec![text::counted(verdict.cards.len(), "agent")];
        facts.extend(text::problem_counts(&verdict.problems));
        facts.extend(verdict.problems.is_empty().then(|| "no problems".to_owned()));
        if !verdict.skipped.is_empty() {
            let files = text::counted(verdict.skipped.len(), "other file");
            facts.push(format!("{files} skipped (--json says why)"));
        }
        output::print(&(text::problem_reports(&verdict.problems) + &text::list(facts) + "\n"))?;
    }
    Ok(exit_code(&verdict.problems))
}

/// Warnings do not fail.
pub fn exit_code(problems: &[FileProblem]) -> ExitCode {
    let has_error = problems.iter().any(|problem| problem.severity == Severity::Error);
    if has_error { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

fn agent_entry(HeldCard { card, path, .. }: &HeldCard) -> Value {
    let endpoint = |kind| card.other.get("endpoints")?.get(kind)?.as_str();
    json!({
        "id": card.id,
        "name": card.name,
        "path": path,
        "format": "principal-broker",
        "description": card.description,
        "tools": card.allowed_tools,
        "endpoint": endpoint("chat").or_else(|| endpoint("a2a")),
    })
}
