//! Calls agents, in either protocol. A request that may have run is never sent again.

mod a2a;
mod chat;
pub(crate) mod fault;
pub(crate) mod http;
mod route;
mod rpc;

use std::time::Duration;

use bytes::Bytes;
use fleetbook_model::{
    call::{Fault, Protocol},
    flow::HttpRequest,
};
use fleetbook_wire::{Prompt, Transcript};
use tokio::time::timeout;
use url::Url;

use crate::{
    DialError, Guard,
    client::{Body, Client, JSON, NO_URL},
};

const MAX_FETCH_MIB: usize = 1;
const CANCEL_PATIENCE: Duration = Duration::from_secs(5);

/// One serves the whole server, so that calls share connections.
pub struct Agents {
    guard: Guard,
    pub(crate) client: Client,
    routes: route::Routes,
}

/// Where one call goes, and what goes with it.
#[derive(Clone)]
pub struct Target {
    pub protocol: Protocol,
    pub url: String,
    /// Of two with one name, the later wins.
    pub headers: Vec<(String, String)>,
    /// Cut out of any fault's text.
    pub secrets: Vec<String>,
    /// Replaces a chat body's `model`.
    pub model: Option<String>,
    /// Members of a chat body that replace the caller's.
    pub extra: Vec<(&'static str, String)>,
    /// The `contextId` that an A2A agent knows the conversation by.
    pub context: String,
    /// The A2A agent's own task that this message continues.
    pub remote_task: Option<String>,
}

/// Takes a stream's pieces, each a JSON document on one line, in the prompt's protocol.
pub trait Sink: Sync {
    fn send(&self, piece: Bytes) -> impl Future<Output = ()> + Send;
}

impl Agents {
    pub fn new(guard: Guard) -> Self {
        Self { guard, client: Client::new(guard), routes: route::Routes::default() }
    }

    /// Whether `url` may be set as an agent's. Nothing is dialled.
    pub fn check(&self, url: &str) -> Result<(), DialError> {
        self.guard.check(&Url::parse(url).map_err(|_| NO_URL)?)
    }

    /// Folds the answer into `transcript`, and passes it on to `pieces` if the prompt streams.
    /// There is no timeout here. Dropping the future closes the connection.
    pub async fn call(
        &self,
        target: &Target,
        prompt: &Prompt,
        transcript: &Transcript,
        pieces: &impl Sink,
    ) -> Result<(), Fault> {
        let outcome = match target.protocol {
            Protocol::Chat => chat::call(&self.client, target, prompt, transcript, pieces).await,
            // Boxed, so that a chat call does not carry its size.
            Protocol::A2a => Box::pin(a2a::call(self, target, prompt, transcript, pieces)).await,
        };
        outcome.map_err(|fault| fault::cleaned(fault, &target.secrets))
    }

    /// Asks an A2A agent to cancel its task, and waits only briefly for it to agree.
    pub async fn cancel(&self, target: &Target, remote_task: &str) {
        drop(timeout(CANCEL_PATIENCE, a2a::cancel(self, target, remote_task)).await);
    }

    /// The status and the body, whatever the status.
    pub async fn get(
        &self,
        url: &str,
        headers: &[(String, String)],
    ) -> Result<(u16, Bytes), Fault> {
        self.fetch(url, headers, None).await
    }

    /// As [`Self::get`], for a POST of JSON.
    pub async fn post(
        &self,
        url: &str,
        headers: &[(String, String)],
        body: Bytes,
    ) -> Result<(u16, Bytes), Fault> {
        self.fetch(url, headers, Some(body)).await
    }

    /// A flow's request, with the headers of its `auth`. The reply's text has no `secrets` in it.
    pub async fn request(
        &self,
        request: &HttpRequest,
        auth: &[(String, String)],
        secrets: &[String],
    ) -> Result<String, Fault> {
        let exchange = async {
            let uri = http::uri(&request.url).ok_or(Fault::Unreachable(NO_URL.to_string()))?;
            let any = hyper::header::HeaderValue::from_static("*/*");
            let headers = http::headers(any, &[&request.headers, auth].concat())?;
            let method = request.method.to_string().parse().expect("it is a usual method");
            let sent =
                self.client.request(method, uri, headers, request.body.clone().map(Bytes::from));
            let response = sent.await.map_err(http::fault)?;
            if !response.status().is_success() {
                return Err(http::Rejection::read(response).await.into());
            }
            let body = Body::of(response, MAX_FETCH_MIB).rest(&[]).await.map_err(Fault::Garbled)?;
            String::from_utf8(body.into())
                .map_err(|_| Fault::Garbled("it is not UTF-8 text".into()))
        };
        let text = exchange.await.map_err(|fault| fault::cleaned(fault, secrets))?;
        Ok(fault::without(text, secrets))
    }

    async fn fetch(
        &self,
        url: &str,
        headers: &[(String, String)],
        body: Option<Bytes>,
    ) -> Result<(u16, Bytes), Fault> {
        let response = http::send(&self.client, url, http::headers(JSON, headers)?, body).await?;
        let status = response.status().as_u16();
        Ok((status, Body::of(response, MAX_FETCH_MIB).rest(&[]).await.map_err(Fault::Garbled)?))
    }
}

async fn pass_on(pieces: Vec<Bytes>, sink: &impl Sink) {
    for piece in pieces {
        sink.send(piece).await;
    }
}
