//! Decides what a fleet's files put in force.
//!
//! A bad file stops no other. Where it held a good card, overlay or skill before, that stays.

mod cards;
mod files;
mod naming;
mod servers;
mod skills;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
};

pub use files::{FilePlace, FileProblem, SkippedFile};
pub use servers::unknown_servers;

use crate::{
    card::{HeldCard, Overlay},
    fiche::Duties,
    identity::AgentId,
    input::{Issue, Severity},
    library::Skill,
};

/// What the files hold now, of those that were read without error. Each list is in path order.
#[derive(Default)]
pub struct Declared<'a> {
    pub cards: Vec<&'a HeldCard>,
    pub overlays: Vec<&'a Arc<Overlay>>,
    pub skills: Vec<&'a Arc<Skill>>,
    pub broken: Broken<'a>,
}

/// The files and folders that could not be read, or have an error.
#[derive(Default, Clone)]
pub struct Broken<'a> {
    pub paths: HashSet<&'a str>,
    /// Set when there is no fleet folder to read. What came from one then stays.
    pub is_fleet_folder_absent: bool,
}

impl Broken<'_> {
    pub fn covers(&self, path: &str, is_scanned: bool) -> bool {
        (self.is_fleet_folder_absent && !is_scanned)
            || self.paths.contains(path)
            || path.match_indices('/').any(|(end, _)| self.paths.contains(&path[..end]))
    }
}

/// What is in force before the files are judged.
#[derive(Default)]
pub struct InForce<'a> {
    /// The cards that someone wrote, on the roster and then in the library.
    pub cards: Vec<&'a HeldCard>,
    pub skills: Vec<&'a Arc<Skill>>,
    /// The ids of sub-agents and instances, which only the operator's own card may take.
    pub derived: HashSet<&'a str>,
    /// Tells the ids that no file may take, since they are other agents' UUIDs.
    pub reserves: Option<Box<IdTest<'a>>>,
    /// The slugs of the MCP servers that were registered through the API.
    pub servers: HashSet<&'a str>,
}

type IdTest<'a> = dyn Fn(&str) -> bool + 'a;

impl InForce<'_> {
    fn is_reserved(&self, id: &str) -> bool {
        self.reserves.as_ref().is_some_and(|reserves| reserves(id))
    }
}

pub struct Resolution {
    /// The cards from files, for the roster and for the library.
    pub cards: BTreeMap<AgentId, HeldCard>,
    pub skills: BTreeMap<String, Arc<Skill>>,
    /// What is wrong between files, by path.
    pub issues: Vec<(String, Issue)>,
}

pub fn resolve(declared: &Declared, in_force: &InForce) -> Resolution {
    let (cards, mut issues) = cards::resolve(declared, in_force);
    let skills = skills::resolve(declared, in_force, &mut issues);
    issues.extend(cards.values().filter_map(|held| skills::missing(held, &skills)));
    issues.extend(cards.values().filter_map(|held| missing_base(held, &cards)));
    Resolution { cards, skills, issues }
}

fn missing_base(held: &HeldCard, cards: &BTreeMap<AgentId, HeldCard>) -> Option<(String, Issue)> {
    let base = Duties::base(&held.card).filter(|id| !cards.contains_key(id))?;
    let message = format!("names `{base}`, but no file has an agent with that id");
    Some((held.path()?.to_owned(), Issue::at(&["extends"], Severity::Warning, message)))
}
