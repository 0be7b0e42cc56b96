//! The rules of the org chart.

use std::collections::{HashMap, HashSet};

use crate::{
    card::Card,
    identity::AgentId,
    input::{Issue, Severity, Step},
};

/// The cards that make up an org chart, by id.
pub type Chart<'a> = HashMap<&'a AgentId, &'a Card>;

/// Every loop in `reportsTo`. Each starts at its least id and follows the managers.
pub fn cycles(chart: &Chart) -> Vec<Vec<AgentId>> {
    let mut first_walk = HashMap::new();
    let mut cycles = Vec::new();
    for (walk, &start) in chart.keys().enumerate() {
        let mut trail = Vec::new();
        let mut next = Some(start);
        while let Some(id) = next {
            if let Some(&earlier) = first_walk.get(id) {
                if earlier == walk {
                    let mut cycle: Vec<AgentId> =
                        trail.into_iter().skip_while(|seen| seen != id).collect();
                    let least = (0..cycle.len()).min_by_key(|&index| &cycle[index]);
                    cycle.rotate_left(least.unwrap_or(0));
                    cycles.push(cycle);
                }
                break;
            }
            first_walk.insert(id, walk);
            trail.push(id.clone());
            next = chart.get(id).and_then(|card| card.org.reports_to.as_ref());
        }
    }
    cycles.sort();
    cycles
}

/// The error for a card that is part of `cycle`.
pub fn cycle_issue(cycle: &[AgentId]) -> Issue {
    const SHOWN: usize = 12;
    let mut names: Vec<&str> = cycle.iter().take(SHOWN).map(|id| &**id).collect();
    names.extend((cycle.len() > SHOWN).then_some("..."));
    names.extend(cycle.first().map(|id| &**id));
    Issue::at(
        &["org", "reportsTo"],
        Severity::Error,
        format!("makes a cycle: {}", names.join(" -> ")),
    )
}

/// References to agents that have no card, and `directReports` that disagree with `reportsTo`.
pub fn warnings(chart: &Chart) -> Vec<(AgentId, Issue)> {
    let listed: HashSet<(&AgentId, &AgentId)> = chart
        .values()
        .flat_map(|card| card.org.direct_reports.iter().flatten().map(|report| (&card.id, report)))
        .collect();
    let mut found = Vec::new();
    for card in chart.values() {
        let mut warn = |about: &AgentId, keys: &[&str], index: Option<usize>, message: String| {
            let mut issue = Issue::at(keys, Severity::Warning, message);
            issue.path.extend(index.map(Step::Index));
            found.push((about.clone(), issue));
        };
        let unknown = |id: &AgentId| format!("names `{id}`, but no card with that id is loaded");
        if let Some(manager) = &card.org.reports_to {
            match chart.get(manager).map(|manager| &manager.org.direct_reports) {
                None => warn(&card.id, &["org", "reportsTo"], None, unknown(manager)),
                Some(Some(_)) if !listed.contains(&(manager, &card.id)) => {
                    let message = format!("leaves out `{}`, who reports to `{manager}`", card.id);
                    warn(manager, &["org", "directReports"], None, message);
                }
                Some(_) => {}
            }
        }
        for (index, report) in card.org.direct_reports.iter().flatten().enumerate() {
            let message = match chart.get(report).map(|report| &report.org.reports_to) {
                None => unknown(report),
                Some(None) => format!("names `{report}`, who reports to nobody"),
                Some(Some(manager)) if *manager == card.id => continue,
                Some(Some(manager)) => format!("names `{report}`, who reports to `{manager}`"),
            };
            warn(&card.id, &["org", "directReports"], Some(index), message);
        }
        let dependants = card.sla.iter().flat_map(|sla| &sla.critical_dependencies);
        for (index, id) in dependants.enumerate().filter(|(_, id)| !chart.contains_key(id)) {
            warn(&card.id, &["sla", "criticalDependencies"], Some(index), unknown(id));
        }
    }
    found
}
