//! What changes for each agent, apart from what it holds and whom it calls.

use super::{
    Change, ChangeKind, Direction, Plan, Power, PowerKind, World, differences, network::Network,
    rules,
};
use crate::{
    agent::Agent,
    authority::{Authority, RiskTier},
    card::Card,
    fiche::Duties,
    gate::Ruling,
    identity::AgentId,
    money::Money,
};

pub(super) fn compare(both @ [before, after]: &[Network; 2], plan: &mut Plan) {
    let money = |it: &Authority| Money::from_micros(it.max_autonomous_dollars.micros());
    compare_ceilings(both, (ChangeKind::Money, "maxAutonomousDollars"), money, plan);
    compare_ceilings::<RiskTier>(
        both,
        (ChangeKind::Risk, "maxRiskTier"),
        |it| it.max_risk_tier,
        plan,
    );
    let (blank, is_policy_same) =
        (Card::default(), before.world.gate.policy == after.world.gate.policy);
    for (old, new) in before.agents.iter().zip(&after.agents) {
        let Some(id) = old.or(*new).map(|agent| &agent.id) else { continue };
        let is_same = old.map(|it| &it.card) == new.map(|it| &it.card);
        if let Some((old, new)) = old.zip(*new).filter(|_| !(is_same && is_policy_same)) {
            compare_approvals([(before.world, old), (after.world, new)], plan);
        }
        let cards = [old, new].map(|agent| agent.and_then(Agent::card).unwrap_or(&blank));
        let mut other = |text: &str| {
            plan.note(Direction::Other, Some(id), (ChangeKind::Agent, id), text.to_owned())
        };
        match (old, new) {
            _ if is_same => continue,
            (None, _) => other("is added"),
            (_, None) => other("loses its card, and keeps any keys"),
            (Some(old), Some(new)) => {
                if cards[0] != cards[1] || texts(old) != texts(new) {
                    other("has a changed card");
                }
                let flows = [old, new].map(|it| it.flow().map(|link| link.published));
                for (field, is_same, text) in [
                    ("steps", flows[0] == flows[1], "has other steps"),
                    (
                        "permissions",
                        duties(cards[0]) == duties(cards[1]),
                        "has another tier, or other permissions or duties in missions",
                    ),
                    (
                        "runtime.auth",
                        cards[0].runtime().auth == cards[1].runtime().auth,
                        "is called with other credentials",
                    ),
                ] {
                    if !is_same {
                        plan.note(
                            Direction::Review,
                            Some(id),
                            (ChangeKind::Agent, field),
                            text.to_owned(),
                        );
                    }
                }
                compare_places(id, cards, plan);
            }
        }
        compare_limits(id, cards, [old.is_some(), new.is_some()], plan);
    }
}

fn texts(agent: &Agent) -> Option<impl PartialEq> {
    agent.card.as_ref().map(|held| held.instructions)
}

fn duties(card: &Card) -> impl PartialEq {
    (Duties::of([card]), Duties::base(card), card.tier.clone())
}

/// A ceiling is an agent's own, what it can have a delegate do, and what a manager can approve
/// for it with no person asked.
fn compare_ceilings<T: Ord + Copy + Default + std::fmt::Display>(
    both: &[Network; 2],
    (kind, field): (ChangeKind, &str),
    ceiling: impl Fn(&Authority) -> T,
    plan: &mut Plan,
) {
    let of = |agent: &Agent| agent.card().map_or(T::default(), |card| ceiling(&card.authority));
    let below = both.each_ref().map(|it| it.most_below(of));
    let deed = if kind == ChangeKind::Money { "may commit" } else { "may take risks" };
    for (place, (old, new)) in below[0].iter().zip(&below[1]).enumerate() {
        let [old, new] = [(&both[0], old), (&both[1], new)].map(|(network, below)| {
            let none = (T::default(), None);
            let Some(agent) = network.agents[place] else { return [none; 3] };
            let delegated =
                below.map(|(most, callee)| (most.min(of(agent)), Some(&network.agent(callee).id)));
            let managers =
                network.world.gate.chart.managers(agent).map(|it| (of(it), Some(&it.id)));
            let approved = managers.max_by_key(|it| it.0).filter(|it| it.0 > of(agent));
            [(of(agent), None), delegated.unwrap_or(none), approved.unwrap_or((of(agent), None))]
        });
        let Some(agent) = both[1].agents[place].or(both[0].agents[place]) else { continue };
        for (way, ((before, was), (after, through))) in old.into_iter().zip(new).enumerate() {
            let Some(direction) = Direction::of(before, after) else { continue };
            let how = match (way, through.or(was)) {
                (0, _) => "alone".to_owned(),
                (1, Some(id)) => format!("through `{id}`"),
                (_, Some(id)) => format!("with the approval of `{id}`"),
                (_, None) => continue,
            };
            plan.add(direction, || Change {
                direction,
                agent: Some(agent.id.clone()),
                kind,
                name: field.to_owned(),
                via: through.or(was).filter(|_| way == 1).into_iter().cloned().collect(),
                text: format!("{deed} up to {after} {how}, from {before}"),
            });
        }
    }
}

/// A tool that the agent has both before and after may still begin or cease to need an approval.
fn compare_approvals(sides: [(World, &Agent); 2], plan: &mut Plan) {
    let listed = sides.iter().filter_map(|(_, agent)| agent.card()).flat_map(Power::all_on);
    let named = listed.filter(|it| it.0 == PowerKind::Tool && !it.1.ends_with('*'));
    for Power(_, name) in named.collect::<std::collections::BTreeSet<_>>() {
        let rulings = sides.map(|(world, agent)| {
            let grant = world.grant_along(std::iter::empty());
            world
                .gate
                .under(Some(&grant))
                .judge(&world.plain_use(agent, Power(PowerKind::Tool, name)), Some(agent))
                .ruling
        });
        let Some(direction) = Direction::of(rulings[1], rulings[0]) else { continue };
        let need = match rulings {
            [Ruling::Deny, _] | [_, Ruling::Deny] => continue,
            [_, Ruling::Allow] => "no approval",
            [_, Ruling::Escalate] => "a manager's approval",
            [_, Ruling::AskHuman] => "a person's approval",
        };
        plan.note(
            direction,
            Some(&sides[0].1.id),
            (ChangeKind::Tool, name),
            format!("needs {need} to use `{name}`"),
        );
    }
}

/// What decides where work, messages and approvals go.
fn compare_places(id: &AgentId, [old, new]: [&Card; 2], plan: &mut Plan) {
    let name = |name: Option<&str>| name.map_or("none".to_owned(), |it| format!("`{it}`"));
    for (field, direction, before, after) in [
        (
            "reportsTo",
            Direction::Route,
            old.org.reports_to.as_deref(),
            new.org.reports_to.as_deref(),
        ),
        // Routes and stop switches go by these.
        ("type", Direction::Review, old.kind.as_deref(), new.kind.as_deref()),
        (
            "businessUnit",
            Direction::Review,
            old.org.business_unit.as_deref(),
            new.org.business_unit.as_deref(),
        ),
        // Others then manage it, and another budget pays for it.
        ("team", Direction::Review, old.team.as_deref(), new.team.as_deref()),
        // Whatever is there gets its calls and their grants.
        ("endpoint", Direction::Review, old.endpoint(), new.endpoint()),
    ] {
        if before != after {
            let text = format!("has the {field} {}, from {}", name(after), name(before));
            plan.note(direction, Some(id), (ChangeKind::Agent, field), text);
        }
    }
    if let Some(manager) =
        new.org.reports_to.as_ref().filter(|it| Some(*it) != old.org.reports_to.as_ref())
    {
        let text = format!("may direct `{id}`, and decide its approvals");
        plan.note(Direction::Gain, Some(manager), (ChangeKind::Agent, id), text);
    }
    let dependants =
        [old, new].map(|card| card.sla.as_ref().map_or(&[][..], |it| &it.critical_dependencies));
    for (is_added, other) in differences(dependants[0], dependants[1]) {
        let text = format!(
            "{} `{other}` told of its health",
            if is_added { "has" } else { "no longer has" }
        );
        plan.note(Direction::Route, Some(id), (ChangeKind::Agent, "criticalDependencies"), text);
    }
    for (is_added, capability) in differences(&old.capabilities, &new.capabilities) {
        let text = format!(
            "{} work for `capability:{capability}`",
            if is_added { "gets" } else { "no longer gets" }
        );
        plan.note(Direction::Route, Some(id), (ChangeKind::Agent, "capabilities"), text);
    }
}

/// An agent that loses its card loses its prohibitions too. One that is new had no freedom to lose.
fn compare_limits(
    id: &AgentId,
    cards @ [old, new]: [&Card; 2],
    [was_there, stays]: [bool; 2],
    plan: &mut Plan,
) {
    let mut note = |is_gain, field: &str, text: String| {
        let direction = if is_gain { Direction::Gain } else { Direction::Loss };
        plan.note(direction, Some(id), (ChangeKind::Agent, field), text);
    };
    let [before, after] = cards.map(|card| &card.authority);
    for (field, lists) in [
        ("cannotModify", [&before.cannot_modify, &after.cannot_modify]),
        ("requiresApprovalFor", [&before.requires_approval_for, &after.requires_approval_for]),
    ] {
        for (is_added, name) in differences(lists[0], lists[1]).filter(|_| was_there) {
            note(
                !is_added,
                field,
                format!("{} `{name}` in `{field}`", if is_added { "has" } else { "no longer has" }),
            );
        }
    }
    let may = |is_gain| if is_gain { "may" } else { "may no longer" };
    for (is_added, skill) in differences(&old.skills, &new.skills) {
        note(is_added, "skills", format!("{} load the skill `{skill}`", may(is_added)));
    }
    for (field, deed, [before, after]) in [
        ("maySpawn", "spawn sub-agents", cards.map(Card::may_spawn)),
        (
            "autonomous",
            "act while nobody is calling it",
            cards.map(|it| !(was_there && stays && it.needs_grant())),
        ),
        ("type", "go on while the fleet is stopped", cards.map(Card::is_monitor)),
    ] {
        if before != after {
            note(after, field, format!("{} {deed}", may(after)));
        }
    }
    if was_there && stays {
        let rates = cards.map(|it| it.tool_calls_per_minute.map(|most| (most, most.to_string())));
        rules::compare_limit(Some(id), "tool calls a minute", rates, plan);
        let budgets = cards.map(|card| card.budget.as_deref());
        rules::compare_budgets(Some(id), "its budget", budgets, plan);
        let below = budgets.map(|budget| budget?.subtree.as_deref());
        rules::compare_budgets(Some(id), "its subtree's budget", below, plan);
    }
}
