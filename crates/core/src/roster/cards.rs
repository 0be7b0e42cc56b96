//! Putting cards in force, and cards written through the API.

use std::sync::Arc;

use fleetbook_model::{
    access::Ability,
    agent::{Agent, Origin},
    card::{Card, CardSource, Endpoints, HeldCard},
    event::EventKind,
    flow::FlowRefusal,
    identity::AgentId,
    input, org,
    refusal::Refusal,
    spawn,
    vault::Secrets,
    view::Sighting,
};
use fleetbook_outbound::Agents;
use serde_json::Value;

use super::Entry;
use crate::{Caller, Error, Fleet, draft::Draft, state::State};

impl Fleet {
    pub async fn card_put(
        &self,
        caller: &Caller,
        id: AgentId,
        body: &Value,
    ) -> Result<Sighting, Error> {
        self.card_put_if(caller, id, body, |_| Ok(())).await
    }

    /// `check` runs inside the write.
    pub(super) async fn card_put_if(
        &self,
        caller: &Caller,
        id: AgentId,
        body: &Value,
        check: impl Fn(&State) -> Result<(), Refusal> + Send + 'static,
    ) -> Result<Sighting, Error> {
        caller.actor().require(Ability::Manage)?;
        let mut body = body.clone();
        let secrets = Secrets::take_inline(&mut body)?;
        let card = input::read_request(&body, Card::read)?;
        let card = Card { team: caller.actor().team_for(card.team.clone())?, ..card };
        let (held, instructions) = HeldCard::written(card, CardSource::Api);
        let card = Arc::clone(&held.card);
        check_endpoints(&self.0.agents, &card)?;
        if card.id != id {
            return Err(Refusal::invalid(
                "id",
                format!("is `{}`, but the path says `{id}`", card.id),
            )
            .into());
        }
        let put = self.write(caller, Ability::Manage, move |draft| {
            draft.check_team_bounds(&card)?;
            check(draft.state())?;
            let is_same = draft.state().plain_card(&id)? == Some(&held);
            draft.inline_secrets_set(&id, Some(&card), &secrets)?;
            if is_same {
                return Ok(draft.sighting(draft.state().roster.require(&id)?));
            }
            draft.state().check_chain(&card)?;
            instructions.iter().for_each(|text| draft.tx.text_put(text));
            let entry = draft.card_declare(&id, Some(held.clone()))?;
            Ok(draft.sighting(&entry))
        });
        put.await
    }

    pub async fn card_delete(&self, caller: &Caller, id: AgentId) -> Result<Sighting, Error> {
        let delete = self.write(caller, Ability::Manage, move |draft| {
            let missing = || Refusal::CardNotFound(id.clone());
            let held = draft.state().declared_card(&id);
            held.filter(|it| draft.actor().covers(it.card.team.as_deref())).ok_or_else(missing)?;
            draft.state().plain_card(&id)?;
            draft.check_not_held(&id)?;
            let entry = draft.card_declare(&id, None)?;
            Ok(draft.sighting(&entry))
        });
        delete.await
    }
}

/// A name is judged at each connection, but an address can be refused now.
pub(super) fn check_endpoints(agents: &Agents, card: &Card) -> Result<(), Refusal> {
    let Some(Endpoints { chat, a2a, health, .. }) = card.endpoints.as_deref() else {
        return Ok(());
    };
    let health = health.as_ref().filter(|url| url.contains("://"));
    for (key, url) in [("chat", chat.as_ref()), ("a2a", a2a.as_ref()), ("health", health)] {
        if let Some(Err(why)) = url.filter(|url| !url.is_empty()).map(|url| agents.check(url)) {
            let why = format!("cannot be used: {why}");
            return Err(Refusal::invalid(&format!("endpoints.{key}"), why));
        }
    }
    Ok(())
}

impl State {
    /// The library counts, so that activating one of its agents can clash with nothing.
    pub(super) fn declared_card(&self, id: &AgentId) -> Option<&HeldCard> {
        let on_roster = self.roster.get(id).and_then(|entry| entry.agent.declared_card());
        on_roster.or_else(|| self.library.agents.get(id).map(|held| &**held))
    }

    /// As [`Self::editable_card`], unless a flow writes it.
    pub(super) fn plain_card(&self, id: &AgentId) -> Result<Option<&HeldCard>, Refusal> {
        match self.editable_card(id)? {
            Some(held) if held.flow.is_some() => Err(FlowRefusal::OwnsCard(id.clone()).into()),
            card => Ok(card),
        }
    }

    pub(crate) fn editable_card(&self, id: &AgentId) -> Result<Option<&HeldCard>, Refusal> {
        let card = self.declared_card(id);
        match card.and_then(HeldCard::path) {
            Some(path) => Err(Refusal::CardOwnedByFile { id: id.clone(), path: path.to_owned() }),
            None => Ok(card),
        }
    }

    pub(crate) fn check_chain(&self, card: &Card) -> Result<(), Refusal> {
        match org::cycles(&self.chain_above(card)).first() {
            Some(cycle) => Err(Refusal::Invalid(vec![org::cycle_issue(cycle)])),
            None => Ok(()),
        }
    }

    /// `card` and the managers above it, which is where a new cycle would have to be.
    fn chain_above<'a>(&'a self, card: &'a Card) -> org::Chart<'a> {
        let mut chart = org::Chart::new();
        let mut next = Some(card);
        while let Some(card) = next.filter(|card| !chart.contains_key(&card.id)) {
            chart.insert(&card.id, card);
            next = card
                .org
                .reports_to
                .as_ref()
                .and_then(|id| self.declared_card(id))
                .map(|held| &*held.card);
        }
        chart
    }
}

impl Draft<'_, '_> {
    /// Gives `id` an operator's card, or takes it away.
    pub fn card_declare(&mut self, id: &AgentId, card: Option<HeldCard>) -> Result<Entry, Refusal> {
        // A key that was made for a sub-agent or an instance must not come to hold this card.
        if let Some(namesake) =
            self.state().roster.get(id).filter(|entry| entry.agent.origin.is_some()).cloned()
        {
            self.agent_remove(&namesake);
        }
        let (kind, mut agent) = match self.state().roster.get(id) {
            Some(entry) => (EventKind::AgentCardChanged, Agent::clone(&entry.agent)),
            None => (EventKind::AgentCreated, self.agent_new(id)?),
        };
        if card.as_ref().is_none_or(|held| held.source != CardSource::Api) {
            self.inline_secrets_set(id, None, &Secrets::default())?;
        }
        let team = agent.team().map(str::to_owned);
        agent.set_card(card, self.now);
        let entry = self.agent_put(kind, agent);
        self.children_follow(id);
        if team.as_deref() != entry.agent.team() {
            self.foreign_keys_end(&entry.agent);
        }
        Ok(entry)
    }

    /// Brings the cards of `parent`'s instances and sub-agents in line with its own.
    pub fn children_follow(&mut self, parent: &AgentId) {
        for Entry { agent, .. } in self.state().roster.children(parent) {
            // An instance that has outlived its agent is not that of a later one with the id.
            let above = self.state().gate().chart.lineage(&agent).nth(1);
            let card = match (&agent.origin, agent.card()) {
                (Some(Origin::Spawn { .. }), Some(own)) => {
                    let narrowed = spawn::within(own, above.and_then(Agent::card));
                    Some(HeldCard::new(Arc::new(narrowed), CardSource::Spawn))
                }
                _ => above.and_then(Agent::instance_card),
            };
            if card.as_ref() != agent.card.as_deref() {
                let mut child = Agent::clone(&agent);
                child.set_card(card, self.now);
                self.agent_put(EventKind::AgentCardChanged, child);
                self.children_follow(&agent.id);
            }
        }
    }
}
