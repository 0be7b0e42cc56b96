//! The risk gate, delegation, and the leave that agents ask for.

use fleetbook_model::{
    authority::RiskTier,
    gate::{Act, Approver, Check, Ruling},
    identity::AgentId,
    journal::Facts,
    mail::{Approval, Letter},
    mission::{Brief, Duty, MissionRefusal, MissionTask, Seat, Stage, Validation},
    refusal::Refusal,
    scrub,
    text::abridged,
};
use serde_json::{Value, json};

use super::{Underway, control::facts};
use crate::{Error, draft::Draft, state::State};

impl State {
    /// The stricter of the planner's rating and all else that has a say, and what raised it.
    fn task_risk(
        &self,
        Underway { mission, .. }: &Underway,
        task: &MissionTask,
        agent: &AgentId,
    ) -> (RiskTier, Option<String>) {
        let (text, lead) = (task.brief.text(), mission.lead.as_ref());
        let seats = [Seat::Planner, Seat::Router].map(|seat| self.seated(lead, seat));
        let escalations =
            [agent].into_iter().chain(lead).chain(seats.iter().flatten()).filter_map(|id| {
                let phrase = self.duties(id).escalation(&text)?.to_owned();
                Some((RiskTier::High, format!("`{id}` escalates at \"{phrase}\"")))
            });
        let others = [
            (self.policy().missions.risk_of(&text), "policy rates its words so".to_owned()),
            (
                mission.risk_floor.max(self.duties(agent).risk_floor),
                "a fiche's `risk_floor` is that".to_owned(),
            ),
        ];
        let highest =
            escalations.chain(others).filter(|it| it.0 > task.brief.risk).max_by_key(|it| it.0);
        highest.map_or((task.brief.risk, None), |(risk, why)| (risk, Some(why)))
    }
}

impl Draft<'_, '_> {
    /// Lets a routed task through to its work, or has it wait for a person.
    pub(super) fn task_gate(&mut self, id: i64, number: usize) -> Result<(), Error> {
        let underway = self.state().missions.require(id)?.clone();
        let (mission, task) = (&underway.mission, &underway.tasks[number]);
        let worker = task.assignee.as_ref().and_then(self.state().workers(mission));
        let Some(to) = worker.map(|it| it.id.clone()) else {
            return Ok(self.mission_task_edit(id, number, |it| {
                it.enter(Stage::Route, "has lost its agent".into())
            })?);
        };
        if self.state().library.agents.contains_key(&to) {
            self.activation_set(&to, true)?;
        }
        let state = self.state().clone();
        let (agent, (risk, why)) =
            (&state.roster.require(&to)?.agent, state.task_risk(&underway, task, &to));
        let declared =
            Act { names: vec![format!("task.{}", task.brief.kind)], risk, ..Act::default() };
        let (payload, approver) = (json!(task.brief), task.leave.map(|_| Approver::Human));
        let act = state.policy().classify(&declared, &payload);
        let (verdict, permit) =
            state.gate().admit_task(Stage::Work, &act, agent, mission.autonomy, approver);
        let (cause, risk) =
            (verdict.cause() + &why.map(|it| format!(" ({it})")).unwrap_or_default(), act.risk);
        let (is_stopped, is_denied) = (verdict.has(Check::Stop), verdict.ruling == Ruling::Deny);
        let facts = Facts {
            agent: Some(to.clone()),
            detail: Some(task.key.clone()),
            approval: task.leave,
            revision: state.revision_number(),
            act: Some(act.clone()),
            verdict: Some(verdict),
            ..facts(id)
        };
        let entry = self.journal("mission.judged", facts);
        match permit {
            Ok(permit) => self.mission_task_edit(id, number, |task| {
                task.raise(risk);
                task.stage = permit.spend();
                format!("may go ahead, at {risk} risk")
            })?,
            Err(_) if is_stopped => drop(self.mission_hold(id, cause)?),
            Err(_) if is_denied => {
                let next = "start a mission that does without it";
                self.mission_task_edit(id, number, |it| {
                    it.block(&format!("the gate denies it: {cause}"), next)
                })?;
            }
            Err(_) => {
                let cause = format!("{}: {cause}", abridged(&task.brief.title, 200));
                self.mission_approval(entry, (id, task), &to, act, payload, cause.clone())?;
                self.mission_task_edit(id, number, |task| {
                    task.raise(risk);
                    task.approval = Some(entry);
                    format!("waits for approval {entry}: {cause}")
                })?;
            }
        }
        Ok(())
    }

    fn mission_approval(
        &mut self,
        entry: i64,
        (id, task): (i64, &MissionTask),
        agent: &AgentId,
        act: Act,
        payload: Value,
        cause: String,
    ) -> Result<(), Refusal> {
        let agent = self.state().roster.require(agent)?.agent.clone();
        let payload = scrub::own_keys_in(&payload).into();
        let letter =
            Letter { subtype: act.names.concat(), risk: act.risk, payload, ..Letter::default() };
        let approval = Approval::new(entry, &agent, letter, act, cause, self.now);
        self.approval_open(
            Approval { mission: Some(id), step: Some(task.key.clone()), ..approval },
            None,
        )
    }

    /// Asks a person's leave for `action`, unless it has been asked for this task already.
    pub(super) fn task_validate(
        &mut self,
        id: i64,
        number: usize,
        by: &AgentId,
        action: &str,
        risk: RiskTier,
    ) -> Result<Validation, Refusal> {
        let task = self.state().missions.require(id)?.tasks[number].clone();
        if let Some(known) = task.validations.iter().find(|it| it.action == action) {
            return Ok(known.clone());
        }
        Refusal::check_limit(
            "validations in a task",
            task.validations.len(),
            MissionTask::MAX_VALIDATIONS,
        )?;
        let act = Act { names: vec!["mission.validation".to_owned()], risk, ..Act::default() };
        let (agent, excerpt) = (Some(by.clone()), Some(scrub::excerpt(action)));
        let approval = self.journal(
            "mission.asked",
            Facts { agent, excerpt, act: Some(act.clone()), ..facts(id) },
        );
        let (payload, cause) =
            (json!({ "action": action, "task": task.brief }), abridged(action, 500));
        self.mission_approval(approval, (id, &task), by, act, payload, cause.clone())?;
        let validation =
            Validation { action: action.to_owned(), approval, approved: None, reason: None };
        self.mission_task_edit(id, number, |task| {
            task.raise(risk);
            task.validations.push(validation.clone());
            format!("waits for approval {approval}: `{by}` asks: {cause}")
        })?;
        Ok(validation)
    }

    /// Tells a task of a person's decision.
    pub fn mission_decided(&mut self, approval: &Approval) -> Result<(), Refusal> {
        let Some(underway) = approval.mission.and_then(|id| self.state().missions.0.get(&id))
        else {
            return Ok(());
        };
        let task = underway.tasks.iter().find(|it| Some(&it.key) == approval.step.as_ref());
        let (id, number) = (underway.mission.id, task.map(|it| it.number));
        number
            .map_or(Ok(()), |number| self.mission_task_edit(id, number, |it| it.decided(approval)))
    }

    /// Makes a subtask, which is routed, judged and reviewed like any other. Returns its number, and
    /// whether it is new: the same one asked for again is not done twice.
    pub(super) fn task_delegate(
        &mut self,
        id: i64,
        number: usize,
        by: &AgentId,
        to: &AgentId,
        brief: &Brief,
    ) -> Result<(usize, bool), Refusal> {
        let state = self.state().clone();
        let underway @ Underway { mission, tasks } = state.missions.require(id)?;
        let (task, refuse) =
            (&tasks[number], |why| Refusal::from(MissionRefusal::MayNotDelegate(to.clone(), why)));
        let (asker, asked) = (state.member(by), state.member(to));
        if asked.as_ref().is_some_and(|it| it.is_of_tier_a()) {
            return Err(refuse("is of Tier A, which only the dispatcher calls"));
        } else if by == to
            || !asker
                .zip(state.workers(mission)(to))
                .is_some_and(|(by, to)| state.gate().may_call(&by, &to))
        {
            return Err(refuse(
                "is not among those that this agent may delegate to in this mission",
            ));
        }
        let mut children = task.children.iter().map(|it| &tasks[*it]);
        let is_same = |it: &Brief| {
            (it.agent_hint.as_ref(), &it.title, &it.description)
                == (Some(to), &brief.title, &brief.description)
        };
        if let Some(known) = children.find(|it| is_same(&it.brief)) {
            return Ok((known.number, false));
        }
        let depth = underway.lineage(number).skip(1).count();
        for (count, limit, what) in [
            (task.children.len(), MissionTask::MAX_CHILDREN, "subtasks of a task"),
            (depth, MissionTask::MAX_DEPTH, "levels of subtasks"),
        ] {
            Refusal::check_limit(what, count, limit)?;
        }
        // It gets no more than the one that delegates it has.
        let own = state.sandbox(task, by);
        let sandbox = if brief.sandbox.is_empty() { own.clone() } else { brief.sandbox.clone() };
        if !own.holds(&sandbox) {
            return Err(MissionRefusal::OutsideSandbox(sandbox, own).into());
        }
        let child = MissionTask {
            number: tasks.len(),
            key: format!("{}/{}", task.key, task.children.len() + 1),
            duty: if task.is_writing() && state.duties(by).permissions.fs_write {
                Duty::Work
            } else {
                Duty::Advice
            },
            brief: Brief { sandbox, agent_hint: Some(to.clone()), ..brief.clone() },
            parent: Some(number),
            ..MissionTask::default()
        };
        let text = format!("`{by}` delegates `{}` to `{to}`", child.key);
        self.mission_task_add(id, child)?;
        self.mission_task_edit(id, number, |task| {
            task.children.push(tasks.len());
            text
        })?;
        Ok((tasks.len(), true))
    }
}
