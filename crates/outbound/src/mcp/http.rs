//! Streamable HTTP: a POST for each message, and in the legacy era a session and a GET stream.

use std::{
    sync::{Arc, OnceLock, atomic::Ordering::Relaxed},
    time::Duration,
};

use bytes::Bytes;
use fleetbook_model::call::Fault;
use fleetbook_wire::mcp::{message::Message, mirror, revision::MODERN, subscription::LISTEN};
use futures_util::StreamExt;
use hyper::{
    HeaderMap, StatusCode, Uri,
    body::Incoming,
    header::{ACCEPT, HeaderName, HeaderValue},
};
use serde_json::Value;
use tokio::{
    sync::oneshot,
    time::{sleep, timeout},
};

use super::{
    Era, Request, Response, bounds,
    events::{self, Events},
    exchange::Exchange,
    link::{Link, Way},
};
use crate::{
    agents::http::{self, Rejection},
    client::{Body, Client, NO_URL},
};

const VERSION: HeaderName = HeaderName::from_static(mirror::VERSION);
const SESSION: HeaderName = HeaderName::from_static(mirror::SESSION);
const METHOD: HeaderName = HeaderName::from_static(mirror::METHOD);
const NAME: HeaderName = HeaderName::from_static(mirror::NAME);
const EITHER: HeaderValue = HeaderValue::from_static("application/json, text/event-stream");

const END_PATIENCE: Duration = Duration::from_secs(5);
/// How long a first request waits for the GET stream, on which the server may ask something.
const LISTEN_PATIENCE: Duration = Duration::from_millis(250);

pub struct Endpoint {
    uri: Uri,
    headers: HeaderMap,
    session: OnceLock<HeaderValue>,
    version: OnceLock<HeaderValue>,
}

pub enum Reply {
    Whole(Response),
    Stream(Events),
    SessionLost,
}

impl Endpoint {
    pub fn new(url: &str, headers: &[(String, String)]) -> Result<Self, Fault> {
        Ok(Self {
            uri: http::uri(url).ok_or_else(|| Fault::Unreachable(NO_URL.to_string()))?,
            headers: http::headers(EITHER, headers)?,
            session: OnceLock::new(),
            version: OnceLock::new(),
        })
    }

    pub fn has_session(&self) -> bool {
        self.session.get().is_some()
    }

    pub fn agree_on(&self, version: &str) {
        let _ = self.version.set(encoded(version));
    }

    pub async fn post(&self, exchange: &Exchange<'_>) -> Result<Reply, Fault> {
        let (link, method, mut headers) = (exchange.link, exchange.request.method, self.headers());
        if exchange.era == Era::Modern {
            add_mirrors(&mut headers, exchange.request);
        }
        let response = self.send(&link.server.http, headers, Some(exchange.body())).await?;
        if !response.status().is_success() {
            return Box::pin(self.rejected(exchange, response)).await;
        }
        if method == "initialize"
            && let Some(session) = response.headers().get(SESSION)
        {
            // A copy, since the original would keep the connection's buffer in memory.
            let _ = HeaderValue::from_bytes(session.as_bytes()).map(|it| self.session.set(it));
            self.end_session_with(link);
        }
        if events::is_stream(&response) {
            let limit = if method == LISTEN { events::ENDLESS_MIB } else { bounds::STREAM_MIB };
            return Ok(Reply::Stream(events::read(response, limit)));
        }
        let body = Body::of(response, bounds::MESSAGE_MIB).rest(&[]).await;
        match Message::read(&body.map_err(Fault::Garbled)?)? {
            // Nothing else can come back on this POST, so its id does not matter.
            Message::Response(_, response) => response.map(Reply::Whole),
            _ => Err(Fault::Garbled("it is not a response".into())),
        }
    }

    async fn rejected(
        &self,
        exchange: &Exchange<'_>,
        response: hyper::Response<Incoming>,
    ) -> Result<Reply, Fault> {
        let (link, status) = (exchange.link, response.status());
        let rejection = Rejection::read(response).await;
        if status == StatusCode::NOT_FOUND && self.has_session() {
            lose_session(link);
            return Ok(Reply::SessionLost);
        }
        if !matches!(status, StatusCode::BAD_REQUEST | StatusCode::NOT_FOUND) {
            return Err(rejection.into());
        }
        match Message::read(&rejection.body) {
            Ok(Message::Response(Some(id), Ok(error @ Response::Error { .. })))
                if id == exchange.id =>
            {
                Ok(Reply::Whole(error))
            }
            _ => {
                // Many servers say this of a session that they have lost, but it is not certain.
                link.is_retired.fetch_or(exchange.request.method != "server/discover", Relaxed);
                Err(rejection.into())
            }
        }
    }

    /// Posts a message whose reply holds nothing.
    pub async fn deliver(&self, link: &Link, message: Bytes) -> Result<(), Fault> {
        let response = self.send(&link.server.http, self.headers(), Some(message)).await?;
        if response.status() == StatusCode::NOT_FOUND {
            link.is_retired.store(true, Relaxed);
        }
        if !response.status().is_success() {
            return Err(Rejection::read(response).await.into());
        }
        if !events::is_stream(&response) {
            let _ = Body::of(response, 1).rest(&[]).await;
        }
        Ok(())
    }

    /// Opens a stream that stays open, or the rest of the one that had the event `after`.
    pub async fn get(&self, client: &Client, after: Option<&str>) -> Result<Events, Fault> {
        let mut headers = self.headers();
        if let Some(id) = after {
            let unfit = |_| Fault::Garbled("an event's id is not fit for a header".into());
            headers.insert("last-event-id", HeaderValue::from_bytes(id.as_bytes()).map_err(unfit)?);
        }
        headers.insert(ACCEPT, http::accept(true));
        match self.send(client, headers, None).await? {
            it if !it.status().is_success() => Err(Rejection::read(it).await.into()),
            it if events::is_stream(&it) => Ok(events::read(it, events::ENDLESS_MIB)),
            _ => Err(Fault::Garbled("it is not a stream of events".into())),
        }
    }

    fn end_session_with(&self, link: &Arc<Link>) {
        let link = Arc::clone(link);
        tokio::spawn(async move {
            link.closed.cancelled().await;
            if let Way::Http(it) = &link.way {
                let end = link.server.http.delete(it.uri.clone(), it.headers());
                drop(timeout(END_PATIENCE, end).await);
            }
        });
    }

    fn headers(&self) -> HeaderMap {
        let mut headers = self.headers.clone();
        for (name, value) in [(SESSION, &self.session), (VERSION, &self.version)] {
            if let Some(value) = value.get() {
                headers.insert(name, value.clone());
            }
        }
        headers
    }

    async fn send(
        &self,
        client: &Client,
        headers: HeaderMap,
        body: Option<Bytes>,
    ) -> Result<hyper::Response<Incoming>, Fault> {
        client.send(self.uri.clone(), headers, body).await.map_err(http::fault)
    }
}

fn add_mirrors(headers: &mut HeaderMap, request: &Request) {
    headers.insert(VERSION, HeaderValue::from_static(MODERN));
    headers.insert(METHOD, encoded(request.method));
    if let Some(name) = mirror::name(request.method, &request.params) {
        headers.insert(NAME, encoded(name));
    }
    for (name, value) in &request.client.headers {
        if let (Ok(name), Ok(value)) = (HeaderName::try_from(name), HeaderValue::try_from(value))
            && name.as_str().starts_with(mirror::PARAMETER_PREFIX)
        {
            headers.entry(name).or_insert(value);
        }
    }
    let arguments = request.params.get("arguments").unwrap_or(&Value::Null);
    for (name, text) in request.definition.iter().flat_map(|it| mirror::parameters(it, arguments)) {
        let name = HeaderName::try_from(name).expect("a valid mark is a token");
        match text {
            Some(text) => headers.insert(name, encoded(&text)),
            None => headers.remove(name),
        };
    }
}

fn encoded(text: &str) -> HeaderValue {
    HeaderValue::from_str(&mirror::encode(text)).expect("encoded text is visible ASCII")
}

fn lose_session(link: &Link) {
    link.inbox.close(Fault::Garbled("it has ended the session".into()));
}

/// Keeps a session's GET stream open, if the server offers one.
pub async fn listen(link: Arc<Link>) {
    let (opened, is_opened) = oneshot::channel::<()>();
    Arc::clone(&link).spawn(async move {
        let Way::Http(endpoint) = &link.way else { return };
        let (mut opened, mut was_open, mut pause) = (Some(opened), false, events::USUAL_PAUSE);
        loop {
            let stream = endpoint.get(&link.server.http, None).await;
            opened.take();
            match stream {
                Ok(mut stream) => {
                    was_open = true;
                    while let Some(Ok(event)) = stream.next().await {
                        pause = events::pause(&event).unwrap_or(pause);
                        for (message, size) in events::messages_in(&event) {
                            link.receive(message, size);
                        }
                    }
                }
                // At first, it may only mean that the server has no route for a GET.
                Err(Fault::Status { status: 400 | 404, .. }) if was_open => {
                    return lose_session(&link);
                }
                Err(_) if was_open => pause = pause.max(events::USUAL_PAUSE),
                Err(_) => return,
            }
            sleep(pause).await;
        }
    });
    let _ = timeout(LISTEN_PATIENCE, is_opened).await;
}
