//! What holds in a mission, beside the cards.

use super::{Act, Approver, Check, Gate, Permit, Ruling, Verdict, check_need_of_human};
use crate::{
    agent::Agent,
    call::Grant,
    mission::{Assignment, Autonomy},
};

impl<'a> Gate<'a> {
    pub(super) fn assignment(self) -> Option<&'a Assignment> {
        self.grant?.mission.as_deref()
    }

    /// With no `actor`, it is the dispatcher that acts.
    pub(super) fn check_assignment(self, act: &Act, actor: Option<&Agent>, verdict: &mut Verdict) {
        let Some((assignment, _)) = self.assignment().zip(actor) else { return };
        let callee =
            act.calls.as_ref().or(act.writes_to.as_ref()).and_then(|id| self.chart.agent(id));
        if let Some(Agent { id, .. }) = callee.filter(|it| it.is_of_tier_a()) {
            let detail =
                format!("`{id}` is of Tier A, which in a mission only the dispatcher reaches");
            verdict.object(Check::Prohibition, detail, None);
        }
        for name in
            act.names.iter().filter(|name| assignment.barred.iter().any(|it| it.forbids(name)))
        {
            let detail = format!("`{name}` is outside the `permissions` of `{}`", assignment.agent);
            verdict.object(Check::Prohibition, detail, None);
        }
    }

    /// Judges a task that is to go to `agent`. The mission's `autonomy` stands in for the card's ceilings.
    pub fn admit_task<T>(
        self,
        deed: T,
        act: &Act,
        agent: &Agent,
        autonomy: Autonomy,
        approver: Option<Approver>,
    ) -> (Verdict, Result<Permit<T>, T>) {
        let (mut verdict, authority) = (Verdict::default(), Grant::authority_under(None, agent));
        self.check_stops(act, Some(agent), &mut verdict);
        self.check_hard_blocks(act, &mut verdict);
        self.check_prohibitions(act, agent, &authority, &mut verdict);
        check_need_of_human(act, &authority, &mut verdict);
        let (risk, threshold) = (act.risk, autonomy.threshold());
        if risk >= threshold {
            let detail = format!(
                "its risk is {risk}, and with the autonomy `{autonomy}` a person decides from {threshold} up"
            );
            verdict.object(Check::Human, detail, None);
        }
        for what in &act.unreadable {
            verdict.object(
                Check::Human,
                format!("policy expects {what}, and cannot read it"),
                None,
            );
        }
        if verdict.ruling != Ruling::Deny && matches!(approver, Some(Approver::Human)) {
            verdict.ruling = Ruling::Allow;
        }
        let permit = if verdict.ruling == Ruling::Allow { Ok(Permit(deed)) } else { Err(deed) };
        (verdict, permit)
    }
}
