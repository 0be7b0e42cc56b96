//! One URL that the operator has set, and the only way to send to it.

use std::{
    error::Error,
    iter,
    net::{IpAddr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use fleetbook_model::{egress::Barred, key::KeySecret};
use reqwest::{Client, RequestBuilder, Response, StatusCode, redirect};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::{Host, Url};

use crate::guard::{Guard, Resolver};

const MAX_REPLY_BYTES: usize = 32 * 1024 * 1024;

/// None of these holds the URL or a reply's text, either of which may hold a secret.
#[derive(Debug, Clone, thiserror::Error)]
pub enum DialError {
    #[error("{0} is {1}, which Fleetbook never dials")]
    Barred(IpAddr, Barred),
    #[error("its URL {0}")]
    Url(&'static str),
    #[error("it cannot be reached: {0}")]
    Unreachable(String),
    #[error("it answered {0}")]
    Status(StatusCode),
    #[error("its reply is not {0}")]
    Reply(&'static str),
}

impl DialError {
    /// Whether the other side refused the request itself, rather than failing or asking for time.
    pub fn is_rejection(&self) -> bool {
        let is_passing =
            |status| matches!(status, StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS);
        matches!(*self, Self::Status(status) if !status.is_server_error() && !is_passing(status))
    }
}

impl From<reqwest::Error> for DialError {
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let causes = iter::successors(Some(&error as &dyn Error), |&cause| cause.source());
        let root = causes.last().unwrap_or(&error);
        root.downcast_ref().cloned().unwrap_or_else(|| Self::Unreachable(root.to_string()))
    }
}

pub(crate) struct Endpoint {
    url: Url,
    key: Option<KeySecret>,
    client: Client,
}

impl Endpoint {
    pub fn new(url: Url, key: Option<KeySecret>, guard: Guard) -> Result<Self, DialError> {
        let port = url.port_or_known_default().unwrap_or_default();
        // An address is never resolved, and never changes, so it is judged now.
        match url.host() {
            Some(Host::Ipv4(ip)) => guard.admit(&[SocketAddr::from((ip, port))])?,
            Some(Host::Ipv6(ip)) => guard.admit(&[SocketAddr::from((ip, port))])?,
            _ => {}
        }
        // A proxy or a redirect would lead past the guard.
        let mut client = Client::builder()
            .user_agent(concat!("fleetbook/", env!("CARGO_PKG_VERSION")))
            .no_proxy()
            .redirect(redirect::Policy::none())
            .dns_resolver(Arc::new(Resolver { guard, port }));
        if url.scheme() == "http" {
            // A machine may have no certificates to load.
            client = client.tls_certs_only([]);
        }
        Ok(Self { url, key, client: client.build()? })
    }

    /// Begins a POST. `patience` covers the whole reply.
    pub fn request(&self, patience: Duration) -> RequestBuilder {
        let request = self.client.post(self.url.clone()).timeout(patience);
        self.key.iter().fold(request, |request, key| request.bearer_auth(key.reveal()))
    }

    pub async fn send(request: RequestBuilder) -> Result<Response, DialError> {
        let response = request.send().await?;
        if !response.status().is_success() {
            return Err(DialError::Status(response.status()));
        }
        Ok(response)
    }

    pub async fn post<T: DeserializeOwned>(
        &self,
        body: &Value,
        patience: Duration,
    ) -> Result<T, DialError> {
        let mut response = Self::send(self.request(patience).json(body)).await?;
        let mut reply = Vec::new();
        while let Some(part) = response.chunk().await? {
            if reply.len() + part.len() > MAX_REPLY_BYTES {
                return Err(DialError::Reply("within the limit of 32 MiB"));
            }
            reply.extend(part);
        }
        serde_json::from_slice(&reply).map_err(|_| DialError::Reply("JSON of the expected shape"))
    }
}
