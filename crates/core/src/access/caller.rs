//! Authentication: from what a request presents to who is asking.

use std::sync::Arc;

use fleetbook_model::{
    access::{Ability, Actor, Role},
    call::{Call, CallId, CallRefusal},
    event::EventCursor,
    identity::KeyId,
    key::{Key, KeyKind, KeySecret},
    refusal::Refusal,
    time::Timestamp,
};
use fleetbook_store::tables::StoredKey;

use crate::{Error, Fleet, calls::GrantKey, retry::Retry, state::State};

/// What a request presents.
pub enum Credential {
    Key(KeySecret),
    /// A browser's cookie.
    Session(KeySecret),
    /// Nothing, straight from this machine.
    Guest,
}

/// Someone who has been let in. Only [`Fleet::authenticate`] makes one.
#[derive(Clone)]
pub struct Caller {
    key: Option<Arc<StoredKey>>,
    /// The state in which the key was found.
    found_in: EventCursor,
    retry: Option<Box<Retry>>,
    /// The call under whose grant it acts.
    grant: Option<CallId>,
}

/// Marks a request that may be sent again.
pub struct Idempotency<'a> {
    pub key: &'a [u8],
    /// What makes this request the same as another, such as its method, path and body.
    pub request: &'a [&'a [u8]],
}

impl Fleet {
    pub async fn authenticate(&self, credential: &Credential) -> Result<Caller, Error> {
        let (secret, is_cookie) = match credential {
            Credential::Key(secret) => (secret, false),
            Credential::Session(secret) => (secret, true),
            Credential::Guest if self.0.allows_guests => {
                self.catch_up().await?;
                return Ok(Caller {
                    key: None,
                    found_in: EventCursor::default(),
                    retry: None,
                    grant: None,
                });
            }
            Credential::Guest => return Err(Refusal::KeyMissing.into()),
        };
        self.catch_up().await?;
        match self.holder(secret, is_cookie) {
            Some(caller) => Ok(caller),
            None if is_cookie => Err(Refusal::KeyInvalid.into()),
            None => {
                // Boxed, so that every other request's future stays small.
                let key = Some(Box::pin(self.token_admit(secret)).await?);
                Ok(Caller { key, found_in: EventCursor::default(), retry: None, grant: None })
            }
        }
    }

    /// Who holds `secret`, if it is a live key's or a running call's.
    fn holder(&self, secret: &KeySecret, is_cookie: bool) -> Option<Caller> {
        let state = self.0.shared.state.load();
        let key = state.keys.find(secret.digest()).filter(|stored| {
            let kind = stored.key.kind;
            stored.key.is_live(self.now())
                && !kind.is_one_time()
                && (kind == KeyKind::Session) == is_cookie
        });
        let (key, grant) = match key {
            Some(key) => (Arc::clone(key), None),
            None => {
                let id = self.0.shared.grant_key.call_of(secret).filter(|_| !is_cookie)?;
                let key = GrantKey::key(state.calls.running(id)?);
                (Arc::new(StoredKey { key, digest: secret.digest() }), Some(id))
            }
        };
        Some(Caller { key: Some(key), found_in: state.cursor, retry: None, grant })
    }

    /// `caller` under the grant of a call that its agent is serving.
    pub fn grant_assume(&self, caller: Caller, call: &str) -> Result<Caller, Refusal> {
        let (state, own) = (self.state(), caller.actor().0.and_then(|key| key.agent.as_ref()));
        let call = call.parse().ok().and_then(|id| state.calls.running(id)).filter(|call| {
            own.is_some_and(|own| own.uuid == call.agent_uuid)
                && caller.grant.is_none_or(|it| it == call.id)
        });
        Ok(Caller { grant: Some(call.ok_or(CallRefusal::GrantEnded)?.id), ..caller })
    }
}

impl Caller {
    /// A built-in agent, under the grant of the call that it serves. No token stands for it.
    pub(crate) fn serving(call: &Call) -> Self {
        Self::unkeyed(GrantKey::key(call), Some(call.id))
    }

    /// The server itself, as it runs a mission.
    pub(crate) fn dispatcher(now: Timestamp) -> Self {
        let key = Key {
            id: KeyId(Default::default()),
            name: "dispatcher".to_owned(),
            role: Role::Operator,
            kind: KeyKind::Grant,
            agent: None,
            identity: None,
            parent: None,
            created_at: now,
            expires_at: None,
            revoked_at: None,
            teams: None,
        };
        Self::unkeyed(key, None)
    }

    fn unkeyed(key: Key, grant: Option<CallId>) -> Self {
        let key = Some(Arc::new(StoredKey { key, digest: KeySecret::from("").digest() }));
        Self { key, found_in: EventCursor::default(), retry: None, grant }
    }

    pub fn actor(&self) -> Actor<'_> {
        Actor(self.key.as_ref().map(|stored| &stored.key))
    }

    /// Makes this caller's write happen once, however often the same request is sent.
    pub fn once(self, credential: &Credential, Idempotency { key, request }: Idempotency) -> Self {
        let secret = match credential {
            Credential::Key(secret) | Credential::Session(secret) => secret.reveal(),
            Credential::Guest => "",
        };
        Self { retry: Some(Box::new(Retry::new(secret, key, request))), ..self }
    }

    /// This caller, for a write that is not the one that its idempotency key stands for.
    pub(crate) fn anew(&self) -> Self {
        Self { retry: None, ..self.clone() }
    }

    pub(crate) fn grant(&self) -> Option<CallId> {
        self.grant
    }

    pub(crate) fn retry(&self) -> Option<&Retry> {
        self.retry.as_deref()
    }

    /// Whether the caller's key still stands in `state`, and gives `ability`.
    pub(crate) fn check(
        &self,
        state: &State,
        ability: Ability,
        now: Timestamp,
    ) -> Result<(), Refusal> {
        let is_token = self.key.as_ref().is_some_and(|held| held.key.kind == KeyKind::Grant);
        if self.grant.is_some_and(|id| state.calls.running(id).is_none()) {
            return Err(if is_token {
                Refusal::KeyInvalid
            } else {
                CallRefusal::GrantEnded.into()
            });
        }
        if let Some(held) = &self.key {
            let is_unchanged = is_token || state.cursor == self.found_in;
            let current = if is_unchanged { Some(held) } else { state.keys.get(held.key.id) };
            current.filter(|stored| stored.key.is_live(now)).ok_or(Refusal::KeyInvalid)?;
        }
        self.actor().require(ability)
    }
}
