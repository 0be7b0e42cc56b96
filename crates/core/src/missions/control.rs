//! Pausing, resuming and cancelling a mission.

use std::sync::Arc;

use fleetbook_model::{
    access::Ability,
    journal::Facts,
    mission::{
        Duty, Mission, MissionRefusal, MissionState, MissionTask, MissionView, Resumption, Stage,
    },
    refusal::Refusal,
};
use fleetbook_store::tables::Layer;

use super::Underway;
use crate::{Caller, Error, Fleet, draft::Draft};

impl Fleet {
    /// The turns that are under way go on to their ends.
    pub async fn mission_pause(&self, caller: &Caller, id: i64) -> Result<MissionView, Error> {
        self.mission_steer(caller, id, "mission.paused", move |draft, mission| {
            if !mission.state.is_active() {
                return Err(Refusal::from(MissionRefusal::Is(mission.state)).into());
            }
            Ok(draft.mission_hold(id, format!("`{}` asked for that", draft.actor().name()))?)
        })
        .await
    }

    /// Lets a paused mission go on, and gives each blocked task a fresh start.
    pub async fn mission_resume(
        &self,
        caller: &Caller,
        id: i64,
        resumption: Resumption,
    ) -> Result<MissionView, Error> {
        caller.actor().require(Ability::Administer)?;
        let resume = self.mission_steer(caller, id, "mission.resumed", move |draft, mission| {
            if !mission.state.is_active() && mission.state != MissionState::Blocked {
                return Err(Refusal::from(MissionRefusal::Is(mission.state)).into());
            }
            let tasks = draft.state().missions.require(id)?.tasks.clone();
            let is_due = |it: &MissionTask| {
                it.stage == Stage::Blocked
                    && it.parent.is_none_or(|it| tasks[it].stage != Stage::Done)
            };
            for task in tasks.iter().filter(|it| is_due(it)) {
                draft.tx.changes_delete(Layer { mission: id, task: Some(task.number) });
                draft.mission_task_set(id, task.number, MissionTask::reset)?;
            }
            let is_planned =
                tasks.iter().any(|it| (it.duty, it.stage) == (Duty::Plan, Stage::Done));
            let resumed = draft.mission_edit(id, |mission| {
                (mission.paused, mission.budget) = (None, resumption.budget(mission.budget));
                if mission.state == MissionState::Blocked {
                    mission.state =
                        if is_planned { MissionState::Executing } else { MissionState::Planning };
                }
                "is resumed".to_owned()
            });
            Ok(resumed?)
        });
        resume.await
    }

    /// Ends its turns and its approvals. Its diff is never applied.
    pub async fn mission_cancel(&self, caller: &Caller, id: i64) -> Result<MissionView, Error> {
        let _turn = self.0.dispatchers.applying.lock().await;
        let cancel = self.mission_steer(caller, id, "mission.cancelled", move |draft, mission| {
            if matches!(mission.state, MissionState::Applied | MissionState::Cancelled) {
                return Err(Refusal::from(MissionRefusal::Is(mission.state)).into());
            }
            draft.state().check_unapplied(id)?;
            let tasks = draft.state().missions.require(id)?.tasks.clone();
            for task in tasks.iter().filter(|it| !it.stage.is_over() || it.stage == Stage::Blocked)
            {
                draft.mission_task_set(id, task.number, |it| {
                    it.enter(Stage::Cancelled, "is cancelled".into())
                })?;
                draft.task_wind_up(task)?;
            }
            Ok(draft.mission_enter(id, MissionState::Cancelled)?)
        });
        cancel.await
    }

    /// `change` finds the mission in the state even if it has ended, and must edit it last.
    pub(super) async fn mission_steer(
        &self,
        caller: &Caller,
        id: i64,
        kind: &'static str,
        change: impl Fn(&mut Draft, &Mission) -> Result<Arc<Mission>, Error> + Send + 'static,
    ) -> Result<MissionView, Error> {
        let steer = self.write(caller, Ability::Call, move |draft| {
            let found =
                draft.tx.mission(id)?.filter(|it| draft.state().shows_mission(draft.actor(), it));
            let mission = found.ok_or(Refusal::from(MissionRefusal::NotFound(id)))?;
            if !mission.state.is_active() {
                let ended = Underway::load(draft.tx, mission.clone())?;
                draft.mission_take_up(ended);
            }
            draft.journal(kind, facts(id));
            change(draft, &mission)
        });
        let mission = steer.await?;
        Ok(self.state().mission_view(mission))
    }
}

pub(super) fn facts(mission: i64) -> Facts {
    Facts { subject: Some(format!("mission {mission}")), ..Facts::default() }
}

impl Draft<'_, '_> {
    pub(super) fn mission_hold(&mut self, id: i64, why: String) -> Result<Arc<Mission>, Refusal> {
        let mission = &self.state().missions.require(id)?.mission;
        if mission.paused.is_some() {
            return Ok(Arc::clone(mission));
        }
        self.mission_edit(id, |mission| format!("is paused, since {}", mission.paused.insert(why)))
    }

    /// Ends the turn and the approvals that `task` had when it was cancelled.
    fn task_wind_up(&mut self, task: &MissionTask) -> Result<(), Error> {
        let why = "its mission has been cancelled";
        if let Some(latest) = task.turn.map(|first| self.tx.task_call(first)).transpose()?.flatten()
        {
            self.pause_end(latest.call.id, why)?;
            self.call_cut(&latest.call, why.to_owned())?;
        }
        for id in task.approval.into_iter().chain(task.validations.iter().map(|it| it.approval)) {
            self.approval_expire(id, why)?;
        }
        Ok(())
    }
}
