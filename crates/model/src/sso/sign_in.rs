//! A sign-in between the browser's leaving for the provider and its return.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::IntoParams;

use super::{SsoFault, SsoRefusal, SsoSettings};
use crate::{key::KeySecret, time::Timestamp};

/// So that the cookie stays below the 4,096 bytes that browsers keep.
const MAX_PAGE_BYTES: usize = 1500;

/// The browser holds it, sealed. So nothing is stored for a stranger, and any replica can finish it.
#[derive(Serialize, Deserialize)]
pub struct PendingSignIn {
    pub state: KeySecret,
    pub nonce: KeySecret,
    /// For PKCE.
    pub verifier: KeySecret,
    /// Where the browser goes in the end.
    pub page: String,
    expires_at: Timestamp,
}

/// What the provider sends the browser back with.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ProviderReply {
    code: Option<String>,
    state: Option<String>,
    /// The issuer, as in RFC 9207.
    iss: Option<String>,
    error: Option<String>,
    error_description: Option<String>,
}

impl PendingSignIn {
    pub const LIFE: Duration = Duration::from_secs(10 * 60);

    pub fn new(random: [[u8; 32]; 3], page: &str, now: Timestamp) -> Self {
        let [state, nonce, verifier] = random.map(KeySecret::bare);
        Self { state, nonce, verifier, page: page.to_owned(), expires_at: now + Self::LIFE }
    }

    pub fn is_answered_by(&self, reply: &ProviderReply, now: Timestamp) -> bool {
        let state = reply.state.as_deref().map(|state| KeySecret::from(state).digest());
        state == Some(self.state.digest()) && now < self.expires_at
    }
}

impl ProviderReply {
    /// RFC 9207: a provider that `names_itself` in its replies does so in every one.
    pub fn check_named(&self, names_itself: bool) -> Result<(), SsoFault> {
        if names_itself && self.iss.is_none() {
            return Err(SsoRefusal::Issuer.because("the reply names no issuer"));
        }
        Ok(())
    }

    pub fn code(&self, sso: &SsoSettings) -> Result<&str, SsoFault> {
        if let Some(other) = self.iss.as_ref().filter(|issuer| **issuer != sso.issuer) {
            return Err(SsoRefusal::Issuer.because(format!("the reply is from {other:?}")));
        }
        self.code.as_deref().filter(|_| self.error.is_none()).ok_or_else(|| {
            let error = self.error.as_deref().unwrap_or("no code");
            let more = self.error_description.as_deref().unwrap_or_default();
            SsoRefusal::Declined.because(format!("the provider sent {error} {more}"))
        })
    }
}

/// `asked` if it is a path on this server, perhaps with a query, and otherwise the home page.
pub fn page_or_home(asked: Option<&str>) -> &str {
    let is_own = |page: &&str| {
        page.starts_with('/')
            && !page.starts_with("//")
            && page.len() <= MAX_PAGE_BYTES
            && page.bytes().all(|it| it.is_ascii_graphic() && !b"\\#\"".contains(&it))
    };
    asked.filter(is_own).unwrap_or("/")
}
