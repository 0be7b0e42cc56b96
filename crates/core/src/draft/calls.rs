//! A draft's changes to the open calls and to what has been spent.

use std::sync::Arc;

use fleetbook_model::{
    agent::Agent,
    budget::{Account, Spend},
    call::{
        Call, CallId, CallState, Ending, Grant,
        usage::{Spender, Tally},
    },
    gate::{Chart, Ruling},
    identity::AgentId,
    journal::Facts,
    mail::{Notice, Routing},
    time::Timestamp,
};
use fleetbook_wire::Transcript;
use serde_json::json;

use super::Draft;
use crate::{
    Error,
    calls::{Live, Open},
    mirror::Item,
    state::State,
};

impl Draft<'_, '_> {
    /// The call under whose grant the caller acts. It was running when the command began. Its task
    /// may have seen the end since, and that must not free the caller of the grant.
    pub fn under(&self) -> Option<Arc<Call>> {
        self.state.calls.get(self.caller?.grant()?).map(|open| Arc::clone(&open.call))
    }

    pub fn call_insert(&mut self, call: &Call, request: Option<&[u8]>) {
        self.tx.call_insert(
            call,
            self.state.epoch,
            self.state.calls.kept_bytes,
            request.map(<[u8]>::to_vec),
        );
        self.state.calls.kept_bytes += request.map_or(0, <[u8]>::len) as i64;
    }

    /// The caller stores its row.
    pub fn call_put(&mut self, call: Call, live: &Arc<Live>) {
        let (call, live) = (Arc::new(call), Arc::clone(live));
        *live.call.lock() = Some(Arc::clone(&call));
        if call.approval.is_some() {
            self.takings.changed.push(Arc::clone(&live));
        }
        let owner = self.state.calls.get(call.id).map_or(self.state.epoch, |open| open.owner);
        self.share(Item::Call(call.id));
        self.state.calls.put(Open { call, live, owner });
    }

    /// Takes over a call that waits. It then needs a new task.
    pub fn call_adopt(&mut self, Open { call, live, .. }: Open) {
        let owner = self.state.epoch;
        self.tx.call_owner_set(call.id, owner);
        self.share(Item::Call(call.id));
        self.takings.changed.push(live);
        self.state.calls.put(Open { call, live: Arc::default(), owner });
    }

    /// Ends a call if it is open, and all below it. If its task has seen the end, that is what
    /// counts, and not `ending`.
    pub fn call_end(&mut self, id: CallId, ending: &Ending) -> Result<(), Error> {
        let Some(Open { call, live, owner }) = self.state.calls.get(id).cloned() else {
            return Ok(());
        };
        let (outcome, mut response) = live.end.get().cloned().unwrap_or_else(|| {
            let reply = live.transcript.get().and_then(Transcript::reply);
            (
                self.state.outcome(&call, &live, ending, self.now),
                reply.and_then(|it| self.state.kept(&it)),
            )
        });
        if owner != self.state.epoch {
            let (reply, run) = self.tx.call_progress(id)?;
            response = reply.map(Into::into);
            // One that is still there stores all of them itself.
            if let Some(mut run) = run.filter(|_| !self.state.cluster.has_epoch(owner)) {
                self.steps_store(id, &mut run, false);
            }
        }
        self.state.calls.kept_bytes += response.as_ref().map_or(0, |it| it.len()) as i64;
        self.tx.outcome_insert(id, &outcome, response.map(Vec::from));
        self.state.calls.remove(&call);
        self.share(Item::Call(id));
        if let Some(start) = &call.start {
            let held = call.act.spend().unwrap_or_default();
            self.accounts_settle(&start.accounts, held, outcome.charged.unwrap_or_default());
            self.tally(call.agent.clone(), call.team.clone(), Tally::of_call(&call, &outcome));
            self.answer_note(&call, &outcome);
        }
        self.run_store(&call, &live, &outcome)?;
        for child in self.state.calls.children(id) {
            self.call_end(child.call.id, &Ending::Cancelled("the call above it has ended".into()))?;
        }
        if call.run.is_some() && outcome.state != CallState::Paused {
            self.run_wind_up(&call, outcome.state)?;
        } else if outcome.state == CallState::Cancelled || call.start.is_none() {
            self.approvals_withdraw(id)?;
        }
        self.takings.changed.push(live);
        self.takings.ended.push((call, outcome));
        Ok(())
    }

    /// Ends the wait of a call that is over, and of what was asked under its grant.
    pub fn approvals_withdraw(&mut self, call: CallId) -> Result<(), Error> {
        let pending = self.state.post.pending.values();
        let moot = pending.filter(|it| [it.call, it.under].contains(&Some(call)));
        let ids: Vec<_> = moot.map(|it| it.id).collect();
        ids.into_iter().try_for_each(|id| self.approval_expire(id, "its call has ended"))
    }

    /// Ends the calls that could not be made now, and those of agents whose leases have ended.
    pub(super) fn calls_review(&mut self) -> Result<(), Error> {
        let mut lapsed = std::mem::take(&mut self.unleased);
        lapsed.retain(|id| self.state.calls.involves(id));
        let may_revoke = self.events.iter().any(|event| event.kind.may_revoke());
        if lapsed.is_empty() && !may_revoke {
            return Ok(());
        }
        let state = self.state.clone();
        for Open { call, .. } in state.calls.iter() {
            let gone = lapsed.iter().find(|id| **id == call.agent || Some(*id) == call.asker());
            let why = gone.map(|id| format!("the lease of `{id}` ended"));
            if let Some(why) = why.or_else(|| may_revoke.then(|| state.why_revoked(call))?) {
                self.call_cut(call, why)?;
            }
        }
        Ok(())
    }

    pub fn call_cut(&mut self, call: &Call, why: String) -> Result<(), Error> {
        if self.state.calls.get(call.id).is_some_and(|open| open.live.end.get().is_none()) {
            self.journal_cancelled(call, why.clone());
        }
        self.call_end(call.id, &Ending::Cancelled(why))
    }

    pub fn journal_cancelled(&mut self, call: &Call, why: String) {
        let (agent, to) = (call.asker().cloned(), Some(call.agent.clone()));
        let facts = Facts { agent, to, call: Some(call.id), detail: Some(why), ..Facts::default() };
        self.journal("call.cancelled", facts);
    }

    /// Gives back what was `held` in each account, and debits `spend`. Whoever should know is told
    /// of a limit that this brings near.
    pub fn accounts_settle(&mut self, accounts: &[Account], held: Spend, spend: Spend) {
        for account in accounts {
            let budget = self.state.gate().budget(account).cloned();
            let ledger = &mut self.state.calls.ledger;
            for text in ledger.settle(account, budget.as_ref(), [held, spend], self.now.day()) {
                let (state, Account(scope, name)) = (self.state.clone(), account);
                let owner = account.agent().and_then(|id| state.agent(&id));
                let manager = owner.and_then(|owner| state.gate().chart.manager(owner));
                let routing =
                    Routing { agents: owner.into_iter().chain(manager).collect(), has_human: true };
                let notice = Notice::new(
                    "budget.warning",
                    json!({ "text": text, "scope": scope, "name": name }),
                );
                self.notify(
                    notice,
                    &routing,
                    Facts { agent: owner.map(|it| it.id.clone()), ..Facts::default() },
                );
            }
        }
        if spend != Spend::default() {
            self.takings.accounts.extend_from_slice(accounts);
        }
    }

    /// Debits an amount that `agent` has committed with no call, and counts it in its usage.
    pub fn amount_spend(&mut self, agent: Option<&Agent>, accounts: &[Account], spend: Spend) {
        self.accounts_settle(accounts, Spend::default(), spend);
        agent.into_iter().for_each(|agent| self.amount_count(agent.id.clone(), spend));
    }

    pub fn amount_count(&mut self, agent: AgentId, spend: Spend) {
        let team = self.state.team_of(&agent).map(str::to_owned);
        self.tally(agent, team, Tally { amount_usd: Some(spend.usd), ..Tally::default() });
    }

    pub fn tally(&mut self, agent: AgentId, team: Option<String>, tally: Tally) {
        self.takings.tallies.push((Spender { agent, team }, tally));
    }
}

impl State {
    pub fn has_revoked_key(&self, call: &Call) -> bool {
        call.keys().any(|id| self.keys.get(id).is_none_or(|it| it.key.revoked_at.is_some()))
    }

    /// Whether an agent whose call led to `grant` has been removed since `at`, even if another has its id.
    pub fn has_lost_caller(&self, grant: &Grant, at: Timestamp) -> bool {
        grant.chain.iter().any(|id| self.agent_as_of(id, at).is_none())
    }

    /// Only the checks that no approval lifts are made again.
    fn why_revoked(&self, call: &Call) -> Option<String> {
        if self.has_revoked_key(call) {
            return Some("the key that it was made with has been revoked".to_owned());
        }
        if self.same_agent(&call.agent, call.agent_uuid).is_err()
            || self.has_lost_caller(&call.grant, call.at)
        {
            return Some("an agent in it has been removed".to_owned());
        }
        let above = call.parent.and_then(|id| self.calls.get(id)).map(|open| &open.call.grant);
        // A run that goes on after a pause is no longer an act of the agent that began it.
        let is_resumed = call.run.as_ref().is_some_and(|it| it.resumes.is_some());
        let asker = call.asker().and_then(|id| self.agent(id));
        let (actor, above) = if is_resumed { (None, Some(&call.grant)) } else { (asker, above) };
        let verdict = self.gate().under(above).judge(&call.act, actor);
        (verdict.ruling == Ruling::Deny).then(|| verdict.cause())
    }
}
