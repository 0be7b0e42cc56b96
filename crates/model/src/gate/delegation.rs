//! Whom an agent may call, among agents and models.

use super::{Check, Gate, Verdict};
use crate::{agent::Agent, card::Card};

impl<'a> Gate<'a> {
    /// `actor`, or the one that it is an instance or a sub-agent of, if that acts only under a grant
    /// and there is none.
    pub(super) fn lacks_grant<'b>(self, actor: &'b Agent) -> Option<&'b Agent>
    where
        'a: 'b,
    {
        let is_bound = |it: &&Agent| it.card().is_some_and(Card::needs_grant);
        self.grant.is_none().then(|| self.chart.lineage(actor).find(is_bound))?
    }

    pub(super) fn check_delegation(self, actor: &Agent, callee: &Agent, verdict: &mut Verdict) {
        let (id, to) = (&actor.id, &callee.id);
        let mut forbid = |detail, field: Option<&str>| {
            verdict.object(Check::Prohibition, detail, field.map(str::to_owned));
        };
        if !self.may_call(actor, callee) {
            forbid(format!("`{to}` is not among the `delegates` of `{id}`"), Some("/delegates"));
        }
        if let Some(Agent { id, .. }) = self.lacks_grant(actor) {
            let detail =
                format!("`{id}` is not `autonomous`, so it calls others only under a grant");
            forbid(detail, Some("/autonomous"));
        }
        if self.is_in_chain(actor, callee) {
            forbid(format!("`{to}` is already in the chain of calls"), None);
        }
        if self.grant.is_some_and(|grant| grant.depth == 0) {
            forbid("the chain of calls is as deep as its grant allows".to_owned(), None);
        }
    }

    pub(super) fn check_model(self, actor: &Agent, name: &str, verdict: &mut Verdict) {
        if !actor.card().is_some_and(|card| card.allows_model(name)) {
            let detail = format!("`{name}` is not in the `allowedModels` of `{}`", actor.id);
            verdict.object(Check::Prohibition, detail, Some("/allowedModels".to_owned()));
        }
        if let Some(Agent { id, .. }) = self.lacks_grant(actor) {
            let detail =
                format!("`{id}` is not `autonomous`, so it uses models only under a grant");
            verdict.object(Check::Prohibition, detail, Some("/autonomous".to_owned()));
        }
    }

    /// A sub-agent may call whomever the agent that it descends from may, and has no list of its own.
    pub fn may_call(self, actor: &Agent, callee: &Agent) -> bool {
        let owner = self.chart.owner(actor);
        let (Some(own), Some(_)) = (owner.declared_card(), callee.card()) else { return false };
        match (&own.card.delegates, own.card.tier.as_deref()) {
            (Some(list), _) => list.iter().any(|entry| entry.names(callee)),
            (None, Some("A" | "a")) => matches!(callee.tier(), Some("B" | "b")),
            (None, Some("B" | "b")) => false,
            (None, _) => self.chart.is_above(owner, callee),
        }
    }

    /// Whether `other` is `actor`, or one of those whose calls led to it. Instances count as one.
    pub fn is_in_chain(self, actor: &Agent, other: &Agent) -> bool {
        let name = |agent: &Agent| agent.card().map_or(&agent.id, |card| &card.id).clone();
        let chain = self.grant.into_iter().flat_map(|grant| &grant.chain);
        let mut agents = chain.filter_map(|id| self.chart.agent(id)).chain([actor]);
        agents.any(|agent| name(agent) == name(other))
    }
}
