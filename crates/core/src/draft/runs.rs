//! A draft's changes to what is stored of built-in agents' runs.

use fleetbook_model::{
    call::{Call, CallId, CallState, Outcome},
    flow::{PausedRun, RunRecord, StepState},
    journal::Facts,
    scrub,
};
use serde::Serialize;

use super::Draft;
use crate::{Error, calls::Live, mirror::Item};

impl Draft<'_, '_> {
    /// Stores the steps of a run that has ended, and what goes on after it.
    pub(super) fn run_store(
        &mut self,
        call: &Call,
        live: &Live,
        outcome: &Outcome,
    ) -> Result<(), Error> {
        let (Some(source), Some(log)) = (&call.run, live.run.get()) else { return Ok(()) };
        let mut log = log.lock();
        self.steps_store(call.id, &mut log.record, outcome.state == CallState::Paused);
        if let Some(memory) = log
            .memory
            .as_ref()
            .filter(|_| outcome.state == CallState::Finished && call.grant.mission.is_none())
        {
            // Other runs of the session may have ended since this one began.
            let kept = if call.session.is_none() {
                None
            } else {
                self.tx.conversation(source.conversation)?
            };
            let memory = self.kept_text(&kept.unwrap_or_default().after(memory));
            self.tx.conversation_put(source.conversation, call.id, memory);
        }
        if let (Some(pause), Some(progress)) = (log.record.pause.clone(), &log.progress) {
            let (approval, subject) = (Some(pause.approval), Some(pause.step.clone()));
            // It has until its approval expires, and as long again for a stop to be lifted.
            let expires_at = self.now + 2 * self.state.policy().limits.approval_timeout;
            let paused = PausedRun { call: call.clone(), pause, expires_at, is_passed_over: false };
            self.tx.pause_insert(&paused, scrub::own_keys(progress).into_owned());
            self.share(Item::Pause(paused.call.id));
            self.state.calls.pauses.put(paused);
            let (agent, call) = (Some(call.agent.clone()), Some(call.id));
            self.journal(
                "run.paused",
                Facts { agent, call, approval, subject, ..Facts::default() },
            );
        }
        Ok(())
    }

    /// It does nothing if they are stored already.
    pub fn steps_store(&mut self, id: CallId, record: &mut RunRecord, is_paused: bool) {
        for step in record.steps.iter_mut().filter(|it| it.state == StepState::Running) {
            (step.state, step.error) = (StepState::Failed, Some("the run ended first".to_owned()));
        }
        record.pause.take_if(|_| !is_paused);
        let record = self.kept_text(record);
        self.tx.run_insert(id, record);
    }

    /// Ends what still waits for the sake of the run that has ended in `call`.
    pub(super) fn run_wind_up(&mut self, call: &Call, state: CallState) -> Result<(), Error> {
        let run = call.run_id().unwrap_or(call.id);
        if state != CallState::Finished {
            for below in self.state.calls.pauses.below(run) {
                self.pause_end(below, "the run that called it has ended")?;
            }
        }
        self.approvals_withdraw(run)
    }

    pub fn pause_update(&mut self, paused: PausedRun) {
        self.tx.pause_update(&paused);
        self.share(Item::Pause(paused.call.id));
        self.state.calls.pauses.put(paused);
    }

    fn kept_text(&mut self, value: &impl Serialize) -> String {
        let text = serde_json::to_string(value).expect("it has only text keys");
        self.state.calls.kept_bytes += text.len() as i64;
        self.state.kept_record(text)
    }

    pub fn pause_delete(&mut self, id: CallId) {
        self.tx.pause_delete(id);
        self.state.calls.pauses.remove(id);
        self.share(Item::Pause(id));
    }

    /// Gives up the run that paused in the call `id`, and says whether there was one.
    pub fn pause_end(&mut self, id: CallId, why: &str) -> Result<bool, Error> {
        let Some(paused) = self.state.calls.pauses.get(id).cloned() else { return Ok(false) };
        self.pause_delete(id);
        self.journal_cancelled(&paused.call, why.to_owned());
        if let Some(outcome) = self.tx.call(id)?.and_then(|stored| stored.outcome) {
            let error = Some(format!("cancelled while it was paused, since {why}"));
            self.tx.outcome_update(id, &Outcome { state: CallState::Cancelled, error, ..outcome });
        }
        self.approval_expire(paused.pause.approval, "its run has been cancelled")?;
        self.run_wind_up(&paused.call, CallState::Cancelled)?;
        Ok(true)
    }
}
