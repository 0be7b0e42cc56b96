//! Settles the cards: their ids, their overlays and the org chart.

use std::{
    collections::{BTreeMap, HashMap, HashSet, hash_map::Entry},
    sync::Arc,
};

use super::{
    Broken, Declared, InForce,
    naming::{self, Claim},
};
use crate::{
    card::{CardSource, Format, HeldCard, Overlay},
    identity::AgentId,
    input::{Issue, Severity, Step},
    org,
};

type Issues = Vec<(String, Issue)>;
type Cards = BTreeMap<AgentId, HeldCard>;

/// The cards in force have no cycle.
pub fn resolve(declared: &Declared, in_force: &InForce) -> (Cards, Issues) {
    let mut judge = Judge {
        declared,
        in_force,
        by_path: in_force.cards.iter().filter_map(|held| Some((held.path()?, *held))).collect(),
        from_api: (in_force.cards.iter())
            .filter(|held| held.source == CardSource::Api)
            .map(|held| (&*held.card.id, *held))
            .collect(),
        refused: declared.broken.clone(),
    };
    let mut errors = Vec::new();
    // Refusing an edit brings back the file's last good card, which may clash with another edit.
    // Each round refuses at least one more file, so this ends.
    loop {
        let mut issues = Vec::new();
        let named = judge.name(&mut issues);
        let cards = judge.settle(&named, &mut issues);
        let chart: org::Chart = (judge.from_api.values().copied().chain(cards.values()))
            .map(|held| (&held.card.id, &*held.card))
            .collect();
        if !issues.iter().any(is_error) {
            issues.extend(judge.cycle_errors(&chart, &cards));
        }
        errors.extend(issues.extract_if(.., |issue| is_error(issue)));
        if !judge.refuse(&errors) {
            issues.extend(org::warnings(&chart).into_iter().filter_map(|(id, issue)| {
                let Some(Step::Key(key)) = issue.path.first() else { return None };
                Some((cards.get(&id)?.path_of(key)?, issue))
            }));
            issues.extend(name_warnings(&cards, &judge));
            issues.retain(|(path, _)| !judge.refused.paths.contains(&**path));
            errors.extend(issues);
            return (cards, errors);
        }
    }
}

fn is_error((_, issue): &(String, Issue)) -> bool {
    issue.severity == Severity::Error
}

/// Whether a card's id is the operator's word, which no other file may have. Other cards only
/// suggest an id.
fn is_binding(held: &HeldCard) -> bool {
    is_operators_own(held) && !held.is_library()
}

fn is_operators_own(held: &HeldCard) -> bool {
    held.source == CardSource::File && held.format() == Format::Card
}

struct Judge<'a> {
    declared: &'a Declared<'a>,
    in_force: &'a InForce<'a>,
    by_path: HashMap<&'a str, &'a HeldCard>,
    from_api: HashMap<&'a str, &'a HeldCard>,
    refused: Broken<'a>,
}

impl<'a> Judge<'a> {
    /// Refuses the files that `errors` are in, and says whether any of them is new.
    fn refuse(&mut self, errors: &Issues) -> bool {
        let at_fault: HashSet<&str> = errors.iter().map(|(path, _)| path.as_str()).collect();
        let overlays = self.declared.overlays.iter().map(|overlay| overlay.path.as_str());
        let paths = self.declared.cards.iter().filter_map(|held| held.path()).chain(overlays);
        let count = self.refused.paths.len();
        self.refused.paths.extend(paths.filter(|path| at_fault.contains(path)));
        self.refused.paths.len() > count
    }

    fn is_refused(&self, held: &HeldCard) -> bool {
        held.place().is_some_and(|place| self.refused.covers(&place.path, place.is_scanned))
    }

    /// The id that `held`'s file had, if it still asks for the same one.
    fn id_before(&self, held: &HeldCard) -> Option<&'a str> {
        let before = self.by_path.get(held.path()?)?;
        (before.declared().id == held.declared().id).then_some(&*before.card.id)
    }

    /// One file for each id. Of two of the operator's cards with one id, the older keeps it.
    fn name(&self, issues: &mut Issues) -> HashMap<AgentId, &'a HeldCard> {
        let kept = self.by_path.values().filter(|held| self.is_refused(held));
        let fresh = self.declared.cards.iter().filter(|held| !self.is_refused(held));
        let (mut binding, others): (Vec<&HeldCard>, Vec<_>) =
            kept.chain(fresh).partition(|held| is_binding(held));
        binding.sort_by_key(|held| self.id_before(held).is_none());
        let mut named = HashMap::new();
        for held in binding {
            match named.entry(held.card.id.clone()) {
                Entry::Vacant(free) if self.in_force.is_reserved(free.key()) => {
                    let message = "is the UUID of another agent".to_owned();
                    issues.extend(issue_in(held.path(), "id", Severity::Error, message));
                }
                Entry::Vacant(free) => _ = free.insert(held),
                Entry::Occupied(holder) => {
                    let (id, other) = (holder.key(), holder.get().path().unwrap_or_default());
                    let message = format!("is `{id}`, which {other} already declares");
                    issues.extend(issue_in(held.path(), "id", Severity::Error, message));
                }
            }
        }
        let claims = others.iter().filter_map(|held| {
            Some(Claim {
                wanted: &held.declared().id,
                place: held.place()?,
                is_of_tier_a: held.declared().is_of_tier_a(),
                held: self.id_before(held),
            })
        });
        let ids = naming::assign(&claims.collect::<Vec<_>>(), |id| {
            named.contains_key(id)
                || self.from_api.contains_key(id)
                || self.in_force.derived.contains(id)
                || self.in_force.is_reserved(id)
        });
        named.extend(ids.iter().map(|id| AgentId::from(&**id)).zip(others));
        named
    }

    /// Gives each card its id and its overlay. Of two overlays for one agent, the older stays.
    fn settle(&self, named: &HashMap<AgentId, &HeldCard>, issues: &mut Issues) -> Cards {
        let is_refused = |overlay: &&Arc<Overlay>| self.refused.covers(&overlay.path, false);
        let before: HashMap<&str, _> = (self.by_path.values())
            .filter_map(|held| held.overlay())
            .map(|overlay| (&*overlay.path, overlay))
            .collect();
        let fresh = self.declared.overlays.iter().copied().filter(|overlay| !is_refused(overlay));
        let mut offered: Vec<_> =
            before.values().copied().filter(is_refused).chain(fresh).collect();
        offered.sort_by_key(|overlay| {
            before.get(&*overlay.path).is_none_or(|earlier| earlier.extends != overlay.extends)
        });
        let mut overlays: HashMap<&AgentId, &Arc<Overlay>> = HashMap::new();
        for overlay in offered {
            let id = &overlay.extends;
            let (severity, fault) = match (named.get(id), overlays.get(id)) {
                (None, _) => (Severity::Warning, no_such_agent(id, named)),
                (Some(held), _) if is_operators_own(held) => {
                    let path = held.path().unwrap_or_default();
                    (Severity::Error, format!("whose card is the fleet's own; edit {path}"))
                }
                (_, Some(other)) => {
                    (Severity::Error, format!("which {} already extends", other.path))
                }
                _ => {
                    overlays.insert(id, overlay);
                    continue;
                }
            };
            let message = format!("names `{id}`, {fault}");
            issues.extend(issue_in(Some(&overlay.path), "extends", severity, message));
        }
        let settled = named
            .iter()
            .map(|(id, held)| (id.clone(), held.settled(id, overlays.get(id).copied())));
        settled.collect()
    }

    /// An error for each file whose new `reportsTo` is part of a cycle.
    fn cycle_errors(&self, chart: &org::Chart, cards: &Cards) -> Issues {
        let mut errors = Vec::new();
        for cycle in org::cycles(chart) {
            for held in cycle.iter().filter_map(|id| cards.get(id)) {
                let before = held.path().and_then(|path| self.by_path.get(path));
                let is_as_before = before.is_some_and(|before| {
                    (&before.card.id, &before.card.org.reports_to)
                        == (&held.card.id, &held.card.org.reports_to)
                });
                if !is_as_before {
                    errors.extend(held.path_of("org").map(|path| (path, org::cycle_issue(&cycle))));
                }
            }
        }
        errors
    }
}

fn no_such_agent(id: &AgentId, named: &HashMap<AgentId, &HeldCard>) -> String {
    let namesakes = named.iter().filter(|(_, held)| held.declared().name == **id);
    let hint = namesakes.map(|(id, _)| id).min().map(|id| format!("; did you mean `{id}`?"));
    format!("but no file has an agent with that id{}", hint.unwrap_or_default())
}

/// A warning for each card that did not get the id that it asked for, or repeats another's name.
fn name_warnings(cards: &Cards, judge: &Judge) -> Issues {
    let mut first_with_name: HashMap<&str, &HeldCard> = HashMap::new();
    let mut issues = Vec::new();
    let (as_asked, renamed): (Vec<_>, Vec<_>) =
        cards.values().partition(|held| held.card.id == held.declared().id);
    for held in as_asked.into_iter().chain(renamed) {
        let (id, asked) = (&held.card.id, held.declared());
        let first = *first_with_name.entry(&asked.name).or_insert(held);
        let holder = match cards.get(&asked.id) {
            _ if *id == asked.id => None,
            Some(holder) => holder.path(),
            None if judge.from_api.contains_key(&*asked.id) => Some("a card set through the API"),
            None => judge.in_force.derived.contains(&*asked.id).then_some("a sub-agent"),
        };
        let clash = match (holder, first.path()) {
            (Some(holder), _) => format!("leads to the id `{}`, which {holder} has", asked.id),
            _ if judge.in_force.is_reserved(&asked.id) => {
                format!("leads to the id `{}`, which is another agent's UUID", asked.id)
            }
            (_, Some(other)) if first.card.id != *id && !is_binding(held) => {
                format!("is also that of {other}")
            }
            _ => continue,
        };
        let message = format!("{clash}; this agent's id is `{id}`");
        issues.extend(issue_in(held.path(), "name", Severity::Warning, message));
    }
    issues
}

fn issue_in(
    path: Option<&str>,
    key: &str,
    severity: Severity,
    message: String,
) -> Option<(String, Issue)> {
    Some((path?.to_owned(), Issue::at(&[key], severity, message)))
}
