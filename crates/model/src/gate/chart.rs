//! The org chart, as the gate and the router see it.

use std::iter;

use crate::{agent::Agent, identity::AgentId};

/// Cards are checked for cycles, but a sub-agent can take the name of a missing manager.
const MAX_LEVELS: usize = 10_000;

pub trait Chart {
    fn agent(&self, id: &AgentId) -> Option<&Agent>;

    /// The agents whose cards have the type `kind`.
    fn of_type(&self, kind: &str) -> Vec<&Agent>;

    /// At least those agents whose cards declare `capability`.
    fn capable(&self, capability: &str) -> Vec<&Agent>;

    /// How much work waits for `agent`.
    fn load(&self, agent: &Agent) -> usize;
}

impl<'a> dyn Chart + 'a {
    /// Whom `agent` answers to. Someone who only took a manager's id is no manager: that takes an
    /// operator's card, or to have spawned the agent.
    pub fn manager(&self, agent: &Agent) -> Option<&Agent> {
        let manager = self.agent(agent.card()?.org.reports_to.as_ref()?)?;
        let is_spawner = || self.lineage(agent).any(|it| it.uuid == manager.uuid);
        (manager.declared_card().is_some() || is_spawner()).then_some(manager)
    }

    /// The managers above `agent`, nearest first.
    pub fn managers(&self, agent: &Agent) -> impl Iterator<Item = &Agent> + use<'_, 'a> {
        iter::successors(self.manager(agent), |below| self.manager(below)).take(MAX_LEVELS)
    }

    /// Whether `upper`, or the agent that it is an instance of, is a manager above `lower`.
    pub fn is_above(&self, upper: &Agent, lower: &Agent) -> bool {
        let own = upper.card().map(|card| &card.id);
        self.managers(lower).any(|manager| manager.id == upper.id || Some(&manager.id) == own)
    }

    /// `agent`, the one that it is an instance or a sub-agent of, and so on upward.
    pub fn lineage<'b>(&'b self, agent: &'b Agent) -> impl Iterator<Item = &'b Agent> {
        iter::successors(Some(agent), |child| {
            self.agent(child.parent()?).filter(|parent| child.is_child_of(parent))
        })
    }

    /// The top of `agent`'s lineage, which may be `agent` itself.
    pub fn owner<'b>(&'b self, agent: &'b Agent) -> &'b Agent {
        self.lineage(agent).last().unwrap_or(agent)
    }
}
