//! A2A tasks. A task is a call, and those that continue it when the agent asks for more.

use std::collections::HashSet;

use fleetbook_model::{
    access::Ability,
    call::{Call, CallId, CallRefusal, CallState, Execution, ExecutionFilter, Outcome, Protocol},
    identity::AgentId,
    refusal::Refusal,
};
use fleetbook_store::tables::StoredCall;
use fleetbook_wire::a2a::{State, task};

use super::Order;
use crate::{Caller, Error, Fleet, Window, draft::Draft};

/// How many of the caller's calls a list is drawn from, and in how many pages they are looked for.
const LISTED: usize = 1000;
const PAGES: usize = 4;

/// The latest call of a task that waits for its caller.
#[derive(Clone)]
pub(super) struct Interrupted {
    call: Call,
    pub outcome: Outcome,
}

impl Interrupted {
    pub fn task(&self) -> CallId {
        self.call.task_id()
    }
}

impl Fleet {
    /// The latest execution of each task that the caller began with `agent`, newest first, without
    /// their bodies.
    pub async fn a2a_task_list(
        &self,
        caller: &Caller,
        agent: AgentId,
        session: Option<String>,
    ) -> Result<Vec<Execution>, Error> {
        let (agent, protocol) = (Some(agent), Some(Protocol::A2a));
        let filter =
            ExecutionFilter { agent, session, protocol, is_own: true, ..Default::default() };
        let (mut all, mut cursor) = (Vec::new(), None);
        for _ in 0..PAGES {
            let window = Window { cursor, limit: LISTED - all.len() };
            let page = self.execution_list(caller, &filter, &window).await?;
            all.extend(page.items);
            cursor = page.next;
            if cursor.is_none() || all.len() >= LISTED {
                break;
            }
        }
        let mut seen = HashSet::new();
        all.retain(|execution| seen.insert(execution.task));
        Ok(all)
    }

    /// Cancels a task that runs, or one that waits for its caller, and tells the agent.
    pub async fn a2a_task_cancel(
        &self,
        caller: &Caller,
        to: &str,
        task: CallId,
    ) -> Result<Execution, Error> {
        caller.actor().require(Ability::Call)?;
        let StoredCall { call, outcome } = self.task_latest(caller, to, task).await?;
        if outcome.is_none() {
            match self.execution_cancel(caller, call.id).await {
                // It has just stopped, perhaps only to ask for more.
                Err(Error::Refused(Refusal::Call(CallRefusal::Over(_)))) => {}
                Ok(cancelled) if call.start.is_none() => {
                    self.remote_cancel(&call, call.remote_task.as_deref()).await;
                    return Ok(cancelled);
                }
                other => return other,
            }
        }
        let waiting = self.task_interrupted(caller, to, task).await?;
        let held = waiting.clone();
        self.write(caller, Ability::Call, move |draft| draft.interrupted_cancel(&held)).await?;
        self.remote_cancel(&waiting.call, waiting.outcome.remote_task.as_deref()).await;
        self.task_execution(caller, to, task).await
    }

    /// A message may continue a task, but only its own sender's, and with the same agent.
    pub(super) async fn task_continue(
        &self,
        caller: &Caller,
        order: &mut Order,
    ) -> Result<Option<Interrupted>, Error> {
        let Some(task) = order.prompt.task().filter(|_| order.replay_of.is_none()) else {
            return Ok(None);
        };
        let task = task.parse().map_err(Refusal::from)?;
        let waiting = Box::pin(self.task_interrupted(caller, &order.to, task)).await?;
        let session = waiting.call.session();
        if order.prompt.context().is_some_and(|context| context != session) {
            return Err(Refusal::invalid("message.contextId", "is not that of its task").into());
        }
        order.session = Some(session);
        Ok(Some(waiting))
    }

    async fn task_interrupted(
        &self,
        caller: &Caller,
        to: &str,
        task: CallId,
    ) -> Result<Interrupted, Error> {
        let StoredCall { call, outcome } = self.task_latest(caller, to, task).await?;
        let outcome = outcome.ok_or(Refusal::from(CallRefusal::TaskBusy))?;
        let stored = StoredCall { call: call.clone(), outcome: Some(outcome.clone()) };
        match State::of(&task::of(&self.execution_whole(stored).await?)) {
            state if state.is_interrupted() => Ok(Interrupted { call, outcome }),
            state => Err(Refusal::from(CallRefusal::TaskOver(state.word())).into()),
        }
    }

    async fn remote_cancel(&self, call: &Call, remote_task: Option<&str>) {
        let target = {
            let state = self.state();
            let agent = state.same_agent(&call.agent, call.agent_uuid).ok();
            agent.and_then(|agent| self.target(&state, call, agent).ok())
        };
        if let (Some(target), Some(task)) = (target, remote_task)
            && target.protocol == Protocol::A2a
        {
            self.0.agents.cancel(&target, task).await;
        }
    }
}

impl Draft<'_, '_> {
    /// Of two requests that found the task waiting, only the first may move it on.
    pub(super) fn interrupted_check(&mut self, waiting: &Interrupted) -> Result<(), Error> {
        let refusal = match self.tx.task_call(waiting.task())? {
            None => CallRefusal::NotFound,
            Some(latest) if latest.call.id != waiting.call.id => CallRefusal::TaskBusy,
            Some(latest) if latest.outcome.as_ref() == Some(&waiting.outcome) => return Ok(()),
            Some(_) => CallRefusal::TaskOver(State::Canceled.word()),
        };
        Err(Refusal::from(refusal).into())
    }

    /// What the call was charged stays.
    fn interrupted_cancel(&mut self, waiting: &Interrupted) -> Result<(), Error> {
        self.interrupted_check(waiting)?;
        let Interrupted { call, outcome } = waiting;
        let why = format!("`{}` asked for that", self.actor().name());
        if self.pause_end(call.id, &why)? {
            return Ok(());
        }
        let error = Some(format!("cancelled while it waited for input, since {why}"));
        let outcome = Outcome { state: CallState::Cancelled, error, ..outcome.clone() };
        self.tx.outcome_update(call.id, &outcome);
        self.journal_cancelled(call, why);
        Ok(())
    }
}
