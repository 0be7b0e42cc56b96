//! Reading approvals, and deciding them.

use fleetbook_model::{
    access::{Ability, Actor},
    gate::Approver,
    identity::AgentId,
    journal::Facts,
    mail::{Approval, ApprovalState, Decision, MailRefusal, Message},
    refusal::Refusal,
    tools::{Leave, Pass},
};
use serde_json::Value;

use super::plan::{Envelope, Fate};
use crate::{
    Caller, Error, Fleet, Page, Window, draft::Draft, redaction::redact_payload, state::State,
};

/// How many stored approvals one page looks through.
const SCANNED: usize = 5000;

#[derive(Debug, Clone, Default)]
pub struct ApprovalFilter {
    /// With none, those that are pending.
    pub states: Vec<ApprovalState>,
    pub agent: Option<AgentId>,
    /// Only those that have reached a human.
    pub for_human: bool,
    pub is_newest_first: bool,
}

impl Fleet {
    /// Without their payloads. An agent sees its own, and those from below it.
    pub async fn approval_list(
        &self,
        caller: &Caller,
        filter: &ApprovalFilter,
        window: &Window,
    ) -> Result<Page<Approval>, Error> {
        let (state, after) =
            (self.read(caller, Ability::ApprovalRead)?, window.start()?.unwrap_or(0));
        let states =
            if filter.states.is_empty() { &[ApprovalState::Pending] } else { &filter.states[..] };
        let is_wanted = |it: &&Approval| {
            states.contains(&it.state)
                && filter.agent.as_ref().is_none_or(|id| *id == it.agent)
                && (!filter.for_human || it.asked.is_none())
                && state.shows_approval(caller.actor(), it)
        };
        if filter.is_newest_first {
            let read =
                |tx: &mut fleetbook_store::Tx, before, count| tx.approvals_before(before, count);
            return self
                .scan_back(window, read, |it| it.id, |it| is_wanted(&&it).then_some(it))
                .await;
        }
        let page = |all: &mut dyn Iterator<Item = &Approval>| {
            window.page(all.filter(is_wanted).map(|it| (it.id, it)), Approval::clone)
        };
        if states.iter().all(|state| *state == ApprovalState::Pending) {
            let rest = state.post.pending.range(i64::saturating_add(after, 1)..);
            return Ok(page(&mut rest.map(|(_, approval)| &**approval)));
        }
        let stored = self.0.reader.read(move |tx| tx.approvals(after, SCANNED as i64)).await?;
        let Page { items, next } = page(&mut stored.iter());
        Ok(Page { items, next: next.or(stored.get(SCANNED - 1).map(|last| last.id.to_string())) })
    }

    pub async fn approval_get(&self, caller: &Caller, id: i64) -> Result<Approval, Error> {
        let state = self.read(caller, Ability::ApprovalRead)?;
        let found = self.0.reader.read(move |tx| tx.approval(id)).await?;
        let shown = found.filter(|approval| state.shows_approval(caller.actor(), approval));
        let mut approval = shown.ok_or(Refusal::from(MailRefusal::ApprovalNotFound(id)))?;
        let redactor = state.redactor_to(state.own(caller.actor()));
        redact_payload(redactor.as_ref(), &mut approval.message.payload);
        Ok(approval)
    }

    /// An approved message or call is judged again and carried out, in the same transaction.
    pub async fn approval_decide(
        &self,
        caller: &Caller,
        id: i64,
        body: &Value,
    ) -> Result<Approval, Error> {
        caller.actor().require(Ability::Decide)?;
        let decision = Decision::read(body)?;
        let decided = self.write(caller, Ability::Decide, move |it| it.decide(id, &decision)).await;
        if let Err(Error::Refused(refusal @ Refusal::Mail(MailRefusal::MayNotDecide(_)))) = &decided
        {
            let facts = Facts { approval: Some(id), ..Facts::default() };
            self.refusal_record(caller, "approval.attempted", &refusal.to_string(), facts).await?;
        }
        if decided.as_ref().is_ok_and(|it| self.state().calls.pauses.awaits(it.id)) {
            // Apart from this request, which may be dropped. If it fails, a sweep tries again.
            let fleet = self.clone();
            let _ = tokio::spawn(async move { fleet.runs_resume().await }).await;
        }
        decided
    }
}

impl State {
    fn shows_approval(&self, actor: Actor, approval: &Approval) -> bool {
        let Some(id) = actor.agent() else {
            return actor.covers(self.team_of_same(&approval.agent, approval.agent_uuid));
        };
        let (chart, sender) =
            (self.gate().chart, self.same_agent(&approval.agent, approval.agent_uuid));
        let pair = chart.agent(id).zip(sender.ok());
        pair.is_some_and(|(reader, sender)| {
            reader.uuid == sender.uuid || chart.is_above(reader, sender)
        })
    }
}

impl Draft<'_, '_> {
    fn decide(&mut self, id: i64, decision: &Decision) -> Result<Approval, Error> {
        let refuse = |refusal: MailRefusal| Error::from(Refusal::from(refusal));
        self.touch_own()?;
        let (state, actor, now) = (self.state().clone(), self.actor(), self.now);
        let is_hidden = |it: &Approval| actor.teams().is_some() && !state.shows_approval(actor, it);
        let approval = self.tx.approval(id)?.filter(|it| !is_hidden(it));
        let approval = approval.ok_or(refuse(MailRefusal::ApprovalNotFound(id)))?;
        let approver = state.sender(actor, None)?.map_or(Approver::Human, Approver::Agent);
        let Ok(sender) = state.petitioner(&approval) else {
            return Err(refuse(match approver {
                Approver::Human => over(&approval),
                Approver::Agent(_) => MailRefusal::ApprovalNotFound(id),
            }));
        };
        let letter = approval.message.clone();
        let addressee = letter.to.as_deref().zip(approval.addressee_uuid);
        let addressee = addressee.map(|(id, uuid)| state.same_agent(&id.into(), uuid)).transpose();
        let envelope = Envelope {
            letter: &letter,
            sender: Some(sender),
            addressee: addressee.clone().unwrap_or(None),
            under: approval.under.zip(approval.grant.as_ref()),
        };
        // Policy and cards may have changed, so the act is read anew.
        let (gate, act) = (state.gate().under(envelope.grant()), approval.act_now(state.policy()));
        let alone = gate.judge(&act, Some(sender));
        if let Some(why) = gate.why_not_approver(approver, &act, sender, &alone) {
            return Err(refuse(MailRefusal::MayNotDecide(why)));
        }
        if approval.step.is_some() && matches!(approver, Approver::Agent(_)) {
            return Err(refuse(MailRefusal::MayNotDecide("it is for a person".to_owned())));
        }
        if self.under().is_some() {
            let why =
                "an agent decides with its own key, since a grant has only what its caller has";
            return Err(refuse(MailRefusal::MayNotDecide(why.to_owned())));
        }
        if approval.state != ApprovalState::Pending || approval.expires_at <= now {
            return Err(refuse(over(&approval)));
        }

        let by = actor.agent().map_or(actor.name(), |id| id);
        let (outcome, reason) = match addressee {
            _ if !decision.approve => (ApprovalState::Refused, decision.reason.clone()),
            Err(_) => (ApprovalState::Denied, Some("its addressee has been removed".to_owned())),
            Ok(_) if approval.step.is_some() => (ApprovalState::Approved, decision.reason.clone()),
            Ok(_) if let Some(digest) = approval.tool_call.clone() => {
                let approver = state.sender(actor, None)?.map(|it| (it.id.clone(), it.uuid));
                let leave = Some(Leave { approval: id, approver, by: by.to_owned() });
                let expires_at = now + state.policy().limits.approval_timeout;
                self.pass_put(Pass { digest, leave, is_paid: false, expires_at });
                (ApprovalState::Approved, decision.reason.clone())
            }
            Ok(callee) if approval.call.is_some() => {
                callee
                    .filter(|_| act.calls.is_some())
                    .map_or(Ok(()), |it| state.check_room_at(it))
                    .map_err(Refusal::from)?;
                match self.call_approve(&approval, act, approver, by) {
                    Some(cause) => (ApprovalState::Denied, Some(cause)),
                    None => (ApprovalState::Approved, decision.reason.clone()),
                }
            }
            Ok(_) => {
                let plan = state.plan(envelope, Some(approver), now);
                let (kind, facts) = state.facts(envelope, &plan);
                let detail = Some(format!("approved by `{by}`"));
                let number = self.journal(
                    kind,
                    Facts { approval: Some(id), detail, excerpt: letter.excerpt(), ..facts },
                );
                if let Fate::Deliver(permit) = plan.fate {
                    let message = Message {
                        in_reply_to: approval.in_reply_to.clone(),
                        approved_by: Some(by.to_owned()),
                        ..Message::new(number, &letter, &plan.act, Some(sender), by, now)
                    };
                    self.deliver(permit, message, false)?;
                    (ApprovalState::Approved, decision.reason.clone())
                } else {
                    (ApprovalState::Denied, Some(plan.verdict.cause()))
                }
            }
        };
        let approval = approval.settled(outcome, Some(by), reason, now);
        self.settle(&approval)?;
        Ok(approval.outline())
    }
}

/// Refuses to decide an approval that has ended, or that the next sweep will end.
fn over(approval: &Approval) -> MailRefusal {
    MailRefusal::AlreadyDecided(match approval.state {
        ApprovalState::Pending => ApprovalState::Expired,
        settled => settled,
    })
}
