//! Creating, changing and closing tasks.

use std::{collections::HashSet, sync::Arc};

use fleetbook_model::{
    board::{
        EdgeType, Entry, FindingPost, Link, Task, TaskId, TaskStatus, TaskView,
        request::{TaskCancel, TaskComplete, TaskCreate, TaskSpawn, TaskUpdate},
    },
    event::{BoardChange, EventKind},
    identity::AgentId,
    refusal::Refusal,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Worker, fresh_id};
use crate::{Error, Fleet, draft::Draft};

/// A task after a change, and the others that the change freed or held up.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct TaskChanged {
    pub task: TaskView,
    pub unblocked: Vec<TaskId>,
    pub reblocked: Vec<TaskId>,
}

impl Fleet {
    pub async fn task_create(
        &self,
        worker: &Worker,
        request: TaskCreate,
    ) -> Result<TaskView, Error> {
        let board = &self.state().board;
        let parent =
            request.parent_task_id.iter().map(|id| (EdgeType::ParentChild, "parent_task_id", id));
        let before =
            request.depends_on.iter().flatten().map(|id| (EdgeType::Blocks, "depends_on", id));
        let links =
            before.chain(parent).map(|(kind, field, id)| Ok((kind, board.resolve(field, id)?)));
        let (mut links, mut seen) = (links.collect::<Result<Vec<_>, Refusal>>()?, HashSet::new());
        links.retain(|link| seen.insert(link.clone()));
        self.work(worker, move |draft, by| Ok(draft.task_add(&request, &links, by)?)).await
    }

    /// Creates a task that follows from `source`, and takes after it.
    pub async fn task_spawn(
        &self,
        worker: &Worker,
        source: &str,
        request: TaskSpawn,
    ) -> Result<TaskView, Error> {
        let source = self.state().board.resolve("source_task_id", source)?;
        let kind = request.relation()?;
        let spawn = self.work(worker, move |draft, by| {
            let offspring = draft.state().board.require(&source)?.task.offspring(&request);
            Ok(draft.task_add(&offspring, &[(kind, source.clone())], by)?)
        });
        spawn.await
    }

    pub async fn task_update(
        &self,
        worker: &Worker,
        id: &str,
        update: TaskUpdate,
    ) -> Result<TaskChanged, Error> {
        let change = self.task_change(worker, id, move |draft, by, entry| {
            Ok((
                EventKind::TaskUpdated,
                entry.updated(by, &update, draft.now)?,
                BoardChange::by(by),
            ))
        });
        change.await
    }

    pub async fn task_complete(
        &self,
        worker: &Worker,
        id: &str,
        completion: TaskComplete,
    ) -> Result<TaskChanged, Error> {
        let change = self.task_change(worker, id, move |draft, by, entry| {
            let entry =
                entry.closed(by, TaskStatus::Completed, completion.outcome.clone(), draft.now)?;
            Ok((
                EventKind::TaskCompleted,
                entry,
                BoardChange { completion: Some(completion.clone()), ..BoardChange::by(by) },
            ))
        });
        change.await
    }

    pub async fn task_cancel(
        &self,
        worker: &Worker,
        id: &str,
        TaskCancel { reason }: TaskCancel,
    ) -> Result<TaskChanged, Error> {
        let change = self.task_change(worker, id, move |draft, by, entry| {
            let entry = entry.closed(by, TaskStatus::Cancelled, reason.clone(), draft.now)?;
            Ok((
                EventKind::TaskCancelled,
                entry,
                BoardChange { reason: reason.clone(), ..BoardChange::by(by) },
            ))
        });
        change.await
    }

    pub async fn task_reopen(&self, worker: &Worker, id: &str) -> Result<TaskChanged, Error> {
        let change = self.task_change(worker, id, |draft, by, entry| {
            let (task, summary) = entry.task.reopened(draft.now)?;
            let finding =
                draft.finding_add(&task.id, FindingPost { summary, ..FindingPost::default() }, by);
            let change = BoardChange {
                prior_status: Some(entry.task.status),
                prior_outcome: entry.task.outcome.clone(),
                finding_id: Some(finding.id),
                ..BoardChange::by(by)
            };
            Ok((EventKind::TaskReopened, Entry { task: Arc::new(task), ..entry }, change))
        });
        change.await
    }

    async fn task_change(
        &self,
        worker: &Worker,
        id: &str,
        change: impl Fn(&mut Draft, &AgentId, Entry) -> Result<(EventKind, Entry, BoardChange), Refusal>
        + Send
        + 'static,
    ) -> Result<TaskChanged, Error> {
        let id = self.state().board.resolve("task_id", id)?;
        let work = self.work(worker, move |draft, by| {
            let old = draft.state().board.require(&id)?.clone();
            old.task.check_free()?;
            let was_completed = old.task.status == TaskStatus::Completed;
            let (kind, entry, change) = change(draft, by, old)?;
            draft.task_put(kind, entry.clone(), change);
            let (board, now) = (&draft.state().board, draft.now);
            let (mut unblocked, mut reblocked) = (Vec::new(), Vec::new());
            match (was_completed, entry.task.status == TaskStatus::Completed) {
                (false, true) => unblocked = board.ready_after(entry.number, now),
                (true, false) => reblocked = board.blocked_only_by(entry.number, now),
                _ => {}
            }
            Ok(TaskChanged { task: board.view(&entry, now), unblocked, reblocked })
        });
        work.await
    }
}

impl Draft<'_, '_> {
    fn task_add(
        &mut self,
        request: &TaskCreate,
        links: &[(EdgeType, TaskId)],
        by: &AgentId,
    ) -> Result<TaskView, Refusal> {
        self.task_add_for(None, request, links, by)
    }

    pub fn task_add_for(
        &mut self,
        mission: Option<i64>,
        request: &TaskCreate,
        links: &[(EdgeType, TaskId)],
        by: &AgentId,
    ) -> Result<TaskView, Refusal> {
        let (board, at) = (&self.state().board, self.stamp());
        let mut entry = board
            .admit(Task { mission, ..Task::new(request, fresh_id().as_str().into(), by, at)? })?;
        for (kind, from) in links {
            entry = board.linked(&entry, Link::new(board.require(from)?, *kind, by, at))?;
        }
        let (view, title) = (board.view(&entry, self.now), Some(request.title.clone()));
        self.task_put(EventKind::TaskCreated, entry, BoardChange { title, ..BoardChange::by(by) });
        Ok(view)
    }
}
