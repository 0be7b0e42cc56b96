//! Signing a browser in and out.

use fleetbook_model::{
    access::Ability,
    key::{IssuedKey, Key, KeyKind, KeySecret},
    refusal::Refusal,
};

use crate::{Caller, Error, Fleet, draft::Draft};

impl Fleet {
    /// Makes a token that signs one browser in as the caller.
    pub async fn sign_in_link_create(&self, caller: &Caller) -> Result<IssuedKey, Error> {
        let create = self.write(caller, Ability::Manage, |draft| {
            let owner = draft.actor().0.ok_or(Refusal::KeyMissing)?;
            Ok(draft.key_issue(draft.stand_in(owner, KeyKind::SignInLink))?)
        });
        create.await
    }

    /// Trades a sign-in link's token, which is used up, or a key for a session.
    pub async fn session_open(&self, token: &KeySecret) -> Result<IssuedKey, Error> {
        let is_key = |kind| !matches!(kind, KeyKind::Session | KeyKind::Enrolment | KeyKind::Token);
        let open = self.key_trade(token, is_key, Refusal::SignInInvalid, |draft, mut owner| {
            if owner.kind == KeyKind::SignInLink {
                draft.key_remove(owner.id);
                let maker = owner.parent.and_then(|id| draft.state().keys.get(id));
                owner = maker.ok_or(Refusal::SignInInvalid)?.key.clone();
            }
            Ok(draft.stand_in(&owner, KeyKind::Session))
        });
        open.await
    }

    /// Ends the caller's session, if it came with one.
    pub async fn session_close(&self, caller: &Caller) -> Result<(), Error> {
        let close = self.write(caller, Ability::RosterRead, |draft| {
            if let Some(key) = draft.actor().0.filter(|key| key.kind == KeyKind::Session) {
                draft.key_remove(key.id);
            }
            Ok(())
        });
        close.await
    }
}

impl Draft<'_, '_> {
    /// A short-lived key with the same rights as `owner`.
    fn stand_in(&self, owner: &Key, kind: KeyKind) -> Key {
        let life =
            if kind == KeyKind::Session { Key::SESSION_LIFE } else { Key::SIGN_IN_LINK_LIFE };
        let key = self.key_new(&owner.name, owner.role, kind);
        let (agent, teams) = (owner.agent.clone(), owner.teams.clone());
        Key { agent, teams, expires_at: Some(self.now + life), ..key }.under(Some(owner))
    }
}
