//! Sums up the latest calls.

use fleetbook_model::{
    access::Ability,
    call::{CallActivity, Pulse},
    identity::AgentId,
    refusal::Refusal,
};

use crate::{Caller, Error, Fleet};

const AT_ONCE: usize = 1000;

impl Fleet {
    /// Of the calls to `agent`, or to any.
    pub async fn call_activity(
        &self,
        caller: &Caller,
        minutes: u32,
        agent: Option<AgentId>,
    ) -> Result<CallActivity, Error> {
        let state = self.read(caller, Ability::Oversee)?;
        if !(1..=CallActivity::MAX_MINUTES).contains(&minutes) {
            let why = format!("must be from 1 to {}", CallActivity::MAX_MINUTES);
            return Err(Refusal::invalid("minutes", why).into());
        }
        self.calls_flush().await?;
        let mut activity = CallActivity::new(minutes, self.now());
        let (mut before, mut scanned, mut pulses) = (i64::MAX, 0, Vec::new());
        while scanned <= CallActivity::MAX_CALLS {
            let agent = agent.clone();
            let read =
                self.0.reader.read(move |tx| tx.calls_before(agent.as_ref(), before, AT_ONCE));
            let mut recent = read.await?;
            recent.retain(|it| it.call.at >= activity.since);
            scanned += recent.len();
            let shown = recent.iter().filter(|it| state.shows_call(caller.actor(), &it.call));
            pulses.extend(shown.map(|it| Pulse::new(&it.call, it.outcome.as_ref())));
            let Some(last) = recent.get(AT_ONCE - 1) else { break };
            before = last.call.id.number();
        }
        activity.is_partial = scanned > CallActivity::MAX_CALLS;
        pulses.truncate(CallActivity::MAX_CALLS);
        Ok(activity.with(pulses))
    }
}
