//! The permissions that no recorded act has needed.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{ChangeKind, Deed, Power, PowerKind, World};
use crate::{agent::Agent, authority::RiskTier, identity::AgentId, money::Money, time::Timestamp};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct UnusedList {
    /// From when acts were looked at: the time that was asked for, or else the audit log's start.
    pub since: Option<Timestamp>,
    /// The first 10,000.
    pub items: Vec<Unused>,
    pub total: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = UnusedPermission)]
pub struct Unused {
    pub agent: AgentId,
    pub kind: ChangeKind,
    /// As the card has it.
    pub name: String,
}

/// What each agent has done, with its instances and sub-agents.
#[derive(Default)]
pub struct Uses(HashMap<AgentId, Used>);

#[derive(Default)]
struct Used {
    powers: HashSet<(PowerKind, String)>,
    callees: HashSet<AgentId>,
    usd: Money,
    risk: RiskTier,
}

impl Uses {
    const MAX_LISTED: usize = 10_000;

    pub fn of<'a>(world: World, deeds: impl Iterator<Item = Deed<'a>>) -> Self {
        let (mut uses, chart) = (Self::default(), world.gate.chart);
        for deed in deeds.filter(Deed::is_done) {
            let Some(agent) = chart.agent(&deed.agent).map(|it| chart.owner(it)) else { continue };
            // A ceiling also serves the calls below its agent, and the approvals that it gives.
            let managers = deed.is_approved().then(|| chart.managers(agent).map(|it| &it.id));
            for id in
                [&agent.id].into_iter().chain(&deed.chain).chain(managers.into_iter().flatten())
            {
                let used = uses.0.entry(id.clone()).or_default();
                used.usd = used.usd.max(deed.act.amount_usd.unwrap_or_default());
                used.risk = used.risk.max(deed.act.risk);
                used.powers
                    .extend(deed.act.modifies.iter().map(|it| (PowerKind::Resource, it.clone())));
            }
            let (used, act) = (uses.0.entry(agent.id.clone()).or_default(), deed.act);
            used.callees.extend(act.calls);
            used.powers.extend(act.uses.map(|it| (PowerKind::Tool, it)));
            used.powers.extend(act.asks.map(|it| (PowerKind::Model, it)));
        }
        uses
    }

    pub fn merge(&mut self, other: Self) {
        for (id, more) in other.0 {
            let used = self.0.entry(id).or_default();
            used.powers.extend(more.powers);
            used.callees.extend(more.callees);
            (used.usd, used.risk) = (used.usd.max(more.usd), used.risk.max(more.risk));
        }
    }

    pub fn unused<'a>(
        &self,
        world: World,
        agents: impl Iterator<Item = &'a Agent>,
        since: Option<Timestamp>,
    ) -> UnusedList {
        let nothing = Used::default();
        let mut all = agents.flat_map(|agent| {
            let unused = self.0.get(&agent.id).unwrap_or(&nothing).missing_from(world, agent);
            unused.into_iter().map(|(kind, name)| Unused { agent: agent.id.clone(), kind, name })
        });
        let items: Vec<_> = all.by_ref().take(Self::MAX_LISTED).collect();
        UnusedList { since, total: items.len() + all.count(), items }
    }
}

impl Used {
    fn missing_from(&self, world: World, agent: &Agent) -> Vec<(ChangeKind, String)> {
        let Some(card) = agent.card() else { return Vec::new() };
        let wildcards = self
            .powers
            .iter()
            .filter_map(|(kind, name)| Some((*kind, Power(*kind, name).wildcard()?)));
        let used: HashSet<_> = self.powers.iter().cloned().chain(wildcards).collect();
        let powers = Power::all_on(card).filter(|it| !used.contains(&(it.0, it.1.to_owned())));
        let mut unused: Vec<_> = powers.map(|it| (it.kind(), it.1.to_owned())).collect();
        let callees = || self.callees.iter().filter_map(|id| world.gate.chart.agent(id));
        let idle = card
            .delegates
            .iter()
            .flatten()
            .filter(|entry| !callees().any(|it| world.gate.holds(&entry.circle(), it)));
        unused.extend(idle.map(|entry| (ChangeKind::Call, entry.to_string())));
        let (money, risk) = (card.authority.max_autonomous_dollars, card.authority.max_risk_tier);
        unused.extend(
            (money.micros() > 0 && self.usd.micros() == 0)
                .then(|| (ChangeKind::Money, money.to_string())),
        );
        unused.extend((risk > self.risk).then(|| (ChangeKind::Risk, risk.to_string())));
        unused
    }
}
