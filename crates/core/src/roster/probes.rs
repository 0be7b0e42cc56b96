//! Asks agents that have an endpoint whether they are there.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use fleetbook_model::{
    access::Ability,
    agent::Agent,
    call::{Call, CallRefusal, CallState, Outcome},
    card::HeldCard,
    egress,
    event::EventKind,
    identity::{AgentId, AgentUuid, CredentialId},
    journal::Facts,
    presence::{PresenceState, Signal, Standing},
    probe::{Failures, Probe, ProbeResult},
    refusal::Refusal,
    time::RunningTime,
};
use tokio::{sync::Semaphore, task::JoinSet};

use super::{Entry, Few};
use crate::{Caller, Error, Fleet, draft::Draft, mirror::Item, upkeep::Job};

const AT_ONCE: usize = 256;
const LOOK_INTERVAL: Duration = Duration::from_millis(100);

impl Fleet {
    /// Probes an agent now. Its presence stays as it is.
    pub async fn agent_probe(&self, caller: &Caller, id: &AgentId) -> Result<ProbeResult, Error> {
        let agent =
            Arc::clone(&self.read(caller, Ability::Manage)?.seen(caller.actor(), id)?.agent);
        let probe = Probe::of(&agent).ok_or(Refusal::from(CallRefusal::NoEndpoint(id.clone())))?;
        let (subject, url) = (Arc::clone(&agent), probe.url.clone());
        self.write(&caller.anew(), Ability::Manage, move |it| Ok(it.probe_record(&subject, &url)))
            .await?;
        Ok(self.probe(&agent, &probe).await.0)
    }

    /// What the last probe since the start found.
    pub fn agent_last_probe(
        &self,
        caller: &Caller,
        id: &AgentId,
    ) -> Result<Option<ProbeResult>, Refusal> {
        Ok(self.read(caller, Ability::Oversee)?.seen(caller.actor(), id)?.pulse.last_probe())
    }

    /// Also says whether it failed only for lack of time.
    async fn probe(&self, agent: &Agent, probe: &Probe) -> (ProbeResult, bool) {
        let (started, mut is_late) = (Instant::now(), false);
        let asking = async {
            let card = agent.card().filter(|_| takes_auth(agent, &probe.url));
            let auth = card.map(|card| {
                self.state().vault.resolve(&self.0.shared.master_key, card, &probe.url)
            });
            let headers = auth.transpose()?.unwrap_or_default().headers;
            self.0
                .agents
                .get(&probe.url, &headers)
                .await
                .map(|(status, _)| status)
                .map_err(|it| format!("it {it}"))
        };
        let answer = tokio::time::timeout(probe.patience, asking).await.unwrap_or_else(|_| {
            is_late = true;
            Err(format!("it did not answer within {} ms", probe.patience.as_millis()))
        });
        let status = answer.as_ref().ok().copied();
        let refused =
            status.filter(|it| !probe.is_passed_by(*it)).map(|it| format!("it answered {it}"));
        let (error, latency_ms) =
            (answer.err().or(refused), status.map(|_| started.elapsed().as_millis() as u64));
        (
            ProbeResult { is_healthy: error.is_none(), at: self.now(), status, latency_ms, error },
            is_late,
        )
    }

    async fn probe_turn(
        &self,
        Entry { agent, pulse }: Entry,
        mut track: Track,
    ) -> Result<Track, Error> {
        let (Some(probe), Some(held)) = (Probe::of(&agent), &agent.card) else { return Ok(track) };
        // An entry for each probe would bury the calls in the audit log.
        let credentials = self.state().vault.ids_for(&*held.card);
        if credentials.is_some() && credentials != track.recorded {
            let (agent, url) = (Arc::clone(&agent), probe.url.clone());
            self.maintain(move |draft| Ok(draft.probe_record(&agent, &url))).await?;
            track.recorded = credentials;
        }
        let (result, is_late) = self.probe(&agent, &probe).await;
        let (state, is_healthy) = (self.state(), result.is_healthy);
        pulse.probed(result);
        // An agent that serves one request at a time is not dead while it serves ours.
        if is_late && state.calls.served_by(&agent.id) > 0 {
            return Ok(track);
        }
        let is_demoted = track.failures.count(is_healthy);
        let Some(now) = state.roster.get(&agent.id) else { return Ok(track) };
        let shared = &self.0.shared;
        let is_known = is_healthy
            && now.agent.presence.state == PresenceState::Alive
            && now.agent.holds_lease
            && pulse.renew(&shared.clocks, shared.timeout_of(&state, &agent), self.now());
        if is_demoted || (is_healthy && !is_known) {
            let (signal, card) = (
                if is_healthy { Signal::ProbePassed } else { Signal::ProbeFailed },
                Arc::clone(held),
            );
            let take = self.maintain(move |draft| {
                // A late result says nothing of an agent whose card has changed, or that is disabled.
                let entry = draft.state().roster.get(&agent.id).cloned();
                let entry = entry.filter(|it| {
                    it.agent.card.as_ref() == Some(&card) && it.agent.standing != Standing::Disabled
                });
                entry.into_iter().for_each(|entry| draft.agent_signal(&entry, signal));
                Ok(())
            });
            take.await?;
        }
        Ok(track)
    }
}

/// A secret goes only where the agent's calls go.
fn takes_auth(agent: &Agent, url: &str) -> bool {
    agent.card().is_some_and(|card| {
        card.endpoint().is_none_or(|own| egress::origin(own) == egress::origin(url))
    })
}

impl Draft<'_, '_> {
    fn probe_record(&mut self, agent: &Agent, url: &str) -> i64 {
        let card = agent.card().filter(|_| takes_auth(agent, url));
        let credentials = card.and_then(|card| self.state().vault.ids_for(card));
        card.into_iter().for_each(|card| self.credentials_bind(card, url));
        self.journal(
            "agent.probed",
            Facts { agent: Some(agent.id.clone()), credentials, ..Facts::default() },
        )
    }

    /// An answer shows that an agent is alive, and a call that could not be sent brings its probe forward.
    pub fn answer_note(&mut self, call: &Call, outcome: &Outcome) {
        let entry =
            self.state().roster.get(&call.agent).filter(|it| it.agent.uuid == call.agent_uuid);
        let Some(entry) = entry.filter(|_| call.model.is_none()).cloned() else { return };
        match outcome.state {
            // Our own answer says nothing of the harness that may run the same prompt.
            _ if call.run.is_some() => {}
            CallState::Finished => self.agent_signal(&entry, Signal::Answered),
            CallState::Failed if outcome.status.is_none() => {
                entry.pulse.suspect();
                self.share(Item::Probe(entry.agent.number));
            }
            _ => {}
        }
        if let (CallState::Finished | CallState::TimedOut, Some(start)) =
            (outcome.state, &call.start)
        {
            self.response_count(
                &entry.agent,
                outcome.first_piece_at.unwrap_or(outcome.at).since(start.at),
            );
        }
    }

    /// Takes what we have found out about an agent, as against what it says.
    fn agent_signal(&mut self, Entry { agent, pulse }: &Entry, signal: Signal) {
        let is_there = signal != Signal::ProbeFailed;
        if is_there {
            pulse.hear(&self.shared.clocks, self.now);
            self.beat_share(agent.number);
        }
        let takes_lease = signal == Signal::ProbePassed && !agent.holds_lease;
        if agent.presence.after(signal, self.now) != agent.presence || takes_lease {
            let mut next = Agent { last_seen_at: pulse.last_seen_at(), ..Agent::clone(agent) };
            next.signal(signal, self.now);
            self.agent_put(
                if is_there { EventKind::AgentAlive } else { EventKind::AgentLapsed },
                next,
            );
        }
    }
}

#[derive(Clone)]
struct Track {
    card: Option<Arc<HeldCard>>,
    failures: Failures,
    /// When the last probe ended.
    ended: Option<RunningTime>,
    is_under_way: bool,
    /// The credentials whose use for probes the journal has been told of.
    recorded: Option<Vec<CredentialId>>,
}

pub(crate) struct Prober {
    fleet: Fleet,
    tracks: HashMap<AgentUuid, Track>,
    under_way: JoinSet<(AgentUuid, Result<Track, Error>)>,
    slots: Arc<Semaphore>,
    looked: Option<RunningTime>,
}

impl Prober {
    pub fn new(fleet: Fleet) -> Self {
        let slots = Arc::new(Semaphore::new(AT_ONCE));
        Self { fleet, tracks: HashMap::new(), under_way: JoinSet::new(), slots, looked: None }
    }

    /// Waits for the probes that are under way.
    pub async fn finish(&mut self) -> Result<(), Error> {
        while let Some(Ok(ended)) = self.under_way.join_next().await {
            self.take(ended)?;
        }
        Ok(())
    }

    fn take(&mut self, (uuid, track): (AgentUuid, Result<Track, Error>)) -> Result<(), Error> {
        self.tracks.remove(&uuid);
        let ended = Some(self.fleet.0.shared.clocks.running());
        self.tracks.insert(uuid, Track { ended, is_under_way: false, ..track? });
        Ok(())
    }
}

impl Job for Prober {
    async fn tick(&mut self) -> Result<(), Error> {
        while let Some(Ok(ended)) = self.under_way.try_join_next() {
            self.take(ended)?;
        }
        let (state, now) = (self.fleet.state(), self.fleet.0.shared.clocks.running());
        if self.looked.is_some_and(|looked| now.since(looked) < LOOK_INTERVAL) {
            return Ok(());
        }
        self.looked = Some(now);
        let (interval, mut known) =
            (self.fleet.0.shared.probe_interval(&state), std::mem::take(&mut self.tracks));
        for entry in
            state.roster.few(Few::Probed).filter(|it| it.agent.standing != Standing::Disabled)
        {
            let (uuid, card) = (entry.agent.uuid, &entry.agent.card);
            let is_current = |it: &Track| {
                it.is_under_way
                    || it.card.as_ref().map(Arc::as_ptr) == card.as_ref().map(Arc::as_ptr)
            };
            let mut track = known.remove(&uuid).filter(is_current).unwrap_or_else(|| Track {
                card: card.clone(),
                failures: Failures::default(),
                ended: None,
                is_under_way: false,
                recorded: None,
            });
            let rest = track.failures.rest(interval, entry.pulse.is_suspect());
            if !track.is_under_way && track.ended.is_none_or(|ended| now.since(ended) >= rest) {
                track.is_under_way = true;
                let (fleet, slots, entry, track) =
                    (self.fleet.clone(), Arc::clone(&self.slots), entry.clone(), track.clone());
                self.under_way.spawn(async move {
                    let _slot = slots.acquire().await;
                    (uuid, fleet.probe_turn(entry, track).await)
                });
            }
            self.tracks.insert(uuid, track);
        }
        Ok(())
    }
}
