//! Missions, for people to read.

use fleetbook_model::mission::{
    Block, Mission, MissionNews, MissionState, MissionTask, MissionView, Stage,
};
use serde::Deserialize;

use crate::{calls::wording::spend, table, text};

#[derive(Deserialize)]
pub struct Whole {
    #[serde(flatten)]
    pub view: MissionView,
    pub tasks: Vec<MissionTask>,
}

#[derive(Deserialize)]
pub struct Report {
    pub markdown: String,
}

pub fn print_table(missions: Vec<MissionView>) -> anyhow::Result<()> {
    let now = text::now();
    let rows = missions.into_iter().map(|MissionView { mission, spent, .. }| {
        [
            mission.id.to_string(),
            state(&mission),
            mission.project,
            text::relative(mission.created_at, now),
            spent.usd.to_string(),
            spent.tokens.to_string(),
            mission.title,
        ]
    });
    let headings = ["ID", "STATE", "PROJECT", "STARTED", "COST", "TOKENS", "OBJECTIVE"];
    let none = "No missions. `fleetbook mission run OBJECTIVE --project DIR` starts one.";
    table::print(headings, 2, rows, none)
}

pub fn state(mission: &Mission) -> String {
    match mission.state {
        _ if mission.paused.is_some() => "paused".to_owned(),
        MissionState::Review => "in review".to_owned(),
        state => state.to_string(),
    }
}

pub fn facts(MissionView { mission, spent, .. }: &MissionView) -> String {
    let now = text::now();
    let facts = [
        ("Objective", mission.objective.clone()),
        ("Project", mission.project.clone()),
        ("Lead", text::optional(mission.lead.as_ref())),
        ("Paused since", text::optional(mission.paused.as_ref())),
        ("Autonomy", mission.autonomy.to_string()),
        ("Mode", mission.mode.to_string()),
        ("Memory scope", mission.memory_scope.clone()),
        ("Spent", spend(*spent)),
        ("Budget", spend(mission.budget)),
        ("Started", format!("{} by {}", text::relative(mission.created_at, now), mission.by)),
        ("Ended", text::optional(mission.ended_at.map(|at| text::relative(at, now)))),
    ];
    text::section(&format!("Mission {}: {}", mission.id, state(mission)), &facts)
}

pub fn described(whole: &Whole) -> String {
    let Whole { view, tasks } = whole;
    let row = |task: &MissionTask| {
        let before = task.depends_on.iter().filter_map(|it| tasks.get(*it));
        [
            task.key.clone(),
            task.stage.to_string(),
            text::optional(task.approval.or(task.pending_validation())),
            text::optional(task.assignee.as_ref()),
            task.brief.risk.to_string(),
            text::list(before.map(|it| &it.key)),
            task.brief.title.clone(),
        ]
    };
    let headings = ["TASK", "STAGE", "APPROVAL", "AGENT", "RISK", "AFTER", "TITLE"];
    let table = table::render(headings, 3, &tasks.iter().map(row).collect::<Vec<_>>());
    let blocked = first_block(tasks).map(|(key, it)| format!("`{key}` is blocked: {}", it.reason));
    let blocked = text::optional(blocked.map(|it| text::line(&it) + "\n"));
    format!("{}\n{table}\n{blocked}{}", facts(view), ending(whole))
}

/// What to try for a task that is blocked, and the next command.
pub fn ending(Whole { view, tasks }: &Whole) -> String {
    if view.mission.state == MissionState::Validated && tasks.iter().all(|it| it.files.is_empty()) {
        let report = format!("`fleetbook mission report {}`", view.mission.id);
        return format!(
            "It changed no file, so there is no diff. {report} has all that it produced.\n"
        );
    }
    let advice = first_block(tasks).map(|(_, it)| format!("Try next: {}", it.suggested_next));
    advice.into_iter().chain([next(&view.mission)]).map(|it| text::line(&it) + "\n").collect()
}

/// Those that depend on it come after it.
fn first_block(tasks: &[MissionTask]) -> Option<(&str, &Block)> {
    let mut blocked = tasks.iter().filter(|it| it.stage == Stage::Blocked);
    blocked.find_map(|it| Some((&*it.key, it.block.as_ref()?)))
}

pub fn next(mission: &Mission) -> String {
    let command = |verb| format!("`fleetbook mission {verb} {}`", mission.id);
    match mission.state {
        _ if mission.paused.is_some() => format!("{} lets it go on.", command("resume")),
        MissionState::Planning | MissionState::Executing | MissionState::Review => {
            format!("{} follows it.", command("watch"))
        }
        MissionState::Validated => format!(
            "{} shows its diff, and applies it if you agree. {} says what was done.",
            command("accept"),
            command("report")
        ),
        MissionState::Blocked => format!(
            "The project is unchanged. {} says more, and {} tries again.",
            command("report"),
            command("resume")
        ),
        MissionState::Applied => "Its changes are in the working tree, uncommitted.".to_owned(),
        MissionState::Cancelled => "The project is unchanged.".to_owned(),
    }
}

/// With the minutes and seconds since the mission began.
pub fn news(news: &MissionNews, mission: &Mission) -> String {
    let seconds = news.at.since(mission.created_at).as_secs();
    let about = news.task.as_deref().unwrap_or("@mission");
    text::line(&format!("{:>3}:{:02}  {about:<10}  {}", seconds / 60, seconds % 60, news.text))
}
