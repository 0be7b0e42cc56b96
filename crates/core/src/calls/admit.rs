//! From a caller's order to a call that is judged and on disk.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use fleetbook_model::{
    access::Ability,
    agent::Agent,
    call::{Call, CallId, CallRefusal, Grant, Start},
    card::Runtime,
    gate::{Ruling, Verdict},
    identity::AgentId,
    input,
    journal::Facts,
    key::KeyKind,
    mail::{Approval, Letter, MailRefusal},
    refusal::Refusal,
    scrub,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Live, OpenCall, Order, aim::Aim, tasks::Interrupted};
use crate::{Caller, Error, Fleet, draft::Draft, runs::Reply, state::State};

/// An order, with all that can be worked out before it waits for the one writer.
struct Ticket {
    order: Order,
    request: Option<Bytes>,
    payload: OnceLock<Arc<Value>>,
    /// The task that it continues.
    task: Option<Interrupted>,
    /// What it answers, if a run turns out to be waiting for that.
    reply: Option<Reply>,
    live: Arc<Live>,
}

/// A denial is committed like any other verdict, so it is no refusal until then.
#[derive(Serialize, Deserialize)]
pub(crate) enum Admission {
    Open(CallId),
    Disabled(AgentId),
    Denied(i64, Verdict),
}

impl Fleet {
    /// Whatever comes of it is in the journal before this returns. Nothing is sent until the result
    /// is used, and dropping it cancels the call.
    pub async fn call_open(&self, caller: &Caller, mut order: Order) -> Result<OpenCall, Error> {
        caller.actor().require(Ability::Call)?;
        if order.session.as_ref().is_some_and(|it| !(1..=Call::MAX_SESSION).contains(&it.len())) {
            let why = format!("must have 1 to {} bytes", Call::MAX_SESSION);
            return Err(Refusal::invalid("session", why).into());
        }
        let task = self.task_continue(caller, &mut order).await?;
        let mut open = OpenCall::new(self.clone(), order.prompt.clone(), Arc::default());
        let state = self.state();
        let (request, live) = (state.kept(order.prompt.body()), Arc::clone(&open.live));
        let reply = state.reply_in(&order);
        open.redactor = state.redactor_to(state.own(caller.actor()));
        drop(state);
        open.wants_steps = order.wants_steps;
        let ticket =
            Arc::new(Ticket { order, request, payload: OnceLock::new(), task, reply, live });
        let shown = Arc::clone(&ticket);
        let refusal: Refusal = match self
            .write(caller, Ability::Call, move |it| it.call_admit(&ticket))
            .await
        {
            Ok(Admission::Open(id)) => {
                open.admitted(id);
                return Ok(open);
            }
            Ok(Admission::Disabled(id)) => CallRefusal::Disabled(id).into(),
            Ok(Admission::Denied(number, verdict)) => {
                MailRefusal::Denied { number, verdict }.into()
            }
            Err(Error::Refused(refusal)) => {
                let facts =
                    Facts { subject: Some(scrub::excerpt(&shown.order.to)), ..Facts::default() };
                self.refusal_record(caller, "call.refused", &refusal.to_string(), facts).await?;
                refusal
            }
            Err(error) => return Err(error),
        };
        Err(refusal.into())
    }
}

impl State {
    /// A call that waits for approval takes none of its callee's room until it starts.
    pub fn check_room_at(&self, callee: &Agent) -> Result<(), CallRefusal> {
        let own = callee.card().and_then(|card| card.runtime().max_calls);
        let limit = own.unwrap_or(Runtime::USUAL_MAX_CALLS);
        if self.calls.served_by(&callee.id) >= limit {
            return Err(CallRefusal::Busy { whose: format!("to `{}`", callee.id), limit });
        }
        Ok(())
    }

    pub(crate) fn check_room_for(&self, call: &Call, callee: &Agent) -> Result<(), CallRefusal> {
        if call.model.is_none() {
            self.check_room_at(callee)?;
        }
        if self.calls.len() >= Call::MAX_OPEN {
            return Err(CallRefusal::Busy { whose: "in the fleet".into(), limit: Call::MAX_OPEN });
        }
        if self.calls.open_bytes >= Call::MAX_OPEN_MIB << 20 {
            return Err(CallRefusal::Heavy(Call::MAX_OPEN_MIB));
        }
        Ok(())
    }

    /// The journal's entry for a verdict on `call`.
    pub(crate) fn call_facts(&self, call: &Call, verdict: Verdict) -> Facts {
        Facts {
            agent: call.asker().cloned(),
            to: call.model.is_none().then(|| call.agent.clone()),
            call: Some(call.id),
            parent: call.parent,
            revision: self.revision_number(),
            act: Some(call.act.clone()),
            verdict: Some(verdict),
            approval: call.approval,
            ..Facts::default()
        }
    }
}

impl Ticket {
    fn payload(&self) -> &Arc<Value> {
        let read = || input::parse(str::from_utf8(self.order.prompt.body()).ok()?).ok();
        self.payload.get_or_init(|| Arc::new(read().unwrap_or_default()))
    }

    /// The call as the one who is asked to approve it reads it.
    fn letter(&self, call: &Call, subtype: String) -> Result<Letter, CallRefusal> {
        // Not what is kept, which may be redacted: the gate reads this again when it is approved.
        let request = str::from_utf8(self.order.prompt.body())
            .ok()
            .filter(|it| it.len() <= Call::MAX_HELD_MIB << 20);
        let request = request.and_then(|text| input::parse(&scrub::own_keys(text)).ok());
        let payload =
            request.ok_or(CallRefusal::TooLarge(Call::MAX_HELD_MIB, "one that needs approval"))?;
        let terms = call.terms.clone();
        Ok(Letter {
            id: Some(call.id.to_string()),
            to: Some(call.agent.to_string()),
            subtype,
            action: terms.action,
            risk: terms.risk.unwrap_or_default(),
            amount_usd: terms.amount_usd,
            modifies: terms.modifies.unwrap_or_default(),
            payload: payload.into(),
            ..Letter::default()
        })
    }
}

impl Draft<'_, '_> {
    fn call_admit(&mut self, ticket: &Ticket) -> Result<Admission, Error> {
        let Ticket { order, task, reply, live, .. } = ticket;
        task.iter().try_for_each(|task| self.interrupted_check(task))?;
        let dormant = self.state().library.agents.get(&*order.to).map(|it| it.card.id.clone());
        let before = dormant.as_ref().map(|_| self.state().clone());
        dormant.iter().try_for_each(|id| self.activation_set(id, true).map(drop))?;
        self.touch_own()?;

        let (state, actor, parent) = (self.state().clone(), self.actor(), self.under());
        let dispatcher = order
            .assignment
            .clone()
            .map(|it| Grant::of_dispatcher(it, &state.settings().calls, self.now));
        let (asker, above) = (
            state.sender(actor, None)?,
            parent.as_ref().map(|it| &it.grant).or(dispatcher.as_ref()),
        );
        let Aim { agent: callee, card, terms, declared, model, run } =
            self.aim(&state, order, asker, above)?;
        let (gate, usual) = (state.gate().under(above), &state.settings().calls);
        let payload =
            if gate.policy.reads_payload(&declared) { ticket.payload() } else { &Value::Null };
        let act = gate.policy.classify(&declared, payload);
        let grant = Grant::new(asker, above, card, &terms, usual, self.now).within(actor.0);

        let mut call = Call {
            id: CallId::new(self.entry_number(), rand::random()),
            at: self.now,
            door: order.door,
            protocol: order.prompt.protocol(),
            size: order.prompt.body().len(),
            agent: callee.id.clone(),
            agent_uuid: callee.uuid,
            team: card.team.clone(),
            caller: actor.name().to_owned(),
            key: actor.0.filter(|key| key.kind != KeyKind::Grant).map(|key| key.id),
            parent: parent.as_ref().map(|parent| parent.id),
            root: parent.as_ref().map(|parent| parent.root.unwrap_or(parent.id)),
            terms,
            act: act.clone(),
            grant,
            start: None,
            approval: None,
            is_detached: order.is_detached,
            session: order.session.clone(),
            trace: order.trace.clone().or_else(|| parent.as_deref().map(Call::context)),
            task: task.as_ref().map(Interrupted::task),
            remote_task: task.as_ref().and_then(|it| it.outcome.remote_task.clone()),
            replay_of: order.replay_of,
            run: None,
            model,
        };
        call.run = run.map(|it| state.run_source(&call, it).into());
        if let Some((paused, decision)) = state.run_answered(&call, reply.as_ref())? {
            return self.run_answer(paused, decision, call, ticket.request.as_deref(), live);
        }
        let room = state.check_room_for(&call, callee);
        let (verdict, permit) = gate.admit(call, &act, asker, None, self.now);
        if verdict.ruling != Ruling::Deny {
            room.map_err(Refusal::from)?;
        }
        let call = match (permit, asker) {
            (Ok(permit), _) => {
                let accounts = gate.payers(&act, asker);
                self.call_start(
                    permit,
                    verdict,
                    card,
                    Start { at: self.now, accounts, approved_by: None },
                )
            }
            (Err(call), Some(asker)) if verdict.ruling != Ruling::Deny => {
                let number = call.id.number();
                let call = Call { approval: Some(number), ..call };
                let letter =
                    ticket.letter(&call, declared.names[0].clone()).map_err(Refusal::from)?;
                let manager = gate.manager_to_ask(&act, asker, &verdict);
                let approval = Approval::new(number, asker, letter, act, verdict.cause(), self.now);
                self.journal("call.escalated", state.call_facts(&call, verdict));
                let (addressee_uuid, id) = (Some(callee.uuid), Some(call.id));
                self.approval_open(Approval { addressee_uuid, call: id, ..approval }, manager)?;
                call
            }
            (Err(call), _) => {
                // A library agent stays where it is for a call that is denied.
                before.into_iter().for_each(|before| self.undo(before));
                let facts = Facts { call: call.parent, ..state.call_facts(&call, verdict.clone()) };
                let number = self.journal("call.denied", facts);
                let disabled =
                    gate.disabled_over(callee).map(|it| Admission::Disabled(it.id.clone()));
                return Ok(disabled.unwrap_or(Admission::Denied(number, verdict)));
            }
        };
        let id = call.id;
        order.assignment.iter().try_for_each(|it| self.turn_begin(it, id))?;
        self.pauses_pass_over(&call);
        self.call_insert(&call, ticket.request.as_deref());
        self.call_put(call, live);
        Ok(Admission::Open(id))
    }
}
