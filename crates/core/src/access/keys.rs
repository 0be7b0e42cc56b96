//! Making, listing and ending keys.

use std::{sync::Arc, time::Duration};

use fleetbook_model::{
    access::{Ability, Role},
    agent::Agent,
    call::CallRefusal,
    event::EventKind,
    identity::{AgentId, KeyId},
    key::{BoundAgent, IssuedKey, Key, KeyKind, KeyRequest, KeySecret, Rotation},
    refusal::Refusal,
};
use fleetbook_store::tables::StoredKey;
use serde_json::Value;

use crate::{Caller, Error, Fleet, draft::Draft, state::State};

pub struct KeyPage {
    pub keys: Vec<Key>,
    pub next: Option<KeyId>,
}

impl Fleet {
    pub async fn key_create(&self, caller: &Caller, body: &Value) -> Result<IssuedKey, Error> {
        caller.actor().require(Ability::Manage)?;
        let request = KeyRequest::read(body)?;
        let create = self.write(caller, Ability::Manage, move |draft| {
            let teams = request.teams_under(draft.actor(), |it| draft.state().has_team(it))?;
            let mut key = if request.role == Role::Agent {
                draft.agent_key_for(&request.name.as_str().into(), KeyKind::Created)?
            } else {
                draft.key_new(&request.name, request.role, KeyKind::Created)
            };
            key.teams = teams;
            key.expires_at = request.ttl_seconds.map(|ttl| draft.now + Duration::from_secs(ttl));
            let key = key.under(
                draft.vouched_maker().or(draft.confined_maker()).filter(|_| request.is_personal()),
            );
            Ok(draft.key_issue(key)?)
        });
        create.await
    }

    /// Hands out the key that comes with a card. Its secret is drawn now, so it is never stored.
    pub async fn key_collect(&self, caller: &Caller, id: AgentId) -> Result<IssuedKey, Error> {
        let collect = self.write(caller, Ability::Manage, move |draft| {
            let agent = &draft.seen(&id)?.agent;
            agent.declared_card().ok_or_else(|| Refusal::CardNotFound(id.clone()))?;
            if agent.card_key_collected {
                return Err(Refusal::KeyCollected(id.clone()).into());
            }
            let key = draft.agent_key_new(agent, KeyKind::Card);
            draft.agent_put(
                EventKind::AgentUpdated,
                Agent { card_key_collected: true, ..Agent::clone(agent) },
            );
            Ok(draft.key_issue(key)?)
        });
        collect.await
    }

    /// Gives an agent a new key, and ends those that an operator made or collected for it: at once, or
    /// after `overlap_seconds`.
    pub async fn key_rotate(
        &self,
        caller: &Caller,
        name: String,
        body: &Value,
    ) -> Result<IssuedKey, Error> {
        caller.actor().require(Ability::Manage)?;
        let rotation = Rotation::read(body)?;
        let rotate = self.write_revoking(caller, move |draft| {
            let id = draft.state().id_meant(draft.actor(), &name)?;
            Ok(draft.key_rotate(&id, rotation, KeySecret::from_random(rand::random()))?)
        });
        rotate.await
    }

    pub fn key_list(
        &self,
        caller: &Caller,
        after: Option<KeyId>,
        limit: usize,
    ) -> Result<KeyPage, Refusal> {
        let state = self.read(caller, Ability::Oversee)?;
        let mut rest = state.keys.after(after).filter(|key| state.shows_key(caller.actor(), key));
        let keys: Vec<Key> = rest.by_ref().take(limit).cloned().collect();
        Ok(KeyPage { next: rest.next().and(keys.last()).map(|last| last.id), keys })
    }

    /// Issues what `make` makes of the live key that `secret` is, if that is of a kind that `is_taken`.
    pub(super) async fn key_trade(
        &self,
        secret: &KeySecret,
        is_taken: fn(KeyKind) -> bool,
        refusal: Refusal,
        make: fn(&mut Draft, Key) -> Result<Key, Refusal>,
    ) -> Result<IssuedKey, Error> {
        let digest = secret.digest();
        let presented = move |state: &State, now| {
            let key = state.keys.find(digest).map(|stored| stored.key.clone());
            key.filter(|key| key.is_live(now) && is_taken(key.kind)).ok_or(refusal.clone())
        };
        // Anyone may ask, so a wrong secret must not cost a transaction.
        self.catch_up().await?;
        presented(&self.state(), self.now())?;
        let trade = self.maintain(move |draft| {
            let key = make(draft, presented(draft.state(), draft.now)?)?;
            Ok(draft.key_issue(key)?)
        });
        trade.await
    }

    /// Revokes a key, and every key made under it.
    pub async fn key_revoke(&self, caller: &Caller, id: KeyId) -> Result<Key, Error> {
        self.write_revoking(caller, move |draft| {
            let state = draft.state();
            let held = state.keys.get(id).filter(|it| state.shows_key(draft.actor(), &it.key));
            held.ok_or(Refusal::KeyNotFound)?;
            Ok(draft.key_end(id).ok_or(Refusal::KeyNotFound)?)
        })
        .await
    }
}

impl Draft<'_, '_> {
    pub fn key_new(&self, name: &str, role: Role, kind: KeyKind) -> Key {
        let id = uuid::Builder::from_unix_timestamp_millis(
            self.now.millis().unsigned_abs(),
            &rand::random(),
        );
        Key {
            id: KeyId(id.into_uuid()),
            name: name.to_owned(),
            role,
            kind,
            agent: None,
            identity: None,
            parent: None,
            created_at: self.now,
            expires_at: None,
            revoked_at: None,
            teams: self.actor().teams().map(<[_]>::to_vec),
        }
    }

    pub fn agent_key_new(&self, agent: &Agent, kind: KeyKind) -> Key {
        let bound = BoundAgent { id: agent.id.clone(), uuid: agent.uuid };
        Key { agent: Some(bound), ..self.key_new(&agent.id, Role::Agent, kind) }
    }

    /// The caller's key if it is a team's, or the one that its browser signed in with. What a person
    /// makes for people ends with it, so that taking it away puts them out.
    fn confined_maker(&self) -> Option<&Key> {
        let own = self.actor().0.filter(|key| key.teams.is_some())?;
        let above = own.parent.filter(|_| own.kind == KeyKind::Session);
        Some(above.and_then(|id| self.state().keys.get(id)).map_or(own, |stored| &stored.key))
    }

    /// A key for the agent `id`, which is made if it is new. One with no card is in no team.
    pub(super) fn agent_key_for(&mut self, id: &AgentId, kind: KeyKind) -> Result<Key, Refusal> {
        if self.state().roster.get(id).is_none() && self.actor().covers(None) {
            let agent = self.agent_new(id)?;
            self.agent_put(EventKind::AgentCreated, agent);
        }
        Ok(self.agent_key_new(&self.seen(id)?.agent, kind))
    }

    pub fn key_rotate(
        &mut self,
        id: &AgentId,
        rotation: Rotation,
        secret: KeySecret,
    ) -> Result<IssuedKey, Refusal> {
        let agent = Arc::clone(&self.seen(id)?.agent);
        let (keys, now) = (self.state().keys.clone(), self.now);
        let end =
            rotation.overlap_seconds.filter(|it| *it > 0).map(|it| now + Duration::from_secs(it));
        let held = keys.of_agent(id).into_iter().filter_map(|id| keys.get(id));
        let mut old: Vec<_> = held
            .filter(|it| {
                (!it.key.kind.is_transient() || it.key.kind == KeyKind::Enrolment)
                    && it.key.is_live(now)
            })
            .collect();
        while let Some(stored) = old.pop() {
            let Some(end) = end else {
                self.key_end(stored.key.id);
                continue;
            };
            // No key outlives the one that it was made under.
            old.extend(keys.children(stored.key.id).into_iter().filter_map(|id| keys.get(id)));
            if stored.key.expires_at.is_none_or(|own| end < own) {
                let key = Key { expires_at: Some(end), ..stored.key.clone() };
                self.key_put(EventKind::KeyShortened, StoredKey { key, digest: stored.digest });
            }
        }
        if agent.is_key_waiting() {
            self.agent_put(
                EventKind::AgentUpdated,
                Agent { card_key_collected: true, ..Agent::clone(&agent) },
            );
        }
        self.key_store(self.agent_key_new(&agent, KeyKind::Created), secret)
    }

    /// Gives `key` a secret, and stores it.
    pub fn key_issue(&mut self, key: Key) -> Result<IssuedKey, Refusal> {
        self.key_store(key, KeySecret::from_random(rand::random()))
    }

    fn key_store(&mut self, key: Key, secret: KeySecret) -> Result<IssuedKey, Refusal> {
        if self.actor().0.is_some_and(|own| own.kind == KeyKind::Grant) {
            return Err(CallRefusal::GrantMakesNoKey.into());
        }
        if let Some(parent) = key.parent {
            let keys = &self.state().keys;
            // The command itself may have ended the caller's key, and nothing may outlive that.
            keys.get(parent)
                .filter(|parent| parent.key.is_live(self.now))
                .ok_or(Refusal::KeyInvalid)?;
            Refusal::check_limit(
                "keys made under one key",
                keys.child_count(parent),
                Key::MAX_CHILDREN,
            )?;
        }
        self.key_put(EventKind::KeyIssued, StoredKey { key: key.clone(), digest: secret.digest() });
        Ok(IssuedKey { key, secret })
    }

    /// Ends a key and all below it. A key that an operator made stays listed, as revoked.
    pub fn key_end(&mut self, id: KeyId) -> Option<Key> {
        let StoredKey { mut key, digest } = StoredKey::clone(self.state().keys.get(id)?);
        let was_revoked = key.revoked_at.is_some();
        key.revoked_at.get_or_insert(self.now);
        if key.kind.is_transient() && !key.is_readmissible(self.now) {
            self.key_delete(&key);
        } else if !was_revoked {
            self.key_put(EventKind::KeyRevoked, StoredKey { key: key.clone(), digest });
        }
        self.keys_below_forget(id);
        Some(key)
    }

    /// Ends a key and all below it, but leaves a token free to be presented again.
    pub(super) fn key_withdraw(&mut self, key: &Key) {
        self.key_delete(key);
        self.keys_below_forget(key.id);
    }

    fn keys_below_forget(&mut self, id: KeyId) {
        let mut below = self.state().keys.children(id);
        while let Some(child) = below.pop() {
            below.extend(self.state().keys.children(child));
            self.key_forget(child);
        }
    }

    /// Ends a key and all below it, and keeps no record of it but its events.
    pub fn key_remove(&mut self, id: KeyId) {
        self.key_end(id);
        self.key_forget(id);
    }

    fn key_forget(&mut self, id: KeyId) {
        let stored = self.state().keys.get(id).filter(|it| !it.key.is_readmissible(self.now));
        if let Some(stored) = stored.cloned() {
            self.key_delete(&stored.key);
        }
    }

    pub fn expired_keys_drop(&mut self) {
        let dead = self
            .state()
            .keys
            .after(None)
            .filter(|key| key.kind.is_transient() && !key.is_live(self.now));
        for id in dead.map(|key| key.id).collect::<Vec<_>>() {
            self.key_remove(id);
        }
    }
}
