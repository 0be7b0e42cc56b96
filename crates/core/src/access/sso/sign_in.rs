//! A browser's way to the provider, and back.

use std::sync::Arc;

use fleetbook_model::{
    key::{IssuedKey, KeySecret},
    sso::{ClientSecret, PendingSignIn, ProviderReply, SsoFault, SsoRefusal, SsoSettings, Vouched},
    vault::Holder,
};
use fleetbook_outbound::sso::CodeFlow;

use crate::{Error, Fleet};

const REFUSED: &str = "sso.sign_in_refused";
/// How many codes we take to the provider in a minute. Anyone can bring one.
const MAX_REDEMPTIONS: usize = 600;

pub struct SignInStart {
    /// The provider's page.
    pub url: String,
    /// What the browser must bring back.
    pub ticket: String,
}

pub struct SignInEnd {
    /// The page that was first asked for, if the reply answers this browser's sign-in.
    pub page: Option<String>,
    pub session: Result<IssuedKey, Error>,
}

impl Fleet {
    /// `callback` is where the provider sends the browser, and `page` where we then do.
    pub async fn sso_start(&self, callback: &str, page: &str) -> Result<SignInStart, Error> {
        self.catch_up().await?;
        let (sso, now) = (&*self.sso_settings()?, self.now());
        let (provider, pending) =
            (&self.provider(sso), &PendingSignIn::new(rand::random(), page, now));
        let url =
            match (CodeFlow { provider, sso, pending, callback, now }).authorization_url().await {
                Ok(url) => url,
                Err(fault) => return Err(self.refuse(REFUSED, fault).await),
            };
        let plain = serde_json::to_vec(pending).expect("it is all text");
        let ticket = hex::encode(self.0.shared.master_key.seal(&plain, &ticket_context(sso)));
        Ok(SignInStart { url, ticket })
    }

    pub async fn sso_finish(
        &self,
        callback: &str,
        ticket: Option<&str>,
        reply: &ProviderReply,
    ) -> SignInEnd {
        let mut page = None;
        let finish = async {
            self.catch_up().await?;
            let sso = self.sso_settings()?;
            let pending = ticket.and_then(|ticket| self.ticket_open(&sso, ticket));
            let Some(pending) = pending.filter(|it| it.is_answered_by(reply, self.now())) else {
                return Err(self.refuse(REFUSED, SsoRefusal::State.into()).await);
            };
            page = Some(pending.page.clone());
            self.client_secret_bind(&sso).await?;
            let person = match self.person(&sso, &pending, callback, reply).await {
                Ok(person) => person,
                Err(fault) => return Err(self.refuse(REFUSED, fault).await),
            };
            let open = self.maintain(move |draft| {
                let key = draft.vouched_key_new(&sso, &person)?;
                Ok(draft.key_issue(key)?)
            });
            open.await
        };
        let session = finish.await;
        SignInEnd { page, session }
    }

    fn ticket_open(&self, sso: &SsoSettings, ticket: &str) -> Option<PendingSignIn> {
        let plain = self.0.shared.master_key.open(&hex::decode(ticket).ok()?, &ticket_context(sso));
        serde_json::from_slice(&plain?).ok()
    }

    /// Whom `reply` stands for, if it is someone whom a rule lets in.
    async fn person(
        &self,
        sso: &SsoSettings,
        pending: &PendingSignIn,
        callback: &str,
        reply: &ProviderReply,
    ) -> Result<Vouched, SsoFault> {
        // A reply with no code must use up no turn.
        reply.code(sso)?;
        let (provider, now) = (&self.provider(sso), self.now());
        let secret = self.client_secret(sso).map_err(|why| SsoRefusal::Unavailable.because(why))?;
        self.0.sso.redemptions.lock().take(MAX_REDEMPTIONS, now).ok_or(SsoRefusal::Busy)?;
        let claims =
            CodeFlow { provider, sso, pending, callback, now }.redeem(reply, secret).await?;
        let person = claims.person(sso, self.now())?;
        sso.rights(&person).map(|_| person)
    }

    fn client_secret(&self, sso: &SsoSettings) -> Result<Option<KeySecret>, String> {
        let secret = match &sso.client_secret {
            None => None,
            Some(ClientSecret::Variable(name)) => {
                let secret = std::env::var(name).ok().filter(|it| !it.trim().is_empty());
                Some(secret.ok_or_else(|| format!("its secret's variable {name} is not set"))?)
            }
            Some(ClientSecret::Vault(_)) => {
                let key = &self.0.shared.master_key;
                self.state().vault.resolve(key, sso, &sso.issuer)?.secrets.pop()
            }
        };
        Ok(secret.map(|secret| secret.trim().into()))
    }

    /// At its first use, a secret in the vault is bound to the issuer.
    async fn client_secret_bind(&self, sso: &Arc<SsoSettings>) -> Result<(), Error> {
        let (state, sso) = (self.state(), Arc::clone(sso));
        let stored = sso.auth().find_map(|auth| state.vault.credential_for(&*sso, auth));
        if stored.is_none_or(|stored| stored.about.origin.is_some()) {
            return Ok(());
        }
        let bind = self.maintain(move |draft| {
            draft.credentials_bind(&*sso, &sso.issuer);
            Ok(())
        });
        bind.await
    }
}

/// A sign-in that began with one provider cannot end with another.
fn ticket_context(sso: &SsoSettings) -> Vec<u8> {
    format!("sign-in at {} as {}", sso.issuer, sso.client_id).into_bytes()
}
