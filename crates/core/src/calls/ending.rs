//! A call's outcome, and how it gets to the disk.

use std::sync::Arc;

use fleetbook_model::{
    call::{Call, Ending, Outcome, Reading},
    redact::Stored,
    time::Timestamp,
};
use fleetbook_wire::Transcript;

use super::Live;
use crate::{Fleet, redaction::redact_text, state::State};

pub(super) const LEFT: &str = "its caller went away";

impl Fleet {
    /// Queues the end of the call that `live` belongs to, if it is open by then.
    pub(super) fn call_settle(&self, live: &Arc<Live>) {
        let live = Arc::clone(live);
        self.maintain_later(move |draft| {
            let Some(id) = live.call.lock().as_ref().map(|call| call.id) else { return Ok(()) };
            if draft.state().calls.served(id, &live).is_some() {
                return draft.call_end(id, &Ending::Cancelled(LEFT.to_owned()));
            }
            // Another replica that ended it did not have its steps.
            if let Some(log) = live.run.get().filter(|_| draft.state().has_peers())
                && draft.tx.run(id)?.is_none()
            {
                draft.steps_store(id, &mut log.lock().record, false);
            }
            Ok(())
        });
    }
}

impl State {
    /// An agent that does not say which model it used is priced by its card's.
    pub fn outcome(&self, call: &Call, live: &Live, ending: &Ending, now: Timestamp) -> Outcome {
        let is_elsewhere = self.calls.get(call.id).is_some_and(|open| open.owner != self.epoch);
        let is_sent = *ending == Ending::Unknown || (is_elsewhere && call.start.is_some());
        let reading =
            live.transcript.get().map(Transcript::reading).or(is_sent.then(Default::default));
        let reading = reading.map(|mut reading| {
            if call.run.is_some() {
                let totals = live.run.get().map(|log| log.lock().record.totals());
                let (usage, cost_usd) = totals.unwrap_or_default();
                return Reading { usage, cost_usd, ..Reading::default() };
            }
            let card = self.roster.get(&call.agent).and_then(|entry| entry.agent.card());
            let own = card.and_then(|it| it.own_model());
            let asked = call.model.as_ref().map(|it| &it.model);
            reading.model = reading.model.or_else(|| asked.or(own).cloned());
            reading
        });
        let mut outcome = Outcome::new(call, ending, reading, &self.settings().prices, now);
        redact_text(self.redactor_for_storing(Stored::Calls).as_ref(), &mut outcome.error);
        outcome
    }
}
