//! What keeps a team's operator to its own part of the roster.

use fleetbook_model::{
    access::Actor,
    agent::Agent,
    card::{Card, CardSource, HeldCard},
    identity::AgentId,
    refusal::Refusal,
};

use crate::draft::Draft;

impl Draft<'_, '_> {
    /// A team's operator changes its own agents, and makes new ones under names that are nobody's.
    pub(super) fn check_team_bounds(&self, card: &Card) -> Result<(), Refusal> {
        let (state, actor, id) = (self.state(), self.actor(), &card.id);
        if actor.teams().is_none() {
            return Ok(());
        }
        let old = state.declared_card(id).map(|held| &*held.card);
        if !old.is_some_and(|old| actor.covers(old.team.as_deref())) {
            let is_author =
                || state.notes.all().values().any(|it| it.is_private() && it.author == *id);
            if old.is_some()
                || state.named(id).is_some()
                || ["model:", "capability:"].iter().any(|start| id.starts_with(start))
                || state.policy().monitors.contains(id)
                || self.shared.models(state).find(id).is_some()
                || is_author()
            {
                return Err(Refusal::NameReserved(id.to_string()));
            }
            state.check_unclaimed(actor, id, |other| {
                other.org.reports_to.as_ref() == Some(id)
                    || other.delegates.iter().flatten().any(|it| it.text() == &**id)
            })?;
        }
        self.check_not_held(id)?;
        state.within_bounds(actor, |bounds| bounds.check_card(old, card))
    }

    /// Switches go by cards, so an edit could take an agent out from under one.
    pub(super) fn check_not_held(&self, id: &AgentId) -> Result<(), Refusal> {
        let agent = self.state().roster.get(id).filter(|_| self.actor().teams().is_some());
        let switch =
            agent.and_then(|it| self.state().gate().switch_among(&it.agent, |it| !it.by_team));
        switch.map_or(Ok(()), |switch| Err(Refusal::HeldByFleet(switch.to_string())))
    }

    /// Amends each card that `team`'s operator could have written. It was checked against what its
    /// names meant then, so it must not go on naming something that has gone.
    pub fn team_cards_amend(
        &mut self,
        team: &str,
        amend: impl Fn(&mut Card),
    ) -> Result<(), Refusal> {
        let state = self.state().clone();
        let own = state.roster.iter().filter(|it| it.agent.team() == Some(team));
        let written = own.filter_map(|it| it.agent.card.as_deref());
        for held in written.filter(|it| it.source == CardSource::Api && it.flow.is_none()) {
            let mut card = Card::clone(&held.card);
            amend(&mut card);
            if card != *held.card {
                self.card_declare(
                    &held.card.id,
                    Some(HeldCard { card: card.into(), ..held.clone() }),
                )?;
            }
        }
        Ok(())
    }

    /// A team that an agent has left no longer acts as it.
    pub(super) fn foreign_keys_end(&mut self, agent: &Agent) {
        let state = self.state().clone();
        let family = [agent].into_iter().chain(state.roster.descendants(agent));
        let keys =
            family.flat_map(|it| state.keys.of_agent(&it.id)).filter_map(|id| state.keys.get(id));
        for stored in keys.filter(|it| !Actor(Some(&it.key)).covers(agent.team())) {
            self.key_end(stored.key.id);
        }
    }
}
