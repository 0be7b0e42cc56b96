//! An access token, the first time that it is seen.

use std::sync::Arc;

use fleetbook_model::{
    event::EventKind,
    identity::KeyId,
    key::{Key, KeySecret},
    refusal::Refusal,
    sso::{SsoFault, SsoRefusal, SsoSettings, Vouched},
    time::Timestamp,
};
use fleetbook_outbound::sso::Jwt;
use fleetbook_store::tables::StoredKey;
use sha2::{Digest, Sha256};

use crate::{Error, Fleet};

const REFUSED: &str = "sso.token_refused";

impl Fleet {
    /// The key that stands for `token` until it expires.
    pub(in crate::access) async fn token_admit(
        &self,
        token: &KeySecret,
    ) -> Result<Arc<StoredKey>, Error> {
        let sso = self.sso_settings().ok().filter(|_| Jwt::is_like(token.reveal()));
        let sso = sso.ok_or(Refusal::KeyInvalid)?;
        let (id, bearer) = match self.bearer(&sso, token).await {
            Ok(found) => found,
            // That is how a client learns that it is time for a new one.
            Err(fault) if fault.refusal == SsoRefusal::Expired => {
                return Err(Refusal::from(fault.refusal).into());
            }
            Err(fault) => return Err(self.refuse(REFUSED, fault).await),
        };
        let digest = token.digest();
        let store = self.maintain(move |draft| {
            if let Some(stored) = draft.state().keys.get(id) {
                return Ok(Arc::clone(stored));
            }
            let key = Key { id, ..draft.vouched_key_new(&sso, &bearer)? };
            let stored = StoredKey { key, digest };
            draft.key_put(EventKind::KeyIssued, stored.clone());
            Ok(Arc::new(stored))
        });
        // A revoked token must not cost a transaction.
        let stored = match self.state().keys.get(id) {
            Some(stored) => Arc::clone(stored),
            None => store.await?,
        };
        Ok(Some(stored).filter(|it| it.key.is_live(self.now())).ok_or(Refusal::KeyInvalid)?)
    }

    /// Who holds `token`, if it is sound and a rule lets them in.
    async fn bearer(
        &self,
        sso: &SsoSettings,
        token: &KeySecret,
    ) -> Result<(KeyId, Vouched), SsoFault> {
        let token = Jwt::parse(token.reveal())?;
        // First, so that another issuer's tokens never make us look for their keys.
        token.claims.check_issuer(sso)?;
        self.provider(sso).verify(&token, self.now()).await?;
        let bearer = token.claims.bearer(token.kind(), sso, &self.0.url, self.now())?;
        sso.rights(&bearer)?;
        Ok((key_id(&token, token.claims.issued_at().unwrap_or(bearer.expires_at)), bearer))
    }
}

/// It follows from what was signed. Anyone can turn an ECDSA signature into a second valid one, and
/// that must not bring a revoked token back.
fn key_id(token: &Jwt, at: Timestamp) -> KeyId {
    let digest = Sha256::digest(token.signed);
    let bytes = digest.first_chunk().expect("it has 32");
    KeyId(uuid::Builder::from_unix_timestamp_millis(at.millis().unsigned_abs(), bytes).into_uuid())
}
