//! Listing the library's agents, and moving them on and off the roster.

use std::sync::Arc;

use fleetbook_model::{
    access::Ability,
    card::HeldCard,
    identity::AgentId,
    library::{LibraryAgent, LibraryDetail},
    refusal::Refusal,
};

use super::page;
use crate::{Caller, Error, Fleet, Page, draft::Draft, state::State};

impl Fleet {
    pub fn library_list(
        &self,
        caller: &Caller,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Page<LibraryAgent>, Refusal> {
        let state = self.read(caller, Ability::RosterRead)?;
        let show = |held: &HeldCard| {
            let is_seen = caller.actor().covers(held.card.team.as_deref());
            is_seen.then(|| LibraryAgent::new(held, state.is_active(&held.card.id)))
        };
        Ok(page(&state.library.agents, after, limit, show))
    }

    pub async fn library_get(&self, caller: &Caller, id: &AgentId) -> Result<LibraryDetail, Error> {
        let state = self.read(caller, Ability::RosterRead)?;
        let held = state.library_card(id)?;
        if !caller.actor().covers(held.card.team.as_deref()) {
            return Err(Refusal::NotInLibrary(id.clone()).into());
        }
        let card = self.card_view(held, caller.actor().may(Ability::Oversee)).await?;
        Ok(LibraryDetail { summary: LibraryAgent::new(held, state.is_active(id)), card })
    }

    /// Puts a library agent on the roster. Its card goes on following its file.
    pub async fn library_activate(
        &self,
        caller: &Caller,
        id: AgentId,
    ) -> Result<LibraryAgent, Error> {
        self.write(caller, Ability::Administer, move |draft| Ok(draft.activation_set(&id, true)?))
            .await
    }

    /// Sends an agent back to the library. It keeps its history.
    pub async fn library_deactivate(
        &self,
        caller: &Caller,
        id: AgentId,
    ) -> Result<LibraryAgent, Error> {
        self.write(caller, Ability::Administer, move |draft| Ok(draft.activation_set(&id, false)?))
            .await
    }
}

impl State {
    pub fn library_card(&self, id: &AgentId) -> Result<&Arc<HeldCard>, Refusal> {
        self.library.agents.get(id).ok_or_else(|| Refusal::NotInLibrary(id.clone()))
    }

    /// Whether the roster holds the library's card for `id`.
    pub fn is_active(&self, id: &AgentId) -> bool {
        self.roster
            .get(id)
            .and_then(|entry| entry.agent.declared_card())
            .is_some_and(HeldCard::is_library)
    }
}

impl Draft<'_, '_> {
    pub fn activation_set(
        &mut self,
        id: &AgentId,
        is_active: bool,
    ) -> Result<LibraryAgent, Refusal> {
        let card = HeldCard::clone(self.state().library_card(id)?);
        if self.state().is_active(id) != is_active {
            self.card_declare(id, is_active.then_some(card))?;
        }
        Ok(LibraryAgent::new(self.state().library_card(id)?, is_active))
    }
}
