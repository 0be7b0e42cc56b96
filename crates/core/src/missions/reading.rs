//! Reading missions. An agent sees those that it started.

use std::{sync::Arc, time::Duration};

use fleetbook_model::{
    access::{Ability, Actor},
    gate::Chart,
    mission::{self, Mission, MissionDiff, MissionNews, MissionRefusal, MissionTask, MissionView},
    refusal::Refusal,
    text::TextId,
};
use fleetbook_store::{Tx, tables::Layer};

use crate::{Caller, Error, Fleet, Page, Window, state::State};

impl Fleet {
    pub fn project_list(&self, caller: &Caller) -> Result<Vec<String>, Refusal> {
        Ok(self
            .read(caller, Ability::FleetRead)?
            .settings()
            .missions
            .projects
            .keys()
            .cloned()
            .collect())
    }

    /// Newest first.
    pub async fn mission_list(
        &self,
        caller: &Caller,
        window: &Window,
    ) -> Result<Page<MissionView>, Error> {
        let state = self.read(caller, Ability::CallRead)?;
        let read = |tx: &mut Tx, before, count| tx.missions_before(before, count);
        let show = |it: Mission| {
            state.shows_mission(caller.actor(), &it).then(|| state.mission_view(it.into()))
        };
        self.scan_back(window, read, |it| it.id, show).await
    }

    pub async fn mission_get(&self, caller: &Caller, id: i64) -> Result<MissionView, Error> {
        let mission = self.mission_shown(caller, id).await?;
        self.calls_flush().await?;
        Ok(self.state().mission_view(mission.into()))
    }

    async fn mission_shown(&self, caller: &Caller, id: i64) -> Result<Mission, Error> {
        let state = self.read(caller, Ability::CallRead)?;
        let found = self.0.reader.read(move |tx| tx.mission(id)).await?;
        let shown = found.filter(|it| state.shows_mission(caller.actor(), it));
        Ok(shown.ok_or(Refusal::from(MissionRefusal::NotFound(id)))?)
    }

    pub async fn mission_task_list(
        &self,
        caller: &Caller,
        id: i64,
        window: &Window,
    ) -> Result<Page<MissionTask>, Error> {
        self.mission_shown(caller, id).await?;
        let (first, limit) = (window.start()?.map_or(0, |it: u32| it as usize), window.limit + 1);
        let tasks = self.0.reader.read(move |tx| tx.mission_tasks(id, first, limit)).await?;
        Ok(window.page(tasks.into_iter().map(|it| (it.number + 1, it)), |it| it))
    }

    /// The lines past the one numbered `after`. With none yet, it waits up to `patience` while the
    /// mission is under way.
    pub async fn mission_log(
        &self,
        caller: &Caller,
        id: i64,
        after: i64,
        limit: usize,
        patience: Duration,
    ) -> Result<Page<MissionNews>, Error> {
        let (deadline, mut changes) =
            (tokio::time::Instant::now() + patience, self.0.shared.mission_bell.subscribe());
        loop {
            let is_active = self.mission_shown(caller, id).await?.state.is_active();
            let lines = self.0.reader.read(move |tx| tx.news_after(id, after, limit + 1)).await?;
            if !lines.is_empty()
                || !is_active
                || tokio::time::timeout_at(deadline, changes.changed()).await.is_err()
            {
                return Ok(Window { cursor: None, limit }
                    .page(lines.into_iter().map(|it| (it.number, it)), |it| it));
            }
        }
    }

    /// The mission once it has ended or been paused, or else after `patience`.
    pub async fn mission_wait(
        &self,
        caller: &Caller,
        id: i64,
        patience: Duration,
    ) -> Result<MissionView, Error> {
        self.mission_shown(caller, id).await?;
        let mut changes = self.0.shared.mission_bell.subscribe();
        let is_still =
            |_: &()| self.state().missions.0.get(&id).is_none_or(|it| !it.mission.is_moving());
        let _ = tokio::time::timeout(patience, changes.wait_for(is_still)).await;
        self.mission_get(caller, id).await
    }

    /// Of the tasks that are done.
    pub async fn mission_diff(&self, caller: &Caller, id: i64) -> Result<MissionDiff, Error> {
        self.mission_shown(caller, id).await?;
        let changes = self.mission_changes(id).await?;
        let files = changes.iter().map(|it| it.path.clone()).collect();
        let diff = super::files::patch(changes).await?;
        Ok(MissionDiff { digest: TextId::of(&diff).to_string(), diff, files })
    }

    pub async fn mission_report(&self, caller: &Caller, id: i64) -> Result<String, Error> {
        let view = self.mission_get(caller, id).await?;
        let read = self.0.reader.read(move |tx| {
            Ok((
                tx.mission_tasks(id, 0, i32::MAX as usize)?,
                tx.change_outlines(Layer { mission: id, task: None })?.len(),
            ))
        });
        let (tasks, files) = read.await?;
        Ok(mission::report(&view, &tasks, files))
    }
}

impl State {
    pub(super) fn shows_mission(&self, actor: Actor, mission: &Mission) -> bool {
        let own = actor.agent().and_then(|id| self.agent(id));
        actor.may(Ability::FleetRead) || own.is_some_and(|it| Some(it.uuid) == mission.by_agent)
    }

    pub(super) fn mission_view(&self, mission: Arc<Mission>) -> MissionView {
        let [spent, reserved] = self.calls.ledger.totals(&Mission::account(mission.id));
        MissionView { mission: Arc::unwrap_or_clone(mission), spent, reserved }
    }
}
