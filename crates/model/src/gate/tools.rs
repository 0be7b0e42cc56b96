//! The use of a tool, as an act.

use serde_json::Value;

use super::{Act, Check, Gate, Verdict};
use crate::{agent::Agent, authority::RiskTier, card::Card, tools::Reach};

impl Gate<'_> {
    /// `name` is `server.tool`, or `server.METHOD` with `uses` the whole server. Nobody has looked at
    /// a tool that neither the card nor policy names, so unless it only reads, it is not low risk.
    pub fn tool_act(
        self,
        actor: Option<&Agent>,
        [name, uses]: [String; 2],
        is_read_only: bool,
        arguments: &Value,
    ) -> Act {
        let is_unnamed = !is_read_only && Reach::of(actor, self.grant).is_unnamed(&name);
        let is_in_lineage =
            |id: &_| actor.is_some_and(|actor| self.chart.lineage(actor).any(|it| it.id == *id));
        let breaches = self.policy.breaches(&name, is_in_lineage, arguments);
        let mut declared = Act { names: vec![name], uses: Some(uses), breaches, ..Act::default() };
        if is_unnamed && !self.policy.classifies(&declared) {
            declared.risk = RiskTier::Medium;
        }
        self.policy.classify(&declared, arguments)
    }

    pub(super) fn check_tool(self, act: &Act, actor: Option<&Agent>, verdict: &mut Verdict) {
        act.breaches.iter().for_each(|it| verdict.object(Check::Prohibition, it.clone(), None));
        let Some((tool, agent)) = act.uses.as_ref().zip(actor) else { return };
        if Reach::of(actor, self.grant).covers(tool) {
            return;
        }
        let (id, card) = (&agent.id, agent.card());
        let (detail, field) = if !card.is_some_and(|card| card.lists_tool(tool)) {
            (format!("`{tool}` is not in the `allowedTools` of `{id}`"), Some("/allowedTools"))
        } else if self.grant.is_none() {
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
