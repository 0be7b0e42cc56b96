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
        self.read(caller, Ability::FleetRead)?;
        if !(1..=CallActivity::MAX_MINUTES).contains(&minutes) {
            let why = format!("must be from 1 to {}", CallActivity::MAX_MINUTES);
            return Err(Refusal::invalid("minutes", why).into());
        }
        self.calls_flush().await?;
        let mut activity = CallActivity::new(minutes, self.now());
        let (mut before, mut pulses) = (i64::MAX, Vec::new());
        while pulses.len() <= CallActivity::MAX_CALLS {
            let agent = agent.clone();
            let part = self
                .0
                .reader
                .read(move |tx| tx.calls_before(agent.as_ref(), before, AT_ONCE))
                .await?;
            let (count, recent) =
                (pulses.len(), part.iter().filter(|it| it.call.at >= activity.since));
            pulses.extend(recent.map(|it| Pulse::new(&it.call, it.outcome.as_ref())));
            let Some(last) = part.last().filter(|_| pulses.len() - count == AT_ONCE) else { break };
            before = last.call.id.number();
        }
        activity.is_partial = pulses.len() > CallActivity::MAX_CALLS;
        pulses.truncate(CallActivity::MAX_CALLS);
        Ok(activity.with(pulses))
    }
}
