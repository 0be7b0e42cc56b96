//! Finds a task its agent and its skills.

use std::sync::Arc;

use fleetbook_core::{Desk, Error};
use fleetbook_model::{
    agent::Agent,
    identity::AgentId,
    library::Skill,
    mission::{Mission, MissionSettings, MissionTask, Routing, Seat, Stage, choose_skills},
    refusal::Refusal,
};

/// How many agents the router chooses among.
const SHORTLIST: usize = 8;

pub async fn candidates(
    desk: &Desk,
    mission: &Mission,
    task: &MissionTask,
) -> Result<Vec<Arc<Agent>>, Error> {
    desk.workers(mission, None, &task.brief.text(), SHORTLIST).await
}

/// Routes a task that needs no router, and says whether it was one.
pub async fn settle(desk: &Desk, mission: &Mission, task: &MissionTask) -> Result<bool, Error> {
    let found = match task.brief.agent_hint.as_ref().and_then(|id| desk.worker(mission, id)) {
        Some(agent) => vec![agent],
        // Its parent was allowed just that agent.
        None if task.parent.is_some() => Vec::new(),
        None => candidates(desk, mission, task).await?,
    };
    match &found[..] {
        [] => {
            let next = "add a Tier B agent, or list one in the lead's `delegates`, then resume the mission";
            desk.edit(task.number, move |it| it.block("there is no agent that it may go to", next))
                .await?;
        }
        [_, _, ..] if desk.seated(mission, Seat::Router).is_some() => return Ok(false),
        [best, ..] => assign(desk, task, best.id.clone(), suggested(desk, task, &best.id)).await?,
    }
    Ok(true)
}

pub async fn take(
    desk: &Desk,
    mission: &Mission,
    task: &MissionTask,
    Routing { agent, skills }: Routing,
) -> Result<(), Error> {
    desk.worker(mission, &agent).ok_or_else(|| {
        Refusal::invalid("agent", format!("is `{agent}`, which this task may not go to"))
    })?;
    let allowed = in_scope(desk, &agent);
    if let Some(skill) = skills.iter().find(|id| !allowed.iter().any(|it| it.about.id == **id)) {
        return Err(Refusal::invalid(
            "skills",
            format!("has `{skill}`, which is no skill in the scope of `{agent}`"),
        )
        .into());
    }
    assign(desk, task, agent, skills).await
}

pub fn suggested(desk: &Desk, task: &MissionTask, agent: &AgentId) -> Vec<String> {
    choose_skills(
        in_scope(desk, agent).iter().map(|it| &it.about),
        &task.brief,
        &desk.duties(agent),
    )
}

fn in_scope(desk: &Desk, agent: &AgentId) -> Vec<Arc<Skill>> {
    let (duties, mut skills) = (desk.duties(agent), desk.skills());
    skills.retain(|it| it.about.id != MissionSettings::PREFACE && duties.has_in_scope(&it.about));
    skills
}

async fn assign(
    desk: &Desk,
    task: &MissionTask,
    agent: AgentId,
    skills: Vec<String>,
) -> Result<(), Error> {
    desk.edit(task.number, move |task| {
        (task.assignee, task.skills) = (Some(agent.clone()), skills.clone());
        task.enter(Stage::Gate, format!("is routed to `{agent}`"))
    })
    .await
}
