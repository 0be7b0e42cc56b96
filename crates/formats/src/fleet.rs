//! A fleet folder: its cards and its settings, and everything wrong with them.

use std::{
    collections::{BTreeMap, HashSet},
    path::Path,
    sync::Arc,
};

use fleetbook_model::{
    card::{Card, HeldCard},
    declaration::{self, Declared, FileProblem, SkippedFile},
    identity::AgentId,
    input::{Issue, Severity},
    settings::Settings,
};

use crate::{
    json,
    source::{self, Source},
    toml,
    walk::{self, FolderError},
};

const SETTINGS_FILE: &str = "fleetbook.toml";

/// What was read from one or more folders, before it is judged as a whole.
pub struct FleetFiles {
    cards: BTreeMap<String, (Source, Arc<Card>)>,
    /// `None` if the settings file has an error.
    settings: Option<Settings>,
    problems: Vec<FileProblem>,
    skipped: Vec<SkippedFile>,
}

/// What a fleet's files put in force.
#[derive(Debug, Clone)]
pub struct Verdict {
    pub cards: BTreeMap<AgentId, HeldCard>,
    /// `None` if the settings file has an error, in which case the old settings stay.
    pub settings: Option<Settings>,
    /// In order of file and line.
    pub problems: Vec<FileProblem>,
    pub skipped: Vec<SkippedFile>,
}

impl FleetFiles {
    /// Reads a fleet folder. Files are named relative to it.
    pub fn read_folder(folder: &Path) -> Result<Self, FolderError> {
        let mut files = Self::empty();
        files.add(folder, "")?;
        Ok(files)
    }

    /// Reads files and folders as one fleet. Files are named by the path that leads to them.
    pub fn read_paths(paths: &[impl AsRef<Path>]) -> Result<Self, FolderError> {
        let mut files = Self::empty();
        for path in paths.iter().map(AsRef::as_ref) {
            files.add(path, &path.to_string_lossy())?;
        }
        Ok(files)
    }

    fn empty() -> Self {
        let settings = Some(Settings::default());
        Self { cards: BTreeMap::new(), settings, problems: Vec::new(), skipped: Vec::new() }
    }

    fn add(&mut self, root: &Path, prefix: &str) -> Result<(), FolderError> {
        for found in walk::files(root)? {
            let is_root = found.path.is_empty();
            let is_settings =
                found.path == SETTINGS_FILE || (is_root && root.ends_with(SETTINGS_FILE));
            let path = match (prefix, is_root) {
                (_, true) => prefix.to_owned(),
                ("", false) => found.path,
                (_, false) => format!("{}/{}", prefix.trim_end_matches('/'), found.path),
            };
            let is_json =
                Path::new(&path).extension().is_some_and(|end| end.eq_ignore_ascii_case("json"));
            if found.file.is_ok() && !is_json && !is_settings {
                self.skipped.push(SkippedFile { path, reason: "not a JSON file".to_owned() });
                continue;
            }
            if is_settings {
                self.settings = None;
            }
            match found.file.and_then(|file| walk::text(&file)) {
                Ok(text) if is_settings => self.add_settings(&Source { path, text }),
                Ok(text) => self.add_card(Source { path, text }),
                Err(cause) => {
                    self.problems.push(source::unreadable(&path, format!("the file {cause}")))
                }
            }
        }
        Ok(())
    }

    fn add_settings(&mut self, source: &Source) {
        match toml::parse(source) {
            Ok(document) => {
                let (settings, problems) = document.read(source, Settings::read);
                self.settings = settings;
                self.problems.extend(problems);
            }
            Err(fault) => self.problems.push(source.error(fault)),
        }
    }

    fn add_card(&mut self, source: Source) {
        match json::parse(&source) {
            Ok(document) if Card::is_meant(&document.value) => {
                let (card, problems) = document.read(&source, Card::read);
                self.problems.extend(problems);
                self.cards.extend(card.map(|card| (source.path.clone(), (source, Arc::new(card)))));
            }
            Err(fault)
                if json::parse_loosely(&source).is_none_or(|value| Card::is_meant(&value)) =>
            {
                self.problems.push(source.error(fault));
            }
            _ => {
                let reason = "not an agent card: it has no `id`".to_owned();
                self.skipped.push(SkippedFile { path: source.path, reason });
            }
        }
    }

    /// Judges the files together, against the operator's cards that are `in_force`.
    pub fn judge(&self, in_force: &[&HeldCard]) -> Verdict {
        let errors = self.problems.iter().filter(|problem| problem.severity == Severity::Error);
        let mut broken: HashSet<&str> = errors.map(|problem| problem.path.as_str()).collect();
        let mut problems = self.problems.clone();
        // A file that held a card and no longer reads as one is a bad edit, not a removal.
        let held: HashSet<&str> = in_force.iter().filter_map(|held| held.path.as_deref()).collect();
        for skipped in self.skipped.iter().filter(|skipped| held.contains(&*skipped.path)) {
            broken.insert(&skipped.path);
            problems.push(source::unreadable(
                &skipped.path,
                format!("the file is now {}", skipped.reason),
            ));
        }
        let cards = self.cards.iter().map(|(path, (_, card))| (path.as_str(), card)).collect();
        let resolution = declaration::resolve(&Declared { cards, broken }, in_force);
        let mut by_file: BTreeMap<&str, Vec<&Issue>> = BTreeMap::new();
        for (path, issue) in &resolution.issues {
            by_file.entry(path).or_default().push(issue);
        }
        for (path, issues) in by_file {
            let Some((source, _)) = self.cards.get(path) else { continue };
            let Ok(document) = json::parse(source) else { continue };
            problems.extend(issues.iter().map(|issue| document.problem(source, issue)));
        }
        problems.sort_by(|left, right| {
            (&left.path, left.line, left.column, &left.message).cmp(&(
                &right.path,
                right.line,
                right.column,
                &right.message,
            ))
        });
        problems.dedup();
        Verdict {
            cards: resolution.cards,
            settings: self.settings.clone(),
            problems,
            skipped: self.skipped.clone(),
        }
    }
}
