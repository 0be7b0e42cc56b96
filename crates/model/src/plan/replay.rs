//! Judges recorded acts twice: as the fleet is, and as it would be.
//!
//! Both are by the cards and the policy alone. Switches, budgets and a call's own terms are left
//! out, so every difference is the change's.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Deed, Plan, World};
use crate::{
    agent::Agent,
    authority::RiskTier,
    gate::{Act, Check, Ruling, Verdict},
    identity::AgentId,
    mail::Letter,
};

/// The acts of one agent, of one name, that would all fare differently in the same way.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Rejudged {
    pub agent: AgentId,
    pub name: String,
    pub before: Ruling,
    /// `null` if that depends on a part of the payload that the audit log does not keep.
    pub after: Option<Ruling>,
    /// Of the latest: what would stand in its way, or what no longer would, or where it would go.
    pub detail: String,
    pub count: u64,
    /// The latest one's entry in the audit log.
    pub latest: i64,
}

#[derive(Default)]
pub struct Replay {
    acts: u64,
    changed: u64,
    widens: bool,
    groups: HashMap<(AgentId, String, Ruling, Option<Ruling>), Rejudged>,
}

impl Replay {
    const MAX_GROUPS: usize = 100_000;
    const MAX_LISTED: usize = 500;

    pub fn of<'a>(worlds: [World; 2], deeds: impl Iterator<Item = Deed<'a>>) -> Self {
        let (mut replay, mut routes) = (Self::default(), HashMap::new());
        for mut deed in deeds.filter(|deed| !deed.is_approved()) {
            let [Some(old), Some(new)] = worlds.map(|it| it.gate.chart.agent(&deed.agent)) else {
                continue;
            };
            replay.acts += 1;
            let declared = deed.act.risk_declared.unwrap_or(deed.act.risk);
            let [before, after] = [(worlds[0], old), (worlds[1], new)]
                .map(|(it, agent)| it.rejudge(agent, &mut deed, declared));
            let [was_read, is_read] = worlds.map(|it| it.gate.policy);
            let is_settled = after.has(Check::HardBlock)
                || after
                    .objections
                    .iter()
                    .any(|it| it.check == Check::Prohibition && it.card_field.is_some());
            let (ruling, detail) = match (before.ruling, after.ruling) {
                _ if !is_settled && !was_read.reads_like(is_read, &deed.act) => {
                    (None, "policy would read another part of its payload".to_owned())
                }
                (Ruling::Allow, Ruling::Allow) if deed.is_message() => {
                    let letter = deed.letter();
                    let subject = letter.subject().map(str::to_owned);
                    let key = (
                        deed.agent.clone(),
                        deed.to.clone(),
                        deed.priority,
                        letter.subtype.clone(),
                        subject,
                    );
                    let moved = routes.entry(key).or_insert_with(|| {
                        let [before, after] = [(worlds[0], old), (worlds[1], new)]
                            .map(|(it, agent)| it.recipients(agent, &deed, &letter));
                        (before != after).then(|| format!("goes to {after}, from {before}"))
                    });
                    let Some(detail) = moved.clone() else { continue };
                    (Some(Ruling::Allow), detail)
                }
                (old, new) if old == new => continue,
                (_, Ruling::Allow) => {
                    (Some(Ruling::Allow), format!("no longer: {}", before.cause()))
                }
                (_, ruling) => (Some(ruling), after.cause()),
            };
            replay.changed += 1;
            replay.widens |= ruling.is_some_and(|it| it < before.ruling);
            let (agent, name, latest) = (deed.agent.clone(), deed.name().to_owned(), deed.number);
            replay.count(Rejudged {
                agent,
                name,
                before: before.ruling,
                after: ruling,
                detail,
                count: 1,
                latest,
            });
        }
        replay
    }

    pub fn merge(&mut self, other: Self) {
        self.acts += other.acts;
        self.changed += other.changed;
        self.widens |= other.widens;
        other.groups.into_values().for_each(|group| self.count(group));
    }

    fn count(&mut self, more: Rejudged) {
        let (key, has_room) = (
            (more.agent.clone(), more.name.clone(), more.before, more.after),
            self.groups.len() < Self::MAX_GROUPS,
        );
        match self.groups.get_mut(&key) {
            Some(group) if group.latest > more.latest => group.count += more.count,
            Some(group) => *group = Rejudged { count: group.count + more.count, ..more },
            None if has_room => _ = self.groups.insert(key, more),
            None => {}
        }
    }

    pub fn added_to(self, plan: Plan) -> Plan {
        let mut rejudged: Vec<_> = self.groups.into_values().collect();
        rejudged.sort_unstable_by_key(|it| std::cmp::Reverse((it.count, it.latest)));
        rejudged.truncate(Self::MAX_LISTED);
        Plan {
            acts: self.acts,
            acts_changed: self.changed,
            widens: plan.widens || self.widens,
            rejudged,
            ..plan
        }
    }
}

impl Deed<'_> {
    /// As much of it as routing asks for.
    fn letter(&self) -> Letter {
        let payload = self.payload().unwrap_or_default().into();
        Letter {
            subtype: self.name().to_owned(),
            priority: self.priority,
            payload,
            ..Letter::default()
        }
    }
}

impl World<'_> {
    /// It leaves the act at the risk that it has here.
    fn rejudge(self, agent: &Agent, deed: &mut Deed, declared: RiskTier) -> Verdict {
        let own = match &deed.act.uses {
            Some(_) => {
                self.gate.tool_risk(Some(agent), &deed.act, self.stock.is_read_only(deed.name()))
            }
            None => declared,
        };
        deed.act.risk = own.max(self.gate.policy.risk_of(&deed.act).unwrap_or_default());
        let callers = deed.chain.iter().filter_map(|id| self.gate.chart.agent(id));
        let grant = deed.is_under_grant().then(|| self.grant_along(callers));
        let mut verdict = self.gate.under(grant.as_ref()).judge(&deed.act, Some(agent));
        if let Some(why) = self.obstacle(&deed.act) {
            verdict.object(Check::HardBlock, why, None);
        }
        verdict
    }

    /// What stops an act before it reaches the gate.
    fn obstacle(self, Act { uses, calls, .. }: &Act) -> Option<String> {
        let is_offered = |tool: &&String| {
            let (slug, _) = tool.split_once('.').unwrap_or_default();
            self.stock.server(slug).is_some() && self.server_allows(tool)
        };
        let is_callable = |id: &&AgentId| self.gate.chart.agent(id).is_some_and(Agent::is_callable);
        (uses.as_ref().filter(|it| !is_offered(it)).map(|it| format!("no server offers `{it}`")))
            .or_else(|| {
                calls
                    .as_ref()
                    .filter(|it| !is_callable(it))
                    .map(|id| format!("`{id}` cannot be called"))
            })
    }

    fn recipients(self, sender: &Agent, deed: &Deed, letter: &Letter) -> String {
        let addressee = deed.to.as_ref().and_then(|id| self.gate.chart.agent(id));
        let (_, routing) = self.gate.route(letter, Some(sender), addressee);
        let mut names: Vec<_> = routing.agents.iter().map(|it| format!("`{}`", it.id)).collect();
        names.sort_unstable();
        names.extend(routing.has_human.then(|| "a human".to_owned()));
        names.join(", ")
    }
}
