//! A task's view of the project: its own changes, over those of the tasks that are done, over the tree.

use std::collections::BTreeSet;

use fleetbook_model::{
    journal::Facts,
    mission::{self, Change, Mission, MissionRefusal, MissionTask, ProjectPath, Stage},
    refusal::Refusal,
};
use fleetbook_outbound::project;
use fleetbook_store::{
    StoreError,
    tables::{ChangeOutline, Layer},
};

use super::control::facts;
use crate::{Error, Fleet, draft::Draft};

/// The task's own, and the mission's.
fn layers(mission: i64, task: usize) -> [Layer; 2] {
    [Some(task), None].map(|task| Layer { mission, task })
}

pub(super) fn unusable(path: &ProjectPath, why: impl Into<String>) -> Error {
    Refusal::from(MissionRefusal::File(path.clone(), why.into())).into()
}

pub(super) async fn patch(changes: Vec<Change>) -> Result<String, StoreError> {
    if changes.is_empty() {
        return Ok(String::new());
    }
    tokio::task::spawn_blocking(move || mission::patch(&changes))
        .await
        .map_err(|_| StoreError::Panicked)
}

fn check_within(sandbox: &ProjectPath, path: &ProjectPath) -> Result<(), Refusal> {
    match sandbox.holds(path) {
        true => Ok(()),
        false => Err(MissionRefusal::OutsideSandbox(path.clone(), sandbox.clone()).into()),
    }
}

impl Fleet {
    /// What `task` has made of the file at `path`, which may be no change at all.
    pub(super) async fn file(
        &self,
        mission: &Mission,
        task: usize,
        sandbox: &ProjectPath,
        path: &ProjectPath,
    ) -> Result<Change, Error> {
        check_within(sandbox, path)?;
        let ([own, all], wanted) = (layers(mission.id, task), path.clone());
        let found =
            self.0.reader.read(move |tx| Ok((tx.change(own, &wanted)?, tx.change(all, &wanted)?)));
        let before = match found.await? {
            (Some(own), _) => return Ok(own),
            (_, Some(done)) => done.after,
            _ => self
                .tree(mission)
                .await?
                .read(sandbox, path)
                .await
                .map_err(|why| unusable(path, why))?,
        };
        Ok(Change { path: path.clone(), after: before.clone(), before })
    }

    pub(super) async fn file_list(
        &self,
        mission: &Mission,
        task: usize,
        sandbox: &ProjectPath,
        folder: &ProjectPath,
    ) -> Result<BTreeSet<ProjectPath>, Error> {
        check_within(sandbox, folder)?;
        let [own, all] = layers(mission.id, task);
        let changed = self
            .0
            .reader
            .read(move |tx| Ok([tx.change_outlines(all)?, tx.change_outlines(own)?]))
            .await?;
        let mut paths: BTreeSet<_> = self.tree(mission).await?.below(folder).cloned().collect();
        for ChangeOutline { path, is_deleted, .. } in
            changed.into_iter().flatten().filter(|it| folder.holds(&it.path))
        {
            _ = if is_deleted { paths.remove(&path) } else { paths.insert(path) };
        }
        Ok(paths)
    }

    /// What an agent's `diff` makes of the files, each with what it held.
    pub(super) async fn diff_changes(
        &self,
        mission: &Mission,
        task: &MissionTask,
        diff: &str,
    ) -> Result<Vec<(Change, Option<String>)>, Error> {
        let unfit = |why| Refusal::from(MissionRefusal::DoesNotApply(why));
        let (mut changes, mut size) = (Vec::new(), 0);
        for path in project::touched(diff).await.map_err(unfit)? {
            changes.push(self.file(mission, task.number, &task.brief.sandbox, &path).await?);
            size += changes.last().map_or(0, Change::size);
            check_room(changes.len(), size)?;
        }
        let held: Vec<_> = changes.iter().map(|it| it.after.clone()).collect();
        Ok(project::apply_to(diff, changes).await.map_err(unfit)?.into_iter().zip(held).collect())
    }

    pub(super) async fn mission_changes(&self, mission: i64) -> Result<Vec<Change>, Error> {
        Ok(self.0.reader.read(move |tx| tx.changes(Layer { mission, task: None })).await?)
    }

    /// A task's own changes, and what they come to against the project's tree.
    pub(super) async fn task_changes(
        &self,
        mission: i64,
        task: usize,
    ) -> Result<[Vec<Change>; 2], Error> {
        let [own, all] = layers(mission, task);
        let read = self.0.reader.read(move |tx| {
            let changes = tx.changes(own)?;
            let whole = changes.iter().map(|it| Ok(over(tx.change(all, &it.path)?, it)));
            Ok([changes.clone(), whole.collect::<Result<_, StoreError>>()?])
        });
        Ok(read.await?)
    }
}

fn over(earlier: Option<Change>, change: &Change) -> Change {
    Change {
        before: earlier.map_or_else(|| change.before.clone(), |it| it.before),
        ..change.clone()
    }
}

fn check_room(files: usize, bytes: usize) -> Result<(), Refusal> {
    match (files > MissionTask::MAX_FILES, bytes > Change::MAX_TASK_MIB << 20) {
        (true, _) => Err(Refusal::LimitReached {
            what: "changed files in a task",
            limit: MissionTask::MAX_FILES,
        }),
        (_, true) => Err(Refusal::LimitReached {
            what: "MiB of changed files in a task",
            limit: Change::MAX_TASK_MIB,
        }),
        _ => Ok(()),
    }
}

/// The one of `others` that would be a folder of `path`, or in it. Git's own check misses that.
fn clash<'a>(others: &'a [ChangeOutline], path: &ProjectPath) -> Option<&'a ProjectPath> {
    let mut others = others.iter().filter(|it| !it.is_deleted).map(|it| &it.path);
    others.find(|other| *other != path && (other.holds(path) || path.holds(other)))
}

impl Draft<'_, '_> {
    /// Each change comes with what its file held when it was read.
    pub(super) fn changes_put(
        &mut self,
        id: i64,
        task: usize,
        changes: &[(Change, Option<String>)],
    ) -> Result<(), Error> {
        let [own, all] = layers(id, task);
        let (mut outlines, done) = (self.tx.change_outlines(own)?, self.tx.change_outlines(all)?);
        for (change @ Change { path, after, .. }, held) in changes {
            if self.tx.change(own, path)?.is_some_and(|it| it.after != *held) {
                return Err(unusable(path, "has just been changed by another call; read it again"));
            } else if let Some(other) = clash(&outlines, path).or(clash(&done, path)) {
                return Err(unusable(path, format!("cannot be a file beside `{other}`")));
            } else if after
                .as_ref()
                .is_some_and(|it| it.len() > Change::MAX_BYTES || it.contains('\0'))
            {
                return Err(unusable(path, "must be text of at most 1 MiB"));
            }
            outlines.retain(|it| it.path != *path);
            outlines.push(ChangeOutline {
                path: path.clone(),
                size: change.size(),
                is_deleted: after.is_none(),
            });
            self.tx.change_put(own, change);
            let (agent, call) = (self.actor().agent().cloned(), self.under().map(|it| it.id));
            self.journal(
                "mission.wrote",
                Facts { agent, call, detail: Some(path.to_string()), ..facts(id) },
            );
        }
        Ok(check_room(outlines.len(), outlines.iter().map(|it| it.size).sum())?)
    }

    /// Drops what a task has changed, so that it begins from the files as they now are.
    pub(super) fn changes_drop(
        &mut self,
        id: i64,
        task: usize,
        say: impl FnOnce(&mut MissionTask) -> String,
    ) -> Result<(), Refusal> {
        self.tx.changes_delete(layers(id, task)[0]);
        self.mission_task_edit(id, task, |task| {
            (task.files, task.since) = (Vec::new(), None);
            say(task)
        })
    }

    /// Ends a task that every reviewer has passed, and gives its changes to those after it. If another
    /// has changed one of its files since it began, it is done again, so that neither's work is lost.
    pub(super) fn task_integrate(&mut self, id: i64, number: usize) -> Result<(), Error> {
        let (underway, [own, all]) =
            (self.state().missions.require(id)?.clone(), layers(id, number));
        let tasks = &underway.tasks;
        let (task, changes) = (&tasks[number], self.tx.changes(own)?);
        let done = if changes.is_empty() { Vec::new() } else { self.tx.change_outlines(all)? };
        let is_rival = |it: &MissionTask| {
            it.stage == Stage::Done
                && it.since > task.since
                && !underway.lineage(it.number).any(|it| it.number == number)
        };
        let taken: BTreeSet<_> = tasks
            .iter()
            .take_while(|_| !changes.is_empty())
            .filter(|it| is_rival(it))
            .flat_map(|it| &it.files)
            .collect();
        let mut whole = Vec::new();
        for change @ Change { path, before, .. } in &changes {
            let earlier = self.tx.change(all, path)?;
            if taken.contains(path)
                || earlier.as_ref().is_some_and(|it| it.after != *before)
                || clash(&done, path).is_some()
            {
                let why = format!(
                    "another task has changed `{path}` meanwhile, so its own changes have been dropped"
                );
                return Ok(self.changes_drop(id, number, |it| it.redo(&why))?);
            }
            whole.push(over(earlier, change));
        }
        let others = done.iter().filter(|it| !task.files.contains(&it.path)).map(|it| it.size);
        if others.chain(whole.iter().map(Change::size)).sum::<usize>()
            > Change::MAX_MISSION_MIB << 20
        {
            let why = format!(
                "the mission's changed files would pass the limit of {} MiB",
                Change::MAX_MISSION_MIB
            );
            return Ok(self.mission_task_edit(id, number, |it| {
                it.block(&why, "split the objective into several missions")
            })?);
        }
        if !changes.is_empty() {
            whole.iter().for_each(|change| self.tx.change_put(all, change));
        }
        let below = tasks.iter().skip(number + 1).take_while(|_| !task.children.is_empty());
        for left in below.filter(|it| {
            it.stage == Stage::Blocked && underway.lineage(it.number).any(|it| it.number == number)
        }) {
            self.mission_task_set(id, left.number, |it| {
                it.enter(Stage::Cancelled, "has been done without".into())
            })?;
        }
        let since = Some(self.state().cursor.number);
        Ok(self.mission_task_edit(id, number, |task| {
            task.since = since;
            task.enter(Stage::Done, "is done".to_owned())
        })?)
    }
}
