//! The secrets that we hold for agents and MCP servers. They go in, and come out only in a call or a probe.

mod credentials;
mod seal;
mod sealing;

use std::sync::Arc;

use fleetbook_model::{
    identity::CredentialId,
    vault::{Auth, HeldCredential, Holder, Secrets, origin},
};
use fleetbook_store::{StoreError, Tx, tables::SealedSecret};
use imbl::{HashMap, OrdMap};
pub use seal::Seal;
pub use sealing::SealingKey;

#[derive(Clone, Default)]
pub(crate) struct Vault {
    by_name: OrdMap<String, Arc<Stored>>,
    by_id: HashMap<CredentialId, Arc<Stored>>,
}

#[derive(PartialEq)]
pub(crate) struct Stored {
    pub about: HeldCredential,
    pub sealed: SealedSecret,
}

/// The headers that a card's `auth` asks for, and the secrets in them.
#[derive(Default)]
pub(crate) struct Resolved {
    pub headers: Vec<(String, String)>,
    pub secrets: Vec<String>,
}

impl Stored {
    pub fn seal(key: &SealingKey, about: HeldCredential, secrets: &Secrets) -> Self {
        let fields = secrets.0.iter().map(|(name, _)| name.clone()).collect();
        let plain = serde_json::to_vec(secrets).expect("it is a list of text");
        let origin = about.origin.clone().unwrap_or_default();
        Self {
            sealed: key.secret_seal(&about.id.to_string(), origin, &plain),
            about: HeldCredential { fields, ..about },
        }
    }

    pub fn open(&self, key: &SealingKey) -> Option<Secrets> {
        serde_json::from_slice(&key.secret_open(&self.sealed)?).ok()
    }
}

impl Vault {
    pub fn load(tx: &mut Tx) -> Result<Self, StoreError> {
        let mut vault = Self::default();
        tx.credentials()?
            .into_iter()
            .for_each(|(about, sealed)| vault.put(Stored { about, sealed }));
        Ok(vault)
    }

    /// By its id or its name.
    pub fn find(&self, name: &str) -> Option<&Arc<Stored>> {
        let by_id = name.parse().ok().and_then(|id| self.by_id.get(&CredentialId(id)));
        by_id.or_else(|| self.by_name.get(name))
    }

    pub fn put(&mut self, stored: Stored) {
        let stored = Arc::new(stored);
        self.remove(stored.about.id);
        self.by_name.insert(stored.about.name.clone(), Arc::clone(&stored));
        self.by_id.insert(stored.about.id, stored);
    }

    pub fn remove(&mut self, id: CredentialId) {
        if let Some(old) = self.by_id.remove(&id) {
            self.by_name.remove(&old.about.name);
        }
    }

    pub fn credential_for(&self, holder: &impl Holder, auth: &Auth) -> Option<&Arc<Stored>> {
        match &auth.credential {
            Some(name) => self.find(name).filter(|stored| stored.about.serves(holder)),
            None => self.by_name.get(&holder.inline_name()),
        }
    }

    /// The credentials that `holder` names, if it names any.
    pub fn ids_for(&self, holder: &impl Holder) -> Option<Vec<CredentialId>> {
        let found = holder.auth().filter_map(|auth| self.credential_for(holder, auth));
        let mut ids: Vec<_> = found.map(|stored| stored.about.id).collect();
        ids.dedup();
        Some(ids).filter(|ids| !ids.is_empty())
    }

    fn why_missing(&self, auth: &Auth) -> &'static str {
        let named = auth.credential.as_ref().and_then(|name| self.find(name));
        if named.is_some_and(|it| it.about.team.is_some()) {
            "belongs to a team that it is not in"
        } else {
            "is missing"
        }
    }

    /// If any part is missing, nothing may be sent.
    pub fn resolve(
        &self,
        key: &SealingKey,
        holder: &impl Holder,
        place: &str,
    ) -> Result<Resolved, String> {
        let mut resolved = Resolved::default();
        for auth in holder.auth() {
            let fault = |what: &str| match &auth.credential {
                Some(name) => format!("its credential `{name}` {what}"),
                None => format!("its inline credential {what}"),
            };
            let stored =
                self.credential_for(holder, auth).ok_or_else(|| fault(self.why_missing(auth)))?;
            if origin(place).as_ref() != Some(&stored.sealed.origin) {
                return Err(fault("is bound to another origin; set it again to send it here"));
            }
            let secrets =
                stored.open(key).ok_or_else(|| fault("was stored under another master key"))?;
            let secret = auth.secret(&secrets).map_err(|what| fault(&what))?;
            resolved.headers.push((auth.header(), auth.value(secret)));
            resolved.secrets.push(secret.to_owned());
        }
        Ok(resolved)
    }
}
