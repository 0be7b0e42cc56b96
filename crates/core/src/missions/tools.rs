//! The tools that an agent has during its turn.

use std::sync::Arc;

use fleetbook_model::{
    access::Ability,
    identity::AgentId,
    journal::Facts,
    mission::{Change, MissionRefusal, MissionTask, MissionTool, ProjectPath},
    refusal::Refusal,
    text::{TextId, abridged},
};
use fleetbook_store::tables::Layer;
use serde_json::{Value, json};

use super::{Underway, files::unusable};
use crate::{Caller, Error, Fleet, draft::Draft, state::State};

const MAX_LISTED: usize = 2000;

/// The turn that a caller's grant is for.
struct Turn {
    underway: Underway,
    task: Arc<MissionTask>,
    agent: AgentId,
    sandbox: ProjectPath,
    may_write: bool,
}

impl State {
    /// Tier A reads the whole project, and changes none of it.
    pub(super) fn sandbox(&self, task: &MissionTask, agent: &AgentId) -> ProjectPath {
        match self.member(agent).is_some_and(|it| it.is_of_tier_a()) {
            true => ProjectPath::default(),
            false => task.brief.sandbox.clone(),
        }
    }

    pub(super) fn may_write(&self, task: &MissionTask, agent: &AgentId) -> bool {
        task.is_writing() && self.duties(agent).permissions.fs_write
    }

    /// An agent that the turn's own agent calls shares its budget, and not its tools.
    fn turn_of(&self, caller: &Caller) -> Option<Turn> {
        let call = self.calls.running(caller.grant()?)?;
        let assignment = call.grant.mission.as_ref().filter(|it| it.agent == call.agent)?;
        let underway = self.missions.0.get(&assignment.mission)?.clone();
        let task = underway
            .tasks
            .get(assignment.task)
            .filter(|it| it.turn == call.task.or(Some(call.id)))?
            .clone();
        let (sandbox, may_write) =
            (self.sandbox(&task, &call.agent), self.may_write(&task, &call.agent));
        Some(Turn { underway, task, agent: call.agent.clone(), sandbox, may_write })
    }

    /// In a mission, whether `caller` may load the body of `skill`.
    pub fn mission_lets_load(&self, caller: &Caller, skill: &str) -> Option<bool> {
        let call = self.calls.running(caller.grant()?).filter(|it| it.grant.mission.is_some())?;
        let is_hydrated = self
            .turn_of(caller)
            .is_some_and(|turn| turn.task.hydrated.iter().any(|it| it == skill));
        Some(is_hydrated || self.duties(&call.agent).requires(skill))
    }
}

impl Fleet {
    /// The definitions of the tools that the caller's turn has, or none if it has no turn.
    pub fn mission_tool_list(&self, caller: &Caller) -> Vec<Value> {
        self.state()
            .turn_of(caller)
            .map(|turn| MissionTool::definitions(turn.may_write))
            .unwrap_or_default()
    }

    /// A refusal is in the audit log before it is returned.
    pub async fn mission_tool(
        &self,
        caller: &Caller,
        name: &str,
        arguments: &Value,
    ) -> Result<Value, Error> {
        let turn = self
            .read(caller, Ability::ToolUse)?
            .turn_of(caller)
            .ok_or(Refusal::from(MissionRefusal::NoTurn))?;
        let caller = &caller.anew();
        let used =
            async { self.turn_use(caller, &turn, MissionTool::read(name, arguments)?).await }.await;
        if let Err(Error::Refused(refusal)) = &used {
            let facts =
                Facts { call: caller.grant(), ..super::control::facts(turn.underway.mission.id) };
            self.refusal_record(
                caller,
                "mission.refused",
                &format!("{}: {refusal}", abridged(name, 50)),
                facts,
            )
            .await?;
        }
        used
    }

    /// Each write checks the grant again, so nothing lands after the turn has ended.
    async fn turn_use(
        &self,
        caller: &Caller,
        turn: &Turn,
        tool: MissionTool,
    ) -> Result<Value, Error> {
        let Turn { underway: Underway { mission, .. }, task, sandbox, .. } = turn;
        let (id, number, agent) = (mission.id, task.number, turn.agent.clone());
        Ok(match tool {
            MissionTool::Delegate(to, brief) => {
                let (child, _) = self
                    .write(caller, Ability::ToolUse, move |it| {
                        Ok(it.task_delegate(id, number, &agent, &to, &brief)?)
                    })
                    .await?;
                self.subtask_wait(caller, id, child).await
            }
            MissionTool::ProposeMemory(text) => {
                self.write(caller, Ability::ToolUse, move |it| {
                    Ok(it.memory_propose(id, &agent, &text)?)
                })
                .await?;
                json!({ "proposed": true })
            }
            MissionTool::RequestValidation(action, risk) => {
                json!(
                    self.write(caller, Ability::ToolUse, move |it| Ok(
                        it.task_validate(id, number, &agent, &action, risk)?
                    ))
                    .await?
                )
            }
            MissionTool::RequireSkill(skill) => {
                let wanted = skill.clone();
                self.write(caller, Ability::ToolUse, move |it| {
                    Ok(it.skill_hydrate(id, number, &agent, &wanted)?)
                })
                .await?;
                json!({ "id": skill, "body": self.skill_get(caller, &skill).await?.body })
            }
            MissionTool::ListFiles(folder) => {
                let folder = folder.filter(|it| !it.is_empty()).unwrap_or_else(|| sandbox.clone());
                let all = self.file_list(mission, number, sandbox, &folder).await?;
                json!({ "files": all.iter().take(MAX_LISTED).collect::<Vec<_>>(), "more": all.len().saturating_sub(MAX_LISTED) })
            }
            MissionTool::ReadFile(path) => {
                let content = self.file(mission, number, sandbox, &path).await?.after;
                let content = content.ok_or_else(|| unusable(&path, "does not exist"))?;
                if turn.may_write {
                    let held = TextId::of(&content);
                    let note = self.maintain(move |draft| {
                        draft.tx.reading_put(
                            Layer { mission: id, task: Some(number) },
                            &path,
                            held,
                        );
                        Ok(())
                    });
                    note.await?;
                }
                json!({ "content": content })
            }
            MissionTool::WriteFile(path, content) => {
                let (layer, wanted) = (Layer { mission: id, task: Some(number) }, path.clone());
                let seen = self.0.reader.read(move |tx| tx.reading(layer, &wanted)).await?;
                let write = |held: Option<&str>| match (held, seen) {
                    (Some(text), Some(seen)) if TextId::of(text) != seen => {
                        Err("has changed since you read it; read it again")
                    }
                    (None, _) if content.is_none() => Err("does not exist"),
                    _ => Ok(content),
                };
                self.file_change(caller, turn, &path, write).await?
            }
            MissionTool::EditFile { path, old, new } => {
                let edit = |held: Option<&str>| match held
                    .map(|text| (text, text.matches(&old).count()))
                {
                    Some((text, 1)) => Ok(Some(text.replacen(&old, &new, 1))),
                    Some((_, 0)) => Err("does not hold `old`"),
                    Some(_) => Err("holds `old` more than once; give more of the text around it"),
                    None => Err("does not exist"),
                };
                self.file_change(caller, turn, &path, edit).await?
            }
        })
    }

    async fn file_change(
        &self,
        caller: &Caller,
        Turn { underway, task, sandbox, may_write, .. }: &Turn,
        path: &ProjectPath,
        change: impl FnOnce(Option<&str>) -> Result<Option<String>, &'static str>,
    ) -> Result<Value, Error> {
        if !may_write {
            return Err(Refusal::from(MissionRefusal::ReadOnly).into());
        }
        let (id, number) = (underway.mission.id, task.number);
        let Change { path, before, after: held } =
            self.file(&underway.mission, number, sandbox, path).await?;
        let after = change(held.as_deref()).map_err(|why| unusable(&path, why))?;
        let (reply, layer) =
            (json!({ "changed": path }), Layer { mission: id, task: Some(number) });
        let [was, is] = [&held, &after].map(|it| TextId::of(it.as_deref().unwrap_or_default()));
        let changes = [(Change { path, before, after }, held)];
        let write = self.write(caller, Ability::ToolUse, move |draft| {
            // It knows its own change, but no other that came before it.
            let path = &changes[0].0.path;
            if draft.tx.reading(layer, path)? == Some(was) {
                draft.tx.reading_put(layer, path, is);
            }
            draft.changes_put(id, number, &changes)
        });
        write.await?;
        Ok(reply)
    }

    /// The subtask's result. It does not wait for a person, or for more than half of the turn's time.
    async fn subtask_wait(&self, caller: &Caller, id: i64, number: usize) -> Value {
        let left = caller
            .grant()
            .and_then(|it| Some(self.state().calls.running(it)?.time_left(self.now())));
        let (deadline, mut changes) = (
            tokio::time::Instant::now() + left.unwrap_or_default() / 2,
            self.0.shared.mission_bell.subscribe(),
        );
        loop {
            let underway = self.state().missions.0.get(&id).cloned();
            let found = underway.as_ref().map(|it| (&it.mission, &it.tasks[number]));
            let is_held = found.is_none_or(|(mission, task)| {
                !mission.is_moving() || task.approval.is_some() || task.stage.is_over()
            });
            if is_held || tokio::time::timeout_at(deadline, changes.changed()).await.is_err() {
                let pending = || json!({ "kind": "pending", "next": "End your turn. You will be called again with the result." });
                return found
                    .and_then(|(mission, task)| task.result(mission.mode))
                    .unwrap_or_else(pending);
            }
        }
    }
}

impl Draft<'_, '_> {
    fn skill_hydrate(
        &mut self,
        id: i64,
        number: usize,
        by: &AgentId,
        skill: &str,
    ) -> Result<(), Refusal> {
        let (state, name) = (self.state(), || skill.to_owned());
        let (duties, hydrated) =
            (state.duties(by), &state.missions.require(id)?.tasks[number].hydrated);
        let about =
            &state.library.skills.get(skill).ok_or_else(|| Refusal::SkillNotFound(name()))?.about;
        if duties.requires(skill) {
            return Ok(());
        } else if !duties.has_in_scope(about) {
            return Err(MissionRefusal::SkillOutOfScope(name()).into());
        } else if hydrated.contains(&name()) {
            return Ok(());
        }
        Refusal::check_limit("skills loaded in a turn", hydrated.len(), MissionTask::MAX_HYDRATED)?;
        self.mission_task_edit(id, number, |task| {
            task.hydrated.push(name());
            format!("`{by}` loads the skill `{skill}`")
        })
    }
}
