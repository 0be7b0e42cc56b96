//! `fleetbook check`: what a server would make of some files.

use std::{path::PathBuf, process::ExitCode};

use fleetbook_formats::folder::{Files, Root};
use fleetbook_model::{card::HeldCard, input::Severity, library::Skill};
use serde_json::{Value, json};

use crate::{output, text};

#[derive(clap::Args)]
pub struct Arguments {
    /// Files and folders, which are judged together as one fleet
    #[arg(required_unless_present = "scan", value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// A folder that only describes agents, as for `serve --scan`
    #[arg(long, value_name = "DIR")]
    scan: Vec<PathBuf>,

    /// Print the agents, the skipped files and the problems as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let scans = arguments.scan.iter().map(|path| Root::named(path).map(Root::scanned));
    let roots = arguments.paths.iter().map(|path| Root::named(path)).chain(scans);
    let verdict = Files::alone(&roots.collect::<Result<Vec<_>, _>>()?, drop);
    let errors = verdict.problems.iter().filter(|it| it.severity == Severity::Error).count();
    if arguments.json {
        let agents: Vec<Value> = verdict.cards.values().map(agent_entry).collect();
        let skills: Vec<Value> = verdict.skills.values().map(|skill| skill_entry(skill)).collect();
        output::print_json(
            &json!({ "agents": agents, "skills": skills, "skipped": verdict.skipped, "problems": verdict.problems }),
        )?;
    } else {
        let mut facts = vec![text::counted(verdict.cards.len(), "agent")];
        facts.extend(
            (!verdict.skills.is_empty()).then(|| text::counted(verdict.skills.len(), "skill")),
        );
        facts.extend(text::problem_counts(errors, verdict.problems.len() - errors));
        facts.extend(verdict.problems.is_empty().then(|| "no problems".to_owned()));
        if !verdict.skipped.is_empty() {
            let files = text::counted(verdict.skipped.len(), "other file");
            facts.push(format!("{files} skipped (--json says why)"));
        }
        output::print(&(text::problem_reports(&verdict.problems) + &text::list(facts) + "\n"))?;
    }
    Ok(exit_code(errors))
}

/// Warnings do not fail.
pub fn exit_code(errors: usize) -> ExitCode {
    if errors > 0 { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

fn agent_entry(held: &HeldCard) -> Value {
    let (card, declared) = (&held.card, held.declared());
    json!({
        "id": card.id,
        "name": declared.name,
        "path": held.path(),
        "format": held.format(),
        "description": declared.description,
        "tools": declared.tools.as_ref().map_or(json!(declared.allowed_tools), |tools| json!(tools)),
        "endpoint": declared.endpoint(),
        "library": held.is_library(),
    })
}

fn skill_entry(skill: &Skill) -> Value {
    let mut entry = json!(skill.about);
    entry["path"] = json!(skill.place.path);
    entry
}
