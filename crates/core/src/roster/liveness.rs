//! The changes of presence that the server makes by itself, and the flush of last-seen times.

use std::collections::BTreeSet;

use fleetbook_model::{
    agent::Agent,
    event::EventKind,
    identity::AgentNumber,
    presence::{PresenceState, Signal},
};

use super::{Entry, Few};
use crate::{Error, Fleet, draft::Draft, mirror::Item};

/// How many agents one transaction of upkeep touches, so that other writes get their turn.
const AT_ONCE: usize = 1000;

impl Fleet {
    /// At a start with no peers: we no longer know of anyone that it is alive.
    pub(crate) async fn unconfirm_all(&self) -> Result<(), Error> {
        let alive = (self.state().roster.iter())
            .filter(|it| it.agent.presence.state == PresenceState::Alive)
            .map(|it| it.agent.number)
            .collect();
        self.signal_each(alive, Signal::ServerRestarted, EventKind::AgentUnconfirmed, |_, _| true)
            .await?;
        Ok(())
    }

    /// Lapses the agents that have been silent for their whole timeout.
    pub(crate) async fn sweep(&self) -> Result<(), Error> {
        let (shared, state) = (&self.0.shared, self.state());
        let now = shared.clocks.running();
        // Only a card's own timeout is shorter than the usual one, and a pulse is far quicker to reach than a card.
        let usual = shared.usual_timeout(&state);
        let quiet = state.roster.iter().filter(|it| it.pulse.is_overdue(usual, || now));
        let silent =
            quiet.chain(state.roster.few(Few::WithOwnTimeout)).filter(|Entry { agent, pulse }| {
                agent.presence.is_live()
                    && pulse.is_overdue(shared.timeout_of(&state, agent), || now)
                    && agent.flow().is_none()
            });
        let silent = Vec::from_iter(BTreeSet::from_iter(silent.map(|it| it.agent.number)));
        if state.has_peers() {
            self.roll_call_open(silent).await
        } else {
            self.lapse_each(silent).await
        }
    }

    pub(super) async fn lapse_each(&self, silent: Vec<AgentNumber>) -> Result<(), Error> {
        let is_still_silent = |draft: &Draft, Entry { agent, pulse }: &Entry| {
            let (state, shared) = (draft.state(), draft.shared);
            state.term().is_some()
                && state.cluster.agrees_on_silence(state.own, agent.number)
                && pulse.is_overdue(shared.timeout_of(state, agent), || shared.clocks.running())
        };
        let lapsed = self
            .signal_each(silent, Signal::TimedOut, EventKind::AgentLapsed, is_still_silent)
            .await?;
        lapsed.iter().for_each(|was| was.pulse.lapse(&self.0.shared.clocks, was.agent.holds_lease));
        if !lapsed.is_empty() {
            tracing::info!(agents = lapsed.len(), "Silent agents lapsed");
        }
        Ok(())
    }

    pub(crate) async fn last_seen_flush(&self) -> Result<(), Error> {
        let state = self.state();
        let unstored = state.roster.iter().filter(|entry| entry.pulse.unstored().is_some());
        for part in
            Vec::from_iter(unstored.map(|it| it.agent.number)).chunks(AT_ONCE).map(<[_]>::to_vec)
        {
            let flush = self.maintain(move |draft| {
                // Only now, since another replica may have stored a later one meanwhile.
                let pulses = part.iter().filter_map(|number| draft.state().roster.at(*number));
                let beats = pulses.filter_map(|it| Some((it.clone(), it.pulse.unstored()?)));
                let beats = Vec::from_iter(beats);
                for (entry, at) in &beats {
                    draft.tx.last_seen_set(entry.agent.number, *at);
                    draft.share(Item::Beat(entry.agent.number));
                }
                Ok(beats)
            });
            flush.await?.iter().for_each(|(entry, at)| entry.pulse.mark_stored(*at));
        }
        let probed = state
            .roster
            .few(Few::Probed)
            .filter(|it| state.has_peers() && it.pulse.take_new_probe());
        self.maintain_each(probed.map(|it| it.agent.number).collect(), AT_ONCE, |draft, number| {
            draft.share(Item::Probe(*number));
            Ok(())
        })
        .await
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
