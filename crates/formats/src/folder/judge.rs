//! Judges the files together, and shows what is wrong between them at its line.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::{Arc, mpsc},
};

use fleetbook_model::{
    card::HeldCard,
    declaration::{self, Declared, FileProblem, InForce, Resolution, SkippedFile},
    identity::AgentId,
    input::{Issue, Severity},
    library::Skill,
    policy::Policy,
    settings::Settings,
    text::Text,
};

use super::{Files, Root};
use crate::{
    agents::{Content, POLICY, SETTINGS},
    source,
};

/// More of one file's problems with others would say nothing new, and each costs a search.
const MAX_ISSUES_IN_FILE: usize = 200;

/// What a fleet's files put in force.
#[derive(Debug, Clone)]
pub struct Verdict {
    /// For the roster and for the library.
    pub cards: BTreeMap<AgentId, HeldCard>,
    pub skills: BTreeMap<String, Arc<Skill>>,
    /// `None` if the settings could not be read, in which case the old ones stay.
    pub settings: Option<Settings>,
    /// `None` if it could not be read.
    pub policy: Option<Policy>,
    /// In order of file and line.
    pub problems: Vec<FileProblem>,
    pub skipped: Vec<SkippedFile>,
}

impl Files {
    /// What `roots` would put in force in an empty fleet. Their long texts go to `keep`.
    pub fn alone(roots: &[Root], keep: impl Fn(Text) + Sync) -> Verdict {
        let nothing = InForce::default();
        Self::read(roots, &Self::default(), &nothing, keep).judge(&nothing)
    }

    pub fn alone_with_texts(roots: &[Root]) -> (Verdict, Vec<Text>) {
        let (keep, texts) = mpsc::channel();
        (Self::alone(roots, |text| drop(keep.send(text))), texts.try_iter().collect())
    }

    pub fn judge(&self, in_force: &InForce) -> Verdict {
        let (mut declared, mut problems, mut skipped) =
            (Declared::default(), Vec::new(), Vec::new());
        let mut settings = self.has_fleet_folder.then(Settings::default);
        let mut policy = self.has_fleet_folder.then(Policy::default);
        // A folder that is gone for the moment is a bad edit, not the removal of every card.
        declared.broken.is_fleet_folder_absent = !self.has_fleet_folder;
        for (root, error) in &self.lost {
            declared.broken.paths.extend(root.prefix.strip_suffix('/'));
            problems.push(source::unreadable(&root.path.to_string_lossy(), error.to_string()));
        }
        let cards = in_force.cards.iter();
        let overlays = cards.clone().filter_map(|held| Some(&*held.overlay()?.path));
        let held: HashSet<&str> = cards.filter_map(|held| held.path()).chain(overlays).collect();
        for (path, reading) in &self.readings {
            problems.extend(reading.value.problems.iter().cloned());
            match &reading.value.content {
                Content::Card(held) => declared.cards.push(held),
                Content::Overlay(overlay) => declared.overlays.push(overlay),
                Content::Skill(skill) => declared.skills.push(skill),
                Content::Settings(given) => settings = Some(Settings::clone(given)),
                Content::Policy(given) => policy = Some(Policy::clone(given)),
                // So is a file that held a card and no longer reads as one.
                Content::Skipped(reason) if held.contains(&**path) => {
                    declared.broken.paths.insert(path);
                    let message =
                        format!("the file held a card, and would now be skipped as {reason}");
                    problems.push(source::unreadable(path, message));
                }
                Content::Skipped(reason) => {
                    skipped.push(SkippedFile { path: path.clone(), reason: reason.clone() });
                }
                Content::Broken => _ = declared.broken.paths.insert(path),
            }
        }
        settings = settings.filter(|_| !declared.broken.paths.contains(SETTINGS));
        policy = policy.filter(|_| !declared.broken.paths.contains(POLICY));

        let Resolution { mut cards, skills, mut issues } =
            declaration::resolve(&declared, in_force);
        for held in cards.values_mut() {
            if held.place().is_some_and(|it| declared.broken.covers(&it.path, it.is_scanned)) {
                continue;
            }
            issues.extend(
                settings.iter().flat_map(|it| declaration::unknown_servers(held, it, in_force)),
            );
            held.avatar = self.avatar_of(held).unwrap_or_else(|message| {
                let issue = Issue::at(&["avatar"], Severity::Warning, message);
                issues.extend(held.path_of("avatar").map(|path| (path, issue)));
                None
            });
        }
        let mut counts: HashMap<&str, usize> = HashMap::new();
        for (path, issue) in &issues {
            let count = counts.entry(path).or_default();
            *count += 1;
            let page = self.readings.get(path).and_then(|reading| reading.value.page.as_ref());
            let is_shown = *count <= MAX_ISSUES_IN_FILE || issue.severity == Severity::Error;
            problems.extend(page.filter(|_| is_shown).map(|page| page.problem(path, issue)));
        }
        problems.sort_by(|left, right| order(left).cmp(&order(right)));
        problems.dedup();
        Verdict { cards, skills, settings, policy, problems, skipped }
    }
}

fn order(problem: &FileProblem) -> (&str, usize, usize, &str) {
    (&problem.path, problem.line, problem.column, &problem.message)
}
