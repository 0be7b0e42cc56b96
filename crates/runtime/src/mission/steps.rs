//! Takes one task as far as it can go now.

use fleetbook_core::{Desk, Error, TurnEnd, Underway};
use fleetbook_model::mission::{Duty, MissionTask, Stage};

use super::{REST, answers, can_move, context, routing};

/// An error is the database's. Any other cause ends up in the task.
pub async fn advance(desk: &Desk, number: usize) -> Result<(), Error> {
    while let Some(underway) = desk.underway().filter(|it| can_move(desk, it, &it.tasks[number])) {
        let retries = desk.settings(|it, _| it.retries);
        let why = match step(desk, &underway, &underway.tasks[number], retries).await {
            // It may have been paused or cancelled meanwhile, which is no fault of the task's.
            Err(Error::Refused(refusal))
                if desk.underway().is_some_and(|it| it.mission.is_moving()) =>
            {
                refusal.to_string()
            }
            Err(Error::Refused(_)) | Ok(()) => continue,
            Err(error) => return Err(error),
        };
        desk.edit(number, move |task| task.slip(why.trim_end_matches('.'), retries)).await?;
    }
    Ok(())
}

async fn step(
    desk: &Desk,
    underway: &Underway,
    task: &MissionTask,
    retries: usize,
) -> Result<(), Error> {
    let (mission, number) = (&underway.mission, task.number);
    let end = match (task.turn, task.stage) {
        (Some(call), _) => desk.turn_follow(call).await?,
        (None, Stage::Gate) => return desk.gate(number).await,
        (None, Stage::Review) if task.reviewers.is_empty() => return desk.finish(number).await,
        (None, Stage::Route) if routing::settle(desk, mission, task).await? => return Ok(()),
        (None, _) if task.duty == Duty::Remember && mission.proposals.is_empty() => {
            return desk
                .edit(number, |it| it.enter(Stage::Skipped, "has no proposal to decide".to_owned()))
                .await;
        }
        (None, _) => {
            let Some(agent) = desk.speaker(mission, task) else {
                let seat = task.duty.seat().map(|it| it.to_string());
                let name = seat.or(task
                    .reviewers
                    .first()
                    .or(task.assignee.as_ref())
                    .map(ToString::to_string));
                let why =
                    format!("the fleet has no `{}` that can be called", name.unwrap_or_default());
                return desk
                    .edit(number, move |it| {
                        it.block(&why, "add that agent, then resume the mission")
                    })
                    .await;
            };
            desk.turn_take(
                number,
                &agent.id,
                context::messages(desk, underway, task, &agent).await?,
            )
            .await?
        }
    };
    // A turn that the budget has stopped is not at fault.
    let is_as_it_was = |it: Underway| it.mission.is_moving() && it.mission.budget == mission.budget;
    match end {
        TurnEnd::Answered(by, text) => answers::take(desk, number, by, &text, retries).await,
        TurnEnd::Waits(approval) => desk.edit(number, move |it| it.wait_for(approval)).await,
        TurnEnd::Failed(why) if desk.underway().is_some_and(is_as_it_was) => {
            desk.edit(number, move |it| it.slip(why.trim_end_matches('.'), retries)).await?;
            // A model that is down or busy needs time.
            if task.slips < retries {
                tokio::time::sleep(REST * 4_u32.pow(task.slips.min(3) as u32)).await;
            }
            Ok(())
        }
        TurnEnd::Failed(why) | TurnEnd::Cut(why) => {
            desk.edit(number, move |it| it.interrupt(why.trim_end_matches('.'))).await
        }
        TurnEnd::Stopped(why) => desk.pause(why).await,
    }
}
