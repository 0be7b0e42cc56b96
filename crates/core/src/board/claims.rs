//! Claiming tasks, and the end of claims.

use std::{sync::Arc, time::Duration};

use fleetbook_model::{
    board::{
        Claim, ClaimState, Entry, Task, TaskFilter, TaskNumber,
        request::{ClaimRelease, ClaimTerms, Patience, Scope},
    },
    event::{BoardChange, EventKind},
    identity::AgentId,
    refusal::Refusal,
    time::Timestamp,
};
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep, timeout_at};
use utoipa::ToSchema;

use super::Worker;
use crate::{Error, Fleet, draft::Draft, state::State};

/// A waiting worker looks again this often without being woken, since a timer opens in silence.
const RECHECK: Duration = Duration::from_secs(1);
/// And at most this often, however busy the fleet is.
const REST: Duration = Duration::from_millis(10);
/// How many tasks' claims one transaction ends, so that other writes get their turn.
const AT_ONCE: usize = 1000;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Claimed {
    pub task: Arc<Task>,
    pub claim: Claim,
}

impl Fleet {
    pub async fn task_claim(
        &self,
        worker: &Worker,
        id: &str,
        terms: ClaimTerms,
    ) -> Result<Claimed, Error> {
        let change = move |draft: &Draft, by: &_, entry: &Entry| {
            entry.claimed(by, &terms, draft.fence(), draft.now)
        };
        self.claim_change(worker, id, EventKind::TaskClaimed, change).await
    }

    pub async fn claim_renew(
        &self,
        worker: &Worker,
        id: &str,
        terms: ClaimTerms,
    ) -> Result<Claimed, Error> {
        let change =
            move |draft: &Draft, by: &_, entry: &Entry| entry.renewed(by, &terms, draft.now);
        self.claim_change(worker, id, EventKind::ClaimRenewed, change).await
    }

    pub async fn claim_release(
        &self,
        worker: &Worker,
        id: &str,
        release: ClaimRelease,
    ) -> Result<Claimed, Error> {
        let change =
            move |draft: &Draft, by: &_, entry: &Entry| entry.released(by, &release, draft.now);
        self.claim_change(worker, id, EventKind::TaskReleased, change).await
    }

    /// Claims the oldest ready task that nobody has claimed and the worker is fit for, and waits
    /// for one if need be. Dropping the future ends the wait.
    pub async fn task_claim_next(
        &self,
        worker: &Worker,
        scope: Scope,
        terms: ClaimTerms,
        patience: Patience,
    ) -> Result<Option<Claimed>, Error> {
        worker.require_agent()?;
        terms.check()?;
        let asked = Arc::new((TaskFilter::within(scope)?, terms));
        let (deadline, mut changed) =
            (Instant::now() + patience.span()?, self.0.shared.feed.subscribe()?);
        loop {
            changed.mark_unchanged();
            self.touch(worker).await?;
            // A repeated request gets its first reply from the writer, whatever the board holds now.
            let is_any = |state: &State| {
                state.next_for(&worker.id_in(state), &asked.0, self.now()).is_some()
            };
            if worker.caller.retry().is_some() || is_any(&self.state()) {
                let asked = Arc::clone(&asked);
                let claim = self.work(worker, move |draft, by| {
                    let next = draft
                        .state()
                        .next_for(by, &asked.0, draft.now)
                        .ok_or(Refusal::NothingReady)?;
                    let claimed = next.handed_to(by, &asked.1, draft.fence(), draft.now)?;
                    Ok(draft.claim_put_last(EventKind::TaskClaimed, claimed))
                });
                match claim.await {
                    Err(Error::Refused(Refusal::NothingReady)) => {}
                    claimed => return claimed.map(Some),
                }
            }
            if Instant::now() >= deadline {
                return Ok(None);
            }
            sleep(REST).await;
            if timeout_at(deadline.min(Instant::now() + RECHECK), changed.changed()).await.is_err()
            {
                self.catch_up().await?;
            }
        }
    }

    /// Marks the claims that have run out.
    pub(crate) async fn claims_sweep(&self) -> Result<(), Error> {
        while self.state().board.overdue(self.now()).next().is_some() {
            let sweep = self.maintain(|draft| {
                let now = draft.now;
                for number in draft.state().board.overdue(now).take(AT_ONCE).collect::<Vec<_>>() {
                    draft.claims_end(number, ClaimState::Expired, |claim| claim.expires_at <= now);
                }
                Ok(())
            });
            sweep.await?;
        }
        Ok(())
    }

    async fn claim_change(
        &self,
        worker: &Worker,
        id: &str,
        kind: EventKind,
        change: impl Fn(&Draft, &AgentId, &Entry) -> Result<(Entry, Claim), Refusal> + Send + 'static,
    ) -> Result<Claimed, Error> {
        worker.require_agent()?;
        let id = self.state().board.resolve("task_id", id)?;
        let work = self.work(worker, move |draft, by| {
            // What ran out is announced before anyone takes its place, even ahead of the sweep.
            let (number, now) = (draft.state().board.require(&id)?.number, draft.now);
            draft.state().board.require(&id)?.task.check_free()?;
            draft.claims_end(number, ClaimState::Expired, |claim| claim.expires_at <= now);
            let changed = change(draft, by, draft.state().board.require(&id)?)?;
            Ok(draft.claim_put_last(kind, changed))
        });
        work.await
    }
}

impl State {
    fn next_for(&self, agent: &AgentId, filter: &TaskFilter, now: Timestamp) -> Option<&Entry> {
        self.board.next_for(self.roster.get(agent)?.agent.capabilities(), filter, now)
    }
}

impl Draft<'_, '_> {
    /// It rises with each event and each restore, so no earlier claim can have it.
    pub(super) fn fence(&self) -> i64 {
        self.state().fence_base + self.state().cursor.number + 1
    }

    /// Ends the held claims on a task that are due, each with its event.
    pub fn claims_end(
        &mut self,
        task: TaskNumber,
        state: ClaimState,
        is_due: impl Fn(&Claim) -> bool,
    ) {
        let reason = if state == ClaimState::Lost { "lease_ended" } else { "ttl" };
        while let Some((entry, claim)) =
            self.state().board.at(task).and_then(|entry| entry.ended(state, &is_due))
        {
            self.task_put(EventKind::ClaimExpired, entry, claim_change(claim, Some(reason)));
        }
    }

    fn claim_put_last(&mut self, kind: EventKind, (entry, claim): (Entry, Claim)) -> Claimed {
        let task = Arc::clone(&entry.task);
        self.task_put_last(kind, entry, claim_change(claim.clone(), None));
        Claimed { task, claim }
    }
}

fn claim_change(claim: Claim, reason: Option<&str>) -> BoardChange {
    let by = BoardChange::by(&claim.agent);
    BoardChange { claim: Some(claim), reason: reason.map(str::to_owned), ..by }
}
