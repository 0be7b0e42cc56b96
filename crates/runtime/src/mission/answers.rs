//! What is done with an agent's answer. A refusal here counts against the turn.

use fleetbook_core::{Desk, Error, Underway};
use fleetbook_model::{
    authority::RiskTier,
    identity::AgentId,
    mission::{
        Answer, Artifact, ArtifactKind, Block, Duty, MissionTask, Review, Seat, Stage, TaskResult,
    },
    text::counted,
};

use super::routing;

pub async fn take(
    desk: &Desk,
    number: usize,
    by: AgentId,
    text: &str,
    retries: usize,
) -> Result<(), Error> {
    let Some(underway) = desk.underway() else { return Ok(()) };
    let Underway { mission, tasks } = &underway;
    let task = &tasks[number];
    // It has asked for something and answered without it, so its answer counts for nothing.
    if task.pending_validation().is_some()
        || task.children.iter().any(|it| !tasks[*it].stage.is_over())
    {
        return desk.edit(number, MissionTask::set_aside).await;
    }
    let (answer, proposals) = match TaskResult::read(task, text) {
        Ok(TaskResult::Done(answer, proposals)) => (answer, proposals),
        Ok(TaskResult::Blocked(Block { reason, suggested_next })) => {
            return desk
                .edit(number, move |it| {
                    it.block(&format!("`{by}` says: {reason}"), &suggested_next)
                })
                .await;
        }
        Ok(TaskResult::NeedsValidation(action, risk)) => {
            return desk.validate(number, by, action, risk).await;
        }
        Ok(TaskResult::Delegate(to, brief)) => return desk.delegate(number, by, to, brief).await,
        Err(why) => {
            return desk
                .edit(number, move |it| it.slip(&format!("the answer of `{by}` {why}"), retries))
                .await;
        }
    };
    if !proposals.is_empty() && task.duty != Duty::Remember {
        // Work is not undone because the mission has as many proposals as it takes.
        if let Err(error @ Error::Store(_)) = desk.propose(by.clone(), proposals).await {
            return Err(error);
        }
    }
    match answer {
        Answer::Plan(plan) => desk.plan(number, plan).await,
        Answer::Routing(choice) => routing::take(desk, mission, task, choice).await,
        Answer::Keep(kept) => desk.remember(number, by, kept).await,
        Answer::Verdict(verdict, reasons) => {
            let review = Review { by, verdict, reasons };
            desk.edit(number, move |task| match task.stage {
                Stage::Review => task.reviewed(review.clone(), retries),
                // The evaluator only advises.
                _ => {
                    task.reviews.push(review.clone());
                    task.enter(Stage::Done, format!("`{}` says {verdict}", review.by))
                }
            })
            .await
        }
        Answer::Outputs(outputs) if task.is_writing() => {
            submit(desk, &underway, task, by, outputs, retries).await
        }
        Answer::Outputs(outputs) => {
            desk.edit(number, move |task| {
                task.outputs = outputs.clone();
                task.enter(Stage::Done, "is done".to_owned())
            })
            .await
        }
    }
}

/// Puts finished work before its reviewers.
async fn submit(
    desk: &Desk,
    underway: &Underway,
    task: &MissionTask,
    by: AgentId,
    mut outputs: Vec<Artifact>,
    retries: usize,
) -> Result<(), Error> {
    let mission = &underway.mission;
    desk.diffs_take(mission, task, &by, &outputs).await?;
    outputs.retain(|it| it.kind == ArtifactKind::Report);
    let Some((files, diff)) = desk.check(mission, task.number, retries).await? else {
        return Ok(());
    };
    let reviewers = reviewers(desk, underway, task, &diff);
    desk.edit(task.number, move |task| {
        if let Some(action) = task.refused().filter(|_| !files.is_empty()) {
            let why = format!("it changes files, though a person has refused this: {action}");
            return task
                .block(&why, "resume the mission to have it done another way, or cancel it");
        } else if reviewers.contains(&by) {
            return task.block(
                &format!("`{by}` would review its own work"),
                "name another reviewer in policy.toml, then resume the mission",
            );
        }
        (task.outputs, task.files, task.reviewers) =
            (outputs.clone(), files.clone(), reviewers.clone());
        task.enter(
            Stage::Review,
            format!("goes to review, with {} changed", counted(files.len(), "file")),
        )
    })
    .await
}

/// Quality control, security if the task or what it adds is risky, those that policy names, and
/// then the reviewer. One that the fleet lacks is listed all the same, and so blocks the task.
fn reviewers(desk: &Desk, underway: &Underway, task: &MissionTask, diff: &str) -> Vec<AgentId> {
    // A subtask's changes are not in its parent's diff, so it has its parent's reviewers too.
    let (mission, briefs) =
        (&underway.mission, || underway.lineage(task.number).map(|it| &it.brief));
    let added: Vec<_> =
        diff.lines().filter(|it| it.starts_with('+') || it.starts_with("diff ")).collect();
    desk.settings(|settings, policy| {
        let seat = |seat| desk.seated(mission, seat).unwrap_or_else(|| settings.seat(seat));
        let is_risky = briefs()
            .map(|it| it.risk)
            .chain([policy.risk_of(&added.join("\n"))])
            .any(|it| it >= RiskTier::High);
        let mut all = vec![seat(Seat::QualityController)];
        all.extend(is_risky.then(|| seat(Seat::SecurityReviewer)));
        all.extend(
            policy
                .reviewers_of(
                    briefs().fold(mission.objective.clone(), |all, it| all + "\n" + &it.text()),
                )
                .cloned(),
        );
        all.extend(
            desk.seated(mission, Seat::Architect)
                .filter(|_| briefs().any(|it| it.kind == "architecture")),
        );
        all.push(seat(Seat::Reviewer));
        all
    })
}
