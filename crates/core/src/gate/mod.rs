//! The gate as the running fleet holds it: its switches, its journal, and its reasons.

mod audit;
mod breakers;
mod radius;
mod standings;
mod switches;
mod walk;
mod why;

use fleetbook_model::{
    access::Ability,
    agent::Agent,
    gate::{Chart, Gate},
    identity::{AgentId, AgentUuid},
    journal::Facts,
    mail::Inbox,
    policy::Policy,
    refusal::Refusal,
    time::Timestamp,
};

pub use self::{
    audit::{AuditOrder, Recorded},
    why::{CardLine, Explanation},
};
pub(crate) use self::{breakers::Breakers, walk::Indexer};
use crate::{Caller, Fleet, state::State};

impl Fleet {
    /// The rules in force, the built-in ones among them.
    pub fn policy(&self, caller: &Caller) -> Result<Policy, Refusal> {
        Ok(self.read(caller, Ability::FleetRead)?.policy().whole())
    }
}

impl State {
    pub fn policy(&self) -> &Policy {
        &self.settings().policy
    }

    pub fn gate(&self) -> Gate<'_> {
        let (teams, ledger) = (&self.settings().teams, &self.calls.ledger);
        Gate {
            policy: self.policy(),
            switches: &self.switches,
            chart: self,
            teams,
            ledger,
            grant: None,
        }
    }

    /// Adds to an entry's facts the teams that it concerns, and those whom its agent acted for.
    pub fn place(&self, facts: &mut Facts) {
        let agent = facts.agent.as_ref().and_then(|id| self.agent(id));
        if facts.teams.is_none() {
            let teams =
                [agent.and_then(Agent::team), facts.to.as_ref().and_then(|id| self.team_of(id))];
            let mut teams: Vec<_> = teams.into_iter().flatten().map(str::to_owned).collect();
            teams.dedup();
            facts.teams = Some(teams).filter(|teams| !teams.is_empty());
        }
        let chart: &dyn Chart = self;
        let counted = agent.filter(|_| facts.act.is_some() || facts.cost_usd.is_some());
        facts.owner =
            counted.and_then(|it| chart.lineage(it).skip(1).last()).map(|it| it.id.clone());
        let Some(agent) = agent.filter(|_| facts.act.is_some()) else { return };
        let served = facts.parent.or(facts.call).and_then(|id| self.calls.get(id));
        let callers =
            served.iter().flat_map(|it| &it.call.grant.chain).filter_map(|id| self.agent(id));
        let above = callers.chain([agent]).flat_map(|it| chart.lineage(it));
        let chain: Vec<_> = above.filter(|it| it.id != agent.id).map(|it| it.id.clone()).collect();
        facts.chain = Some(chain).filter(|chain| !chain.is_empty());
    }

    /// As [`Self::same_agent`], for a record of the time `at` that has no UUID.
    pub fn agent_as_of(&self, id: &AgentId, at: Timestamp) -> Option<&Agent> {
        self.agent(id).filter(|agent| agent.created_at <= at)
    }

    /// The agent `id`, unless another has taken the id since.
    pub fn same_agent(&self, id: &AgentId, uuid: AgentUuid) -> Result<&Agent, Refusal> {
        let agent = self.agent(id).filter(|agent| agent.uuid == uuid);
        agent.ok_or_else(|| Refusal::AgentNotFound(id.clone()))
    }
}

impl Chart for State {
    fn agent(&self, id: &AgentId) -> Option<&Agent> {
        self.roster.get(id).map(|entry| &*entry.agent)
    }

    fn of_type(&self, kind: &str) -> Vec<&Agent> {
        self.roster.of_type(kind).map(|entry| &*entry.agent).collect()
    }

    fn capable(&self, capability: &str) -> Vec<&Agent> {
        self.roster.range(None, Some(capability)).map(|entry| &*entry.agent).collect()
    }

    fn load(&self, agent: &Agent) -> usize {
        self.post.count(Inbox::Agent(agent.uuid))
            + self.board.held_by(&agent.id).count()
            + self.calls.served_by(&agent.id)
    }
}
