//! The authorization code flow, with PKCE.

use std::{sync::Arc, time::SystemTime};

use fleetbook_model::{
    key::KeySecret,
    sso::{Claims, PendingSignIn, ProviderReply, SsoFault, SsoRefusal, SsoSettings},
    time::Timestamp,
};
use hyper::{
    Request,
    header::{ACCEPT, AUTHORIZATION},
};
use openidconnect::{
    AccessToken, AsyncHttpClient, AuthType, AuthorizationCode, ClaimsVerificationError, ClientId,
    ClientSecret, CsrfToken, EndpointMaybeSet, EndpointNotSet, EndpointSet, Nonce,
    OAuth2TokenResponse, PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, RequestTokenError,
    Scope, TokenResponse, UserInfoUrl,
    core::{
        CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod, CoreErrorResponseType,
        CoreIdToken, CoreIdTokenVerifier,
    },
};

use super::{
    Jwt, Provider,
    discovery::Document,
    jwt::ALGORITHMS,
    transport::{check_protected, unavailable},
};
use crate::{DialError, client::JSON};

type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

/// One sign-in, at one of its two steps.
pub struct CodeFlow<'a> {
    pub provider: &'a Arc<Provider>,
    pub sso: &'a SsoSettings,
    pub pending: &'a PendingSignIn,
    /// Where the provider sends the browser back to.
    pub callback: &'a str,
    pub now: Timestamp,
}

impl CodeFlow<'_> {
    /// Where to send the browser, if the provider is up.
    pub async fn authorization_url(&self) -> Result<String, SsoFault> {
        let client = self.client(&*self.provider.recent(self.now).await?, None)?;
        let state = CsrfToken::new(self.pending.state.reveal().to_owned());
        let nonce = self.nonce();
        let scopes = self.sso.scopes.iter().filter(|scope| *scope != "openid");
        let (url, ..) = client
            .authorize_url(CoreAuthenticationFlow::AuthorizationCode, || state, || nonce)
            .add_scopes(scopes.cloned().map(Scope::new))
            .set_pkce_challenge(PkceCodeChallenge::from_code_verifier_sha256(&self.verifier()))
            .url();
        check_protected(&url).map_err(|error| unavailable("the authorization endpoint", &error))?;
        Ok(url.into())
    }

    /// Trades the code in `reply` for what the provider says of the person.
    pub async fn redeem(
        &self,
        reply: &ProviderReply,
        secret: Option<KeySecret>,
    ) -> Result<Claims, SsoFault> {
        const STEP: &str = "the token endpoint";
        let metadata = self.provider.held(self.now).await?;
        reply.check_named(metadata.additional_metadata().names_itself == Some(true))?;
        let (client, code) = (self.client(&metadata, secret)?, reply.code(self.sso)?);
        let request = client.exchange_code(AuthorizationCode::new(code.to_owned()));
        let request = request.map_err(|error| unavailable(STEP, &error))?;
        let reply = request.set_pkce_verifier(self.verifier());
        let reply = reply.request_async(&self.provider.transport).await;
        let reply = reply.map_err(|error| match error {
            RequestTokenError::ServerResponse(said)
                if *said.error() == CoreErrorResponseType::InvalidGrant =>
            {
                SsoRefusal::Declined.because(format!("{STEP}: {said}"))
            }
            error => unavailable(STEP, &error),
        })?;
        let token = reply.id_token().ok_or(SsoRefusal::Malformed.because("no ID token came"))?;
        let mut claims = match self.verified(token, &metadata) {
            // The token came from the provider itself, so its key may well be a new one.
            Err(fault) if fault.refusal == SsoRefusal::Signature => {
                self.verified(token, &*self.provider.current(self.now).await?)?
            }
            outcome => outcome?,
        };
        if let Some(url) = metadata.userinfo_endpoint().filter(|_| !claims.has_groups(self.sso)) {
            let info = self.user_info(url, reply.access_token()).await;
            claims.complete(info.map_err(|error| unavailable("the user info", &error))?)?;
        }
        Ok(claims)
    }

    fn verified(&self, token: &CoreIdToken, metadata: &Document) -> Result<Claims, SsoFault> {
        let now = SystemTime::UNIX_EPOCH + self.now.since(Timestamp::from_millis(0));
        let (issuer, keys) = (metadata.issuer().clone(), metadata.jwks().clone());
        let verifier = CoreIdTokenVerifier::new_public_client(self.client_id(), issuer, keys)
            .set_allowed_algs(ALGORITHMS)
            // `Claims::person` judges those.
            .set_other_audience_verifier_fn(|_| true)
            .set_time_fn(move || now.into());
        token.claims(&verifier, &self.nonce()).map_err(|error| {
            let refusal = match error {
                ClaimsVerificationError::InvalidIssuer(_) => SsoRefusal::Issuer,
                ClaimsVerificationError::InvalidAudience(_) => SsoRefusal::Audience,
                ClaimsVerificationError::InvalidNonce(_) => SsoRefusal::Nonce,
                ClaimsVerificationError::Expired(_) => SsoRefusal::Expired,
                ClaimsVerificationError::SignatureVerification(_) => SsoRefusal::Signature,
                _ => SsoRefusal::Malformed,
            };
            refusal.because(error.to_string())
        })?;
        Ok(Jwt::parse(&token.to_string())?.claims)
    }

    /// Some providers name a person's groups only here.
    async fn user_info(&self, url: &UserInfoUrl, token: &AccessToken) -> Result<Claims, DialError> {
        let request = Request::get(url.as_str())
            .header(ACCEPT, JSON)
            .header(AUTHORIZATION, format!("Bearer {}", token.secret()))
            .body(Vec::new())
            .map_err(|error| DialError::Unreachable(error.to_string()))?;
        let reply = self.provider.transport.call(request).await?;
        if !reply.status().is_success() {
            return Err(DialError::Status(reply.status()));
        }
        fleetbook_model::input::decode(reply.body()).map_err(|_| DialError::Reply("JSON"))
    }

    fn client(&self, metadata: &Document, secret: Option<KeySecret>) -> Result<Client, SsoFault> {
        let methods = metadata.token_endpoint_auth_methods_supported();
        let takes_basic =
            methods.is_none_or(|all| all.contains(&CoreClientAuthMethod::ClientSecretBasic));
        let secret = secret.map(|secret| ClientSecret::new(secret.reveal().to_owned()));
        let callback = RedirectUrl::new(self.callback.to_owned());
        Ok(CoreClient::from_provider_metadata(metadata.clone(), self.client_id(), secret)
            .set_auth_type(if takes_basic { AuthType::BasicAuth } else { AuthType::RequestBody })
            .set_redirect_uri(callback.map_err(|error| unavailable("our own URL", &error))?))
    }

    fn client_id(&self) -> ClientId {
        ClientId::new(self.sso.client_id.clone())
    }

    fn nonce(&self) -> Nonce {
        Nonce::new(self.pending.nonce.reveal().to_owned())
    }

    fn verifier(&self) -> PkceCodeVerifier {
        PkceCodeVerifier::new(self.pending.verifier.reveal().to_owned())
    }
}
