//! A draft's changes to missions, with what follows from each.

use std::sync::Arc;

use fleetbook_model::{
    board::{EdgeType, TaskId, TaskStatus, request::TaskCreate},
    event::{BoardChange, EventKind},
    mission::{Duty, Mission, MissionNews, MissionState, MissionTask, Stage},
    refusal::Refusal,
    scrub,
};
use serde_json::json;

use super::Draft;
use crate::missions::Underway;

/// Whom the board knows as the author of missions' tasks.
const DISPATCHER: &str = "dispatcher";

impl Draft<'_, '_> {
    /// Puts a mission in the state, so that it can be changed. It stays only if it is active.
    pub fn mission_take_up(&mut self, underway: Underway) {
        self.state.missions.0.insert(underway.mission.id, underway);
    }

    pub fn mission_edit(
        &mut self,
        id: i64,
        edit: impl FnOnce(&mut Mission) -> String,
    ) -> Result<Arc<Mission>, Refusal> {
        let Underway { mission, tasks } = self.state.missions.require(id)?.clone();
        let mut mission = Arc::unwrap_or_clone(mission);
        let text = edit(&mut mission);
        mission.ended_at =
            (!mission.state.is_active()).then(|| mission.ended_at.unwrap_or(self.now));
        mission.paused.take_if(|_| !mission.state.is_active());
        self.tx.mission_put(&mission);
        self.news(&mission, None, None, &text);
        let mission = Arc::new(mission);
        match mission.state.is_active() {
            true => {
                self.state.missions.0.insert(id, Underway { mission: Arc::clone(&mission), tasks })
            }
            false => {
                self.tx.readings_delete(id);
                self.state.missions.0.remove(&id)
            }
        };
        Ok(mission)
    }

    /// Adds a task, which is the next in number. Work also goes on the board.
    pub fn mission_task_add(&mut self, id: i64, mut task: MissionTask) -> Result<(), Refusal> {
        let Underway { mission, tasks } = self.state.missions.require(id)?.clone();
        if matches!(task.duty, Duty::Work | Duty::Advice) {
            Refusal::check_limit("tasks in a mission", tasks.len(), Mission::MAX_TASKS)?;
            let before = task.depends_on.iter().map(|it| (EdgeType::Blocks, *it));
            let links = before.chain(task.parent.map(|it| (EdgeType::ParentChild, it)));
            let links: Vec<_> = links
                .filter_map(|(kind, it)| Some((kind, tasks[it].board_task.clone()?)))
                .collect();
            let request = TaskCreate {
                title: task.brief.title.clone(),
                tags: Some(vec![format!("mission-{id}")]),
                metadata: json!({ "project": mission.project }).as_object().cloned(),
                ..TaskCreate::default()
            };
            task.board_task = Some(
                self.task_add_for(Some(id), &request, &links, &DISPATCHER.into())?.task.id.clone(),
            );
        }
        self.tx.mission_task_put(id, &task);
        if let Some(underway) = self.state.missions.0.get_mut(&id) {
            underway.tasks.push_back(task.into());
        }
        Ok(())
    }

    /// `edit` returns a line for the log. A task that has ended is left as it is, and one that ends
    /// now may hold up others, or end a part of the mission.
    pub fn mission_task_edit(
        &mut self,
        id: i64,
        number: usize,
        edit: impl FnOnce(&mut MissionTask) -> String,
    ) -> Result<(), Refusal> {
        if self.state.missions.require(id)?.tasks[number].stage.is_over() {
            return Ok(());
        }
        match self.mission_task_set(id, number, edit)? {
            Stage::Blocked => self.dependants_block(id, number)?,
            stage if stage.is_over() => {}
            _ => return Ok(()),
        }
        self.mission_advance(id)
    }

    /// Changes just that task, and its place on the board.
    pub fn mission_task_set(
        &mut self,
        id: i64,
        number: usize,
        edit: impl FnOnce(&mut MissionTask) -> String,
    ) -> Result<Stage, Refusal> {
        let Underway { mission, tasks } = self.state.missions.require(id)?;
        let (mission, mut task) = (Arc::clone(mission), MissionTask::clone(&tasks[number]));
        let awaited = task.awaited();
        let (text, stage) = (edit(&mut task), task.stage);
        self.tx.mission_task_put(id, &task);
        self.news(&mission, Some(&task), task.awaited().filter(|it| Some(*it) != awaited), &text);
        task.board_task.iter().try_for_each(|it| self.board_follow(it, stage))?;
        if let Some(underway) = self.state.missions.0.get_mut(&id) {
            underway.tasks[number] = task.into();
        }
        Ok(stage)
    }

    fn dependants_block(&mut self, id: i64, first: usize) -> Result<(), Refusal> {
        let tasks = self.state.missions.require(id)?.tasks.clone();
        let (key, mut is_blocked) = (&tasks[first].key, vec![false; tasks.len()]);
        is_blocked[first] = true;
        for task in tasks.iter().skip(first + 1).filter(|it| !it.stage.is_over()) {
            if task.depends_on.iter().any(|it| is_blocked[*it]) {
                is_blocked[task.number] = true;
                let (reason, next) = (
                    format!("it depends on `{key}`, which is blocked"),
                    format!("see to `{key}`, then resume the mission"),
                );
                self.mission_task_set(id, task.number, |it| it.block(&reason, &next))?;
            }
        }
        Ok(())
    }

    fn mission_advance(&mut self, id: i64) -> Result<(), Refusal> {
        let Underway { mission, tasks } = self.state.missions.require(id)?.clone();
        if !tasks.iter().rev().all(|it| it.stage.is_over()) {
            return Ok(());
        }
        let state = mission.state_after(tasks.iter().map(|it| &**it));
        if state == MissionState::Review {
            for (number, duty) in
                (tasks.len()..).zip([Duty::Evaluate, Duty::Remember, Duty::Summarise])
            {
                let after = Vec::from_iter((duty != Duty::Evaluate).then(|| number - 1));
                self.mission_task_add(id, MissionTask::of_duty(number, duty, after))?;
            }
        }
        self.mission_enter(id, state).map(drop)
    }

    pub fn mission_enter(&mut self, id: i64, state: MissionState) -> Result<Arc<Mission>, Refusal> {
        self.mission_edit(id, |mission| {
            mission.state = state;
            format!("is {}", state.told())
        })
    }

    fn board_follow(&mut self, id: &TaskId, stage: Stage) -> Result<(), Refusal> {
        let (status, kind) = match stage {
            Stage::Done => (TaskStatus::Completed, EventKind::TaskCompleted),
            Stage::Cancelled => (TaskStatus::Cancelled, EventKind::TaskCancelled),
            _ => return Ok(()),
        };
        let by = DISPATCHER.into();
        let closed = self.state.board.require(id)?.closed(&by, status, None, self.now)?;
        self.task_put(kind, closed, BoardChange::by(&by));
        Ok(())
    }

    fn news(
        &mut self,
        mission: &Mission,
        task: Option<&MissionTask>,
        approval: Option<i64>,
        text: &str,
    ) {
        let news = MissionNews {
            number: self.state.cursor.number + 1,
            at: self.now,
            mission: mission.id,
            state: mission.state,
            is_paused: mission.paused.is_some(),
            task: task.map(|it| it.key.clone()),
            stage: task.map(|it| it.stage),
            approval,
            text: scrub::own_keys(text).into_owned(),
        };
        self.tx.news_insert(&news);
        self.record(EventKind::MissionChanged, mission.id.to_string(), |it| {
            it.mission = Some(news.into())
        });
    }
}
