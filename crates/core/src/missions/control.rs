//! Starting, pausing, resuming, cancelling and accepting a mission.

use std::{path::Path, sync::Arc};

use fleetbook_model::{
    access::Ability,
    journal::Facts,
    mail::ApprovalState,
    mission::{
        Duty, Mission, MissionRefusal, MissionRequest, MissionState, MissionTask, MissionView,
        Resumption, Seat, Stage,
    },
    refusal::Refusal,
    scrub,
    text::abridged,
};

use fleetbook_store::tables::Layer;

use super::Underway;
use fleetbook_outbound::project::Tree;

use crate::{Caller, Error, Fleet, draft::Draft, state::State};

impl Fleet {
    pub async fn mission_start(
        &self,
        caller: &Caller,
        request: MissionRequest,
    ) -> Result<MissionView, Error> {
        let (state, actor) = (self.read(caller, Ability::Call)?, caller.actor());
        let is_meant = |name: &&String| {
            **name == request.project
                || self.project_root(name).is_ok_and(|it| it == Path::new(&request.project))
        };
        let settings = &state.settings().missions;
        let project = settings.projects.iter().find(|(name, _)| is_meant(name));
        let is_listed =
            project.zip(actor.agent()).is_some_and(|((_, it), id)| it.agents.contains(id));
        let is_modest = request.lead.is_none()
            && request.autonomy.is_none_or(|it| it <= settings.autonomy)
            && settings.budget.covers(request.budget(settings.budget));
        if !(actor.may(Ability::Administer) || is_listed && is_modest && caller.grant().is_none()) {
            return Err(Refusal::from(MissionRefusal::MayNotStart).into());
        }
        let unknown =
            || Refusal::from(MissionRefusal::UnknownProject(abridged(&request.project, 300)));
        let (project, lead) =
            project.map(|(name, it)| (name.clone(), it.lead.clone())).ok_or_else(unknown)?;
        self.tree_open(&project).await?;
        let request =
            MissionRequest { project, lead: request.lead.clone().or(lead), ..request.clone() };
        let mission = self
            .write(caller, Ability::Call, move |draft| Ok(draft.mission_begin(&request)?))
            .await?;
        Ok(self.state().mission_view(mission))
    }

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

    /// Applies a validated mission's diff to the project's working tree, and commits nothing.
    pub async fn mission_accept(
        &self,
        caller: &Caller,
        id: i64,
        digest: String,
    ) -> Result<MissionView, Error> {
        caller.actor().require(Ability::Administer)?;
        let (fleet, caller) = (self.clone(), caller.anew());
        // Apart from the request, so that git is not stopped halfway.
        let accept = tokio::spawn(async move {
            let _turn = fleet.0.dispatchers.applying.lock().await;
            let (view, diff) =
                (fleet.mission_get(&caller, id).await?, fleet.mission_diff(&caller, id).await?);
            match view.mission.state {
                MissionState::Applied if diff.digest == digest => return Ok(view),
                MissionState::Validated if diff.digest == digest => {}
                MissionState::Validated => {
                    return Err(Refusal::from(MissionRefusal::DiffChanged).into());
                }
                state => return Err(Refusal::from(MissionRefusal::Is(state)).into()),
            }
            let tree = fleet.tree_open(&view.mission.project).await?;
            let record = fleet.write(&caller, Ability::Administer, move |draft| {
                draft.state().check_unapplied(id)?;
                let state = draft.tx.mission(id)?.map_or(MissionState::Cancelled, |it| it.state);
                if state != MissionState::Validated {
                    return Err(Refusal::from(MissionRefusal::Is(state)).into());
                }
                draft.own_edit(|own| own.applying = Some(id));
                Ok(draft.journal(
                    "mission.accepted",
                    Facts { detail: Some(digest.clone()), ..facts(id) },
                ))
            });
            record.await?;
            let applied = fleet.mission_apply(&caller, id, tree).await;
            let end = fleet.maintain(|draft| {
                draft.own_edit(|own| own.applying = None);
                Ok(())
            });
            end.await.and(applied)
        });
        accept.await.map_err(|_| fleetbook_store::StoreError::Panicked)?
    }

    async fn mission_apply(
        &self,
        caller: &Caller,
        id: i64,
        tree: Tree,
    ) -> Result<MissionView, Error> {
        let applied = tree.apply(self.mission_changes(id).await?).await;
        applied.map_err(|why| Refusal::from(MissionRefusal::DoesNotApply(why)))?;
        let enter = move |draft: &mut Draft, _: &Mission| {
            Ok(draft.mission_enter(id, MissionState::Applied)?)
        };
        self.mission_steer(caller, id, "mission.applied", enter).await
    }

    /// `change` finds the mission in the state even if it has ended, and must edit it last.
    async fn mission_steer(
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

impl State {
    /// Refuses a mission whose diff another replica is applying. Within this one, a lock sees to that.
    fn check_unapplied(&self, mission: i64) -> Result<(), Refusal> {
        match self.cluster.peers_of(self.own).any(|peer| peer.applying == Some(mission)) {
            true => Err(MissionRefusal::Is(MissionState::Applied).into()),
            false => Ok(()),
        }
    }
}

pub(super) fn facts(mission: i64) -> Facts {
    Facts { subject: Some(format!("mission {mission}")), ..Facts::default() }
}

impl Draft<'_, '_> {
    fn mission_begin(&mut self, request: &MissionRequest) -> Result<Arc<Mission>, Refusal> {
        let (state, lead) = (self.state().clone(), request.lead.as_ref());
        let (settings, starter) = (&state.settings().missions, state.sender(self.actor(), None)?);
        starter.iter().try_for_each(|it| state.check_running(&it.id))?;
        if state.missions.0.len() >= Mission::MAX_ACTIVE {
            return Err(Refusal::LimitReached {
                what: "missions under way",
                limit: Mission::MAX_ACTIVE,
            });
        }
        if let Some(id) = lead.filter(|id| !state.member(id).is_some_and(|it| it.is_of_tier_a())) {
            return Err(Refusal::invalid(
                "lead",
                format!("is `{id}`, which is no Tier A agent that can be called"),
            ));
        }
        if let Some(seat) =
            Seat::NEEDED.into_iter().find(|seat| state.seated(lead, *seat).is_none())
        {
            return Err(MissionRefusal::SeatEmpty(seat, settings.seat(seat)).into());
        }
        let planner = state.seated(lead, Seat::Planner).and_then(|id| state.member(&id));
        if planner.is_some_and(|it| {
            it.declared_card().is_some_and(|it| it.flow.is_none() && it.is_built_in())
        }) {
            self.shared.models(&state).choose(None)?;
        }
        let (id, duties) =
            (self.entry_number(), lead.map(|id| state.duties(id)).unwrap_or_default());
        let objective = scrub::own_keys(&request.objective).into_owned();
        self.journal(
            "mission.started",
            Facts { excerpt: Some(scrub::excerpt(&objective)), ..facts(id) },
        );
        let mission = Mission {
            id,
            title: abridged(&objective, 80),
            objective,
            project: request.project.clone(),
            lead: request.lead.clone(),
            autonomy: request.autonomy.unwrap_or(settings.autonomy),
            mode: request.mode.unwrap_or_default(),
            risk_floor: duties.risk_floor,
            memory_scope: duties.memory_scope.unwrap_or_else(|| request.project.clone()),
            budget: request.budget(settings.budget),
            state: MissionState::Planning,
            paused: None,
            by: self.actor().name().to_owned(),
            by_agent: starter.map(|it| it.uuid),
            created_at: self.now,
            ended_at: None,
            proposals: Vec::new(),
        };
        self.mission_take_up(Underway { mission: mission.into(), tasks: Default::default() });
        self.mission_task_add(id, MissionTask::of_duty(0, Duty::Context, Vec::new()))?;
        self.mission_task_add(id, MissionTask::of_duty(1, Duty::Plan, vec![0]))?;
        self.mission_enter(id, MissionState::Planning)
    }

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
            if let Some(approval) = self.state().post.pending.get(&id).map(|it| it.outline()) {
                self.settle(&approval.settled(
                    ApprovalState::Expired,
                    None,
                    Some(why.to_owned()),
                    self.now,
                ))?;
            }
        }
        Ok(())
    }
}
