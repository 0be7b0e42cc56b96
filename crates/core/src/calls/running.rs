//! Runs a call that has been admitted, and sees to it that every call ends.

use std::sync::{Arc, atomic::Ordering};

use bytes::Bytes;
use fleetbook_model::{
    call::{Call, CallId, CallRefusal, CallState, Ending, Execution, Fault, Outcome, Protocol},
    flow::RunRecord,
    redact::Redactor,
    refusal::Refusal,
    time::Timestamp,
};
use fleetbook_outbound::Target;
use fleetbook_wire::{Labels, Prompt, Transcript};
use tokio::sync::mpsc;

use super::{Live, Relay, ending::LEFT, records::with_bodies};
use crate::{
    Caller, Error, Fleet,
    redaction::{redact_text, redacted_body},
    state::State,
};

/// How many pieces may wait for a caller. Past that, the agent waits.
const BUFFERED: usize = 8;

/// A call that is on disk. Dropping it, or what is made of it, cancels the call.
pub struct OpenCall {
    fleet: Fleet,
    prompt: Prompt,
    pub(crate) live: Arc<Live>,
    pub(super) wants_steps: bool,
    /// `None` until the verdict is known.
    id: Option<CallId>,
    /// Set if the request repeats one that was made under the same idempotency key.
    is_repeat: bool,
    target: Option<Target>,
    /// For the answer, if policy redacts what goes to the agent that asks.
    pub(super) redactor: Option<Redactor>,
}

/// A call that finished.
pub struct Answer {
    /// In the protocol that it was asked in.
    pub reply: Bytes,
    call: Arc<Call>,
    pub(crate) outcome: Outcome,
    run: Option<Box<RunRecord>>,
}

/// A stream's pieces, each one JSON document. An error is the last.
pub type Pieces = mpsc::Receiver<Result<Bytes, Error>>;

impl Answer {
    /// With the reply and its text, as `caller` may see it.
    pub fn execution(&self, caller: &Caller) -> Execution {
        let execution =
            Execution { run: self.run.clone(), ..Execution::new(&self.call, Some(&self.outcome)) };
        with_bodies(execution, None, Some(&self.reply)).shown_to(caller.actor())
    }
}

impl OpenCall {
    pub(crate) fn new(fleet: Fleet, prompt: Prompt, live: Arc<Live>) -> Self {
        live.has_task.store(true, Ordering::Relaxed);
        Self {
            fleet,
            prompt,
            live,
            id: None,
            is_repeat: false,
            target: None,
            wants_steps: false,
            redactor: None,
        }
    }

    pub(crate) fn admitted(&mut self, id: CallId) {
        self.id = Some(id);
        self.is_repeat = self.call().is_none_or(|call| call.id != id);
    }

    pub fn id(&self) -> CallId {
        self.id.expect("only a call that was admitted is handed out")
    }

    /// The id of the conversation that it belongs to.
    pub fn session(&self) -> String {
        self.call().map_or_else(|| self.id().to_string(), |call| call.session())
    }

    /// The call as it is now, if it waits for an approval.
    pub fn waiting(&self) -> Option<Execution> {
        self.call().filter(|call| call.start.is_none()).map(|call| Execution::new(&call, None))
    }

    /// Waits for an approval if it needs one, and for the whole answer.
    pub async fn answer(self) -> Result<Answer, Error> {
        self.answer_through(None).await
    }

    /// As [`Self::answer`]. If the prompt streams, its pieces go to `pieces` meanwhile.
    pub(crate) async fn answer_through(
        mut self,
        pieces: Option<mpsc::Sender<Result<Bytes, Error>>>,
    ) -> Result<Answer, Error> {
        self.run(pieces).await
    }

    /// For a prompt that streams.
    pub fn stream(mut self) -> Pieces {
        let (pieces, receiver) = mpsc::channel(BUFFERED);
        tokio::spawn(async move {
            let ended = tokio::select! {
                ended = self.run(Some(pieces.clone())) => ended,
                () = pieces.closed() => return,
            };
            let rest = match ended {
                Ok(answer) if self.is_repeat => self.retold(answer).into_iter().map(Ok).collect(),
                ended => Vec::from_iter(ended.err().map(Err)),
            };
            drop(self);
            for piece in rest {
                let _ = pieces.send(piece).await;
            }
        });
        receiver
    }

    /// For an order that is detached: lets it go on, and returns it as it is now.
    pub async fn detach(self) -> Result<Execution, Error> {
        let (fleet, id, call) =
            (self.fleet.clone(), self.id(), self.call().filter(|_| !self.is_repeat));
        tokio::spawn(self.answer());
        match call {
            Some(call) => Ok(Execution::new(&call, None)),
            None => {
                fleet.call_stored(id).await.map(|it| Execution::new(&it.call, it.outcome.as_ref()))
            }
        }
    }

    /// A stored answer as a stream, for a repeat, which was not there to hear the pieces.
    fn retold(&self, Answer { reply, call, .. }: Answer) -> Vec<Bytes> {
        let transcript = Transcript::new(&self.prompt, labels(&call, &call.agent));
        match call.protocol {
            Protocol::Chat => transcript.take_completion(reply.clone()).unwrap_or(vec![reply]),
            Protocol::A2a => vec![reply],
        }
    }

    fn call(&self) -> Option<Arc<Call>> {
        self.live.call.lock().clone()
    }

    async fn run(
        &mut self,
        pieces: Option<mpsc::Sender<Result<Bytes, Error>>>,
    ) -> Result<Answer, Error> {
        let redactor = self.redactor.clone();
        let relay = Relay::new(self.fleet.clone(), pieces, self.wants_steps, redactor.clone());
        let mut answer = self.run_through(&relay).await.map_err(|mut error| {
            if let Error::Refused(Refusal::Call(CallRefusal::Unanswered(_, outcome))) = &mut error {
                redact_text(redactor.as_ref(), &mut outcome.error);
            }
            error
        })?;
        relay.finish().await;
        answer.reply = redacted_body(redactor.as_ref(), answer.reply);
        Ok(answer)
    }

    async fn run_through(&mut self, relay: &Relay) -> Result<Answer, Error> {
        let (id, fleet, live) = (self.id(), self.fleet.clone(), Arc::clone(&self.live));
        if !self.is_repeat {
            let is_waiting = |state: &State| {
                state.calls.served(id, &live).is_some_and(|it| it.call.start.is_none())
            };
            fleet.call_wait_while(&live, is_waiting).await;
            let sending = async {
                let calls = fleet.state().calls.clone();
                let call = calls.served(id, &live).and(calls.running(id)).cloned()?;
                drop(calls);
                let sent =
                    tokio::time::timeout(call.time_left(fleet.now()), self.send(&call, relay));
                Some((
                    sent.await.map_or(Ending::TimedOut, |it| it.unwrap_or_else(Ending::Fault)),
                    call,
                ))
            };
            let cut = fleet.call_wait_while(&live, |state| state.calls.served(id, &live).is_some());
            let ended = tokio::select! {
                biased;
                ended = sending => ended,
                () = cut => None,
            };
            if let Some((ending, call)) = ended {
                let reply = live.transcript.get().and_then(Transcript::reply);
                let outcome = self.end(&call, &ending, reply.as_ref(), *relay.first_at.lock());
                fleet.outcomes_share().await;
                outcome.check(&call).map_err(Refusal::from)?;
                if ending == Ending::Paused {
                    // The pause is stored with the outcome, and its caller relies on it.
                    fleet.maintain(move |draft| draft.call_end(id, &Ending::Paused)).await?;
                }
                let run = live.run.get().map(|log| log.lock().record.clone().into());
                return Ok(Answer { reply: reply.unwrap_or_default(), call, outcome, run });
            }
        }
        // Something else has ended it, or runs it.
        if live.run.get().is_some() {
            fleet.call_settle(&live);
            fleet.outcomes_share().await;
        }
        self.recorded().await
    }

    async fn send(&mut self, call: &Arc<Call>, relay: &Relay) -> Result<Ending, Fault> {
        let (target, labels) = {
            let state = self.fleet.state();
            let agent = state.same_agent(&call.agent, call.agent_uuid);
            let agent = agent.map_err(|_| Fault::Unreachable("it has been removed".into()))?;
            if let Some(redactor) = state.redactor_to_callee(call) {
                let body = redacted_body(Some(&redactor), self.prompt.body().clone());
                let clean = Prompt::read(call.protocol, body, Some(self.prompt.streams()));
                self.prompt = clean.map_err(|_| {
                    Fault::Unreachable("its request is not valid once it is redacted".into())
                })?;
            }
            let target = call.run.is_none().then(|| self.fleet.target(&state, call, agent));
            (target.transpose()?, labels(call, &agent.slug))
        };
        let transcript = self.live.transcript.get_or_init(|| Transcript::new(&self.prompt, labels));
        let Some(target) = target else {
            return Box::pin(self.fleet.run(call, &self.prompt, &self.live, transcript, relay))
                .await;
        };
        let target = self.target.insert(target);
        self.fleet.0.agents.call(target, &self.prompt, transcript, relay).await?;
        Ok(Ending::Answered)
    }

    /// On a server with no peers, the caller does not wait for the outcome's commit. If that fails, upkeep tries again.
    fn end(
        &self,
        call: &Call,
        ending: &Ending,
        reply: Option<&Bytes>,
        first_piece_at: Option<Timestamp>,
    ) -> Outcome {
        let state = self.fleet.state();
        let outcome = state.outcome(call, &self.live, ending, self.fleet.now());
        let outcome = Outcome { first_piece_at, ..outcome };
        let _ = self.live.end.set((outcome.clone(), reply.and_then(|it| state.kept(it))));
        self.fleet.call_settle(&self.live);
        outcome
    }

    async fn recorded(&self) -> Result<Answer, Error> {
        let id = self.id();
        self.fleet.call_wait(id).await;
        let stored = self.fleet.call_stored(id).await?;
        let outcome = stored.outcome.ok_or(Refusal::from(CallRefusal::NotFound))?;
        outcome.check(&stored.call).map_err(Refusal::from)?;
        let read = self.fleet.0.reader.read(move |tx| Ok((tx.call_bodies(id)?, tx.run(id)?)));
        let ([_, reply], run) = read.await?;
        let reply = reply.ok_or(Refusal::from(CallRefusal::ReplyNotKept(id)))?.into();
        Ok(Answer { reply, call: stored.call.into(), outcome, run: run.map(Box::new) })
    }
}

fn labels(call: &Call, agent: &str) -> Labels {
    Labels {
        call: call.id.to_string(),
        task: call.task_id().to_string(),
        session: call.session(),
        agent: agent.to_owned(),
        created: call.at.millis() / 1000,
    }
}

impl Drop for OpenCall {
    fn drop(&mut self) {
        if self.live.end.get().is_none() && !self.is_repeat {
            match self.call() {
                Some(call) if self.id.is_some() => {
                    let reply = self.live.transcript.get().and_then(Transcript::reply);
                    self.end(&call, &Ending::Cancelled(LEFT.to_owned()), reply.as_ref(), None);
                }
                // Its verdict may still be waiting for the writer, and this queues behind that.
                _ => self.fleet.call_settle(&self.live),
            }
        }
        // An A2A task goes on when its connection closes.
        let is_cut =
            self.live.end.get().is_some_and(|(it, _)| {
                matches!(it.state, CallState::Cancelled | CallState::TimedOut)
            });
        let task = is_cut.then(|| self.live.transcript.get()?.reading().remote_task).flatten();
        if let (Some(task), Some(target), Ok(runtime)) =
            (task, self.target.take(), tokio::runtime::Handle::try_current())
        {
            let fleet = self.fleet.clone();
            runtime.spawn(async move { fleet.0.agents.cancel(&target, &task).await });
        }
    }
}
