//! The changes of presence that the server makes by itself, and the flush of last-seen times.

use std::sync::Arc;

use fleetbook_model::{
    agent::Agent,
    event::EventKind,
    identity::AgentNumber,
    presence::{PresenceState, Signal},
};

use super::Entry;
use crate::{Error, Fleet, draft::Draft};

/// How many agents one transaction of upkeep touches, so that other writes get their turn.
const AT_ONCE: usize = 1000;

impl Fleet {
    /// At a start: we no longer know of anyone that it is alive.
    pub(crate) async fn unconfirm_all(&self) -> Result<(), Error> {
        let alive = self.numbers_where(|entry| entry.agent.presence.state == PresenceState::Alive);
        self.signal_each(alive, Signal::ServerRestarted, EventKind::AgentUnconfirmed, |_, _| true)
            .await?;
        Ok(())
    }

    /// Lapses the agents that have been silent for their whole timeout.
    pub(crate) async fn sweep(&self) -> Result<(), Error> {
        let (shared, state) = (&self.0.shared, self.state());
        let now = shared.clocks.running();
        let silent = self.numbers_where(|Entry { agent, pulse }| {
            agent.presence.is_live()
                && pulse.is_overdue(shared.timeout_of(&state, agent), || now)
                && agent.flow().is_none()
        });
        let is_still_silent = |draft: &Draft, entry: &Entry| {
            let timeout = draft.shared.timeout_of(draft.state(), &entry.agent);
            entry.pulse.is_overdue(timeout, || draft.shared.clocks.running())
        };
        let lapsed = self
            .signal_each(silent, Signal::TimedOut, EventKind::AgentLapsed, is_still_silent)
            .await?;
        lapsed.iter().for_each(|was| was.pulse.lapse(&shared.clocks, was.agent.holds_lease));
        if !lapsed.is_empty() {
            tracing::info!(agents = lapsed.len(), "Silent agents lapsed");
        }
        Ok(())
    }

    pub(crate) async fn last_seen_flush(&self) -> Result<(), Error> {
        let state = self.state();
        let unstored =
            state.roster.iter().filter_map(|entry| Some((entry.clone(), entry.pulse.unstored()?)));
        for part in unstored.collect::<Vec<_>>().chunks(AT_ONCE) {
            let beats = part.to_vec();
            let flush = self.maintain(move |draft| {
                for (Entry { agent, pulse }, at) in &beats {
                    if draft
                        .state()
                        .roster
                        .at(agent.number)
                        .is_some_and(|now| Arc::ptr_eq(&now.pulse, pulse))
                    {
                        draft.tx.last_seen_set(agent.number, *at);
                    }
                }
                Ok(())
            });
            flush.await?;
            part.iter().for_each(|(entry, at)| entry.pulse.mark_stored(*at));
        }
        Ok(())
    }

    fn numbers_where(&self, is_wanted: impl Fn(&Entry) -> bool) -> Vec<AgentNumber> {
        self.state()
            .roster
            .iter()
            .filter(|entry| is_wanted(entry))
            .map(|entry| entry.agent.number)
            .collect()
    }

    /// Applies `signal` to each agent for which `is_due` holds inside the transaction. Returns
    /// those that changed, as they were.
    async fn signal_each(
        &self,
        numbers: Vec<AgentNumber>,
        signal: Signal,
        kind: EventKind,
        is_due: fn(&Draft, &Entry) -> bool,
    ) -> Result<Vec<Entry>, Error> {
        let mut changed = Vec::new();
        for part in numbers.chunks(AT_ONCE).map(<[_]>::to_vec) {
            let apply = self.maintain(move |draft| {
                let mut changed = Vec::new();
                for number in &part {
                    let Some(entry) = draft.state().roster.at(*number) else { continue };
                    let mut agent = Agent {
                        last_seen_at: entry.pulse.last_seen_at(),
                        ..Agent::clone(&entry.agent)
                    };
                    agent.signal(signal, draft.now);
                    if agent.presence != entry.agent.presence && is_due(draft, entry) {
                        changed.push(entry.clone());
                        draft.agent_put(kind, agent);
                    }
                }
                Ok(changed)
            });
            changed.extend(apply.await?);
        }
        Ok(changed)
    }
}
