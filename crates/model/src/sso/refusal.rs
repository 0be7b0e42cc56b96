//! Why a sign-in or a token is refused.

use crate::{journal::Facts, refusal::RefusalClass, text::abridged};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, thiserror::Error)]
pub enum SsoRefusal {
    #[error("This server has no single sign-on. `[sso]` in fleetbook.toml sets it up.")]
    Off,
    #[error("The identity provider cannot be used now. The audit log has the cause.")]
    Unavailable,
    #[error("Too many sign-ins are under way. Try again in a minute.")]
    Busy,
    #[error("This browser did not start that sign-in, or took too long over it.")]
    State,
    #[error("The identity provider turned the sign-in down.")]
    Declined,
    #[error("The token is not a signed JWT with a subject and an expiry.")]
    Malformed,
    #[error("The token is not signed with one of the identity provider's keys.")]
    Signature,
    #[error("The token is from another issuer.")]
    Issuer,
    #[error("The token is meant for another audience.")]
    Audience,
    #[error("The token answers another sign-in.")]
    Nonce,
    #[error("The token has expired.")]
    Expired,
    #[error("The token is not valid yet.")]
    Early,
    #[error("The token is not a bearer access token.")]
    TokenType,
    #[error("No rule under `[sso]` gives this identity a role.")]
    Unmapped,
}

/// A refusal, with what only the audit log is told.
#[derive(Debug, Clone)]
pub struct SsoFault {
    pub refusal: SsoRefusal,
    cause: Option<String>,
    /// Who was refused, if the provider has vouched for that.
    name: Option<String>,
}

impl SsoRefusal {
    pub fn code(self) -> (RefusalClass, &'static str) {
        use RefusalClass::{Busy, Forbidden, NotFound, Unauthenticated, Unavailable};
        match self {
            Self::Off => (NotFound, "sso_off"),
            Self::Unavailable => (Unavailable, "sso_unavailable"),
            Self::Busy => (Busy, "sso_busy"),
            Self::State => (Unauthenticated, "sso_state"),
            Self::Declined => (Unauthenticated, "sso_declined"),
            Self::Malformed => (Unauthenticated, "token_malformed"),
            Self::Signature => (Unauthenticated, "token_signature"),
            Self::Issuer => (Unauthenticated, "token_issuer"),
            Self::Audience => (Unauthenticated, "token_audience"),
            Self::Nonce => (Unauthenticated, "token_nonce"),
            Self::Expired => (Unauthenticated, "token_expired"),
            Self::Early => (Unauthenticated, "token_early"),
            Self::TokenType => (Unauthenticated, "token_type"),
            Self::Unmapped => (Forbidden, "sso_unmapped"),
        }
    }

    /// A stranger may have written `cause`, so only its start is kept.
    pub fn because(self, cause: impl AsRef<str>) -> SsoFault {
        SsoFault { cause: Some(abridged(cause.as_ref(), 300)), ..self.into() }
    }
}

impl From<SsoRefusal> for SsoFault {
    fn from(refusal: SsoRefusal) -> Self {
        Self { refusal, cause: None, name: None }
    }
}

impl SsoFault {
    pub(super) fn of(self, name: &str) -> Self {
        Self { name: Some(name.to_owned()), ..self }
    }

    /// Its entry in the audit log, after `unrecorded` of its kind that got none.
    pub fn facts(&self, unrecorded: usize) -> Facts {
        let cause = self.cause.clone().unwrap_or_else(|| self.refusal.to_string());
        let mut detail = format!("{}: {cause}", self.refusal.code().1);
        if unrecorded > 0 {
            detail += &format!(" ({unrecorded} more like it were not recorded)");
        }
        Facts { subject: self.name.clone(), detail: Some(detail), ..Facts::default() }
    }
}
