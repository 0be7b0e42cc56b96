//! Who may approve an act that its actor may not do alone.

use super::{Act, Check, Gate, Ruling, Verdict};
use crate::agent::Agent;

#[derive(Debug, Clone, Copy)]
pub enum Approver<'a> {
    Human,
    Agent(&'a Agent),
}

impl<'a> Gate<'a> {
    /// The nearest manager that can be asked. With none, it is for a human.
    pub fn manager_to_ask(self, act: &Act, actor: &Agent, verdict: &Verdict) -> Option<&'a Agent> {
        self.chart.managers(actor).find(|manager| self.can_be_asked(manager, act, actor, verdict))
    }

    pub fn can_be_asked(
        self,
        manager: &Agent,
        act: &Act,
        actor: &Agent,
        verdict: &Verdict,
    ) -> bool {
        manager.presence.is_live()
            && self.why_not_approver(Approver::Agent(manager), act, actor, verdict).is_none()
    }

    /// An agent may approve only what it could do itself, for someone below it. So authority never
    /// grows by being passed along.
    pub fn why_not_approver(
        self,
        approver: Approver,
        act: &Act,
        actor: &Agent,
        verdict: &Verdict,
    ) -> Option<String> {
        let Approver::Agent(approver) = approver else { return None };
        if approver.uuid == actor.uuid || !self.chart.is_above(approver, actor) {
            return Some(format!("`{}` is not a manager above `{}`", approver.id, actor.id));
        }
        if self.grant.is_some() && self.is_in_chain(actor, approver) {
            return Some(format!("`{}` is in the chain of calls that asks for it", approver.id));
        }
        if verdict.objections.iter().any(|objection| objection.check == Check::Human) {
            return Some("it needs a human's approval".to_owned());
        }
        // Whom the actor may call, and with which tools, is for its own card to say, and no approval changes that.
        let own =
            self.under(None).judge(&Act { calls: None, uses: None, ..act.clone() }, Some(approver));
        (own.ruling != Ruling::Allow)
            .then(|| format!("`{}` could not do it itself: {}", approver.id, own.cause()))
    }
}
