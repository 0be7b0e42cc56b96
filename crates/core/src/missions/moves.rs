//! What a dispatcher can change, each in one transaction.

use fleetbook_model::{
    authority::RiskTier,
    identity::AgentId,
    mission::{
        Artifact, ArtifactKind, Brief, Mission, MissionRefusal, MissionState, MissionTask, Plan,
        ProjectPath, Stage,
    },
    refusal::Refusal,
    text::counted,
};

use super::{Desk, files};
use crate::{Error, draft::Draft};

impl Desk {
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
