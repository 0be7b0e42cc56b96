//! Reading executions, cancelling them, and sending one again.

use std::{collections::HashSet, ops::Range, time::Duration};

use fleetbook_model::{
    access::Ability,
    call::{Call, CallId, CallRefusal, Comparison, Door, Execution, ExecutionFilter, Protocol},
    refusal::Refusal,
};
use fleetbook_store::{
    Tx,
    tables::{Numbered, StoredCall},
};
use fleetbook_wire::{Prompt, reply_text};

use super::Order;
use crate::{Caller, Error, Fleet, Page, Part, Window};

const AT_ONCE: usize = 500;
/// How many of the later calls in its chains an execution's steps are drawn from.
const MAX_BELOW: usize = 1000;

impl Fleet {
    /// Newest first.
    pub async fn execution_list(
        &self,
        caller: &Caller,
        filter: &ExecutionFilter,
        window: &Window,
    ) -> Result<Page<Execution>, Error> {
        let (state, actor) = (self.read(caller, Ability::CallRead)?, caller.actor());
        self.calls_flush().await?;
        let (own, agent) = (state.own(actor), filter.agent.clone());
        let read = move |tx: &mut Tx, before, count| tx.calls_before(agent.as_ref(), before, count);
        let show = |StoredCall { call, outcome }| {
            let is_shown =
                if filter.is_own { call.is_by(actor, own) } else { state.shows_call(actor, &call) };
            let reached = outcome.as_ref().map_or(call.state(), |it| it.state);
            (is_shown && filter.matches(&call, reached))
                .then(|| state.execution_for(actor, Execution::new(&call, outcome.as_ref())))
        };
        self.scan_back(window, read, |it| it.call.id.number(), show).await
    }

    /// Some places of the unfiltered list. `None` for a caller who may not see all of it.
    pub async fn execution_part(
        &self,
        caller: &Caller,
        places: Range<usize>,
    ) -> Result<Option<Part<Execution>>, Error> {
        self.read(caller, Ability::CallRead)?;
        if !caller.actor().may_in(Ability::Oversee, None) {
            return Ok(None);
        }
        let all = &ExecutionFilter::default();
        let list = |window: Window| async move { self.execution_list(caller, all, &window).await };
        self.recent_part(Numbered::Calls, places, list).await.map(Some)
    }

    /// With its request, and its response so far. It waits up to `patience` for the call to end.
    /// Only those who may read the tool calls find them among its steps.
    pub async fn execution_get(
        &self,
        caller: &Caller,
        id: CallId,
        patience: Duration,
    ) -> Result<Execution, Error> {
        let mut stored = self.call_shown(caller, id).await?;
        if stored.outcome.is_none() && !patience.is_zero() {
            let _ = tokio::time::timeout(patience, self.call_wait(id)).await;
            stored = self.call_shown(caller, id).await?;
        }
        let mut execution = self.execution_whole(stored).await?;
        if caller.actor().may(Ability::Oversee) {
            let used = self.tool_calls_under(caller, id, MAX_BELOW).await?;
            used.iter().rev().for_each(|it| execution.note_tool(it));
        }
        Ok(self.state().execution_for(caller.actor(), execution))
    }

    /// The latest execution of an A2A task that the caller began with the agent `to`.
    pub async fn task_execution(
        &self,
        caller: &Caller,
        to: &str,
        task: CallId,
    ) -> Result<Execution, Error> {
        let execution = self.execution_whole(self.task_latest(caller, to, task).await?).await?;
        Ok(self.state().execution_for(caller.actor(), execution))
    }

    /// A call and those below it, oldest first, so each comes after its `parent`.
    pub async fn execution_tree(
        &self,
        caller: &Caller,
        id: CallId,
        window: &Window,
    ) -> Result<Page<Execution>, Error> {
        let top = self.call_shown(caller, id).await?;
        let (state, actor) = (self.state(), caller.actor());
        let is_shown = |call: &Call| actor.teams().is_none() || state.shows_call(actor, call);
        let (root, start) = (top.call.root.unwrap_or(id), window.start()?.unwrap_or(0));
        let (mut within, mut after, mut found) = (HashSet::from([id]), id.number(), Vec::new());
        found.extend((start == 0).then_some(top));
        while found.len() <= window.limit {
            let part = self.0.reader.read(move |tx| tx.calls_below(root, after, AT_ONCE)).await?;
            let Some(last) = part.last() else { break };
            after = last.call.id.number();
            for stored in part {
                if stored.call.parent.is_some_and(|parent| within.contains(&parent))
                    && is_shown(&stored.call)
                {
                    within.insert(stored.call.id);
                    found.extend(Some(stored).filter(|it| it.call.id.number() > start));
                }
            }
        }
        let numbered = found.iter().map(|it| (it.call.id.number(), it));
        Ok(window.page(numbered, |it| {
            state.execution_for(actor, Execution::new(&it.call, it.outcome.as_ref()))
        }))
    }

    /// Ends a call and its grant, and all below it. Either end of it may, and an operator.
    pub async fn execution_cancel(&self, caller: &Caller, id: CallId) -> Result<Execution, Error> {
        caller.actor().require(Ability::Call)?;
        let StoredCall { call, .. } = self.call_shown(caller, id).await?;
        let cancel = self.write(caller, Ability::Call, move |draft| {
            let is_open = draft.state().calls.get(id).is_some_and(|it| it.live.end.get().is_none());
            let why = format!("`{}` asked for that", draft.actor().name());
            let was_paused = draft.pause_end(id, &why)?;
            draft.call_cut(&call, why)?;
            Ok(was_paused || is_open)
        });
        let (was_open, stored) = (cancel.await?, self.call_stored(id).await?);
        match &stored.outcome {
            Some(outcome) if !was_open => {
                Err(Refusal::from(CallRefusal::Over(outcome.state)).into())
            }
            _ => {
                let execution = self.execution_whole(stored).await?;
                Ok(self.state().execution_for(caller.actor(), execution))
            }
        }
    }

    /// The order that sends a call's request again, to its own agent or to another. It is judged as
    /// the caller's, under the terms of the original.
    pub async fn replay_order(
        &self,
        caller: &Caller,
        id: CallId,
        to: Option<String>,
    ) -> Result<Order, Error> {
        caller.actor().require(Ability::Call)?;
        let StoredCall { call, .. } = self.call_shown(caller, id).await?;
        if call.run.as_ref().is_some_and(|run| run.resumes.is_some()) {
            let why = "only continues a run; replay the execution that its `task` names";
            return Err(Refusal::invalid("id", why).into());
        }
        let model = call.model.as_ref().map(|model| format!("model:{}", model.name));
        let to = to.or(model).unwrap_or_else(|| call.agent_uuid.to_string());
        let order = Order::new(to, self.prompt_stored(&call).await?, Door::Native);
        Ok(Order { terms: call.terms, session: None, replay_of: Some(id), ..order })
    }

    /// A replay beside the call that it repeats.
    pub async fn replay_compare(
        &self,
        caller: &Caller,
        id: CallId,
        patience: Duration,
    ) -> Result<Comparison, Error> {
        let replay = self.execution_get(caller, id, patience).await?;
        let original = replay.replay_of.ok_or_else(|| Refusal::invalid("id", "is not a replay"))?;
        Ok(Comparison::new(self.execution_get(caller, original, Duration::ZERO).await?, replay))
    }

    async fn prompt_stored(&self, call: &Call) -> Result<Prompt, Error> {
        let id = call.id;
        let [request, _] = self.0.reader.read(move |tx| tx.call_bodies(id)).await?;
        let request = request
            .ok_or(Refusal::from(CallRefusal::TooLarge(Call::MAX_KEPT_MIB, "one that is kept")))?;
        Ok(Prompt::read(call.protocol, request.into(), Some(false))?)
    }

    pub(super) async fn task_latest(
        &self,
        caller: &Caller,
        to: &str,
        task: CallId,
    ) -> Result<StoredCall, Error> {
        let (state, actor) = (self.read(caller, Ability::CallRead)?, caller.actor());
        self.calls_flush().await?;
        let latest = self.0.reader.read(move |tx| tx.task_call(task)).await?.filter(
            |StoredCall { call, .. }| {
                call.is_by(actor, state.own(actor))
                    && call.protocol == Protocol::A2a
                    && state.named(to).is_some_and(|it| it.uuid == call.agent_uuid)
            },
        );
        Ok(latest.ok_or(Refusal::from(CallRefusal::NotFound))?)
    }

    pub(crate) async fn call_stored(&self, id: CallId) -> Result<StoredCall, Error> {
        let stored = self.0.reader.read(move |tx| tx.call(id)).await?;
        Ok(stored.ok_or(Refusal::from(CallRefusal::NotFound))?)
    }

    /// One that is hidden looks like one that is missing.
    async fn call_shown(&self, caller: &Caller, id: CallId) -> Result<StoredCall, Error> {
        let (state, actor) = (self.read(caller, Ability::CallRead)?, caller.actor());
        self.calls_flush().await?;
        let shown =
            Some(self.call_stored(id).await?).filter(|it| state.shows_call(actor, &it.call));
        Ok(shown.ok_or(Refusal::from(CallRefusal::NotFound))?)
    }

    pub(super) async fn execution_whole(
        &self,
        StoredCall { call, outcome }: StoredCall,
    ) -> Result<Execution, Error> {
        let (id, root) = (call.id, call.root.unwrap_or(call.id));
        let state = self.state();
        let so_far =
            state.calls.get(id).and_then(|it| state.kept(&it.live.transcript.get()?.reply()?));
        let is_elsewhere = state.calls.get(id).is_some_and(|open| open.owner != state.epoch);
        let read = self.0.reader.read(move |tx| {
            let shown = if is_elsewhere { tx.call_progress(id)? } else { Default::default() };
            Ok((shown, tx.call_bodies(id)?, tx.calls_below(root, id.number(), MAX_BELOW)?))
        });
        let ((shown, run), [request, response], below) = read.await?;
        let response = response.or(shown);
        let mut execution = Execution::new(&call, outcome.as_ref());
        if call.run.is_some() {
            execution.run = self.run_record(&call).await?.or(run.map(Box::new)).or(execution.run);
        }
        below
            .iter()
            .filter(|it| it.call.parent == Some(id))
            .for_each(|it| execution.note_delegation(&it.call));
        Ok(with_bodies(execution, request.as_deref(), response.as_deref().or(so_far.as_deref())))
    }

    /// Waits for the outcomes of the calls whose callers have had their answers.
    pub(crate) async fn calls_flush(&self) -> Result<(), Error> {
        if self.state().calls.iter().any(|open| open.live.end.get().is_some()) && self.is_healthy()
        {
            self.maintain(|_| Ok(())).await?;
        }
        Ok(())
    }
}

pub(super) fn with_bodies(
    execution: Execution,
    request: Option<&[u8]>,
    response: Option<&[u8]>,
) -> Execution {
    let raw = |body: Option<&[u8]>| serde_json::from_slice(body?).ok();
    let text = response.map(|reply| reply_text(execution.protocol, reply));
    Execution { text, request: raw(request), response: raw(response), ..execution }
}
