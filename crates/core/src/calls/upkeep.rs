//! Calls at a start and at a stop, and those that nobody is seeing to.

use std::{sync::atomic::Ordering, time::Duration};

use fleetbook_model::call::{CallId, CallSettings, Ending};
use fleetbook_wire::Prompt;

use super::{Open, OpenCall};
use crate::{Error, Fleet, census::Census, draft::Draft, state::State};

const AT_ONCE: usize = 1000;
/// How long past its deadline a call is left for its own task to end.
const SLACK: Duration = Duration::from_secs(60);

impl Fleet {
    /// Sees to the calls of servers that have gone. What was running may or may not have had its
    /// effect, and is never sent again. A detached call that waits for approval goes on waiting here.
    pub(crate) async fn calls_adopt(&self) -> Result<(), Error> {
        let is_orphan = |state: &State, open: &Open| !state.cluster.has_epoch(open.owner);
        self.calls_abandon(is_orphan, Ending::Unknown).await?;
        self.calls_tend().await
    }

    /// Sees to our calls that have no task: those that we have adopted, and those of a commit whose
    /// acknowledgement was lost. None has been sent, and only one that waited for approval still is.
    async fn calls_tend(&self) -> Result<(), Error> {
        let state = self.state();
        let is_untended =
            |it: &&Open| it.owner == state.epoch && !it.live.has_task.load(Ordering::Relaxed);
        for Open { call, live, .. } in
            Vec::from_iter(state.calls.iter().filter(is_untended).cloned())
        {
            let id = call.id;
            let approval = match call.approval.filter(|_| call.is_detached) {
                Some(asked) => self.0.reader.read(move |tx| tx.approval(asked)).await?,
                None => None,
            };
            let Some(approval) = approval else {
                let ending = Ending::Cancelled("its caller was told that it had failed".to_owned());
                self.maintain(move |draft| draft.call_end(id, &ending)).await?;
                continue;
            };
            // Not the call's own record, which may be redacted.
            let request = approval.message.payload.to_string();
            let prompt = Prompt::read(call.protocol, request.into(), Some(false))?;
            if !live.has_task.swap(true, Ordering::Relaxed) {
                *live.call.lock() = Some(call);
                let mut open = OpenCall::new(self.clone(), prompt, live);
                open.admitted(id);
                tokio::spawn(open.answer());
            }
        }
        Ok(())
    }

    pub(crate) async fn calls_drain(&self) {
        let is_sending = |open: &Open| open.live.transcript.get().is_some();
        while let Some(id) = self.find(is_sending) {
            self.call_wait(id).await;
        }
    }

    fn find(&self, is_wanted: impl Fn(&Open) -> bool) -> Option<CallId> {
        self.state().calls.iter().find(|open| is_wanted(open)).map(|open| open.call.id)
    }

    pub(crate) async fn calls_close(&self) -> Result<(), Error> {
        let is_own = |state: &State, open: &Open| open.owner == state.epoch;
        self.calls_abandon(is_own, stopped()).await
    }

    /// Ends the calls that are meant, but for those that may go on waiting, which it takes over.
    async fn calls_abandon(
        &self,
        is_meant: fn(&State, &Open) -> bool,
        running: Ending,
    ) -> Result<(), Error> {
        let state = self.state();
        if !state.calls.iter().any(|open| is_meant(&state, open)) {
            return Ok(());
        }
        let abandon = self.maintain(move |draft| {
            let state = draft.state().clone();
            let meant = Vec::from_iter(state.calls.iter().filter(|open| is_meant(&state, open)));
            // Those below first, so that each is told its own end.
            for open @ Open { call, owner, .. } in meant.into_iter().rev() {
                match call.start {
                    Some(_) => draft.call_end(call.id, &running)?,
                    None if !call.is_detached => draft.call_end(call.id, &stopped())?,
                    None if *owner != state.epoch => draft.call_adopt(open.clone()),
                    None => {}
                }
            }
            Ok(())
        });
        abandon.await
    }

    /// Stores the outcomes that a failing database did not take, and ends any call whose task has
    /// gone without one. A key can be given an earlier end
    /// after a call was made with it, so this also ends the calls of keys that have expired.
    pub(crate) async fn calls_sweep(&self) -> Result<(), Error> {
        self.calls_tend().await?;
        let (state, now) = (self.state(), self.now());
        let is_lost = |Open { call, live, .. }: &Open| {
            call.start.is_some()
                && live.transcript.get().is_none()
                && now > call.grant.deadline + SLACK
        };
        let due = state.calls.iter().filter(|open| open.live.end.get().is_some() || is_lost(open));
        let ids = due.map(|open| open.call.id).collect();
        self.maintain_each(ids, AT_ONCE, |draft, id| draft.call_end(*id, &Ending::Unknown)).await?;
        let has_dead_key = |open: &&Open| {
            open.call.key.and_then(|id| state.keys.get(id)).is_some_and(|it| !it.key.is_live(now))
        };
        let orphans = state.calls.iter().filter(has_dead_key).cloned().collect();
        self.maintain_each(orphans, AT_ONCE, |draft, open: &Open| {
            draft.call_cut(&open.call, "the key that it was made with has expired".to_owned())
        })
        .await
    }

    /// Drops the oldest executions. Their sums stay.
    pub(crate) async fn calls_prune(&self, census: &mut Census) -> Result<(), Error> {
        let state = self.state();
        let CallSettings { kept, kept_mib, .. } = state.settings().calls;
        let (is_many, mark) =
            (state.journal.number > kept, state.calls.kept_bytes - (kept_mib << 20));
        drop(state);
        let through =
            if is_many { census.before_newest(&self.0.reader, kept).await? } else { None };
        if through.is_some() || mark > 0 {
            let prune = move |draft: &mut Draft| {
                Ok(draft.tx.calls_prune(through.unwrap_or(0), mark, AT_ONCE as i64)?)
            };
            while self.maintain(prune).await? {}
        }
        Ok(())
    }
}

fn stopped() -> Ending {
    Ending::Cancelled("the server stopped".to_owned())
}
