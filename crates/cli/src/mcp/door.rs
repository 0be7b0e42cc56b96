//! The server's end of the bridge: an MCP endpoint over HTTP, and our session with it.

use std::{cell::RefCell, collections::HashMap, pin::pin, time::Duration};

use fleetbook_server::mcp::{headers, rpc::Invocation};
use futures_util::StreamExt;
use reqwest::{
    Method, Response, StatusCode,
    header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue},
};
use serde_json::Value;
use sse_stream::SseByteStream;
use tokio::{
    sync::{Mutex, Notify, watch},
    time::{sleep, timeout},
};

use super::stdio::Output;
use crate::{
    client::{Client, ClientError, Request},
    run::Identity,
};

const LISTEN_AGAIN: Duration = Duration::from_secs(1);
const END_PATIENCE: Duration = Duration::from_secs(2);

pub struct Door {
    client: Client,
    identity: watch::Receiver<Identity>,
    /// The slug of the one server that is relayed.
    server: Option<String>,
    /// The session and the revision, which a legacy client repeats in each request.
    agreed: RefCell<HeaderMap>,
    /// The client's `initialize`, with which a lost session is opened again.
    opening: Mutex<Option<Vec<u8>>>,
    opened: Notify,
    /// The tools that want arguments repeated in headers, which a client on stdio leaves to us.
    marked: RefCell<HashMap<String, Value>>,
}

impl Door {
    pub fn new(
        client: Client,
        identity: watch::Receiver<Identity>,
        server: Option<String>,
    ) -> Self {
        let (agreed, opening, opened, marked) = Default::default();
        Self { client, identity, server, agreed, opening, opened, marked }
    }

    /// Posts a line, and returns its response, if one comes. What precedes that goes to `output`.
    pub async fn post(
        &self,
        line: Vec<u8>,
        sent: Option<&Invocation>,
        output: &Output,
    ) -> Result<Option<Vec<u8>>, ClientError> {
        if sent.is_some_and(|sent| sent.method == "initialize") {
            let mut opening = self.opening.lock().await;
            return self.initialize(opening.insert(line).clone()).await.map(Some);
        }
        let response = self.send_in_session(Method::POST, sent, line).await?;
        if is_stream(&response) {
            return Ok(pass_on(response, output).await);
        }
        let reply = self.client.body_of(response).await?;
        if sent.is_some_and(|sent| sent.method == "tools/list") {
            self.note_tools(&serde_json::from_slice(&reply).unwrap_or_default());
        }
        Ok(Some(reply).filter(|reply| !reply.is_empty()))
    }

    fn note_tools(&self, reply: &Value) {
        let tools = reply["result"]["tools"].as_array().into_iter().flatten();
        let marked = tools.filter(|tool| headers::has_parameters(tool));
        let named = marked.filter_map(|tool| Some((tool["name"].as_str()?.into(), tool.clone())));
        self.marked.replace(named.collect());
    }

    fn mirror(&self, sent: &Invocation) -> HeaderMap {
        let name = sent.params.get("name").and_then(Value::as_str);
        headers::mirror(sent, self.marked.borrow().get(name.unwrap_or_default()))
    }

    /// Passes on what a relayed server tells a legacy client unasked. It never ends.
    pub async fn listen(&self, output: &Output) {
        while self.server.is_none() || self.agreed.borrow().is_empty() {
            self.opened.notified().await;
        }
        loop {
            if let Ok(response) = self.send_in_session(Method::GET, None, Vec::new()).await {
                pass_on(response, output).await;
            }
            sleep(LISTEN_AGAIN).await;
        }
    }

    /// Frees what a relayed server holds for this client.
    pub async fn end(&self) {
        if self.server.is_some() && !self.agreed.borrow().is_empty() {
            drop(timeout(END_PATIENCE, self.send(Method::DELETE, None, Vec::new())).await);
        }
    }

    async fn initialize(&self, line: Vec<u8>) -> Result<Vec<u8>, ClientError> {
        let response = self.send(Method::POST, None, line).await?;
        let session = response.headers().get(headers::SESSION).cloned();
        let reply = self.client.body_of(response).await?;
        if let Some((session, version)) = session.zip(agreed_version(&reply)) {
            let agreed = [(headers::SESSION, session), (headers::VERSION, version)];
            self.agreed.replace(HeaderMap::from_iter(agreed));
            self.opened.notify_one();
        }
        Ok(reply)
    }

    /// A session ends with the server's process, or with the instance's key. A request that finds
    /// it gone has not run.
    async fn send_in_session(
        &self,
        method: Method,
        sent: Option<&Invocation>,
        line: Vec<u8>,
    ) -> Result<Response, ClientError> {
        let agreed = self.agreed.borrow().clone();
        if agreed.is_empty() {
            return self.send(method, sent, line).await;
        }
        let first = self.request(method.clone(), sent, line.clone())?;
        let response = first.send_for(|it| is_mcp(it) || is_gone(it)).await?;
        if !is_gone(&response) {
            return Ok(response);
        }
        let opening = self.opening.lock().await;
        if let Some(opening) = opening.clone().filter(|_| *self.agreed.borrow() == agreed) {
            self.initialize(opening).await?;
        }
        drop(opening);
        self.send(method, sent, line).await
    }

    async fn send(
        &self,
        method: Method,
        sent: Option<&Invocation>,
        line: Vec<u8>,
    ) -> Result<Response, ClientError> {
        self.request(method, sent, line)?.send_for(is_mcp).await
    }

    fn request(
        &self,
        method: Method,
        sent: Option<&Invocation>,
        line: Vec<u8>,
    ) -> Result<Request, ClientError> {
        let mut headers = sent.map(|sent| self.mirror(sent)).unwrap_or_default();
        if headers.is_empty() {
            headers = self.agreed.borrow().clone();
        }
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        let key =
            Some(self.identity.borrow().key.as_str()).filter(|key| !key.is_empty()).map(Into::into);
        let request = self.client.mcp(method, self.server.as_deref(), key)?;
        Ok(request.with(|http| http.headers(headers).body(line)))
    }
}

fn has_type(response: &Response, wanted: &str) -> bool {
    let kind = response.headers().get(CONTENT_TYPE);
    kind.is_some_and(|kind| kind.as_bytes().starts_with(wanted.as_bytes()))
}

fn is_stream(response: &Response) -> bool {
    has_type(response, "text/event-stream")
}

fn is_gone(response: &Response) -> bool {
    response.status() == StatusCode::NOT_FOUND
}

/// JSON-RPC errors come with any status.
fn is_mcp(response: &Response) -> bool {
    response.status().is_success() || has_type(response, "application/json")
}

/// Writes a stream's requests and notifications, and returns its response.
async fn pass_on(response: Response, output: &Output) -> Option<Vec<u8>> {
    let mut events = pin!(SseByteStream::new(response.bytes_stream()));
    while let Some(Ok(event)) = events.next().await {
        match event.data {
            Some(message) if is_response(&message) => return Some(message.into()),
            Some(message) => output.write(message.into()).await,
            None => {}
        }
    }
    None
}

fn is_response(message: &str) -> bool {
    #[derive(serde::Deserialize)]
    struct Envelope {
        method: Option<String>,
    }
    serde_json::from_str(message).is_ok_and(|envelope: Envelope| envelope.method.is_none())
}

fn agreed_version(reply: &[u8]) -> Option<HeaderValue> {
    let reply: Value = serde_json::from_slice(reply).ok()?;
    reply["result"]["protocolVersion"].as_str()?.parse().ok()
}
