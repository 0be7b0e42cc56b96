//! An approval's way up the org chart, until someone decides it or it expires.

use fleetbook_model::{
    agent::Agent,
    call::Ending,
    gate::{Act, Verdict},
    identity::AgentUuid,
    journal::Facts,
    mail::{
        Approval, ApprovalState, Inbox, Letter, Message, Notice, Outcome, Posted, Receipt, Routing,
    },
    refusal::Refusal,
    time::Timestamp,
};

use super::plan::Envelope;
use crate::{Error, Fleet, draft::Draft, state::State};

const AT_ONCE: usize = 200;

/// What is due to happen to a pending approval.
enum Turn<'a> {
    Expire(&'static str),
    Ask(Option<&'a Agent>),
}

impl Fleet {
    pub(crate) async fn approvals_sweep(&self) -> Result<(), Error> {
        let (state, now) = (self.state(), self.now());
        let due = state.post.pending.values().filter(|it| state.turn(it, now).is_some());
        self.maintain_each(due.map(|it| it.id).collect(), AT_ONCE, |draft, id| {
            draft.approval_turn(*id)
        })
        .await
    }
}

impl State {
    /// The agent that asks for `approval`, or why it can no longer be given.
    pub(super) fn petitioner(&self, approval: &Approval) -> Result<&Agent, &'static str> {
        let agent = self.same_agent(&approval.agent, approval.agent_uuid);
        let agent = agent.map_err(|_| "its sender has been removed")?;
        match approval.grant.iter().any(|it| self.has_lost_caller(it, approval.created_at)) {
            true => Err("an agent whose call led to it has been removed"),
            false => Ok(agent),
        }
    }

    fn turn<'a>(&'a self, approval: &'a Approval, now: Timestamp) -> Option<Turn<'a>> {
        let agent = match self.petitioner(approval) {
            Ok(agent) => agent,
            Err(why) => return Some(Turn::Expire(why)),
        };
        if approval.expires_at <= now {
            return Some(Turn::Expire("nobody decided in time"));
        }
        let (gate, asked) = (self.gate().under(approval.grant.as_ref()), approval.asked.as_ref()?);
        let verdict = gate.judge(&approval.act, Some(agent));
        let is_late = now.since(approval.asked_at) >= gate.policy.limits.manager_timeout;
        let is_able = |it: &Agent| gate.can_be_asked(it, &approval.act, agent, &verdict);
        if !is_late && gate.chart.agent(asked).is_some_and(is_able) {
            return None;
        }
        // If the one asked is no longer above the sender, its new managers all get their turn.
        let passed = gate.chart.managers(agent).position(|it| it.id == *asked);
        let mut above = gate.chart.managers(agent).skip(passed.map_or(0, |level| level + 1));
        Some(Turn::Ask(above.find(|it| is_able(it))))
    }

    pub fn check_approval_room(
        &self,
        agent: AgentUuid,
        manager: Option<&Agent>,
    ) -> Result<(), Refusal> {
        let is_flow = self.roster.with_uuid(&agent).is_some_and(|it| it.agent.flow().is_some());
        for (count, limit, what) in [
            (
                self.post.pending_of(agent),
                if is_flow { Approval::MAX_PER_FLOW } else { Approval::MAX_PER_AGENT },
                "pending approvals for one agent",
            ),
            (self.post.pending.len(), Approval::MAX_PENDING, "pending approvals"),
        ] {
            Refusal::check_limit(what, count, limit)?;
        }
        Ok(manager.map_or(Ok(()), |_| self.check_room(&Routing::one(manager)))?)
    }
}

impl Draft<'_, '_> {
    /// Keeps a message back, and asks `manager` or with none a human.
    pub(super) fn hold(
        &mut self,
        envelope: Envelope,
        agent: &Agent,
        act: Act,
        verdict: &Verdict,
        manager: Option<&Agent>,
        message: Message,
    ) -> Result<Receipt, Refusal> {
        let to = envelope.addressee.map(|agent| agent.id.to_string());
        let (number, letter) = (message.number, Letter { to, ..envelope.letter.clone() });
        let approval = Approval {
            addressee_uuid: envelope.addressee.map(|agent| agent.uuid),
            in_reply_to: message.in_reply_to.clone(),
            ..Approval::new(number, agent, letter, act, verdict.cause(), self.now)
        };
        // This copy is only there to catch repeats.
        let message = Message { payload: Default::default(), ..message };
        let posted = Posted::new(message, Some(Inbox::of(Some(agent))), Vec::new());
        let posted =
            Posted { recipients: Routing::one(manager).ids(), approval: Some(number), ..posted };
        self.message_put(&posted, true);
        self.approval_open(approval, manager)?;
        Ok(posted.receipt(Outcome::Escalated))
    }

    /// Asks `manager`, or with none a human, for what the caller may not do alone.
    pub fn approval_open(
        &mut self,
        approval: Approval,
        manager: Option<&Agent>,
    ) -> Result<(), Refusal> {
        let (state, under) = (self.state(), self.under());
        state.check_approval_room(approval.agent_uuid, manager)?;
        let approval = Approval {
            expires_at: self.now + state.policy().limits.approval_timeout,
            under: under.as_ref().map(|call| call.run_id().unwrap_or(call.id)),
            grant: under.map(|call| call.grant.clone()),
            ..approval
        };
        self.ask(approval, manager);
        Ok(())
    }

    /// A human finds it in the list of approvals, and hears of it through the webhook.
    fn ask(&mut self, approval: Approval, manager: Option<&Agent>) {
        let asked = manager.map(|manager| manager.id.clone());
        let approval = Approval { asked, asked_at: self.now, ..approval };
        self.approval_put(&approval);
        let (notice, facts) = (Notice::of_approval(&approval), Facts::of_approval(&approval));
        if manager.is_some() {
            self.notify(notice, &Routing::one(manager), facts);
        } else {
            let number = self.journal(&notice.subtype, Facts { human: Some(true), ..facts });
            self.announce(notice, number);
        }
    }

    /// Stores an approval that has come to its end, and tells its sender. A call that was not
    /// approved ends with it.
    pub fn settle(&mut self, approval: &Approval) -> Result<(), Error> {
        let state = self.state().clone();
        let sender = state.same_agent(&approval.agent, approval.agent_uuid).ok();
        // A flow reads no inbox, and a mission's agent is told in its next turn.
        let agents = sender
            .filter(|it| it.flow().is_none() && approval.mission.is_none())
            .into_iter()
            .collect();
        self.approval_put(approval);
        let routing = Routing { agents, has_human: false };
        self.notify(Notice::of_approval(approval), &routing, Facts::of_approval(approval));
        self.mission_decided(approval)?;
        let refused = approval.call.filter(|_| approval.state != ApprovalState::Approved);
        refused.map_or(Ok(()), |call| self.call_end(call, &Ending::Refused(approval.end())))
    }

    /// Ends the approval, if it is pending, with no decision.
    pub fn approval_expire(&mut self, id: i64, why: &str) -> Result<(), Error> {
        let Some(pending) = self.state().post.pending.get(&id) else { return Ok(()) };
        let why = Some(why.to_owned());
        self.settle(&pending.outline().settled(ApprovalState::Expired, None, why, self.now))
    }

    fn approval_turn(&mut self, id: i64) -> Result<(), Error> {
        let state = self.state().clone();
        let turn = state.post.pending.get(&id).and_then(|it| state.turn(it, self.now));
        match turn.zip(self.tx.approval(id)?) {
            Some((Turn::Ask(manager), approval)) => self.ask(approval, manager),
            Some((Turn::Expire(why), approval)) => {
                self.settle(&approval.settled(
                    ApprovalState::Expired,
                    None,
                    Some(why.into()),
                    self.now,
                ))?;
            }
            None => {}
        }
        Ok(())
    }
}
