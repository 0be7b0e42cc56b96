//! The `MissionContext` that every agent is given, built in or not.

use fleetbook_core::{Desk, Error, Underway};
use fleetbook_model::{
    agent::Agent,
    flow::{Speaker, message},
    mission::{Duty, MissionSettings, MissionTask, Stage},
    text::prefix,
};
use serde_json::{Value, json};

use super::{contract, routing};

const PRIOR: usize = 10;
/// How many agents a planner is shown, and anyone else that may delegate.
const TEAM: [usize; 2] = [40, 8];
/// In characters.
const MAX_CONTEXT_PACK: usize = 8000;
/// How many tasks' outputs one turn is given. Of the rest it gets the titles.
const MAX_HAND_OFFS: usize = 50;

pub async fn messages(
    desk: &Desk,
    underway: &Underway,
    task: &MissionTask,
    agent: &Agent,
) -> Result<Vec<Value>, Error> {
    let Underway { mission, tasks } = underway;
    let ((sandbox, may_write), (prior, memory)) =
        (desk.access(task, &agent.id), desk.recall(mission, PRIOR).await?);
    let delegates = match (task.stage, task.duty) {
        (Stage::Work, Duty::Plan) => {
            desk.workers(mission, None, &mission.objective, TEAM[0]).await?
        }
        _ if agent.is_of_tier_a() || agent.card().is_some_and(|it| it.delegates.is_some()) => {
            desk.workers(mission, Some(agent), &task.brief.text(), TEAM[1]).await?
        }
        _ => Vec::new(),
    };
    let (left, brief) = (desk.budget_left(mission), &task.brief);
    let prior: Vec<_> =
        prior.iter().map(|it| json!({ "task": it.task, "text": prefix(&it.text, 200) })).collect();
    let delegations = task.children.iter().map(|it| &tasks[*it]);
    let mut context = json!({
        "mission": {
            "id": mission.id, "title": mission.title, "objective": mission.objective, "autonomy": mission.autonomy,
            "mode": mission.mode, "risk": brief.risk.max(mission.risk_floor), "budgetRemaining": left,
        },
        "project": {
            "id": mission.project, "slug": mission.project,
            "contextPack": tasks[0].outcome(MAX_CONTEXT_PACK),
            "memorySummary": memory.iter().map(|it| format!("- {}\n", it.text)).collect::<String>(),
        },
        "task": {
            "id": task.key, "turn": task.turn_name(), "title": brief.title, "description": brief.description,
            "kind": brief.kind, "risk": brief.risk, "sandbox": if may_write { &brief.sandbox } else { &sandbox },
            "feedback": task.feedback, "lastError": task.slip, "validations": task.validations,
            "dependencies": hand_offs(underway, task.depends_on.iter().copied().filter(|_| task.duty == Duty::Work)),
            "delegations": delegations.map(|it| json!({ "to": it.assignee, "title": it.brief.title, "result": it.result(mission.mode) })).collect::<Value>(),
        },
        "prior": prior,
        "skills": skills(desk, underway, task, agent).await?,
        "delegates": delegates.iter().map(|it| outline(it)).collect::<Value>(),
    });
    if let Some((name, value)) = matter(desk, underway, task).await? {
        context[name] = value;
    }
    let mut system = contract::text(task, mission.mode, may_write, !delegates.is_empty());
    if let Some(preface) = desk
        .skills()
        .iter()
        .find(|it| it.about.id == MissionSettings::PREFACE && !agent.is_of_tier_a())
    {
        system = format!("{}\n\n{system}", desk.skill_body(preface).await?);
    }
    Ok(vec![message(Speaker::System, &system), message(Speaker::User, &context.to_string())])
}

/// What this kind of turn is about.
async fn matter(
    desk: &Desk,
    underway: &Underway,
    task: &MissionTask,
) -> Result<Option<(&'static str, Value)>, Error> {
    let Underway { mission, tasks } = underway;
    Ok(Some(match (task.stage, task.duty) {
        (Stage::Route, _) => {
            let all = desk.skills();
            let candidates =
                routing::candidates(desk, mission, task).await?.into_iter().map(|agent| {
                    let (mut outline, suggested) =
                        (outline(&agent), routing::suggested(desk, task, &agent.id));
                    let skills =
                        all.iter().map(|it| &it.about).filter(|it| suggested.contains(&it.id));
                    outline["skills"] =
                        skills.map(|it| json!({ "id": it.id, "summary": it.summary })).collect();
                    outline
                });
            ("candidates", candidates.collect())
        }
        (_, Duty::Work) => {
            let diff = desk.diff(task.number).await?;
            (
                "work",
                json!({ "by": task.assignee, "outputs": task.outputs, "diff": diff, "reviews": task.reviews }),
            )
        }
        (_, Duty::Evaluate | Duty::Summarise) => (
            "tasks",
            hand_offs(
                underway,
                tasks.iter().filter(|it| it.duty == Duty::Work).map(|it| it.number),
            ),
        ),
        (_, Duty::Remember) => {
            let each = mission.proposals.iter().enumerate();
            (
                "proposals",
                each.map(|(place, it)| json!({ "number": place, "text": it.text, "by": it.by }))
                    .collect(),
            )
        }
        _ => return Ok(None),
    }))
}

fn hand_offs(
    Underway { mission, tasks }: &Underway,
    numbers: impl Iterator<Item = usize>,
) -> Value {
    let each = numbers.map(|it| &tasks[it]).enumerate().map(|(place, task)| {
        let mut told = json!({ "id": task.key, "title": task.brief.title, "by": task.assignee, "sentBack": task.retries });
        if place < MAX_HAND_OFFS {
            (told["output"], told["files"]) = (task.outcome(mission.mode.hand_off()).into(), json!(task.files));
        }
        told
    });
    each.collect()
}

/// Summaries, but for the bodies of those that the agent requires. A lead's go to every worker.
async fn skills(
    desk: &Desk,
    underway: &Underway,
    task: &MissionTask,
    agent: &Agent,
) -> Result<Vec<Value>, Error> {
    let (duties, is_worker) = (desk.duties(&agent.id), task.assignee.as_ref() == Some(&agent.id));
    let lead = underway
        .mission
        .lead
        .as_ref()
        .filter(|_| is_worker)
        .map(|id| desk.duties(id))
        .unwrap_or_default();
    let mut told = Vec::new();
    for skill in desk.skills() {
        let (id, summary) = (&skill.about.id, &skill.about.summary);
        let is_chosen = is_worker && (task.skills.contains(id) || lead.requires(id));
        if duties.requires(id) {
            told.push(
                json!({ "id": id, "summary": summary, "body": desk.skill_body(&skill).await? }),
            );
        } else if is_chosen || agent.card().is_some_and(|it| it.skills.contains(id)) {
            told.push(json!({ "id": id, "summary": summary }));
        }
    }
    Ok(told)
}

fn outline(agent: &Agent) -> Value {
    json!({ "id": agent.id, "description": agent.card().and_then(|it| it.blurb()) })
}
