//! Memory: anyone in a mission proposes, and only the memory keeper writes.

use fleetbook_model::{
    access::Ability,
    identity::AgentId,
    journal::Facts,
    mission::{MemoryEntry, MissionRefusal, Proposal, Seat},
    refusal::Refusal,
};

use crate::{Caller, Error, Fleet, Page, Window, draft::Draft};

impl Fleet {
    /// Newest first.
    pub async fn memory_list(
        &self,
        caller: &Caller,
        scope: String,
        window: &Window,
    ) -> Result<Page<MemoryEntry>, Error> {
        self.read(caller, Ability::FleetRead)?;
        if scope.is_empty() {
            return Err(Refusal::invalid("scope", "is required").into());
        }
        let (before, limit) = (window.start()?.unwrap_or(i64::MAX), window.limit + 1);
        let found = self.0.reader.read(move |tx| tx.memories_before(&scope, before, limit)).await?;
        Ok(window.page(found.into_iter().map(|it| (it.number, it)), |it| it))
    }

    /// It takes the keeper's own key. A grant will not do, since whoever called it could steer that.
    pub async fn memory_write(
        &self,
        caller: &Caller,
        scope: String,
        text: String,
    ) -> Result<MemoryEntry, Error> {
        let write = self.write(caller, Ability::Mail, move |draft| {
            let own = draft.actor().agent().filter(|_| draft.under().is_none());
            let own = own.ok_or(Refusal::from(MissionRefusal::NotKeeper))?;
            draft.state().check_running(own)?;
            Ok(draft.memory_put(own, &scope, &text, None)?)
        });
        let written = write.await;
        if let Err(Error::Refused(refusal @ Refusal::Mission(_))) = &written {
            self.refusal_record(caller, "memory.refused", &refusal.to_string(), Facts::default())
                .await?;
        }
        written
    }

    pub async fn memory_delete(&self, caller: &Caller, number: i64) -> Result<MemoryEntry, Error> {
        let delete = self.write(caller, Ability::Administer, move |draft| {
            let entry = draft
                .tx
                .memory_take(number)?
                .ok_or(Refusal::from(MissionRefusal::MemoryNotFound))?;
            draft.journal(
                "memory.deleted",
                Facts { subject: Some(number.to_string()), ..Facts::default() },
            );
            Ok(entry)
        });
        delete.await
    }
}

impl Draft<'_, '_> {
    fn memory_put(
        &mut self,
        by: &AgentId,
        scope: &str,
        text: &str,
        mission: Option<i64>,
    ) -> Result<MemoryEntry, Refusal> {
        if !self.state().can_fill(by, Seat::MemoryKeeper) {
            return Err(MissionRefusal::NotKeeper.into());
        }
        let (scope, text) = (scope.to_owned(), text.to_owned());
        let facts = Facts {
            agent: Some(by.clone()),
            subject: Some(scope.clone()),
            excerpt: Some(text.clone()),
            ..Facts::default()
        };
        let entry = MemoryEntry {
            number: self.journal("memory.written", facts),
            scope,
            text,
            by: by.clone(),
            mission,
            at: self.now,
        };
        self.tx.memory_insert(&entry);
        Ok(entry)
    }

    /// One that has been proposed already is not added again.
    pub(super) fn memory_propose(
        &mut self,
        id: i64,
        by: &AgentId,
        text: &str,
    ) -> Result<(), Refusal> {
        let proposals = &self.state().missions.require(id)?.mission.proposals;
        Refusal::check_limit("proposals in a mission", proposals.len(), Proposal::MAX_COUNT)?;
        if !proposals.iter().any(|it| it.text == text) {
            self.mission_edit(id, |mission| {
                mission.proposals.push(Proposal {
                    text: text.to_owned(),
                    by: by.clone(),
                    is_kept: None,
                });
                format!("`{by}` proposes to remember something")
            })?;
        }
        Ok(())
    }

    /// Writes the proposals at the places `kept`, as the `keeper` that chose them.
    pub(super) fn memory_keep(
        &mut self,
        id: i64,
        keeper: &AgentId,
        kept: &[usize],
    ) -> Result<(), Refusal> {
        let mission = self.state().missions.require(id)?.mission.clone();
        if let Some(place) = kept.iter().find(|it| **it >= mission.proposals.len()) {
            return Err(Refusal::invalid("keep", format!("has {place}, which is no proposal")));
        }
        for (_, proposal) in
            mission.proposals.iter().enumerate().filter(|(place, _)| kept.contains(place))
        {
            self.memory_put(keeper, &mission.memory_scope, &proposal.text, Some(id))?;
        }
        let decide = |mission: &mut fleetbook_model::mission::Mission| {
            mission
                .proposals
                .iter_mut()
                .enumerate()
                .for_each(|(place, it)| it.is_kept = Some(kept.contains(&place)));
            format!("`{keeper}` has decided what to remember")
        };
        self.mission_edit(id, decide).map(drop)
    }
}
