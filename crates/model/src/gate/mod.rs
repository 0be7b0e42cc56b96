//! The one gate. Whatever an agent does through Fleetbook is an [`Act`], and [`Gate::admit`] is
//! the only way to the [`Permit`] that the code which carries it out asks for.

mod budgets;
mod chart;
mod delegation;
mod escalation;
mod missions;
mod switch;
#[cfg(test)]
pub(crate) mod tests;
mod tools;
mod verdict;

use std::collections::BTreeMap;

pub use chart::Chart;
pub(crate) use delegation::Circle;
pub use escalation::Approver;
use serde::{Deserialize, Serialize};
pub use switch::{Scope, Switch, SwitchKey, SwitchRequest, Switches};
use utoipa::ToSchema;
pub use verdict::{Check, Finding, Objection, Ruling, Verdict};

use crate::{
    agent::Agent,
    authority::{Authority, RiskTier},
    budget::{Budget, Ledger, Spend},
    call::Grant,
    identity::AgentId,
    money::Money,
    policy::{Policy, is_loosely_same},
    presence::Standing,
    time::Timestamp,
};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Act {
    /// A message's subtype, `call.ID`, `model.NAME`, `http.METHOD` or `server.tool`, and the action that it declares.
    pub names: Vec<String>,
    pub risk: RiskTier,
    /// The risk that its sender gave it, if policy has raised that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub risk_declared: Option<RiskTier>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub amount_usd: Option<Money>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub modifies: Vec<String>,
    /// What policy expects to read in the payload, and cannot. No ceiling covers such an act.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unreadable: Vec<String>,
    /// The agent that a directive is given to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub directs: Option<AgentId>,
    /// The agent that a message is addressed to, which its entry names apart.
    #[serde(skip)]
    pub writes_to: Option<AgentId>,
    /// The agent that is called, and what is set aside for the call's own cost.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub calls: Option<AgentId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reserves: Option<Spend>,
    /// The tool that is used, as `server.tool`, or `server.*` for a server's resources and prompts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uses: Option<String>,
    /// The model that an agent asks from outside. A built-in agent's are the operator's own choice.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub asks: Option<String>,
    /// How its arguments fail policy's rules.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub breaches: Vec<String>,
}

impl Act {
    pub const MAX_RESOURCES: usize = 100;

    /// What the budgets must cover, if anything.
    pub fn spend(&self) -> Option<Spend> {
        let amount = self.amount_usd.map(|usd| Spend { usd, tokens: 0 });
        amount.into_iter().chain(self.reserves).reduce(|amount, cost| amount + cost)
    }
}

/// Leave to carry out `T`, once.
#[derive(Debug)]
pub struct Permit<T>(T);

impl<T> Permit<T> {
    pub fn deed(&self) -> &T {
        &self.0
    }

    pub fn spend(self) -> T {
        self.0
    }
}

/// What acts are judged against.
#[derive(Clone, Copy)]
pub struct Gate<'a> {
    pub policy: &'a Policy,
    pub switches: &'a Switches,
    pub chart: &'a dyn Chart,
    pub teams: &'a BTreeMap<String, Budget>,
    pub ledger: &'a Ledger,
    /// The grant that the actor acts under.
    pub grant: Option<&'a Grant>,
}

impl<'a> Gate<'a> {
    pub fn under(self, grant: Option<&'a Grant>) -> Self {
        Self { grant, ..self }
    }

    /// Judges `act` by `actor`, or with none by an operator, who has no ceilings. An `approver`
    /// lifts only what it has the authority to. `deed` comes back if it is not permitted.
    pub fn admit<T>(
        self,
        deed: T,
        act: &Act,
        actor: Option<&Agent>,
        approver: Option<Approver>,
        now: Timestamp,
    ) -> (Verdict, Result<Permit<T>, T>) {
        let mut verdict = self.judge(act, actor);
        self.check_budgets(act, actor, now, &mut verdict);
        if let (Some(actor), Some(approver)) = (actor, approver)
            && verdict.ruling != Ruling::Deny
            && self.why_not_approver(approver, act, actor, &verdict).is_none()
        {
            verdict.ruling = Ruling::Allow;
        }
        let permit = if verdict.ruling == Ruling::Allow { Ok(Permit(deed)) } else { Err(deed) };
        (verdict, permit)
    }

    /// Makes every check but that of the budgets, so that a refusal gives all its causes at once.
    pub fn judge(self, act: &Act, actor: Option<&Agent>) -> Verdict {
        let mut verdict = Verdict::default();
        self.check_stops(act, actor, &mut verdict);
        self.check_hard_blocks(act, &mut verdict);
        self.check_tool(act, actor, &mut verdict);
        self.check_assignment(act, actor, &mut verdict);
        if let Some(actor) = actor {
            let authority = Grant::authority_under(self.grant, actor);
            let first = verdict.objections.len();
            self.check_prohibitions(act, actor, &authority, &mut verdict);
            check_need_of_human(act, &authority, &mut verdict);
            check_ceilings(act, &authority, &mut verdict);
            if self.grant.is_some() && first < verdict.objections.len() {
                verdict.blame_grant(&self.under(None).judge(act, Some(actor)));
            }
            if let Some(callee) = act.calls.as_ref().and_then(|id| self.chart.agent(id)) {
                self.check_delegation(actor, callee, &mut verdict);
            }
            act.asks.iter().for_each(|model| self.check_model(actor, model, &mut verdict));
            let declared = actor.card().map_or(&[][..], |card| &card.capabilities);
            verdict.flag = self.policy.oddity(act, declared);
        }
        verdict
    }

    fn check_stops(self, act: &Act, actor: Option<&Agent>, verdict: &mut Verdict) {
        let mut stop = |detail| verdict.object(Check::Stop, detail, None);
        if actor.is_some() && self.policy.is_unread {
            stop("policy.toml has an error, and there is no earlier version to keep".into());
        }
        // A paused run or an act that waited for approval still serves those whose calls led to it.
        let served = self.grant.into_iter().flat_map(|it| &it.chain);
        for agent in
            actor.into_iter().chain(served.chain(&act.calls).filter_map(|id| self.chart.agent(id)))
        {
            self.disabled_over(agent)
                .into_iter()
                .for_each(|it| stop(format!("`{}` is disabled", it.id)));
            self.switch_over(agent).into_iter().for_each(|switch| stop(switch.to_string()));
        }
        let frozen = act.modifies.iter().filter_map(|name| self.switches.over_resource(name));
        frozen.for_each(|switch| stop(switch.to_string()));
    }

    /// `agent`, or the one that it is an instance or a sub-agent of, if that is disabled.
    pub fn disabled_over<'b>(self, agent: &'b Agent) -> Option<&'b Agent>
    where
        'a: 'b,
    {
        self.chart.lineage(agent).find(|it| it.standing == Standing::Disabled)
    }

    fn check_hard_blocks(self, act: &Act, verdict: &mut Verdict) {
        let actions = act.names.iter().filter_map(|name| {
            Some((name, self.policy.blocked_actions().find(|block| block.forbids(name))?))
        });
        let resources = act.modifies.iter().filter_map(|name| {
            Some((name, self.policy.blocked_resources().find(|block| block.forbids(name))?))
        });
        for (name, block) in actions.chain(resources) {
            let detail = format!("`{name}` is under the fleet's hard block `{block}`");
            verdict.object(Check::HardBlock, detail, None);
        }
    }

    fn check_prohibitions(
        self,
        act: &Act,
        actor: &Agent,
        authority: &Authority,
        verdict: &mut Verdict,
    ) {
        for (index, name) in listed(&authority.cannot_modify, &act.modifies) {
            let field = format!("/authority/cannotModify/{index}");
            verdict.object(
                Check::Prohibition,
                format!("`{name}` is in `cannotModify`"),
                Some(field),
            );
        }
        if let Some(id) = &act.directs
            && !self.chart.agent(id).is_some_and(|below| self.chart.is_above(actor, below))
        {
            let detail =
                format!("a directive goes only down, and `{id}` is not below `{}`", actor.id);
            verdict.object(Check::Prohibition, detail, None);
        }
    }
}

fn check_need_of_human(act: &Act, authority: &Authority, verdict: &mut Verdict) {
    let list = &authority.requires_approval_for;
    for (index, name) in listed(list, &act.names).chain(listed(list, &act.modifies)) {
        let field = format!("/authority/requiresApprovalFor/{index}");
        verdict.object(Check::Human, format!("`{name}` is in `requiresApprovalFor`"), Some(field));
    }
}

fn check_ceilings(act: &Act, authority: &Authority, verdict: &mut Verdict) {
    let mut exceeds = |detail, key: &str| {
        verdict.object(Check::Ceiling, detail, Some(format!("/authority/{key}")));
    };
    let (risk, money) = (authority.max_risk_tier, authority.max_autonomous_dollars);
    if act.risk > risk {
        exceeds(format!("the risk {} is above the ceiling of {risk}", act.risk), "maxRiskTier");
    }
    if let Some(detail) = act.amount_usd.and_then(|amount| money.objection_to(amount)) {
        exceeds(detail, "maxAutonomousDollars");
    }
    for name in act.modifies.iter().filter(|name| !authority.can_modify.contains(name)) {
        exceeds(format!("`{name}` is not in `canModify`"), "canModify");
    }
    for what in &act.unreadable {
        verdict.object(Check::Ceiling, format!("policy expects {what}, and cannot read it"), None);
    }
}

/// The entries of a card's prohibiting `list` that are among `names`, however they are spelt.
fn listed<'a>(list: &'a [String], names: &[String]) -> impl Iterator<Item = (usize, &'a String)> {
    list.iter()
        .enumerate()
        .filter(|(_, entry)| names.iter().any(|name| is_loosely_same(entry, name)))
}
