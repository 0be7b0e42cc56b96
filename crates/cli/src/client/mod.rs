//! A client of the native API.

mod error;
mod target;

use std::time::Duration;

pub use error::{ClientError, call_failure};
use fleetbook_model::{event::EventCursor, key::KeySecret};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{Method, RequestBuilder, Response, StatusCode, redirect};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
pub use target::{Connection, Target};
use target::{KeyOrigin, Locator};

use crate::data_folder::DataFolder;

const CONNECT_PATIENCE: Duration = Duration::from_secs(10);
/// Three of the event stream's keep-alive messages.
const READ_PATIENCE: Duration = Duration::from_secs(45);
/// Twice the longest that a tool waits.
const LONG_CALL_PATIENCE: Duration = Duration::from_secs(10 * 60);
/// The server ends every call, but one that waits for approval may be silent for days.
const AGENT_CALL_PATIENCE: Duration = Duration::from_secs(365 * 24 * 60 * 60);
const PAGE_SIZE: usize = 1000;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub struct Client {
    http: reqwest::Client,
    locator: Locator,
}

/// A request that has not been sent.
pub struct Request {
    builder: RequestBuilder,
    url: String,
    key: Option<KeySecret>,
    key_origin: KeyOrigin,
}

/// The pages of a list, joined.
pub struct Listing<T> {
    pub items: Vec<T>,
    /// Whether a limit cut it short.
    pub has_more: bool,
    /// For the roster, where to watch from so that no later change is missed.
    pub events_cursor: Option<EventCursor>,
}

#[derive(Deserialize)]
struct Page<T> {
    items: Vec<T>,
    next: Option<String>,
    events_cursor: Option<EventCursor>,
}

impl Client {
    pub fn new(connection: Connection) -> anyhow::Result<Self> {
        Self::with_patience(connection, READ_PATIENCE)
    }

    pub fn for_long_calls(connection: Connection) -> anyhow::Result<Self> {
        Self::with_patience(connection, LONG_CALL_PATIENCE)
    }

    pub fn for_agent_calls(connection: Connection) -> anyhow::Result<Self> {
        Self::with_patience(connection, AGENT_CALL_PATIENCE)
    }

    pub fn local(data: DataFolder) -> anyhow::Result<Self> {
        Self::of(Locator::local(data), READ_PATIENCE)
    }

    fn with_patience(connection: Connection, read_patience: Duration) -> anyhow::Result<Self> {
        Self::of(Locator::new(connection)?, read_patience)
    }

    fn of(locator: Locator, read_patience: Duration) -> anyhow::Result<Self> {
        let mut http = reqwest::Client::builder()
            .user_agent(concat!("fleetbook/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_PATIENCE)
            .read_timeout(read_patience);
        if !locator.is_https() {
            // A proxy would see the key in the clear. And a machine may have no certificates to load.
            http = http.no_proxy().tls_certs_only([]);
        }
        Ok(Self { http: http.build()?, locator })
    }

    /// Where a request would go now, and with which key.
    pub fn target(&self) -> Result<Target, ClientError> {
        self.locator.target()
    }

    /// A request to the path that `segments` make below `/v1`.
    pub fn request(&self, method: Method, segments: &[&str]) -> Result<Request, ClientError> {
        let Target { url, key, key_origin } = self.target()?;
        let mut address = format!("{url}/v1");
        for segment in segments {
            // However they are escaped, URLs read these as steps to another route.
            if matches!(*segment, "" | "." | "..") {
                return Err(ClientError::NotASegment((*segment).to_owned()));
            }
            address.push('/');
            address.extend(utf8_percent_encode(segment, RESERVED));
        }
        Ok(Request { builder: self.http.request(method, address), url, key, key_origin })
    }

    /// A request to the MCP door, under `key` or none, and never under the client's own.
    pub fn mcp(
        &self,
        method: Method,
        server: Option<&str>,
        key: Option<KeySecret>,
    ) -> Result<Request, ClientError> {
        let url = self.target()?.url;
        let below = server.map(|slug| format!("/servers/{}", utf8_percent_encode(slug, RESERVED)));
        let builder = self.http.request(method, format!("{url}/mcp{}", below.unwrap_or_default()));
        Ok(Request { builder, url, key, key_origin: KeyOrigin::Issued })
    }

    pub async fn body_of(&self, response: Response) -> Result<Vec<u8>, ClientError> {
        let url = response.url().origin().ascii_serialization();
        response.bytes().await.map(Vec::from).map_err(|cause| ClientError::transport(&url, &cause))
    }

    pub fn get(&self, segments: &[&str]) -> Result<Request, ClientError> {
        self.request(Method::GET, segments)
    }

    pub fn post(&self, segments: &[&str]) -> Result<Request, ClientError> {
        self.request(Method::POST, segments)
    }

    pub fn delete(&self, segments: &[&str]) -> Result<Request, ClientError> {
        self.request(Method::DELETE, segments)
    }

    /// Follows the pages of `/v1/{resource}` to the end.
    pub async fn list<T: DeserializeOwned>(
        &self,
        resource: &str,
        filter: &[(&str, String)],
    ) -> Result<Listing<T>, ClientError> {
        self.list_at(&[resource], filter, usize::MAX).await
    }

    /// Follows the pages of the list at `segments`, until it ends or has given `most` items.
    pub async fn list_at<T: DeserializeOwned>(
        &self,
        segments: &[&str],
        filter: &(impl Serialize + ?Sized),
        most: usize,
    ) -> Result<Listing<T>, ClientError> {
        let mut listing = Listing { items: Vec::new(), has_more: false, events_cursor: None };
        let mut cursor = None;
        loop {
            let limit = PAGE_SIZE.min(most - listing.items.len());
            let paging = [("limit", Some(limit.to_string())), ("cursor", cursor)];
            let request = self.get(segments)?.with(|http| http.query(filter).query(&paging));
            let page: Page<T> = request.reply().await?;
            listing.items.extend(page.items);
            listing.events_cursor = listing.events_cursor.or(page.events_cursor);
            cursor = page.next;
            if cursor.is_none() || listing.items.len() >= most {
                return Ok(Listing { has_more: cursor.is_some(), ..listing });
            }
        }
    }
}

impl Request {
    pub fn with(self, change: impl FnOnce(RequestBuilder) -> RequestBuilder) -> Self {
        Self { builder: change(self.builder), ..self }
    }

    pub fn body(self, body: &impl Serialize) -> Self {
        self.with(|http| http.json(body))
    }

    /// Presents `key` in place of the client's own.
    pub fn key(self, key: &KeySecret) -> Self {
        Self { key: Some(key.clone()), key_origin: KeyOrigin::Issued, ..self }
    }

    /// The response, if it is a success.
    pub async fn send(self) -> Result<Response, ClientError> {
        self.send_for(|response| response.status().is_success()).await
    }

    pub async fn send_for(self, is_wanted: fn(&Response) -> bool) -> Result<Response, ClientError> {
        let Self { mut builder, url, key, key_origin } = self;
        if let Some(key) = key {
            builder = builder.bearer_auth(key.reveal());
        }
        let response =
            builder.send().await.map_err(|cause| ClientError::transport(&url, &cause))?;
        if is_wanted(&response) {
            return Ok(response);
        }
        let status = response.status();
        Err(match response.json().await {
            Ok(problem) => ClientError::refused(problem, &key_origin),
            Err(_) => ClientError::Foreign { url, status },
        })
    }

    pub async fn reply<T: DeserializeOwned>(self) -> Result<T, ClientError> {
        let url = self.url.clone();
        read(self.send().await?, url).await
    }

    /// `None` for a success with no content.
    pub async fn reply_if_any<T: DeserializeOwned>(self) -> Result<Option<T>, ClientError> {
        let url = self.url.clone();
        match self.send().await? {
            response if response.status() == StatusCode::NO_CONTENT => Ok(None),
            response => read(response, url).await.map(Some),
        }
    }
}

async fn read<T: DeserializeOwned>(response: Response, url: String) -> Result<T, ClientError> {
    let body = response.bytes().await.map_err(|cause| ClientError::transport(&url, &cause))?;
    serde_json::from_slice(&body).map_err(|cause| ClientError::Unreadable { url, cause })
}
