//! Whom an agent may call, among agents and models.

use super::{Check, Gate, Verdict};
use crate::{
    agent::Agent,
    card::{Card, Delegate},
    discovery::fold_case,
    identity::AgentId,
};

/// Some agents, as a card names those that it may call.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Circle<'a> {
    Anyone,
    Named(&'a str),
    Team(&'a str),
    /// With its case folded.
    Capable(String),
    TierB,
    Below(&'a AgentId),
}

impl Circle<'_> {
    pub fn capable(name: &str) -> Self {
        Self::Capable(fold_case(name))
    }
}

fn labels<'a>(agent: &'a Agent, card: &'a Card) -> impl Iterator<Item = Circle<'a>> {
    let tier = matches!(agent.tier(), Some("B" | "b")).then_some(Circle::TierB);
    let some =
        [agent.inherited_name().map(Circle::Named), card.team.as_deref().map(Circle::Team), tier];
    [Circle::Anyone, Circle::Named(&card.id)].into_iter().chain(some.into_iter().flatten())
}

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

    pub fn may_call(self, actor: &Agent, callee: &Agent) -> bool {
        self.circles_called(actor).any(|circle| self.holds(&circle, callee))
    }

    /// A sub-agent may call whomever the agent that it descends from may, and has no list of its own.
    pub(crate) fn circles_called<'b>(self, actor: &'b Agent) -> impl Iterator<Item = Circle<'b>>
    where
        'a: 'b,
    {
        let card = self.chart.owner(actor).declared_card().map(|held| &*held.card);
        let usual =
            card.filter(|it| it.delegates.is_none()).and_then(|card| match card.tier.as_deref() {
                Some("A" | "a") => Some(Circle::TierB),
                Some("B" | "b") => None,
                _ => Some(Circle::Below(&card.id)),
            });
        card.into_iter().flat_map(|it| &it.delegates).flatten().map(Delegate::circle).chain(usual)
    }

    /// Only a card counts, since an agent can say anything of itself.
    pub(crate) fn holds(self, circle: &Circle, agent: &Agent) -> bool {
        agent.card().is_some_and(|card| match circle {
            Circle::Capable(name) => card.declares(name),
            Circle::Below(id) => self.chart.managers(agent).any(|manager| manager.id == **id),
            _ => labels(agent, card).any(|own| own == *circle),
        })
    }

    /// Each circle that [`Self::holds`] `agent`.
    pub(crate) fn circles_around<'b>(self, agent: &'b Agent) -> impl Iterator<Item = Circle<'b>>
    where
        'a: 'b,
    {
        let mut all = Vec::new();
        if let Some(card) = agent.card() {
            all.extend(labels(agent, card));
            all.extend(card.capabilities.iter().map(|name| Circle::capable(name)));
            all.extend(self.chart.managers(agent).map(|manager| Circle::Below(&manager.id)));
        }
        all.into_iter()
    }

    /// Whether `other` is `actor`, or one of those whose calls led to it. Instances count as one.
    pub fn is_in_chain(self, actor: &Agent, other: &Agent) -> bool {
        let name = |agent: &Agent| agent.card().map_or(&agent.id, |card| &card.id).clone();
        let chain = self.grant.into_iter().flat_map(|grant| &grant.chain);
        let mut agents = chain.filter_map(|id| self.chart.agent(id)).chain([actor]);
        agents.any(|agent| name(agent) == name(other))
    }
}
