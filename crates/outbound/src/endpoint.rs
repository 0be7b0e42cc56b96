//! One URL that the operator has set, and the only way to send to it.

use std::{error::Error, net::IpAddr, time::Duration};

use base64::{Engine, engine::general_purpose::STANDARD};
use fleetbook_model::{egress::Barred, key::KeySecret};
use hyper::{
    HeaderMap, StatusCode, Uri,
    header::{ACCEPT, AUTHORIZATION, HeaderValue},
};
use percent_encoding::percent_decode_str;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::timeout;
use url::Url;

use crate::{
    Guard,
    client::{Body, Client, NO_URL, root_cause},
};

const MAX_REPLY_MIB: usize = 32;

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
    /// Why the client got no reply.
    pub(crate) fn of(error: &(dyn Error + 'static)) -> Self {
        let root = root_cause(error);
        root.downcast_ref().cloned().unwrap_or_else(|| Self::Unreachable(root.to_string()))
    }

    /// Whether the other side refused the request itself, rather than failing or asking for time.
    pub fn is_rejection(&self) -> bool {
        let is_passing =
            |status| matches!(status, StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS);
        matches!(*self, Self::Status(status) if !status.is_server_error() && !is_passing(status))
    }
}

pub(crate) struct Endpoint {
    uri: Uri,
    headers: HeaderMap,
    client: Client,
}

impl Endpoint {
    pub fn new(mut url: Url, key: Option<KeySecret>, guard: Guard) -> Result<Self, DialError> {
        let mut headers = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static("*/*"))]);
        let login = take_login(&mut url);
        if let Some(value) = key.map(|key| format!("Bearer {}", key.reveal())).or(login) {
            let unfit = |_| DialError::Unreachable("its key cannot be sent in a header".into());
            headers.insert(AUTHORIZATION, value.try_into().map_err(unfit)?);
        }
        guard.check(&url)?;
        let uri = url.as_str().parse().map_err(|_| NO_URL)?;
        Ok(Self { uri, headers, client: Client::new(guard) })
    }

    /// Posts JSON, and waits only for the status.
    pub async fn tell(
        &self,
        headers: HeaderMap,
        body: String,
        patience: Duration,
    ) -> Result<(), DialError> {
        within(patience, self.send(headers, body)).await.map(drop)
    }

    /// `patience` covers the whole reply.
    pub async fn post<T: DeserializeOwned>(
        &self,
        body: &Value,
        patience: Duration,
    ) -> Result<T, DialError> {
        let exchange = async {
            let reply = self.send(HeaderMap::new(), body.to_string()).await?;
            reply.rest(&[]).await.map_err(DialError::Unreachable)
        };
        let reply = within(patience, exchange).await?;
        fleetbook_model::input::decode(&reply)
            .map_err(|_| DialError::Reply("JSON of the expected shape"))
    }

    async fn send(&self, mut headers: HeaderMap, body: String) -> Result<Body, DialError> {
        headers.extend(self.headers.clone());
        let response = self.client.send(self.uri.clone(), headers, Some(body.into())).await;
        let response = response.map_err(|error| DialError::of(&error))?;
        if !response.status().is_success() {
            return Err(DialError::Status(response.status()));
        }
        Ok(Body::of(response, MAX_REPLY_MIB))
    }
}

/// Moves a URL's user name and password into the value of an `Authorization` header.
fn take_login(url: &mut Url) -> Option<String> {
    let login = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    url.set_username("").and(url.set_password(None)).ok()?;
    let login: Vec<u8> = percent_decode_str(&login).collect();
    (login != b":").then(|| format!("Basic {}", STANDARD.encode(login)))
}

pub(crate) async fn within<T>(
    patience: Duration,
    exchange: impl Future<Output = Result<T, DialError>>,
) -> Result<T, DialError> {
    timeout(patience, exchange).await.map_err(|_| DialError::Unreachable("it timed out".into()))?
}
