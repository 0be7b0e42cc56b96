//! Those whom the identity provider vouches for.
//!
//! A sign-in becomes a stored session, and an access token a stored key. From then on they are keys
//! like any other, and the provider is not asked again.

mod keys;
mod sign_in;
mod tokens;

use std::{collections::HashMap, sync::Arc};

use fleetbook_model::{
    refusal::Refusal,
    sso::{Allowance, SsoFault, SsoRefusal, SsoSettings},
};
use fleetbook_outbound::sso::Provider;
use parking_lot::Mutex;
pub use sign_in::{SignInEnd, SignInStart};

use crate::{Error, Fleet};

/// How many refusals of one kind, for one cause, the audit log takes in a minute.
const MAX_RECORDED: usize = 10;

/// What single sign-on keeps in memory.
#[derive(Default)]
pub(crate) struct Sso {
    provider: Mutex<Option<Arc<Provider>>>,
    records: Mutex<HashMap<(&'static str, SsoRefusal), Allowance>>,
    redemptions: Mutex<Allowance>,
}

impl Fleet {
    /// Anyone may learn that there is single sign-on, and with whom.
    pub fn sso_settings(&self) -> Result<Arc<SsoSettings>, Refusal> {
        Ok(self.state().settings().sso.clone().ok_or(SsoRefusal::Off)?)
    }

    fn provider(&self, sso: &SsoSettings) -> Arc<Provider> {
        let mut held = self.0.sso.provider.lock();
        held.take_if(|provider| provider.issuer() != sso.issuer);
        let new = || Provider::new(sso.issuer.clone(), self.0.guard).into();
        Arc::clone(held.get_or_insert_with(new))
    }

    /// Records `fault` as an entry of `kind`, unless many like it just were, and gives the refusal.
    async fn refuse(&self, kind: &'static str, fault: SsoFault) -> Error {
        let key = (kind, fault.refusal);
        let turn = self.0.sso.records.lock().entry(key).or_default().take(MAX_RECORDED, self.now());
        if let Some(unrecorded) = turn {
            let facts = fault.facts(unrecorded);
            if fault.refusal == SsoRefusal::Unavailable {
                tracing::warn!(cause = facts.detail, "Could not use the identity provider");
            }
            let record = self.maintain(move |draft| Ok(draft.journal(kind, facts.clone())));
            if let Err(error) = record.await {
                return error;
            }
        }
        Refusal::from(fault.refusal).into()
    }
}
