//! Calls at a start and at a stop, and those that nobody is seeing to.

use std::{sync::Arc, time::Duration};

use fleetbook_model::call::{CallSettings, Ending};

use super::{Open, OpenCall};
use crate::{Error, Fleet, census::Census, draft::Draft};

const AT_ONCE: usize = 1000;
/// How long past its deadline a call is left for its own task to end.
const SLACK: Duration = Duration::from_secs(60);

impl Fleet {
    /// What was running when the server went down may or may not have had its effect, and is never
    /// sent again. A detached call that waits for approval goes on waiting.
    pub(crate) async fn calls_recover(&self) -> Result<(), Error> {
        self.calls_abandon(Ending::Unknown).await?;
        for Open { call, live } in self.state().calls.iter() {
            *live.call.lock() = Some(Arc::clone(call));
            let mut open =
                OpenCall::new(self.clone(), self.prompt_stored(call).await?, Arc::clone(live));
            open.admitted(call.id);
            tokio::spawn(open.answer());
        }
        Ok(())
    }

    pub(crate) async fn calls_close(&self) -> Result<(), Error> {
        self.calls_abandon(stopped()).await
    }

    async fn calls_abandon(&self, running: Ending) -> Result<(), Error> {
        if self.state().calls.len() == 0 {
            return Ok(());
        }
        let abandon = self.maintain(move |draft| {
            let calls = draft.state().calls.clone();
            // Those below first, so that each is told its own end.
            for Open { call, .. } in calls.iter().collect::<Vec<_>>().into_iter().rev() {
                match call.start {
                    Some(_) => draft.call_end(call.id, &running)?,
                    None if !call.is_detached => draft.call_end(call.id, &stopped())?,
                    None => {}
                }
            }
            Ok(())
        });
        abandon.await
    }

    /// Stores the outcomes that a failing database did not take, and ends any call that has no task,
    /// which is left by a commit whose acknowledgement was lost. A key can be given an earlier end
    /// after a call was made with it, so this also ends the calls of keys that have expired.
    pub(crate) async fn calls_sweep(&self) -> Result<(), Error> {
        let (state, now) = (self.state(), self.now());
        let is_lost = |Open { call, live }: &Open| {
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
