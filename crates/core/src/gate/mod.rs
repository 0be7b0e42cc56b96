//! The gate as the running fleet holds it: its switches, its journal, and its reasons.

mod audit;
mod switches;
mod why;

use fleetbook_model::{
    access::Ability,
    agent::Agent,
    gate::{Chart, Gate},
    identity::{AgentId, AgentUuid},
    mail::Inbox,
    policy::Policy,
    refusal::Refusal,
};

pub use self::{
    audit::{AuditOrder, Recorded},
    why::{CardLine, Explanation},
};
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
