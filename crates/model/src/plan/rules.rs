//! What changes for the whole fleet: policy, budgets and the other settings.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::{ChangeKind, Direction, Plan, World, differences};
use crate::{
    Word,
    authority::RiskTier,
    budget::{Budget, Period, Unit},
    gate::Act,
    identity::AgentId,
};

/// Where each part of the stored settings is compared. A change to any part that is not listed is
/// for review, so a new setting is never passed over.
const COMPARED_APART: [&str; 7] =
    ["policy", "teams", "hard_blocks", "acts", "routes", "arguments", "is_unread"];
const HARMLESS: [&str; 5] =
    ["presence_timeout", "spawn_names", "events_kept", "team_names", "limits"];

pub(super) fn compare(before: World, after: World, plan: &mut Plan) {
    let settings = [before.settings, after.settings];
    let teams = settings.iter().flat_map(|it| it.teams.keys()).collect::<BTreeSet<_>>();
    for team in teams {
        let name = format!("the budget of the team `{team}`");
        compare_budgets(None, &name, settings.map(|it| it.teams.get(team)), plan);
    }
    compare_parts("fleetbook.toml", settings.map(|it| json!(it)), plan);
    let policies = settings.map(|it| json!(it.policy.whole()));
    compare_parts("policy.toml", policies.clone(), plan);
    if let Some(direction) =
        Direction::of(after.gate.policy.is_unread, before.gate.policy.is_unread)
    {
        let text = "no agent may act while the first policy.toml has an error".to_owned();
        plan.note(direction, None, (ChangeKind::Rule, "policy"), text);
    }
    let lists = |pointer| {
        policies
            .each_ref()
            .map(|it| it.pointer(pointer).and_then(Value::as_array).map_or(&[][..], Vec::as_slice))
    };
    for (pointer, what) in [
        ("/hard_blocks/actions", "the hard block on the action"),
        ("/hard_blocks/resources", "the hard block on the resource"),
        ("/arguments", "the argument rule"),
    ] {
        let [old, new] = lists(pointer);
        for (is_added, rule) in differences(old, new) {
            let (direction, verb) =
                if is_added { (Direction::Loss, "added") } else { (Direction::Gain, "removed") };
            plan.note(
                direction,
                None,
                (ChangeKind::Rule, &pointer[1..]),
                format!("{what} `{}` is {verb}", brief(rule)),
            );
        }
    }
    let [old, new] =
        [before, after].map(|it| it.stock.skills().into_iter().collect::<BTreeMap<_, _>>());
    for id in old
        .keys()
        .chain(new.keys())
        .filter(|id| old.get(*id) != new.get(*id))
        .collect::<BTreeSet<_>>()
    {
        plan.note(
            Direction::Other,
            None,
            (ChangeKind::Setting, id),
            format!("the skill `{id}` changes"),
        );
    }
    compare_risks([before, after], plan);
    compare_routes(lists("/routes"), plan);
}

/// A rule without what it leaves out.
fn brief(rule: &Value) -> String {
    let mut rule = rule.clone();
    rule.as_object_mut()
        .into_iter()
        .for_each(|all| all.retain(|_, it| !it.is_null() && *it != false));
    rule.as_str().map_or_else(|| rule.to_string(), str::to_owned)
}

fn compare_parts(file: &str, [old, new]: [Value; 2], plan: &mut Plan) {
    let keys = |all: &Value| {
        all.as_object().into_iter().flatten().map(|(key, _)| key.clone()).collect::<Vec<_>>()
    };
    let parts: BTreeSet<_> = [&old, &new].into_iter().flat_map(keys).collect();
    for part in
        parts.iter().filter(|it| old[*it] != new[*it] && !COMPARED_APART.contains(&it.as_str()))
    {
        let direction =
            if HARMLESS.contains(&&**part) { Direction::Other } else { Direction::Review };
        let (old, new) = (&old[part], &new[part]);
        let below: BTreeSet<_> = [old, new].into_iter().flat_map(keys).collect();
        let names: Vec<_> =
            below.iter().filter(|it| old[*it] != new[*it]).map(|it| format!("`{it}`")).collect();
        let which =
            if names.is_empty() { String::new() } else { format!(": {}", names.join(", ")) };
        plan.note(
            direction,
            None,
            (ChangeKind::Setting, part),
            format!("`{part}` changes in {file}{which}"),
        );
    }
}

/// Asks both risk tables about each name that either has a rule for.
fn compare_risks(worlds: [World; 2], plan: &mut Plan) {
    let patterns: BTreeSet<_> =
        worlds.iter().flat_map(|it| it.gate.policy.act_patterns()).collect();
    for name in patterns {
        let act = Act { names: vec![name.clone()], ..Act::default() };
        let (stem, mut slugs) = (
            name.trim_end_matches('*').to_ascii_lowercase(),
            worlds.iter().flat_map(|it| it.stock.slugs()),
        );
        let is_tool = slugs.any(|slug| {
            stem.starts_with(&format!("{slug}."))
                || (name.ends_with('*') && slug.starts_with(&stem))
        });
        // A tool that no rule names can be of medium risk.
        let unruled = if is_tool { RiskTier::Medium } else { RiskTier::Low };
        let risks = worlds.map(|it| it.gate.policy.risk_of(&act));
        let [before, after] = risks.map(|it| it.unwrap_or(RiskTier::Low));
        let lowered = Direction::of(risks[1].unwrap_or(unruled), risks[0].unwrap_or(unruled));
        let both = [lowered, Direction::of(after, before)];
        if let Some(direction) = both.into_iter().flatten().min() {
            let [before, after] =
                risks.map(|it| it.map_or("unclassified".to_owned(), |it| format!("{it} risk")));
            plan.note(
                direction,
                None,
                (ChangeKind::Risk, &name),
                format!("`{name}` is {after}, from {before}"),
            );
        }
        let [old, new] = worlds.map(|it| it.gate.policy.pointers_of(&act).collect::<Vec<_>>());
        for (is_added, (what, pointer)) in differences(&old, &new) {
            let (direction, verb) = match is_added {
                // An act with no amount at the old places was escalated, and may have one at this.
                true if old.iter().any(|it| it.0 == *what) => (Direction::Review, "is also"),
                true => (Direction::Loss, "is"),
                false => (Direction::Gain, "is no longer"),
            };
            plan.note(
                direction,
                None,
                (ChangeKind::Rule, &name),
                format!("for `{name}`, {what} {verb} read at `{pointer}`"),
            );
        }
    }
}

fn compare_routes([old, new]: [&[Value]; 2], plan: &mut Plan) {
    let mut note = |text| plan.note(Direction::Route, None, (ChangeKind::Rule, "routes"), text);
    for (is_added, route) in differences(old, new) {
        note(format!(
            "the route `{}` is {}",
            brief(route),
            if is_added { "added" } else { "removed" }
        ));
    }
    if old.iter().filter(|it| new.contains(it)).ne(new.iter().filter(|it| old.contains(it))) {
        note("the routes are tried in another order".to_owned());
    }
}

pub(super) fn compare_budgets(
    agent: Option<&AgentId>,
    name: &str,
    budgets: [Option<&Budget>; 2],
    plan: &mut Plan,
) {
    for (&period, &unit) in
        Period::ALL.iter().flat_map(|period| Unit::ALL.iter().map(move |it| (period, it)))
    {
        let limits = budgets.map(|it| {
            it?.limits().find(|it| (it.0, it.1) == (unit, period)).map(|it| (it.2, unit.show(it.2)))
        });
        compare_limit(agent, &format!("{name} for a {period}"), limits, plan);
    }
}

/// Each limit comes with how it is shown.
pub(super) fn compare_limit(
    agent: Option<&AgentId>,
    name: &str,
    limits: [Option<(u64, String)>; 2],
    plan: &mut Plan,
) {
    let [before, after] = limits.map(|it| it.unwrap_or((u64::MAX, "unlimited".to_owned())));
    if let Some(direction) = Direction::of(before.0, after.0) {
        let text = match agent {
            Some(_) => format!("has {name} at {}, from {}", after.1, before.1),
            None => format!("{name} is {}, from {}", after.1, before.1),
        };
        plan.note(direction, agent, (ChangeKind::Budget, name), text);
    }
}
