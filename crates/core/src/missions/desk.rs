//! All that a dispatcher has of the fleet.

use std::sync::Arc;

use fleetbook_model::{
    agent::Agent,
    budget::Spend,
    fiche::Duties,
    identity::AgentId,
    library::Skill,
    mission::{
        MemoryEntry, Mission, MissionNews, MissionPolicy, MissionSettings, MissionTask,
        ProjectPath, Seat,
    },
    search::Search,
    text::prefix,
};
use tokio::sync::watch;

use super::{Underway, files};
use crate::{Caller, Error, Fleet};

/// How many of a search's hits are looked through for agents that the mission may use.
const SEARCHED: usize = 200;

/// What it changes through this is in `moves.rs`.
pub struct Desk {
    pub(super) fleet: Fleet,
    pub(super) id: i64,
    pub(super) caller: Caller,
    /// It is good only for as long as this server leads without a break.
    pub(super) term: u32,
}

impl Desk {
    pub(super) fn new(fleet: Fleet, id: i64, term: u32) -> Self {
        Self { caller: Caller::dispatcher(fleet.now()), fleet, id, term }
    }

    /// `None` once the mission has ended, or passed to another dispatcher.
    pub fn underway(&self) -> Option<Underway> {
        let state = self.fleet.state();
        state.missions.0.get(&self.id).filter(|_| state.term() == Some(self.term)).cloned()
    }

    /// Whether the mission goes on, under another dispatcher.
    pub fn is_handed_on(&self) -> bool {
        self.underway().is_none() && self.fleet.state().missions.0.contains_key(&self.id)
    }

    /// Marked when a mission changes or an approval is settled.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.fleet.0.shared.mission_bell.subscribe()
    }

    pub fn is_pending(&self, approval: i64) -> bool {
        self.fleet.state().post.pending.contains_key(&approval)
    }

    pub fn settings<T>(&self, read: impl FnOnce(&MissionSettings, &MissionPolicy) -> T) -> T {
        let state = self.fleet.state();
        read(&state.settings().missions, &state.policy().missions)
    }

    pub fn budget_left(&self, mission: &Mission) -> Spend {
        let [spent, held] = self.fleet.state().calls.ledger.totals(&Mission::account(self.id));
        mission.budget - spent - held
    }

    pub fn seated(&self, mission: &Mission, seat: Seat) -> Option<AgentId> {
        self.fleet.state().seated(mission.lead.as_ref(), seat)
    }

    pub fn speaker(&self, mission: &Mission, task: &MissionTask) -> Option<Arc<Agent>> {
        let state = self.fleet.state();
        state.member(&state.speaker(mission, task)?)
    }

    pub fn duties(&self, agent: &AgentId) -> Duties {
        self.fleet.state().duties(agent)
    }

    /// Where `agent` may read in its turn at `task`, and whether it may write there.
    pub fn access(&self, task: &MissionTask, agent: &AgentId) -> (ProjectPath, bool) {
        let state = self.fleet.state();
        (state.sandbox(task, agent), state.may_write(task, agent))
    }

    /// An agent that the mission's tasks may go to.
    pub fn worker(&self, mission: &Mission, id: &AgentId) -> Option<Arc<Agent>> {
        self.fleet.state().workers(mission)(id)
    }

    /// Up to `limit` of those, on the roster or in the library, and the best for `text` first. With
    /// `by`, only those that it may delegate to.
    pub async fn workers(
        &self,
        mission: &Mission,
        by: Option<&Agent>,
        text: &str,
        limit: usize,
    ) -> Result<Vec<Arc<Agent>>, Error> {
        let text = prefix(text.trim(), Search::MAX_TEXT).to_owned();
        let (hits, _) = self
            .fleet
            .search(&self.caller, Search { text, limit: SEARCHED, ..Search::default() })
            .await?;
        let state = self.fleet.state();
        let rest = state
            .roster
            .iter()
            .map(|it| &it.agent)
            .filter(|it| it.is_callable())
            .map(|it| it.id.clone());
        let ids = hits
            .iter()
            .map(|hit| hit.id.as_str().into())
            .chain(rest)
            .chain(state.library.agents.keys().cloned());
        let (worker, mut found) = (state.workers(mission), Vec::<Arc<Agent>>::new());
        for agent in ids
            .filter_map(|id| worker(&id))
            .filter(|it| by.is_none_or(|by| by.id != it.id && state.gate().may_call(by, it)))
        {
            if found.len() == limit {
                break;
            } else if !found.iter().any(|it| it.id == agent.id) {
                found.push(agent);
            }
        }
        Ok(found)
    }

    pub fn skills(&self) -> Vec<Arc<Skill>> {
        self.fleet.state().library.skills.values().cloned().collect()
    }

    pub async fn skill_body(&self, skill: &Skill) -> Result<String, Error> {
        self.fleet.text(skill.body).await
    }

    /// The last `count` lines of the log, and the project's memory, oldest first.
    pub async fn recall(
        &self,
        mission: &Mission,
        count: usize,
    ) -> Result<(Vec<MissionNews>, Vec<MemoryEntry>), Error> {
        let (id, scope) = (self.id, mission.memory_scope.clone());
        let read = self.fleet.0.reader.read(move |tx| {
            Ok((
                tx.news_latest(id, count)?,
                tx.memories_before(&scope, i64::MAX, MemoryEntry::RECALLED)?,
            ))
        });
        let (mut news, mut memory) = read.await?;
        news.reverse();
        memory.reverse();
        Ok((news, memory))
    }

    /// What `task` has changed so far.
    pub async fn diff(&self, task: usize) -> Result<String, Error> {
        let [own, _] = self.fleet.task_changes(self.id, task).await?;
        Ok(files::patch(own).await?)
    }
}
