//! All that a dispatcher has of the fleet.

use std::sync::Arc;

use fleetbook_model::{
    agent::Agent,
    authority::RiskTier,
    budget::Spend,
    fiche::Duties,
    identity::AgentId,
    library::Skill,
    mission::{
        Artifact, ArtifactKind, Brief, MemoryEntry, Mission, MissionNews, MissionPolicy,
        MissionRefusal, MissionSettings, MissionState, MissionTask, Plan, ProjectPath, Seat, Stage,
    },
    refusal::Refusal,
    search::Search,
    text::{counted, prefix},
};
use tokio::sync::watch;

use super::{Underway, files};
use crate::{Caller, Error, Fleet, draft::Draft};

/// How many of a search's hits are looked through for agents that the mission may use.
const SEARCHED: usize = 200;

/// Each method that changes something does so in one transaction.
pub struct Desk {
    pub(super) fleet: Fleet,
    pub(super) id: i64,
    pub(super) caller: Caller,
    /// It is good only for as long as this server leads without a break.
    term: u32,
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

    async fn change(
        &self,
        command: impl Fn(&mut Draft, i64) -> Result<(), Error> + Send + 'static,
    ) -> Result<(), Error> {
        let (id, term) = (self.id, self.term);
        let change = self.fleet.maintain(move |draft| match draft.state().term() == Some(term) {
            true => command(draft, id),
            false => Err(Refusal::from(MissionRefusal::Paused).into()),
        });
        change.await
    }

    /// `edit` returns a line for the log.
    pub async fn edit(
        &self,
        task: usize,
        edit: impl Fn(&mut MissionTask) -> String + Send + 'static,
    ) -> Result<(), Error> {
        self.change(move |draft, id| Ok(draft.mission_task_edit(id, task, &edit)?)).await
    }

    pub async fn pause(&self, why: String) -> Result<(), Error> {
        self.change(move |draft, id| Ok(draft.mission_hold(id, why.clone()).map(drop)?)).await
    }

    /// Ends the turn of the `planner`, with the tasks of its plan.
    pub async fn plan(&self, planner: usize, Plan(tasks): Plan) -> Result<(), Error> {
        self.change(move |draft, id| {
            let first = draft.state().missions.require(id)?.tasks.len();
            for (number, (key, brief, after)) in (first..).zip(tasks.clone()) {
                let depends_on = after.into_iter().map(|it| first + it).collect();
                draft.mission_task_add(
                    id,
                    MissionTask { number, key, brief, depends_on, ..MissionTask::default() },
                )?;
            }
            draft.mission_task_edit(id, planner, |it| {
                it.enter(Stage::Done, format!("has {}", counted(tasks.len(), "task")))
            })?;
            Ok(draft.mission_enter(id, MissionState::Executing).map(drop)?)
        })
        .await
    }

    pub async fn gate(&self, task: usize) -> Result<(), Error> {
        self.change(move |draft, id| draft.task_gate(id, task)).await
    }

    /// Ends a turn with a subtask, after which the turn is taken again.
    pub async fn delegate(
        &self,
        task: usize,
        by: AgentId,
        to: AgentId,
        brief: Brief,
    ) -> Result<(), Error> {
        self.change(move |draft, id| {
            if !draft.task_delegate(id, task, &by, &to, &brief)?.1 {
                return Err(Refusal::invalid(
                    "subtask",
                    "has been done, and its result is in `delegations`",
                )
                .into());
            }
            Ok(draft.mission_task_edit(id, task, |it| {
                it.enter(it.stage, "waits for its subtask".to_owned())
            })?)
        })
        .await
    }

    /// Ends a turn with a question for a person. If they agree, the turn is taken again.
    pub async fn validate(
        &self,
        task: usize,
        by: AgentId,
        action: String,
        risk: RiskTier,
    ) -> Result<(), Error> {
        self.change(move |draft, id| {
            if draft.task_validate(id, task, &by, &action, risk)?.approved.is_some() {
                return Err(
                    Refusal::invalid("action", "has been decided, as `validations` says").into()
                );
            }
            Ok(draft.mission_task_edit(id, task, MissionTask::set_aside)?)
        })
        .await
    }

    pub async fn propose(&self, by: AgentId, texts: Vec<String>) -> Result<(), Error> {
        self.change(move |draft, id| {
            Ok(texts.iter().try_for_each(|text| draft.memory_propose(id, &by, text))?)
        })
        .await
    }

    /// Ends the turn of the memory keeper, `by`, with the proposals that it keeps.
    pub async fn remember(&self, task: usize, by: AgentId, kept: Vec<usize>) -> Result<(), Error> {
        self.change(move |draft, id| {
            draft.memory_keep(id, &by, &kept)?;
            Ok(draft
                .mission_task_edit(id, task, |it| it.enter(Stage::Done, "is done".to_owned()))?)
        })
        .await
    }

    /// Makes the diffs among an agent's `outputs` part of its task's changes.
    pub async fn diffs_take(
        &self,
        mission: &Mission,
        task: &MissionTask,
        by: &AgentId,
        outputs: &[Artifact],
    ) -> Result<(), Error> {
        let diffs = outputs.iter().filter(|it| it.kind == ArtifactKind::Diff);
        let diff: String = diffs
            .map(|it| it.content.strip_suffix('\n').unwrap_or(&it.content).to_owned() + "\n")
            .collect();
        if diff.is_empty() {
            return Ok(());
        } else if !self.access(task, by).1 {
            return Err(Refusal::from(MissionRefusal::ReadOnly).into());
        }
        let (changes, task) = (self.fleet.diff_changes(mission, task, &diff).await?, task.number);
        self.change(move |draft, id| draft.changes_put(id, task, &changes)).await
    }

    /// The files that `task` changes and its diff, if git would apply that to the project. If not,
    /// its changes are dropped and it is sent back.
    pub async fn check(
        &self,
        mission: &Mission,
        task: usize,
        retries: usize,
    ) -> Result<Option<(Vec<ProjectPath>, String)>, Error> {
        let [own, whole] = self.fleet.task_changes(self.id, task).await?;
        let fault = if own.is_empty() {
            None
        } else {
            let tree = self.fleet.tree(mission).await?;
            match tree.stale(&whole).await {
                // A task that is done has built on the file as it was, so doing this one again is no use.
                Some(path)
                    if own
                        .iter()
                        .zip(&whole)
                        .any(|(own, whole)| own.path == path && own.before != whole.before) =>
                {
                    let why = format!(
                        "`{path}` has been changed in the project since an earlier task changed it"
                    );
                    let next = "undo that edit and resume the mission, or start another";
                    return self.edit(task, move |it| it.block(&why, next)).await.map(|()| None);
                }
                Some(path) => Some(format!("`{path}` has been changed in the project meanwhile")),
                None => tree
                    .check(&files::patch(whole).await?)
                    .await
                    .err()
                    .map(|why| format!("its diff fails `git apply --check` ({why})")),
            }
        };
        if let Some(fault) = fault {
            let why = format!("{fault}, so its changes have been dropped");
            let drop = move |draft: &mut Draft, id| {
                Ok(draft.changes_drop(id, task, |it| it.send_back(&why, retries))?)
            };
            return self.change(drop).await.map(|()| None);
        }
        Ok(Some((own.iter().map(|it| it.path.clone()).collect(), files::patch(own).await?)))
    }

    /// Ends a task that every reviewer has passed.
    pub async fn finish(&self, task: usize) -> Result<(), Error> {
        self.change(move |draft, id| draft.task_integrate(id, task)).await
    }
}
