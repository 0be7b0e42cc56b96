//! Decides which cards a fleet folder puts in force.
//!
//! A bad file stops no other. Where it held a good card before, that card stays.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    card::{Card, HeldCard},
    identity::AgentId,
    input::{Issue, Severity},
    org,
};

/// What a fleet folder holds now. Paths use `/`.
#[derive(Default)]
pub struct Declared<'a> {
    /// The files that were read without error, in path order.
    pub cards: Vec<(&'a str, &'a Arc<Card>)>,
    /// The files and folders that could not be read, or have an error.
    pub broken: HashSet<&'a str>,
}

pub struct Resolution {
    /// The cards from files that are to be in force.
    pub cards: BTreeMap<AgentId, HeldCard>,
    /// What is wrong between cards, by file.
    pub issues: Vec<(String, Issue)>,
}

/// Settles `declared` against the operator's cards that are `in_force`, which have no cycle.
pub fn resolve(declared: &Declared, in_force: &[&HeldCard]) -> Resolution {
    let before: HashMap<&AgentId, &HeldCard> =
        in_force.iter().map(|held| (&held.card.id, *held)).collect();
    let mut refused = declared.broken.clone();
    let mut issues = Vec::new();
    // Refusing an edit brings back the file's last good card, which may clash with another edit.
    // Each round refuses at least one more file, so this ends.
    loop {
        let (cards, mut errors) = choose(declared, &before, &refused);
        let from_api = before.iter().filter(|(_, held)| held.path.is_none());
        let chart: org::Chart = from_api
            .map(|(id, held)| (*id, *held))
            .chain(&cards)
            .map(|(id, held)| (id, &*held.card))
            .collect();
        if errors.is_empty() {
            errors = cycle_errors(&chart, &cards, &before);
        }
        let count = refused.len();
        let at_fault: HashSet<&str> = errors.iter().map(|(path, _)| path.as_str()).collect();
        refused.extend(
            declared.cards.iter().map(|(path, _)| *path).filter(|path| at_fault.contains(path)),
        );
        issues.extend(errors);
        if refused.len() == count {
            for (id, issue) in org::warnings(&chart) {
                let path = cards.get(&id).and_then(|held| held.path.clone());
                issues.extend(
                    path.filter(|path| !refused.contains(&**path)).map(|path| (path, issue)),
                );
            }
            return Resolution { cards, issues };
        }
    }
}

/// One card for each id. Of two files with one id, the one that had it before keeps it.
fn choose(
    declared: &Declared,
    before: &HashMap<&AgentId, &HeldCard>,
    refused: &HashSet<&str>,
) -> (BTreeMap<AgentId, HeldCard>, Vec<(String, Issue)>) {
    let is_refused = |path: &str| {
        refused.contains(path)
            || path.match_indices('/').any(|(end, _)| refused.contains(&path[..end]))
    };
    let kept = before.values().filter(|held| held.path.as_deref().is_some_and(is_refused));
    let mut cards: BTreeMap<AgentId, HeldCard> =
        kept.map(|held| (held.card.id.clone(), (*held).clone())).collect();
    let mut offered: Vec<_> =
        declared.cards.iter().filter(|(path, _)| !refused.contains(path)).collect();
    offered.sort_by_key(|(path, card)| {
        before.get(&card.id).and_then(|held| held.path.as_deref()) != Some(path)
    });
    let mut errors = Vec::new();
    for (path, card) in offered {
        if let Some(holder) = cards.get(&card.id).and_then(|held| held.path.as_ref()) {
            let message = format!("is `{}`, which {holder} already declares", card.id);
            errors.push(((*path).to_owned(), Issue::at(&["id"], Severity::Error, message)));
        } else {
            cards.insert(card.id.clone(), HeldCard::from_file(Arc::clone(card), path));
        }
    }
    (cards, errors)
}

/// An error for each file whose new `reportsTo` is part of a cycle.
fn cycle_errors(
    chart: &org::Chart,
    cards: &BTreeMap<AgentId, HeldCard>,
    before: &HashMap<&AgentId, &HeldCard>,
) -> Vec<(String, Issue)> {
    let mut errors = Vec::new();
    for cycle in org::cycles(chart) {
        for held in cycle.iter().filter_map(|id| cards.get(id)) {
            let earlier = before.get(&held.card.id).map(|earlier| &earlier.card.org.reports_to);
            if earlier != Some(&held.card.org.reports_to) {
                errors.extend(held.path.clone().map(|path| (path, org::cycle_issue(&cycle))));
            }
        }
    }
    errors
}

/// Something wrong in a file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FileProblem {
    pub path: String,
    /// Counted from 1.
    pub line: usize,
    /// In characters, counted from 1.
    pub column: usize,
    pub severity: Severity,
    pub message: String,
    /// The message, the place and the source line, laid out for a terminal.
    pub report: String,
}

/// A file that describes no agent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SkippedFile {
    pub path: String,
    pub reason: String,
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;

    /// Reads `path=id>manager` for a card and `path!` for a broken file.
    fn cards(text: &str) -> Vec<(&str, Arc<Card>)> {
        let card = |text: &str| {
            let (id, manager) =
                text.split_once('>').map_or((text, None), |(id, to)| (id, Some(to)));
            let mut card = Card { id: id.into(), ..Card::default() };
            card.org.reports_to = manager.map(AgentId::from);
            Arc::new(card)
        };
        text.split(' ')
            .filter_map(|file| file.split_once('='))
            .map(|(path, text)| (path, card(text)))
            .collect()
    }

    fn check(before: &str, now: &str, expected: Expect) {
        let held: Vec<_> =
            cards(before).into_iter().map(|(path, card)| HeldCard::from_file(card, path)).collect();
        let files = cards(now);
        let declared = Declared {
            cards: files.iter().map(|(path, card)| (*path, card)).collect(),
            broken: now.split(' ').filter_map(|file| file.strip_suffix('!')).collect(),
        };
        let resolution = resolve(&declared, &held.iter().collect::<Vec<_>>());
        let in_force = resolution.cards.values().map(|held| {
            let manager = held.card.org.reports_to.as_ref().map(|id| format!(">{id}"));
            format!(
                "{}={}{}",
                held.path.as_ref().unwrap(),
                held.card.id,
                manager.unwrap_or_default()
            )
        });
        let mut lines = vec![in_force.collect::<Vec<_>>().join(" ")];
        lines.extend(resolution.issues.iter().map(|(path, issue)| format!("{path}: {issue}")));
        expected.assert_eq(&lines.join("\n"));
    }

    #[test]
    fn a_cycle_stops_only_its_members() {
        check(
            "",
            "1=a>b 2=b>a 3=c>a 4=d 5=e>e",
            expect![[r#"
            3=c>a 4=d
            1: `org.reportsTo` makes a cycle: a -> b -> a
            2: `org.reportsTo` makes a cycle: a -> b -> a
            5: `org.reportsTo` makes a cycle: e -> e
            3: `org.reportsTo` names `a`, but no card with that id is loaded"#]],
        );
    }

    #[test]
    fn the_edit_that_closes_a_cycle_is_the_one_refused() {
        check(
            "1=a>b 2=b",
            "1=a>b 2=b>a",
            expect![[r#"
            1=a>b 2=b
            2: `org.reportsTo` makes a cycle: a -> b -> a"#]],
        );
    }

    #[test]
    fn a_kept_card_cannot_close_a_cycle() {
        check(
            "1=a>b 2=b",
            "1! 2=b>a",
            expect![[r#"
            1=a>b 2=b
            2: `org.reportsTo` makes a cycle: a -> b -> a"#]],
        );
    }

    #[test]
    fn a_broken_file_or_folder_keeps_its_cards_and_a_removed_one_does_not() {
        check("1=a x/2=b xy/3=c 4=d", "1! x! 4=d", expect!["1=a x/2=b 4=d"]);
    }

    #[test]
    fn a_copy_cannot_take_an_id_but_a_moved_file_keeps_it() {
        check(
            "2=a 3=b",
            "1=a 2=a 4=b",
            expect![[r#"
            2=a 4=b
            1: `id` is `a`, which 2 already declares"#]],
        );
    }
}
