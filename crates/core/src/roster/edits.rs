//! An operator's agent as a whole: its card, slug, secrets, standing and key, in one transaction.

use std::sync::Arc;

use fleetbook_model::{
    access::Ability,
    agent::Agent,
    card::{Card, CardSource, HeldCard},
    event::EventKind,
    identity::{AgentId, AgentUuid, Slug},
    input,
    key::{IssuedKey, KeySecret, Rotation},
    refusal::Refusal,
    vault::Secrets,
    view::Sighting,
};
use fleetbook_outbound::Agents;
use serde_json::Value;

use super::{Entry, cards::check_endpoints};
use crate::{Caller, Error, Fleet, draft::Draft, state::State};

/// What is `None` stays as it is.
pub struct AgentEdit<F> {
    /// Writes the next card, which may hold inline secrets. It is given the one in force inside the
    /// transaction, so that no edit undoes another. The id and the instructions are not its to change.
    pub card: F,
    pub slug: Option<Slug>,
    pub is_enabled: Option<bool>,
}

impl Fleet {
    /// Makes a new agent and its key. Its id is its first slug, which by default comes from `name`.
    pub async fn agent_create(
        &self,
        caller: &Caller,
        name: String,
        edit: AgentEdit<impl Fn(&Card) -> Result<Value, Refusal> + Send + 'static>,
    ) -> Result<(Sighting, IssuedKey), Error> {
        let agents = Arc::clone(&self.0.agents);
        let create = self.write(caller, Ability::Administer, move |draft| {
            let state = draft.state();
            let slug = match &edit.slug {
                Some(slug) => state.check_slug(slug, None).map(|()| slug.clone())?,
                None => Slug::numbered(&name, |slug| state.check_slug(slug, None).is_err()),
            };
            let id = AgentId::from(&*slug);
            let blank = Card { id: id.clone(), name: name.clone(), ..Card::default() };
            let card = draft.card_edit(&agents, &blank, &edit.card)?;
            let mut agent = Agent { slug, ..draft.agent_new(&id)? };
            agent.set_card(Some(HeldCard::new(card, CardSource::Api)), draft.now);
            draft.agent_put(EventKind::AgentCreated, agent);
            let key = draft.key_rotate(&id, Rotation::default(), new_secret())?;
            Ok((draft.agent_enable(&id, edit.is_enabled != Some(false))?, key))
        });
        create.await
    }

    pub async fn agent_edit(
        &self,
        caller: &Caller,
        uuid: AgentUuid,
        edit: AgentEdit<impl Fn(&Card) -> Result<Value, Refusal> + Send + 'static>,
    ) -> Result<Sighting, Error> {
        let agents = Arc::clone(&self.0.agents);
        let change = self.write(caller, Ability::Administer, move |draft| {
            let (Entry { agent, .. }, held) = draft.state().editable(uuid)?;
            let slug = edit.slug.clone().filter(|slug| *slug != agent.slug);
            slug.iter().try_for_each(|slug| draft.state().check_slug(slug, Some(uuid)))?;
            let card = draft.card_edit(&agents, &held.card, &edit.card)?;
            if let Some(slug) = slug {
                let card_changed_at = Some(draft.now);
                let renamed =
                    Agent { slug, is_heir: false, card_changed_at, ..Agent::clone(&agent) };
                draft.agent_put(EventKind::AgentCardChanged, renamed);
            }
            if card != held.card {
                draft.state().plain_card(&agent.id)?;
                draft.card_declare(&agent.id, Some(HeldCard { card, ..held }))?;
            }
            match edit.is_enabled {
                Some(is_enabled) => draft.agent_enable(&agent.id, is_enabled),
                None => Ok(draft.sighting(draft.state().roster.require(&agent.id)?)),
            }
        });
        change.await
    }

    /// Gives `slug` to the agent `to`, in one step. The agent that had it gets one like it.
    pub async fn slug_hand(
        &self,
        caller: &Caller,
        to: String,
        slug: Slug,
    ) -> Result<Sighting, Error> {
        let hand = self.write(caller, Ability::Administer, move |draft| {
            let state = draft.state().clone();
            // By its id first, since that name may be the slug which it is to get back.
            let heir = state
                .roster
                .get(&to.as_str().into())
                .map(|it| &*it.agent)
                .or(state.named(&to))
                .ok_or_else(|| Refusal::AgentNotFound(to.as_str().into()))?;
            heir.declared_card().ok_or_else(|| Refusal::CardNotFound(heir.id.clone()))?;
            let holder = state.roster.named(&slug).map(|it| &it.agent).find(|it| it.slug == slug);
            let card_changed_at = Some(draft.now);
            match holder {
                None => state.check_slug(&slug, Some(heir.uuid))?,
                Some(holder) if holder.uuid != heir.uuid => {
                    let is_taken =
                        |it: &Slug| *it == slug || state.check_slug(it, Some(holder.uuid)).is_err();
                    let slug = Slug::numbered(&holder.id, is_taken);
                    let former =
                        Agent { slug, is_heir: false, card_changed_at, ..Agent::clone(holder) };
                    draft.agent_put(EventKind::AgentCardChanged, former);
                }
                Some(_) => {}
            }
            let heir = Agent { slug: slug.clone(), is_heir: true, card_changed_at, ..heir.clone() };
            let entry = draft.agent_put(EventKind::AgentCardChanged, heir);
            Ok(draft.sighting(&entry))
        });
        hand.await
    }

    /// Removes an agent with its card, its inline secrets and its keys. Its executions stay.
    pub async fn agent_destroy(&self, caller: &Caller, uuid: AgentUuid) -> Result<(), Error> {
        let destroy = self.write(caller, Ability::Administer, move |draft| {
            let (entry, _) = draft.state().editable(uuid)?;
            draft.inline_secrets_set(&entry.agent.id, None, &Secrets::default())?;
            draft.agent_remove(&entry);
            Ok(())
        });
        destroy.await
    }

    /// As [`Self::key_rotate`], with a secret of the form that [`Self::agent_create`] gives.
    pub async fn agent_rekey(
        &self,
        caller: &Caller,
        uuid: AgentUuid,
        rotation: Rotation,
    ) -> Result<IssuedKey, Error> {
        let rotate = self.write(caller, Ability::Administer, move |draft| {
            let id = draft.state().with_uuid(uuid)?.agent.id.clone();
            Ok(draft.key_rotate(&id, rotation, new_secret())?)
        });
        rotate.await
    }
}

fn new_secret() -> KeySecret {
    KeySecret::bare(rand::random())
}

impl State {
    fn with_uuid(&self, uuid: AgentUuid) -> Result<&Entry, Refusal> {
        let found = self.roster.with_uuid(&uuid);
        found.ok_or_else(|| Refusal::AgentNotFound(uuid.to_string().as_str().into()))
    }

    fn editable(&self, uuid: AgentUuid) -> Result<(Entry, HeldCard), Refusal> {
        let entry = self.with_uuid(uuid)?;
        let id = &entry.agent.id;
        let held = self.editable_card(id)?.ok_or_else(|| Refusal::CardNotFound(id.clone()))?;
        Ok((entry.clone(), held.clone()))
    }

    /// A call names its agent by id, UUID or slug, so a slug may be none of another agent's.
    pub(crate) fn check_slug(&self, slug: &Slug, owner: Option<AgentUuid>) -> Result<(), Refusal> {
        let name: &str = slug;
        if slug.is_route_word()
            || self.library.agents.contains_key(name)
            || self.roster.named(name).any(|entry| Some(entry.agent.uuid) != owner)
        {
            return Err(Refusal::SlugTaken(name.to_owned()));
        }
        Ok(())
    }
}

impl Draft<'_, '_> {
    /// Checks what `edit` makes of `old`, and moves its inline secrets to the vault.
    fn card_edit(
        &mut self,
        agents: &Agents,
        old: &Card,
        edit: &impl Fn(&Card) -> Result<Value, Refusal>,
    ) -> Result<Arc<Card>, Refusal> {
        let mut written = edit(old)?;
        let secrets = Secrets::take_inline(&mut written)?;
        let card = input::read_request(&written, Card::read)?;
        let card = Card { id: old.id.clone(), instructions: None, ..card };
        if card.endpoints != old.endpoints {
            check_endpoints(agents, &card)?;
        }
        self.state().check_chain(&card)?;
        self.inline_secrets_set(&card.id, Some(&card), &secrets)?;
        Ok(card.into())
    }
}
