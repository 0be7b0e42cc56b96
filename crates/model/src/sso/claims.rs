//! What a token says, and whether that lets its holder in. Signatures are checked elsewhere.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::{SsoFault, SsoRefusal, SsoSettings};
use crate::{identity::AgentId, key::KeyKind, text::abridged, time::Timestamp};

/// By how much the provider's clock may be ahead of ours.
const LEEWAY: Duration = Duration::from_secs(60);

/// Whom the identity provider vouched for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = SsoIdentity)]
pub struct Identity {
    pub subject: String,
    /// The OAuth client that an access token was given to.
    pub client: Option<String>,
    pub groups: Vec<String>,
}

impl Identity {
    pub(super) const MAX_LENGTH: usize = 1000;
    const MAX_GROUPS: usize = 1000;
}

/// The makings of a session or of a token's key.
#[derive(Debug, Clone)]
pub struct Vouched {
    pub kind: KeyKind,
    pub name: String,
    pub identity: Identity,
    pub expires_at: Timestamp,
}

/// The claims of an ID token or an access token.
#[derive(Debug, Clone, Deserialize)]
pub struct Claims(pub Value);

impl Claims {
    /// Who signed in, by an ID token that has been verified.
    pub fn person(&self, sso: &SsoSettings, now: Timestamp) -> Result<Vouched, SsoFault> {
        // OpenID Connect Core, 3.1.3.7: a token for several parties says which one asked for it.
        let asker = self.text("azp");
        if asker.map_or(self.audience().count() > 1, |asker| asker != sso.client_id) {
            return Err(SsoRefusal::Audience.because("another client asked for the ID token"));
        }
        self.check_begun(now)?;
        self.vouched(sso, KeyKind::Session, None, now + sso.session)
    }

    /// Who holds an access token whose signature and issuer are right. `kind` is its header's `typ`.
    pub fn bearer(
        &self,
        kind: Option<&str>,
        sso: &SsoSettings,
        own_url: &str,
        now: Timestamp,
    ) -> Result<Vouched, SsoFault> {
        if !self.is_access_token(kind, sso) {
            return Err(SsoRefusal::TokenType.into());
        }
        let is_ours = |audience: String| match &sso.audience[..] {
            // An MCP client asks for a token for the very URL that it connects to.
            [] => audience
                .strip_prefix(own_url)
                .is_some_and(|it| it.is_empty() || it.starts_with('/')),
            listed => listed.iter().any(|it| canonical(it) == audience),
        };
        if !self.audience().map(canonical).any(is_ours) {
            return Err(SsoRefusal::Audience.because(format!("the token is for {}", self.0["aud"])));
        }
        let expires_at = self.time("exp").ok_or(SsoRefusal::Malformed)?;
        if expires_at <= now {
            return Err(SsoRefusal::Expired.into());
        }
        self.check_begun(now)?;
        let client = ["client_id", "azp", "cid", "appid"].into_iter().find_map(|it| self.text(it));
        self.vouched(sso, KeyKind::Token, client, expires_at)
    }

    pub fn check_issuer(&self, sso: &SsoSettings) -> Result<(), SsoFault> {
        if self.text("iss") != Some(&sso.issuer) {
            return Err(SsoRefusal::Issuer.because(format!("the token is from {}", self.0["iss"])));
        }
        Ok(())
    }

    pub fn has_groups(&self, sso: &SsoSettings) -> bool {
        self.groups(sso).is_some()
    }

    /// Adds what only the UserInfo endpoint says of the same person.
    pub fn complete(&mut self, info: Self) -> Result<(), SsoFault> {
        let is_same = info.text("sub") == self.text("sub");
        let (true, Value::Object(own), Value::Object(more)) = (is_same, &mut self.0, info.0) else {
            return Err(SsoRefusal::Malformed.because("the user info is about someone else"));
        };
        for (name, value) in more {
            own.entry(name).or_insert(value);
        }
        Ok(())
    }

    pub fn issued_at(&self) -> Option<Timestamp> {
        self.time("iat")
    }

    /// RFC 9068 marks an access token in its header. Many providers do not, so an unmarked token
    /// passes unless it has a trait of an ID token. One that is bound to a key is no bearer's.
    fn is_access_token(&self, kind: Option<&str>, sso: &SsoSettings) -> bool {
        let has = |claim| self.0.get(claim).is_some();
        let says_id = |claim| self.text(claim).is_some_and(|it| it.eq_ignore_ascii_case("id"));
        let is_id_token = self.audience().any(|it| it == sso.client_id)
            || ["nonce", "at_hash", "c_hash"].into_iter().any(has)
            || ["typ", "token_use"].into_iter().any(says_id);
        let kind = kind.unwrap_or("jwt").to_ascii_lowercase();
        let kind = kind.trim_start_matches("application/");
        !has("cnf") && (kind == "at+jwt" || (kind == "jwt" && !is_id_token))
    }

    fn check_begun(&self, now: Timestamp) -> Result<(), SsoRefusal> {
        match self.0.get("nbf").map(|_| self.time("nbf")) {
            Some(None) => Err(SsoRefusal::Malformed),
            Some(Some(start)) if start > now + LEEWAY => Err(SsoRefusal::Early),
            _ => Ok(()),
        }
    }

    fn vouched(
        &self,
        sso: &SsoSettings,
        kind: KeyKind,
        client: Option<&str>,
        expires_at: Timestamp,
    ) -> Result<Vouched, SsoFault> {
        let subject = self.text("sub").or(client).ok_or(SsoRefusal::Malformed)?;
        let groups: Vec<_> = texts(self.groups(sso)).map(str::to_owned).collect();
        if groups.len() > Identity::MAX_GROUPS {
            let cause = format!("it names more than {} groups", Identity::MAX_GROUPS);
            return Err(SsoRefusal::Malformed.because(cause));
        }
        let is_unverified =
            self.0["email_verified"] == false || self.0["email_verified"] == "false";
        let email = self.text("email").filter(|_| !is_unverified);
        let name = email.or(self.text("preferred_username")).unwrap_or(subject);
        let name = abridged(name, AgentId::MAX_LENGTH);
        let identity = Identity { subject: subject.into(), client: client.map(Into::into), groups };
        // OpenID Connect Core, 5.6.2. Groups that did not come must not slip past a rule for them.
        let are_elsewhere =
            !self.has_groups(sso) && self.0["_claim_names"].get(&sso.groups_claim).is_some();
        if are_elsewhere && sso.turns_on_groups(&identity, kind) {
            let cause = "the provider left its groups out, as some do when there are many";
            return Err(SsoRefusal::Unmapped.because(cause).of(&name));
        }
        Ok(Vouched { kind, name, identity, expires_at })
    }

    fn groups(&self, sso: &SsoSettings) -> Option<&Value> {
        match &sso.groups_claim {
            pointer if pointer.starts_with('/') => self.0.pointer(pointer),
            name => self.0.get(name),
        }
    }

    fn audience(&self) -> impl Iterator<Item = &str> {
        texts(self.0.get("aud"))
    }

    fn text(&self, claim: &str) -> Option<&str> {
        self.0[claim].as_str().filter(|it| !it.is_empty())
    }

    fn time(&self, claim: &str) -> Option<Timestamp> {
        self.0[claim].as_f64().map(|seconds| Timestamp::from_millis((seconds * 1000.0) as i64))
    }
}

/// Case does not count in the scheme and the host of a web URL. In any other audience it does.
fn canonical(audience: &str) -> String {
    let path = audience.match_indices('/').nth(2).map_or(audience.len(), |(at, _)| at);
    let origin = audience[..path].to_ascii_lowercase();
    let is_web = origin.starts_with("https://") || origin.starts_with("http://");
    if is_web { origin + &audience[path..] } else { audience.to_owned() }
}

/// The texts in a list, or one alone.
fn texts(value: Option<&Value>) -> impl Iterator<Item = &str> {
    let listed = value.and_then(Value::as_array).into_iter().flatten();
    listed.chain(value).filter_map(Value::as_str)
}
