//! The keys that rest on the provider's word: making them, and ending them when the settings change.

use std::iter;

use fleetbook_model::{
    key::Key,
    refusal::Refusal,
    sso::{Rights, SsoRefusal, SsoSettings, Vouched},
};

use crate::draft::Draft;

impl Draft<'_, '_> {
    /// A key with what the rules in force give `vouched`, which was verified under `verified_by`.
    pub(super) fn vouched_key_new(
        &mut self,
        verified_by: &SsoSettings,
        vouched: &Vouched,
    ) -> Result<Key, Refusal> {
        let sso = self.state().settings().sso.clone().filter(|sso| sso.trusts_as(verified_by));
        let rights =
            sso.ok_or(SsoRefusal::Unavailable)?.rights(vouched).map_err(|it| it.refusal)?;
        let Vouched { kind, name, identity, expires_at } = vouched.clone();
        self.room_make(&identity.subject)?;
        let key = match rights {
            Rights::Role { role, teams } => Key { teams, ..self.key_new(&name, role, kind) },
            Rights::Agent(id) => self.agent_key_for(&id, kind)?,
        };
        Ok(Key { identity: Some(identity), expires_at: Some(expires_at), ..key })
    }

    /// A subject's oldest key makes way for a new one. If it is a token's, that is checked anew.
    fn room_make(&mut self, subject: &str) -> Result<(), Refusal> {
        let keys = &self.state().keys;
        let is_full = keys.of_subject(subject).nth(Key::MAX_PER_SUBJECT - 1).is_some();
        let oldest = keys.of_subject(subject).find(|key| is_full && key.revoked_at.is_none());
        if let Some(key) = oldest.cloned() {
            self.key_withdraw(&key);
        } else {
            let what = "sessions and tokens from the identity provider";
            Refusal::check_limit(what, keys.vouched_count(), Key::MAX_VOUCHED)?;
        }
        Ok(())
    }

    /// Ends each session and token to which the settings in force would give something else than
    /// those `before` did.
    pub(crate) fn vouched_keys_review(&mut self, before: Option<&SsoSettings>) {
        let state = self.state().clone();
        let sso = state.settings().sso.as_deref();
        if sso == before {
            return;
        }
        let sso = sso.filter(|sso| before.is_some_and(|before| sso.trusts_as(before)));
        for key in state.keys.after(None).filter(|key| key.identity.is_some()) {
            if key.revoked_at.is_none() && !sso.is_some_and(|sso| sso.upholds(key)) {
                self.key_withdraw(key);
            }
        }
    }

    /// The caller's key, if it or one that it was made under rests on the provider's word.
    pub(in crate::access) fn vouched_maker(&self) -> Option<&Key> {
        let above = |key: &&Key| Some(&self.state().keys.get(key.parent?)?.key);
        let own = self.actor().0;
        own.filter(|_| iter::successors(own, above).any(|key| key.identity.is_some()))
    }
}
