//! The keys that a server is started with.

use fleetbook_model::{
    access::Role,
    event::EventKind,
    key::IssuedKey,
    key::{GivenKey, Key, KeyKind, KeySecret},
    refusal::Refusal,
};
use fleetbook_store::tables::StoredKey;

use crate::{Error, Fleet, draft::Draft};

pub struct Preparation {
    /// Set if the local key was missing or dead. The caller must store it.
    pub new_local_key: Option<KeySecret>,
    /// Whether the database held no key before.
    pub is_first_run: bool,
}

impl Fleet {
    /// Makes the stored keys agree with the environment's, and sees that a local operator key works.
    pub async fn keys_prepare(
        &self,
        given: Vec<GivenKey>,
        local: Option<KeySecret>,
    ) -> Result<Preparation, Error> {
        let prepare = self.maintain(move |draft| {
            let is_first_run = draft.state().keys.after(None).next().is_none();
            draft.given_keys_apply(&given);
            let known = local.as_ref().and_then(|secret| draft.state().keys.find(secret.digest()));
            let known = known.map(|stored| &stored.key);
            let known = known.filter(|key| key.kind == KeyKind::Local && key.is_live(draft.now));
            let (id, new_local_key) = match known {
                Some(key) => (key.id, None),
                None => draft.local_key_replace().map(|new| (new.key.id, Some(new.secret)))?,
            };
            draft.own_edit(|own| own.local_key = Some(id));
            Ok((
                draft.state().keys.get(id).map(|it| StoredKey::clone(it)),
                Preparation { new_local_key, is_first_run },
            ))
        });
        let (local, preparation) = prepare.await?;
        local.into_iter().for_each(|stored| _ = self.0.shared.local_key.set(stored));
        Ok(preparation)
    }

    /// A server that started while we were given up may have removed it. One that was revoked is still there.
    pub(crate) async fn local_key_mend(&self) -> Result<(), Error> {
        let Some(local) = self.0.shared.local_key.get().cloned() else { return Ok(()) };
        let mend = self.maintain(move |draft| {
            if draft.state().keys.find(local.digest).is_none() {
                draft.key_put(EventKind::KeyIssued, local.clone());
            }
            Ok(())
        });
        mend.await
    }
}

impl Draft<'_, '_> {
    /// Each replica has its own, in its data folder. Those of servers that have gone end here.
    fn local_key_replace(&mut self) -> Result<IssuedKey, Refusal> {
        let held =
            Vec::from_iter(self.state().cluster.replicas.iter().filter_map(|it| it.local_key));
        self.keys_remove_where(|StoredKey { key, .. }| {
            key.kind == KeyKind::Local && key.revoked_at.is_none() && !held.contains(&key.id)
        });
        self.key_issue(self.key_new("local", Role::Operator, KeyKind::Local))
    }

    /// A key from a list lasts while it is listed as it was; the first key, until another is
    /// given. A secret that an operator revoked stays revoked.
    fn given_keys_apply(&mut self, given: &[GivenKey]) {
        let has_first = given.iter().any(|key| key.kind == KeyKind::First);
        self.keys_remove_where(|StoredKey { key, digest }| {
            let is_same = |given: &GivenKey| {
                (&given.name, given.role, given.kind, given.secret.digest())
                    == (&key.name, key.role, key.kind, *digest)
            };
            let is_managed =
                key.kind == KeyKind::Environment || (key.kind == KeyKind::First && has_first);
            is_managed && key.revoked_at.is_none() && !given.iter().any(is_same)
        });
        for GivenKey { name, role, kind, secret } in given {
            let digest = secret.digest();
            if self.state().keys.find(digest).is_none() {
                let key = self.key_new(name, *role, *kind);
                self.key_put(EventKind::KeyIssued, StoredKey { key, digest });
            }
        }
    }

    fn keys_remove_where(&mut self, is_unwanted: impl Fn(&StoredKey) -> bool) {
        let keys = &self.state().keys;
        let is_unwanted = |key: &&Key| keys.get(key.id).is_some_and(|stored| is_unwanted(stored));
        for id in keys.after(None).filter(is_unwanted).map(|key| key.id).collect::<Vec<_>>() {
            self.key_remove(id);
        }
    }
}
