//! Who may start a mission, and what it begins with.

use std::{path::Path, sync::Arc};

use fleetbook_model::{
    access::Ability,
    journal::Facts,
    mission::{
        Duty, Mission, MissionRefusal, MissionRequest, MissionState, MissionTask, MissionView, Seat,
    },
    refusal::Refusal,
    scrub,
    text::abridged,
};

use super::{Underway, control::facts};
use crate::{Caller, Error, Fleet, draft::Draft};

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
}

impl Draft<'_, '_> {
    fn mission_begin(&mut self, request: &MissionRequest) -> Result<Arc<Mission>, Refusal> {
        let (state, lead) = (self.state().clone(), request.lead.as_ref());
        let (settings, starter) = (&state.settings().missions, state.sender(self.actor(), None)?);
        starter.iter().try_for_each(|it| state.check_running(&it.id))?;
        Refusal::check_limit("missions under way", state.missions.0.len(), Mission::MAX_ACTIVE)?;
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
}
