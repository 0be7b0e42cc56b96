//! The log of who was shown which note.

use fleetbook_model::{
    access::Ability,
    board::FindingPlace,
    identity::AgentId,
    notes::{Access, AccessFilter, Operation},
    refusal::Refusal,
};

use crate::{Caller, Error, Fleet, Page, Window};

const KEPT: i64 = 1_000_000;
/// How far back a list looks for entries that its caller may see.
const MAX_SCANNED: usize = 100_000;

impl Fleet {
    /// Newest first.
    pub async fn access_list(
        &self,
        caller: &Caller,
        mut filter: AccessFilter,
        window: &Window,
    ) -> Result<Page<Access>, Error> {
        let state = self.read(caller, Ability::BoardRead)?;
        filter.doc_id = filter.doc_id.map(|id| self.note_id(&state, caller, &id)).transpose()?;
        let FindingPlace(at, row) = window.start()?.unwrap_or(FindingPlace(i64::MAX, 0));
        let mut scanned = window.limit + 1;
        loop {
            let filter = filter.clone();
            let mut found = self
                .0
                .reader
                .read(move |tx| tx.accesses(&filter, (at, row), scanned as i64))
                .await?;
            let is_last = found.len() < scanned || scanned >= MAX_SCANNED;
            let (state, now) = (self.state(), self.now());
            found.retain(|access| !state.hides(&access.doc_id, caller.actor(), now));
            if is_last || found.len() > window.limit {
                let place = |it: Access| (FindingPlace(it.timestamp.micros(), it.id), it);
                return Ok(window.page(found.into_iter().map(place), |access| access));
            }
            scanned = MAX_SCANNED.min(scanned * 8);
        }
    }

    pub(super) async fn accesses_log(
        &self,
        caller: &Caller,
        reader: Option<AgentId>,
        operation: Operation,
        notes: Vec<String>,
    ) -> Result<(), Error> {
        let agent_id = self.reader_name(caller, reader)?;
        if notes.is_empty() {
            return Ok(());
        }
        let log = self.maintain(move |draft| {
            for doc_id in notes.iter().cloned() {
                let (agent_id, timestamp) = (agent_id.clone(), draft.stamp());
                draft.tx.access_insert(&Access { id: 0, agent_id, doc_id, operation, timestamp });
            }
            draft.tx.accesses_prune(KEPT);
            Ok(())
        });
        log.await
    }

    /// A caller cannot put its reading down to an agent that it may not speak for.
    fn reader_name(&self, caller: &Caller, named: Option<AgentId>) -> Result<AgentId, Refusal> {
        let (state, actor) = (self.state(), caller.actor());
        let Some(named) = actor.agent().cloned().or(named.filter(|id| !id.is_empty())) else {
            return Ok("unknown".into());
        };
        let id = if actor.agent().is_some() { &named } else { state.successor(&named) };
        match state.roster.get(id) {
            None => id.check_length().map(|()| id.clone()),
            Some(_) if state.speak_for(actor, id, false, self.now()).is_ok() => Ok(id.clone()),
            Some(_) => Ok(actor.name().into()),
        }
    }
}
