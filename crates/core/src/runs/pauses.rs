//! The runs that wait for a decision, and how they go on.

use std::sync::Arc;

use fleetbook_model::{
    access::Ability,
    call::{Call, CallId, CallRefusal, Grant, Start},
    flow::{Answerer, FlowRefusal, PausedRun, RunSource, text_of},
    gate::{Act, Permit, Verdict},
    mail::{ApprovalState, Decision},
    refusal::Refusal,
    scrub,
    time::Timestamp,
};
use fleetbook_wire::Prompt;

use crate::{
    Error, Fleet, OpenCall, Order,
    calls::{Admission, Live},
    draft::Draft,
    state::State,
};

/// A message that reads as a decision.
pub(crate) struct Reply {
    decision: Decision,
    /// Whether it can mean nothing else.
    is_explicit: bool,
}

impl Fleet {
    /// Lets each run go on whose approval has been decided.
    pub(crate) async fn runs_resume(&self) -> Result<(), Error> {
        let state = self.state();
        for paused in state.calls.pauses.iter() {
            if !state.post.pending.contains_key(&paused.pause.approval) {
                self.run_resume(paused.call.id).await?;
            }
        }
        Ok(())
    }

    /// One that the gate stops now, or whose agent is busy, waits for a later try.
    pub(crate) async fn run_resume(&self, id: CallId) -> Result<(), Error> {
        let (state, now) = (self.state(), self.now());
        let Some(paused) = state.calls.pauses.get(id).cloned() else { return Ok(()) };
        let is_stopped =
            state.continuation(&paused, paused.call.clone(), now).map(|(_, it)| it.is_err());
        if state.why_over(&paused, now).is_none() && is_stopped.unwrap_or(true) {
            return Ok(());
        }
        let text = format!("Approval {} has been decided.", paused.pause.approval);
        let prompt = Prompt::saying(paused.call.protocol, &id.to_string(), &text);
        let mut open = OpenCall::new(self.clone(), prompt.clone(), Arc::default());
        let live = Arc::clone(&open.live);
        match self.maintain(move |draft| draft.run_resume(id, &prompt, &live)).await {
            Ok(Some(Admission::Open(next))) => {
                open.admitted(next);
                tokio::spawn(open.answer());
                Ok(())
            }
            Ok(_) | Err(Error::Refused(_)) => Ok(()),
            Err(error) => Err(error),
        }
    }
}

impl State {
    pub fn run_source(&self, call: &Call, source: RunSource) -> RunSource {
        let chain =
            || std::iter::successors(Some(call), |it| Some(&*self.calls.get(it.parent?)?.call));
        RunSource {
            conversation: self.conversation(call),
            key: chain().find_map(|it| it.keys().next()),
            above: chain().nth(1).and_then(Call::run_id),
            ..source
        }
    }

    /// Only a flow has questions, and only in a session.
    pub fn reply_in(&self, order: &Order) -> Option<Reply> {
        order.session.as_ref().and(self.named(&order.to)?.flow())?;
        let text = text_of(order.prompt.messages().ok()?.last().filter(|it| it["role"] == "user")?);
        Some(Reply {
            decision: Decision::of_text(&text)?,
            is_explicit: Decision::of_json(&text).is_some(),
        })
    }

    /// The run that `call` answers. Any other message begins a run of its own, unless it names the task.
    pub fn run_answered<'a>(
        &'a self,
        call: &Call,
        reply: Option<&'a Reply>,
    ) -> Result<Option<(&'a PausedRun, &'a Decision)>, Refusal> {
        let Some(source) = &call.run else { return Ok(None) };
        let own = self
            .calls
            .pauses
            .of(source.conversation)
            .filter(|it| self.post.pending.contains_key(&it.pause.approval));
        let mut meant = own.filter(|it| {
            call.task.map_or(!it.is_passed_over, |task| Some(task) == it.call.run_id())
        });
        match (meant.next(), reply) {
            (Some(_), Some(_)) if meant.next().is_some() => Err(FlowRefusal::SeveralWait.into()),
            (Some(paused), Some(reply)) => Ok(Some((paused, &reply.decision))),
            (Some(_), None) if call.task.is_some() => Err(FlowRefusal::WantsDecision.into()),
            (None, _) if call.task.is_some() || reply.is_some_and(|it| it.is_explicit) => {
                Err(FlowRefusal::NothingWaits.into())
            }
            _ => Ok(None),
        }
    }

    fn why_over(
        &self,
        PausedRun { call, expires_at, .. }: &PausedRun,
        now: Timestamp,
    ) -> Option<&'static str> {
        if !self.same_agent(&call.agent, call.agent_uuid).is_ok_and(|it| it.card.is_some()) {
            Some("its agent has been removed")
        } else if self.has_lost_caller(&call.grant, call.at) {
            Some("an agent whose call led to it has been removed")
        } else if self.has_revoked_key(call) {
            Some("the key that it was made with has been revoked")
        } else {
            (*expires_at <= now).then_some("it could not go on in time")
        }
    }

    /// Judges `next` as the call in which a run goes on. It has the limits and the flow that the run
    /// began with and a new deadline, and does not commit the amount a second time.
    fn continuation(
        &self,
        PausedRun { call: first, .. }: &PausedRun,
        next: Call,
        now: Timestamp,
    ) -> Result<(Verdict, Result<Permit<Call>, Call>), Refusal> {
        let agent = self.same_agent(&first.agent, first.agent_uuid)?;
        let card = agent.card().ok_or_else(|| CallRefusal::NoEndpoint(agent.id.clone()))?;
        self.check_room_for(first, agent)?;
        let deadline =
            Grant::new(None, None, card, &first.terms, &self.settings().calls, now).deadline;
        let act = Act { amount_usd: None, ..first.act.clone() };
        let call = Call {
            at: now,
            team: card.team.clone(),
            act: act.clone(),
            terms: first.terms.clone(),
            grant: Grant { deadline, ..first.grant.clone() },
            task: first.task.or(Some(first.id)),
            run: first
                .run
                .as_deref()
                .map(|it| RunSource { resumes: Some(first.id), ..it.clone() }.into()),
            parent: None,
            root: None,
            approval: None,
            replay_of: None,
            ..next
        };
        Ok(self.gate().under(Some(&first.grant)).admit(call, &act, None, None, now))
    }
}

impl Draft<'_, '_> {
    /// `call` begins a run of its own in its session.
    pub fn pauses_pass_over(&mut self, call: &Call) {
        let Some(source) = call.run.as_ref().filter(|_| call.session.is_some()) else { return };
        let waiting =
            self.state().calls.pauses.of(source.conversation).filter(|it| !it.is_passed_over);
        for paused in waiting.cloned().collect::<Vec<_>>() {
            self.pause_update(PausedRun { is_passed_over: true, ..PausedRun::clone(&paused) });
        }
    }

    /// The caller of `call` decides the question of its own run, which goes on in that call.
    pub fn run_answer(
        &mut self,
        paused: &PausedRun,
        decision: &Decision,
        call: Call,
        request: Option<&[u8]>,
        live: &Arc<Live>,
    ) -> Result<Admission, Error> {
        let (actor, pause) = (self.actor(), &paused.pause);
        let is_able =
            actor.may_in(Ability::Manage, call.team.as_deref()) || pause.by == Answerer::Caller;
        let approval =
            self.state().post.pending.get(&pause.approval).filter(|it| self.now < it.expires_at);
        let approval = approval.ok_or(Refusal::from(FlowRefusal::NothingWaits))?.outline();
        if !pause.is_question || !is_able || actor.agent().is_some() {
            return Err(Refusal::from(FlowRefusal::MayNotAnswer(pause.approval)).into());
        }
        let admission = self.run_continue(paused, call, request, live)?;
        if matches!(admission, Admission::Open(_)) {
            let state =
                if decision.approve { ApprovalState::Approved } else { ApprovalState::Refused };
            let reason = decision.reason.as_deref().map(scrub::excerpt);
            self.settle(&approval.settled(state, Some(actor.name()), reason, self.now))?;
        }
        Ok(admission)
    }

    fn run_resume(
        &mut self,
        id: CallId,
        prompt: &Prompt,
        live: &Arc<Live>,
    ) -> Result<Option<Admission>, Error> {
        let Some(paused) = self.state().calls.pauses.get(id).cloned() else { return Ok(None) };
        let over = match self.tx.approval(paused.pause.approval)?.map(|it| it.state) {
            Some(ApprovalState::Pending) => return Ok(None),
            Some(ApprovalState::Expired) | None => Some("its approval has expired"),
            Some(_) => self.state().why_over(&paused, self.now),
        };
        if let Some(why) = over {
            return self.pause_end(id, why).map(|_| None);
        }
        // A session's key may have run out meanwhile, which is no reason to cut the run.
        let key = paused
            .call
            .key
            .filter(|id| self.state().keys.get(*id).is_some_and(|it| it.key.is_live(self.now)));
        let (id, size) = (CallId::new(self.entry_number(), rand::random()), prompt.body().len());
        let session = Some(paused.call.session());
        let call = Call { id, size, key, session, is_detached: true, ..paused.call.clone() };
        self.run_continue(&paused, call, Some(prompt.body()), live).map(Some)
    }

    fn run_continue(
        &mut self,
        paused: &PausedRun,
        next: Call,
        request: Option<&[u8]>,
        live: &Arc<Live>,
    ) -> Result<Admission, Error> {
        let state = self.state().clone();
        let (verdict, permit) = match state.continuation(paused, next, self.now)? {
            (verdict, Ok(permit)) => (verdict, permit),
            (verdict, Err(call)) => {
                let number = self.journal("call.denied", state.call_facts(&call, verdict.clone()));
                return Ok(Admission::Denied(number, verdict));
            }
        };
        let accounts =
            state.gate().under(Some(&paused.call.grant)).payers(&permit.deed().act, None);
        let start = Start { at: self.now, accounts, approved_by: None };
        let call = self.call_start(permit, verdict, &Default::default(), start);
        live.run.get_or_init(Box::default).lock().progress =
            Some(self.tx.pause_progress(paused.call.id)?);
        self.pause_delete(paused.call.id);
        let id = call.id;
        self.call_insert(&call, request);
        self.call_put(call, live);
        Ok(Admission::Open(id))
    }
}
