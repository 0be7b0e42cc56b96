//! The parts of a card that are loaded only on request: its instructions and its avatar.

use std::sync::Arc;

use fleetbook_model::{
    access::Ability,
    agent::Agent,
    avatar::Emblem,
    card::HeldCard,
    identity::AgentId,
    refusal::Refusal,
    text::TextId,
    view::{AgentDetail, CardView},
};

use crate::{Caller, Error, Fleet};

pub enum Avatar {
    /// An SVG image with nothing active in it.
    Own(String),
    Default(Emblem),
}

impl Fleet {
    /// An agent, with its card's instructions if the caller may read them.
    pub async fn agent_detail(&self, caller: &Caller, id: &AgentId) -> Result<AgentDetail, Error> {
        let sighting = self.agent_get(caller, id)?;
        let mut detail = sighting.detail();
        if let Some(held) = &sighting.agent.card {
            let view = self.card_view(held, sighting.shows_whole_card).await?;
            detail.card = CardView { canvas: detail.card.canvas, ..view };
        }
        Ok(detail)
    }

    /// The avatar of an agent on the roster or in the library.
    pub async fn agent_avatar(&self, caller: &Caller, id: &AgentId) -> Result<Avatar, Error> {
        let state = self.read(caller, Ability::RosterRead)?;
        let agent = match (state.library.agents.get(id), state.roster.get(id)) {
            (Some(held), _) => Arc::new(Agent::dormant(held)),
            (None, Some(entry)) => Arc::clone(&entry.agent),
            (None, None) => return Err(Refusal::AgentNotFound(id.clone()).into()),
        };
        if !state.shows_agent(caller.actor(), &agent) {
            return Err(Refusal::AgentNotFound(id.clone()).into());
        }
        Ok(match agent.card.as_ref().and_then(|held| held.avatar) {
            Some(own) => Avatar::Own(self.text(own).await?),
            None => Avatar::Default(agent.emblem()),
        })
    }

    pub(crate) async fn card_view(
        &self,
        held: &HeldCard,
        is_whole: bool,
    ) -> Result<CardView, Error> {
        let mut view = CardView::new(held, is_whole);
        if let (Some(card), Some(id), true) = (&mut view.card, held.instructions, is_whole) {
            Arc::make_mut(card).instructions = Some(self.text(id).await?);
        }
        Ok(view)
    }

    pub(crate) async fn text(&self, id: TextId) -> Result<String, Error> {
        Ok(self.0.reader.read(move |tx| tx.text(id)).await?)
    }
}
