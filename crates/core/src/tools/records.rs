//! Reading the record of tool calls, and keeping it within its limit.

use std::{
    ops::Range,
    sync::{Arc, atomic::Ordering},
};

use fleetbook_model::{
    access::{Ability, Actor},
    call::CallId,
    refusal::Refusal,
    tools::{ToolCall, ToolCallFilter, ToolCallState, ToolCallView, ToolOutcome, ToolRefusal},
};
use fleetbook_store::{Tx, tables::Numbered};

use crate::{Caller, Error, Fleet, Page, Part, Window, census::Census, state::State};

const PRUNED_AT_ONCE: i64 = 1000;

impl Fleet {
    /// Newest first.
    pub async fn tool_call_list(
        &self,
        caller: &Caller,
        filter: &ToolCallFilter,
        window: &Window,
    ) -> Result<Page<ToolCallView>, Error> {
        let state = self.tool_calls_flushed(caller).await?;
        let indexed = filter.clone();
        let read = move |tx: &mut Tx, before, count| tx.tool_calls(&indexed, before, count);
        let show = |stored| {
            Some(self.tool_call_view(&state, stored))
                .filter(|it| filter.matches(it) && state.shows_tool_call(caller.actor(), &it.call))
        };
        self.scan_back(window, read, |(call, _)| call.number, show).await
    }

    /// Some places of the unfiltered list. `None` for a caller who may not see all of it.
    pub async fn tool_call_part(
        &self,
        caller: &Caller,
        places: Range<usize>,
    ) -> Result<Option<Part<ToolCallView>>, Error> {
        self.read(caller, Ability::Oversee)?;
        if !caller.actor().covers(None) {
            return Ok(None);
        }
        let all = &ToolCallFilter::default();
        let list = |window: Window| async move { self.tool_call_list(caller, all, &window).await };
        self.recent_part(Numbered::ToolCalls, places, list).await.map(Some)
    }

    pub async fn tool_call_get(&self, caller: &Caller, number: i64) -> Result<ToolCallView, Error> {
        let state = self.tool_calls_flushed(caller).await?;
        let read = self
            .0
            .reader
            .read(move |tx| tx.tool_calls(&ToolCallFilter::default(), number.saturating_add(1), 1));
        let found = read.await?.pop().filter(|(call, _)| {
            call.number == number && state.shows_tool_call(caller.actor(), call)
        });
        Ok(self.tool_call_view(&state, found.ok_or(Refusal::from(ToolRefusal::CallNotFound))?))
    }

    /// The newest `count` that were made under a call. Most calls have none, and wait for no writer.
    pub(crate) async fn tool_calls_under(
        &self,
        caller: &Caller,
        call: CallId,
        count: usize,
    ) -> Result<Vec<ToolCallView>, Error> {
        let filter = ToolCallFilter { call: Some(call), ..ToolCallFilter::default() };
        let own = filter.clone();
        if self.0.reader.read(move |tx| tx.tool_calls(&own, i64::MAX, 1)).await?.is_empty() {
            return Ok(Vec::new());
        }
        Ok(self
            .tool_call_list(caller, &filter, &Window { limit: count, cursor: None })
            .await?
            .items)
    }

    /// A caller has its answer just before the outcome is committed.
    async fn tool_calls_flushed(&self, caller: &Caller) -> Result<Arc<State>, Error> {
        let state = self.read(caller, Ability::Oversee)?;
        if self.is_healthy() {
            self.maintain(|_| Ok(())).await?;
        }
        Ok(state)
    }

    /// A call with no outcome runs until its server's timeout, unless we have stopped since.
    fn tool_call_view(
        &self,
        state: &State,
        (call, outcome): (ToolCall, Option<ToolOutcome>),
    ) -> ToolCallView {
        let is_running = || {
            let timeout = state.servers.get(&call.server).map(|it| it.server.spec.timeout());
            call.number > self.0.earlier_entries.load(Ordering::Relaxed)
                && timeout.is_some_and(|it| self.now() <= call.at + it)
        };
        let outcome = outcome.unwrap_or_else(|| {
            ToolOutcome::of(if is_running() {
                ToolCallState::Running
            } else {
                ToolCallState::Unknown
            })
        });
        ToolCallView { call, outcome }
    }

    /// Drops the oldest tool calls, and the approvals that expired unused.
    pub(crate) async fn tools_prune(&self, census: &mut Census) -> Result<(), Error> {
        let (state, now) = (self.state(), self.now());
        if state.servers.passes.values().any(|pass| pass.expires_at <= now) {
            let expire = self.maintain(move |draft| {
                let passes = draft.state().servers.passes.clone();
                passes
                    .values()
                    .filter(|it| it.expires_at <= now)
                    .for_each(|it| draft.pass_delete(&it.digest));
                Ok(())
            });
            expire.await?;
        }
        let (kept, count) = (state.settings().calls.kept, state.journal.number);
        drop(state);
        if count > kept
            && let Some(through) = census.before_newest(&self.0.reader, kept).await?
        {
            while self
                .maintain(move |draft| Ok(draft.tx.tool_calls_prune(through, PRUNED_AT_ONCE)?))
                .await?
            {}
        }
        Ok(())
    }
}

impl State {
    /// The agent's team sees it, and so does the server's.
    fn shows_tool_call(&self, actor: Actor, call: &ToolCall) -> bool {
        let server = self.servers.get(&call.server).map(|it| &it.server);
        let server =
            server.filter(|it| Some(it.uuid) == call.server_uuid && it.moved_at <= Some(call.at));
        let agent = call.agent.as_ref().zip(call.agent_uuid);
        actor.covers(server.and_then(|it| it.spec.team.as_deref()))
            || actor.covers(agent.and_then(|(id, uuid)| self.team_of_same(id, uuid)))
    }
}
