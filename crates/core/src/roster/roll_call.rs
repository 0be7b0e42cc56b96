//! Before an agent lapses, every replica is asked whether it has heard of it.

use std::collections::BTreeSet;

use fleetbook_model::{cluster::RollCall, identity::AgentNumber};

use super::Entry;
use crate::{Error, Fleet, draft::Draft, mirror::Item};

impl Fleet {
    /// Does nothing while one is under way.
    pub(super) async fn roll_call_open(&self, suspects: Vec<AgentNumber>) -> Result<(), Error> {
        if suspects.is_empty() || self.state().cluster.roll_call.is_some() {
            return Ok(());
        }
        let open = self.maintain(move |draft| {
            if draft.state().term().is_some() && draft.state().cluster.roll_call.is_none() {
                let suspects = suspects.iter().copied().collect();
                draft.cluster_mut().roll_call =
                    Some(RollCall { suspects, answered: BTreeSet::new() });
                draft.roll_call_answer();
            }
            Ok(())
        });
        open.await
    }

    pub(crate) async fn roll_call_answer(&self) -> Result<(), Error> {
        let state = self.state();
        if state.cluster.roll_call.as_ref().is_some_and(|it| !it.answered.contains(&state.own)) {
            let answer = self.maintain(|draft| {
                draft.roll_call_answer();
                Ok(())
            });
            answer.await?;
        }
        Ok(())
    }

    /// Once all have answered, lapses those that nobody has heard of.
    pub(crate) async fn roll_call_close(&self) -> Result<(), Error> {
        let Some(ended) = self.state().cluster.roll_call_ended().cloned() else { return Ok(()) };
        self.lapse_each(ended.suspects.into_iter().collect()).await?;
        let close = self.maintain(|draft| {
            draft.cluster_mut().roll_call = None;
            Ok(())
        });
        close.await
    }
}

impl Draft<'_, '_> {
    fn roll_call_answer(&mut self) {
        let (state, shared) = (self.state().clone(), self.shared);
        let Some(RollCall { suspects, answered }) = &mut self.cluster_mut().roll_call else {
            return;
        };
        let is_silent =
            |it: &Entry| !it.pulse.vouch(&shared.clocks, shared.timeout_of(&state, &it.agent));
        suspects.retain(|number| state.roster.at(*number).is_some_and(is_silent));
        answered.insert(state.own);
    }

    /// Tells the other replicas of a sign of life that the writer has given to the agent's pulse.
    pub fn beat_share(&mut self, agent: AgentNumber) {
        self.share(Item::Beat(agent));
        self.suspect_clear(agent);
    }

    pub fn suspect_clear(&mut self, agent: AgentNumber) {
        if self.state().cluster.roll_call.as_ref().is_some_and(|it| it.suspects.contains(&agent)) {
            self.cluster_mut().roll_call.iter_mut().for_each(|it| _ = it.suspects.remove(&agent));
        }
    }
}
