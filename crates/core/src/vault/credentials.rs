//! Storing, changing and deleting credentials, and moving them to a new master key.

use std::{ops::Bound, sync::Arc};

use fleetbook_model::{
    access::{Ability, Actor},
    call::CallRefusal,
    card::Card,
    identity::{AgentId, CredentialId},
    refusal::Refusal,
    tools::{Server, ServerSource, ServerSpec},
    vault::{Auth, CredentialRequest, HeldCredential, Holder, Secrets, origin},
};
use serde_json::Value;

use super::{SealingKey, Stored};
use crate::{Caller, Error, Fleet, Page, Window, draft::Draft, state::State, tools::Entry};

impl Fleet {
    /// In the order of their names.
    pub fn credential_list(
        &self,
        caller: &Caller,
        window: &Window,
    ) -> Result<Page<HeldCredential>, Refusal> {
        let state = self.read(caller, Ability::Oversee)?;
        let start = window.cursor.clone().map_or(Bound::Unbounded, Bound::Excluded);
        let rest = state.vault.by_name.range((start, Bound::Unbounded));
        let seen =
            rest.filter(|(_, it)| caller.actor().covers(state.team_of_credential(&it.about)));
        Ok(window.page(seen, |stored| stored.about.clone()))
    }

    pub fn credential_get(&self, caller: &Caller, name: &str) -> Result<HeldCredential, Refusal> {
        Ok(self.read(caller, Ability::Oversee)?.credential(caller.actor(), name)?.about.clone())
    }

    /// Changes the credential `old`, or with none makes one. It stays bound where it is, unless the change
    /// gives new fields and their origin.
    pub async fn credential_set(
        &self,
        caller: &Caller,
        old: Option<String>,
        body: &Value,
    ) -> Result<HeldCredential, Error> {
        self.credential_write(caller, old, body, false).await
    }

    /// Changes a credential, and keeps the fields that `body` leaves out. They never move to another origin.
    pub async fn credential_amend(
        &self,
        caller: &Caller,
        old: String,
        body: &Value,
    ) -> Result<HeldCredential, Error> {
        self.credential_write(caller, Some(old), body, true).await
    }

    async fn credential_write(
        &self,
        caller: &Caller,
        old: Option<String>,
        body: &Value,
        keeps_fields: bool,
    ) -> Result<HeldCredential, Error> {
        caller.actor().require(Ability::Manage)?;
        let CredentialRequest { name, kind, team, fields, origin } =
            CredentialRequest::read(body, old.is_none())?;
        let set = self.write(caller, Ability::Manage, move |draft| {
            let old = old
                .as_ref()
                .map(|old| draft.state().credential(draft.actor(), old).cloned())
                .transpose()?;
            if old.as_ref().is_some_and(|old| old.about.is_inline()) {
                return Err(Refusal::invalid(
                    "name",
                    "is an inline credential, which changes with its agent or its server",
                )
                .into());
            }
            if let Some(old) =
                old.as_ref().filter(|old| name.iter().any(|it| *it != old.about.name))
            {
                draft.credential_name_free(&old.about)?;
            }
            let about =
                old.as_ref().map_or_else(|| draft.credential_new(), |old| Ok(old.about.clone()))?;
            let name = name.clone().unwrap_or(about.name);
            if draft.state().vault.find(&name).is_some_and(|other| other.about.id != about.id) {
                return Err(Refusal::from(CallRefusal::CredentialExists(name)).into());
            }
            let about = HeldCredential {
                name,
                kind: kind.clone().or(about.kind),
                team: match (&team, about.team) {
                    (None, kept @ Some(_)) => kept,
                    _ => draft.state().team_for(draft.actor(), team.clone())?,
                },
                origin: origin.clone().or(about.origin),
                updated_at: draft.now,
                ..about
            };
            let stored = match (&fields, old) {
                (None, Some(old)) => Stored { about, sealed: old.sealed.clone() },
                (fields, old) => {
                    let key = &draft.shared.master_key;
                    let kept = old.filter(|old| keeps_fields && old.about.origin == about.origin);
                    let mut secrets = kept.and_then(|old| old.open(key)).unwrap_or_default();
                    let given = fields.iter().flat_map(|it| it.0.iter().cloned());
                    given.for_each(|(field, secret)| secrets.set(field, secret));
                    Stored::seal(key, about, &secrets)
                }
            };
            Ok(draft.credential_put(stored))
        });
        set.await
    }

    /// The calls of an agent whose card names it fail from then on.
    pub async fn credential_delete(&self, caller: &Caller, name: String) -> Result<(), Error> {
        let delete = self.write(caller, Ability::Manage, move |draft| {
            let stored = Arc::clone(draft.state().credential(draft.actor(), &name)?);
            draft.credential_name_free(&stored.about)?;
            draft.credential_delete(&stored.about);
            Ok(())
        });
        delete.await
    }

    /// Moves what opens under `previous` to the master key in force, all or nothing, and counts it.
    pub async fn vault_reseal(&self, previous: SealingKey) -> Result<usize, Error> {
        let reseal = self.maintain(move |draft| {
            let key = &draft.shared.master_key;
            let stale = draft.tx.secrets()?.into_iter().filter(|it| key.secret_open(it).is_none());
            let moved = stale.filter_map(|it| {
                Some(key.secret_seal(&it.name, it.origin.clone(), &previous.secret_open(&it)?))
            });
            Ok(draft.secrets_replace(moved.collect()))
        });
        reseal.await
    }
}

impl State {
    fn credential(&self, actor: Actor, name: &str) -> Result<&Arc<Stored>, Refusal> {
        let seen =
            self.vault.find(name).filter(|it| actor.covers(self.team_of_credential(&it.about)));
        Ok(seen.ok_or_else(|| CallRefusal::CredentialNotFound(name.to_owned()))?)
    }
}

impl Draft<'_, '_> {
    /// Has a team's cards and servers name its credential by its id from now on. Or whoever took the
    /// name next would have their secret sent to an address that the team chose.
    fn credential_name_free(&mut self, about: &HeldCredential) -> Result<(), Refusal> {
        let Some(team) = &about.team else { return Ok(()) };
        let pin = |all: &mut [Auth]| {
            let named = all.iter_mut().filter(|it| it.credential.as_ref() == Some(&about.name));
            named.for_each(|auth| auth.credential = Some(about.id.to_string()));
        };
        let is_own = |Entry { server, .. }: &&Entry| {
            server.source == ServerSource::Api && server.spec.team == about.team
        };
        for entry in self.state().servers.all().clone().values().filter(is_own) {
            let (server, mut spec) = (&entry.server, ServerSpec::clone(&entry.server.spec));
            pin(&mut spec.auth);
            if spec != *server.spec {
                let server = Server { spec: spec.into(), ..Server::clone(server) }.into();
                self.server_put(Entry { server, ..entry.clone() });
            }
        }
        self.team_cards_amend(team, |card| card.runtime.iter_mut().for_each(|it| pin(&mut it.auth)))
    }

    /// Binds each credential that `holder` names to the origin of `place`, unless it has one.
    pub fn credentials_bind(&mut self, holder: &impl Holder, place: &str) {
        for auth in holder.auth() {
            let (key, found) =
                (&self.shared.master_key, self.state().vault.credential_for(holder, auth));
            let Some(stored) = found.filter(|stored| stored.about.origin.is_none()) else {
                continue;
            };
            if let (Some(secrets), origin @ Some(_)) = (stored.open(key), origin(place)) {
                let about = HeldCredential { origin, ..stored.about.clone() };
                self.credential_put(Stored::seal(key, about, &secrets));
            }
        }
    }

    /// As [`Self::inline_set`], for an agent.
    pub fn inline_secrets_set(
        &mut self,
        id: &AgentId,
        card: Option<&Card>,
        given: &Secrets,
    ) -> Result<(), Refusal> {
        let origin = card.and_then(|card| {
            origin(card.endpoint().or(card.endpoints.as_ref()?.health.as_deref())?)
        });
        self.inline_set(
            HeldCredential::inline_name(id),
            card.into_iter().flat_map(Holder::auth),
            origin,
            given,
        )
    }

    /// Keeps the inline secrets that are still `asked` for, with those that are `given`. The old ones
    /// stay bound to their origin, so they never follow their holder to a new one.
    pub fn inline_set<'h>(
        &mut self,
        name: String,
        asked: impl Iterator<Item = &'h Auth>,
        origin: Option<String>,
        given: &Secrets,
    ) -> Result<(), Refusal> {
        let old = self.state().vault.find(&name).cloned();
        let wanted: Vec<_> =
            asked.filter(|auth| auth.credential.is_none()).map(Auth::header).collect();
        if wanted.is_empty() {
            old.into_iter().for_each(|old| self.credential_delete(&old.about));
        } else if !given.0.is_empty() {
            let same_place =
                old.filter(|old| old.about.origin.is_none() || old.about.origin == origin);
            let mut secrets =
                same_place.and_then(|old| old.open(&self.shared.master_key)).unwrap_or_default();
            given.0.iter().cloned().for_each(|(field, secret)| secrets.set(field, secret));
            secrets.0.retain(|(field, _)| wanted.contains(field));
            self.credential_put(self.inline_seal(name, origin, &secrets)?);
        }
        Ok(())
    }

    pub fn inline_seal(
        &self,
        name: String,
        origin: Option<String>,
        secrets: &Secrets,
    ) -> Result<Stored, Refusal> {
        let about = self
            .state()
            .vault
            .find(&name)
            .map_or_else(|| self.credential_new(), |old| Ok(old.about.clone()))?;
        let about = HeldCredential { name, origin, updated_at: self.now, ..about };
        Ok(Stored::seal(&self.shared.master_key, about, secrets))
    }

    fn credential_new(&self) -> Result<HeldCredential, Refusal> {
        Refusal::check_limit(
            "credentials",
            self.state().vault.by_id.len(),
            HeldCredential::MAX_COUNT,
        )?;
        Ok(HeldCredential {
            id: CredentialId(uuid::Uuid::new_v4()),
            name: String::new(),
            kind: None,
            team: None,
            fields: Vec::new(),
            origin: None,
            created_by: self.actor().name().to_owned(),
            created_at: self.now,
            updated_at: self.now,
        })
    }
}
