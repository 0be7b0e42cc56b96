//! What is known of one issuer. It is fetched when it is first needed, and kept through an outage.

use std::{sync::Arc, time::Duration};

use arc_swap::ArcSwapOption;
use fleetbook_model::{
    sso::{SsoFault, SsoRefusal},
    time::Timestamp,
};
use openidconnect::{AdditionalProviderMetadata, IssuerUrl, ProviderMetadata, core};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;

use super::{
    Jwt,
    transport::{Transport, unavailable},
};
use crate::Guard;

/// The least time between two fetches that a stranger can cause.
const REST: Duration = Duration::from_secs(10);
/// For how long a key that the provider has withdrawn may still be trusted, while it is up.
const KEYS_LIFE: Duration = Duration::from_secs(5 * 60);

pub(super) type Metadata = Arc<Document>;

pub(super) type Document = ProviderMetadata<
    Extensions,
    core::CoreAuthDisplay,
    core::CoreClientAuthMethod,
    core::CoreClaimName,
    core::CoreClaimType,
    core::CoreGrantType,
    core::CoreJweContentEncryptionAlgorithm,
    core::CoreJweKeyManagementAlgorithm,
    core::CoreJsonWebKey,
    core::CoreResponseMode,
    core::CoreResponseType,
    core::CoreSubjectIdentifierType,
>;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Extensions {
    #[serde(rename = "authorization_response_iss_parameter_supported")]
    pub names_itself: Option<bool>,
}

impl AdditionalProviderMetadata for Extensions {}

type Attempt = (Timestamp, Result<Metadata, SsoFault>);

pub struct Provider {
    issuer: String,
    pub(super) transport: Transport,
    /// The last metadata that was had, with its keys.
    known: ArcSwapOption<(Timestamp, Metadata)>,
    /// The last fetch. It is locked during the next, so that requests share one.
    attempt: Arc<Mutex<Option<Attempt>>>,
}

impl Provider {
    pub fn new(issuer: String, guard: Guard) -> Self {
        let transport = Transport::new(guard);
        Self { issuer, transport, known: ArcSwapOption::empty(), attempt: Arc::default() }
    }

    pub fn issuer(&self) -> &str {
        &self.issuer
    }

    /// Checks that one of the provider's keys signed `token`. A key that is not known may be new.
    pub async fn verify(self: &Arc<Self>, token: &Jwt<'_>, now: Timestamp) -> Result<(), SsoFault> {
        let held = self.held(now).await?;
        if token.is_signed_by(held.jwks()) {
            return Ok(());
        }
        let recent = self.recent(now).await;
        let is_signed = match &recent {
            Ok(recent) => !Arc::ptr_eq(recent, &held) && token.is_signed_by(recent.jwks()),
            Err(fault) if !token.names_one_of(held.jwks()) => return Err(fault.clone()),
            Err(_) => false,
        };
        is_signed.then_some(()).ok_or_else(|| SsoRefusal::Signature.into())
    }

    /// What is known, however old it is if nothing newer can be had. Only one request waits for that.
    pub(super) async fn held(self: &Arc<Self>, now: Timestamp) -> Result<Metadata, SsoFault> {
        let Some(known) = self.known.load_full() else { return self.recent(now).await };
        let (at, metadata) = &*known;
        if is_within(KEYS_LIFE, *at, now) || self.attempt.try_lock().is_err() {
            return Ok(Arc::clone(metadata));
        }
        Ok(self.recent(now).await.unwrap_or_else(|_| Arc::clone(metadata)))
    }

    /// What the provider said, or how it failed, in the last few seconds.
    pub(super) async fn recent(self: &Arc<Self>, now: Timestamp) -> Result<Metadata, SsoFault> {
        self.fetch_after(REST, now).await
    }

    pub(super) async fn current(self: &Arc<Self>, now: Timestamp) -> Result<Metadata, SsoFault> {
        self.fetch_after(Duration::ZERO, now).await
    }

    async fn fetch_after(
        self: &Arc<Self>,
        rest: Duration,
        now: Timestamp,
    ) -> Result<Metadata, SsoFault> {
        let mut attempt = Arc::clone(&self.attempt).lock_owned().await;
        if let Some((_, outcome)) = attempt.as_ref().filter(|(at, _)| is_within(rest, *at, now)) {
            return outcome.clone();
        }
        // It has a task of its own, so that whoever caused it cannot cut it short by hanging up.
        let provider = Arc::clone(self);
        let fetch = tokio::spawn(async move {
            let outcome = provider.fetch().await;
            if let Ok(metadata) = &outcome {
                provider.known.store(Some(Arc::new((now, Arc::clone(metadata)))));
            }
            *attempt = Some((now, outcome.clone()));
            outcome
        });
        fetch.await.map_err(|error| unavailable("discovery", &error))?
    }

    async fn fetch(&self) -> Result<Metadata, SsoFault> {
        let issuer = IssuerUrl::new(self.issuer.clone());
        let issuer = issuer.map_err(|error| unavailable("the issuer", &error))?;
        let metadata = Document::discover_async(issuer, &self.transport).await;
        metadata.map(Arc::new).map_err(|error| unavailable("discovery", &error))
    }
}

/// Either way round, since the wall clock can be set back.
fn is_within(span: Duration, one: Timestamp, other: Timestamp) -> bool {
    one.since(other).max(other.since(one)) < span
}
