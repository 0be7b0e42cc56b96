//! What one commit changed in memory, and no event tells.
//!
//! A draft only notes which [`Item`]s it has touched. Their values are taken from the state as the
//! whole transaction leaves it, so each is told once.

use std::{collections::HashSet, sync::Arc};

use fleetbook_model::{
    call::{Call, CallId},
    cluster::Cluster,
    event::EventCursor,
    flow::PausedRun,
    identity::{AgentNumber, AgentUuid},
    journal::Head,
    mail::{Approval, Inbox},
    probe::ProbeResult,
    sla::Health,
    time::Timestamp,
    tools::{Pass, ServerSlug},
};
use fleetbook_store::tables::Commit;
use serde::{Deserialize, Serialize};

use crate::{
    calls::{Posted, Postings},
    fleet::Shared,
    roster::Hearing,
    state::State,
};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Item {
    Call(CallId),
    Pause(CallId),
    Delivery(Inbox, i64),
    Approval(i64),
    Health(AgentUuid),
    Pass(String),
    Beat(AgentNumber),
    Probe(AgentNumber),
    /// The tool call with this number has counted against a server's rate, and an agent's.
    Rate(i64, ServerSlug, Option<AgentNumber>),
    Cluster,
}

#[derive(Serialize, Deserialize)]
enum Change {
    /// With its owner, while it is open.
    Call(CallId, Option<(Arc<Call>, u32)>),
    Pause(CallId, Option<Arc<PausedRun>>),
    /// With whether the message waits there.
    Delivery(Inbox, i64, bool),
    Approval(i64, Option<Arc<Approval>>),
    Health(AgentUuid, Option<Arc<Health>>),
    Pass(String, Option<Arc<Pass>>),
    Beat(AgentNumber, Hearing),
    /// With whether a call has failed since.
    Probe(AgentNumber, Option<ProbeResult>, bool),
    Rate(ServerSlug, Option<AgentNumber>),
    Cluster(Cluster),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Delta {
    /// Of the last event.
    pub cursor: EventCursor,
    journal: Head,
    kept_bytes: i64,
    watched_time: u64,
    last_stamp: Timestamp,
    posted: Option<Posted>,
    changes: Vec<Change>,
}

impl Delta {
    pub fn of(state: &State, shared: &Shared, items: &[Item], posted: Option<Posted>) -> Self {
        let mut seen = HashSet::new();
        let items = items.iter().filter(|item| seen.insert(*item));
        Self {
            cursor: state.cursor,
            journal: state.journal,
            kept_bytes: state.calls.kept_bytes,
            watched_time: shared.watched_time(),
            last_stamp: shared.clocks.last_stamp(),
            posted,
            changes: items.filter_map(|item| Change::of(item.clone(), state, shared)).collect(),
        }
    }

    /// A commit has none if it was made with no peers, and another version's may have another shape.
    pub fn read(commit: &Commit) -> Option<Self> {
        serde_json::from_str(commit.record.as_ref()?).ok()
    }

    pub fn write(self) -> String {
        serde_json::to_string(&self).expect("it has only text keys")
    }

    pub fn apply(
        self,
        state: &mut State,
        shared: &Shared,
        postings: &mut Postings,
        rung: &mut Vec<Inbox>,
    ) {
        (state.journal, state.calls.kept_bytes) = (self.journal, self.kept_bytes);
        shared.watched_time_raise(self.watched_time);
        shared.clocks.stamp(self.last_stamp);
        self.posted.into_iter().for_each(|posted| postings.take(posted, &mut state.calls));
        self.changes.into_iter().for_each(|change| change.apply(state, shared, rung));
    }
}

impl Change {
    fn of(item: Item, state: &State, shared: &Shared) -> Option<Self> {
        let pulse = |number| Some(&state.roster.at(number)?.pulse);
        Some(match item {
            Item::Call(id) => {
                Self::Call(id, state.calls.get(id).map(|it| (Arc::clone(&it.call), it.owner)))
            }
            Item::Pause(id) => Self::Pause(id, state.calls.pauses.get(id).cloned()),
            Item::Delivery(inbox, number) => {
                Self::Delivery(inbox, number, state.post.holds(inbox, number))
            }
            Item::Approval(id) => Self::Approval(id, state.post.pending.get(&id).cloned()),
            Item::Health(agent) => Self::Health(agent, state.post.health.get(&agent).cloned()),
            Item::Pass(key) => Self::Pass(key.clone(), state.servers.passes.get(&key).cloned()),
            Item::Beat(agent) => Self::Beat(agent, pulse(agent)?.hearing(&shared.clocks)?),
            Item::Probe(agent) => {
                Self::Probe(agent, pulse(agent)?.last_probe(), pulse(agent)?.is_suspect())
            }
            Item::Rate(_, server, agent) => Self::Rate(server, agent),
            Item::Cluster => Self::Cluster(Cluster::clone(&state.cluster)),
        })
    }

    fn apply(self, state: &mut State, shared: &Shared, rung: &mut Vec<Inbox>) {
        match self {
            Self::Call(id, open) => state.calls.follow(id, open),
            Self::Pause(_, Some(paused)) => state.calls.pauses.put(Arc::unwrap_or_clone(paused)),
            Self::Pause(id, None) => state.calls.pauses.remove(id),
            Self::Delivery(inbox, number, is_waiting) => {
                state.post.delivery_set(inbox, number, is_waiting);
                rung.extend(is_waiting.then_some(inbox));
            }
            Self::Approval(_, Some(it)) => state.post.approval_put(Arc::unwrap_or_clone(it)),
            Self::Approval(id, None) => state.post.approval_remove(id),
            Self::Health(agent, health) => state.post.health_set(agent, health),
            Self::Pass(key, Some(pass)) => _ = state.servers.passes.insert(key, pass),
            Self::Pass(key, None) => _ = state.servers.passes.remove(&key),
            Self::Beat(agent, hearing) => {
                if let Some(entry) = state.roster.at(agent) {
                    let timeout = shared.timeout_of(state, &entry.agent);
                    entry.pulse.learn(&shared.clocks, timeout, hearing);
                }
            }
            Self::Probe(agent, result, is_suspect) => {
                let entry = state.roster.at(agent);
                entry.into_iter().for_each(|it| it.pulse.probe_learn(result.clone(), is_suspect));
            }
            Self::Rate(server, agent) => {
                state.rates_follow(&server, agent, shared.clocks.running())
            }
            Self::Cluster(cluster) => state.cluster = cluster.into(),
        }
    }
}
