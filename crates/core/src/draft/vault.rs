//! A draft's changes to the vault.

use std::sync::Arc;

use fleetbook_model::{event::EventKind, vault::HeldCredential};
use fleetbook_store::tables::SealedSecret;

use super::Draft;
use crate::{broker::WEBHOOK, vault::Stored};

impl Draft<'_, '_> {
    pub fn credential_put(&mut self, stored: Stored) -> HeldCredential {
        let about = stored.about.clone();
        self.tx.credential_put(&about, stored.sealed.clone());
        self.state.vault.put(stored);
        self.record_credential(EventKind::CredentialSet, &about);
        about
    }

    pub fn credential_delete(&mut self, about: &HeldCredential) {
        self.tx.credential_delete(about.id);
        self.state.vault.remove(about.id);
        self.record_credential(EventKind::CredentialDeleted, about);
    }

    /// Stores the same secrets under another key, and counts them.
    pub fn secrets_replace(&mut self, secrets: Vec<SealedSecret>) -> usize {
        for sealed in &secrets {
            self.tx.secret_put(sealed.clone());
            if sealed.name == WEBHOOK {
                self.state.post.webhook = Some(Arc::new(sealed.clone()));
            } else if let Some(about) =
                self.state.vault.find(&sealed.name).map(|it| it.about.clone())
            {
                self.state.vault.put(Stored { about, sealed: sealed.clone() });
            }
        }
        if !secrets.is_empty() {
            self.record(EventKind::VaultResealed, String::new(), |_| ());
        }
        secrets.len()
    }

    fn record_credential(&mut self, kind: EventKind, about: &HeldCredential) {
        self.record(kind, about.id.to_string(), |event| {
            event.credential = Some(about.clone().into())
        });
    }
}
