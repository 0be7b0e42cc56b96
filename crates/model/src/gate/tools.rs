//! The use of a tool, as an act.

use serde_json::Value;

use super::{Act, Check, Gate, Verdict};
use crate::{agent::Agent, authority::RiskTier, card::Card, tools::Reach};

impl<'a> Gate<'a> {
    /// The tools that `actor` may use now.
    pub fn reach(self, actor: Option<&'a Agent>) -> Reach<'a> {
        let own = actor.map(|actor| {
            let card = actor.card().filter(|_| self.lacks_grant(actor).is_none());
            card.map_or(&[][..], Card::allowed_tools)
        });
        Reach::new(own, self.grant)
    }

    /// `name` is `server.tool`, or `server.METHOD` with `uses` the whole server.
    pub fn tool_act(
        self,
        actor: Option<&Agent>,
        [name, uses]: [String; 2],
        is_read_only: bool,
        arguments: &Value,
    ) -> Act {
        let is_in_lineage =
            |id: &_| actor.is_some_and(|actor| self.chart.lineage(actor).any(|it| it.id == *id));
        let breaches = self.policy.breaches(&name, is_in_lineage, arguments);
        let mut declared = Act { names: vec![name], uses: Some(uses), breaches, ..Act::default() };
        declared.risk = self.tool_risk(actor, &declared, is_read_only);
        self.policy.classify(&declared, arguments)
    }

    /// Nobody has looked at a tool that neither the card nor policy names, so unless it only reads,
    /// it is not low risk.
    pub(crate) fn tool_risk(
        self,
        actor: Option<&Agent>,
        act: &Act,
        is_read_only: bool,
    ) -> RiskTier {
        // A sub-agent's list is its spawner's word, and not an operator's.
        let owner = actor.and_then(|actor| self.chart.owner(actor).card());
        let is_named = |card: &Card| {
            card.allowed_tools().iter().any(|it| act.names.iter().any(|name| name == it.text()))
        };
        let is_unseen =
            !is_read_only && !owner.is_none_or(is_named) && self.policy.risk_of(act).is_none();
        if is_unseen { RiskTier::Medium } else { RiskTier::Low }
    }

    pub(super) fn check_tool(self, act: &Act, actor: Option<&Agent>, verdict: &mut Verdict) {
        act.breaches.iter().for_each(|it| verdict.object(Check::Prohibition, it.clone(), None));
        let Some((tool, agent)) = act.uses.as_ref().zip(actor) else { return };
        if self.reach(actor).covers(tool) {
            return;
        }
        let (id, card) = (&agent.id, agent.card());
        let (detail, field) = if !card.is_some_and(|card| card.lists_tool(tool)) {
            (format!("`{tool}` is not in the `allowedTools` of `{id}`"), Some("/allowedTools"))
        } else if let Some(Agent { id, .. }) = self.lacks_grant(agent) {
            (
                format!("`{id}` is not `autonomous`, so it uses tools only under a grant"),
                Some("/autonomous"),
            )
        } else {
            (format!("`{tool}` is not among the tools of this call's grant"), None)
        };
        verdict.object(Check::Prohibition, detail, field.map(str::to_owned));
    }
}

impl Card {
    pub fn lists_tool(&self, dotted: &str) -> bool {
        self.allowed_tools().iter().any(|pattern| pattern.covers_name(dotted))
    }
}
