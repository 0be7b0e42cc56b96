//! The dispatcher, which is the only path between a mission's agents.
//!
//! It keeps nothing. It looks at the mission's tasks, takes each that can move one step on, and
//! looks again.

mod answers;
mod context;
mod contract;
mod routing;
mod steps;

use std::{collections::HashSet, time::Duration};

use fleetbook_core::{Desk, Underway};
use fleetbook_model::mission::{MissionTask, Stage};
use futures_util::{StreamExt, stream::FuturesUnordered};

/// Past this many tasks that wait for a person, no other is begun.
const MAX_WAITING: usize = 20;
/// After a failure.
const REST: Duration = Duration::from_secs(1);

pub async fn dispatch(desk: &Desk) {
    let (mut changes, mut moving, mut busy) =
        (desk.changes(), FuturesUnordered::new(), HashSet::new());
    while let Some(underway) = desk.underway() {
        for number in due(desk, &underway, &busy) {
            busy.insert(number);
            moving.push(async move {
                if let Err(error) = steps::advance(desk, number).await {
                    tracing::error!(
                        error = &error as &dyn std::error::Error,
                        "A mission's task will be tried again"
                    );
                    tokio::time::sleep(REST).await;
                }
                number
            });
        }
        tokio::select! {
            Some(number) = moving.next() => drop(busy.remove(&number)),
            _ = changes.changed() => {}
        }
    }
    // The turns under way go on to their ends, which the next dispatcher reads from their calls.
    while desk.is_handed_on() && moving.next().await.is_some() {}
}

/// The tasks to take on now, oldest first. A subtask takes no place, since its parent may hold one
/// while it waits.
fn due(desk: &Desk, underway: &Underway, busy: &HashSet<usize>) -> Vec<usize> {
    let tasks = &underway.tasks;
    let taken = busy.iter().filter(|it| tasks[**it].parent.is_none()).count();
    let (mut room, mut waiting) = (desk.settings(|it, _| it.parallel).saturating_sub(taken), 0);
    let mut due = Vec::new();
    for task in tasks.iter().filter(|it| !it.stage.is_over() && !busy.contains(&it.number)) {
        waiting += usize::from(task.approval.is_some());
        let has_room = room > 0 && (waiting < MAX_WAITING || task.stage != Stage::Route);
        if (has_room || task.parent.is_some()) && can_move(desk, underway, task) {
            room -= usize::from(task.parent.is_none());
            due.push(task.number);
        }
    }
    due
}

fn can_move(desk: &Desk, Underway { mission, tasks }: &Underway, task: &MissionTask) -> bool {
    let is_over = |number: &usize| tasks[*number].stage.is_over();
    mission.is_moving()
        && !task.stage.is_over()
        && task.depends_on.iter().all(is_over)
        && (task.turn.is_some() || task.children.iter().all(is_over))
        && task.approval.is_none_or(|id| !desk.is_pending(id))
}
