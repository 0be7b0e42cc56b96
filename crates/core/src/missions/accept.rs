//! Applies a validated mission's diff to its project.

use fleetbook_model::{
    access::Ability,
    journal::Facts,
    mission::{Mission, MissionRefusal, MissionState, MissionView},
    refusal::Refusal,
};
use fleetbook_outbound::project::Tree;
use fleetbook_store::StoreError;

use super::control::facts;
use crate::{Caller, Error, Fleet, draft::Draft, state::State};

impl Fleet {
    /// Applies a validated mission's diff to the project's working tree, and commits nothing.
    pub async fn mission_accept(
        &self,
        caller: &Caller,
        id: i64,
        digest: String,
    ) -> Result<MissionView, Error> {
        caller.actor().require(Ability::Administer)?;
        let (fleet, caller) = (self.clone(), caller.anew());
        // Apart from the request, so that git is not stopped halfway.
        let accept = tokio::spawn(async move {
            let _turn = fleet.0.dispatchers.applying.lock().await;
            let (view, diff) =
                (fleet.mission_get(&caller, id).await?, fleet.mission_diff(&caller, id).await?);
            match view.mission.state {
                MissionState::Applied if diff.digest == digest => return Ok(view),
                MissionState::Validated if diff.digest == digest => {}
                MissionState::Validated => {
                    return Err(Refusal::from(MissionRefusal::DiffChanged).into());
                }
                state => return Err(Refusal::from(MissionRefusal::Is(state)).into()),
            }
            let tree = fleet.tree_open(&view.mission.project).await?;
            let record = fleet.write(&caller, Ability::Administer, move |draft| {
                draft.state().check_unapplied(id)?;
                let state = draft.tx.mission(id)?.map_or(MissionState::Cancelled, |it| it.state);
                if state != MissionState::Validated {
                    return Err(Refusal::from(MissionRefusal::Is(state)).into());
                }
                draft.own_edit(|own| own.applying = Some(id));
                Ok(draft.journal(
                    "mission.accepted",
                    Facts { detail: Some(digest.clone()), ..facts(id) },
                ))
            });
            record.await?;
            let applied = fleet.mission_apply(&caller, id, tree).await;
            let end = fleet.maintain(|draft| {
                draft.own_edit(|own| own.applying = None);
                Ok(())
            });
            end.await.and(applied)
        });
        accept.await.map_err(|_| StoreError::Panicked)?
    }

    async fn mission_apply(
        &self,
        caller: &Caller,
        id: i64,
        tree: Tree,
    ) -> Result<MissionView, Error> {
        let applied = tree.apply(self.mission_changes(id).await?).await;
        applied.map_err(|why| Refusal::from(MissionRefusal::DoesNotApply(why)))?;
        let enter = move |draft: &mut Draft, _: &Mission| {
            Ok(draft.mission_enter(id, MissionState::Applied)?)
        };
        self.mission_steer(caller, id, "mission.applied", enter).await
    }
}

impl State {
    /// Refuses a mission whose diff another replica is applying. Within this one, a lock sees to that.
    pub(super) fn check_unapplied(&self, mission: i64) -> Result<(), Refusal> {
        match self.cluster.peers_of(self.own).any(|peer| peer.applying == Some(mission)) {
            true => Err(MissionRefusal::Is(MissionState::Applied).into()),
            false => Ok(()),
        }
    }
}
