//! Posts each line to `/mcp` as it is, many at a time, and writes each response as a line.

use std::{cell::OnceCell, collections::HashMap, fmt::Display, time::Duration};

use fleetbook_server::mcp::{
    headers,
    rpc::{Code, Id, Invocation, Message, Rejection, RpcError},
};
use futures_util::{
    FutureExt, StreamExt,
    future::{AbortHandle, abortable},
    stream::FuturesUnordered,
};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderValue};
use serde_json::Value;
use tokio::{sync::watch, time::timeout};

use super::stdio::{self, Input, Output};
use crate::{
    client::{Client, ClientError},
    run::Identity,
};

const MAX_UNDER_WAY: usize = 256;
/// How long the requests under way may take once the input has ended.
const LAST_PATIENCE: Duration = Duration::from_secs(5);

pub struct Relay {
    client: Client,
    identity: watch::Receiver<Identity>,
    output: Output,
    /// What `initialize` agreed on. Over HTTP, a legacy client repeats it in a header.
    version: OnceCell<HeaderValue>,
}

impl Relay {
    pub fn new(client: Client, identity: watch::Receiver<Identity>) -> Self {
        Self { client, identity, output: Output::open(), version: OnceCell::new() }
    }

    /// Relays `first` and then the input, until either stream is closed.
    pub async fn serve(&self, mut first: Option<Vec<u8>>, mut input: Input) {
        let mut under_way = FuturesUnordered::new();
        let mut aborts = HashMap::<Id, AbortHandle>::new();
        loop {
            let next = async { if first.is_some() { first.take() } else { input.next().await } };
            let line = tokio::select! {
                biased;
                () = self.output.closed() => return,
                Some(ended) = under_way.next() => {
                    if let Some(id) = ended {
                        aborts.remove(&id);
                    }
                    continue;
                }
                line = next => line,
            };
            let Some(line) = line else { break };
            let message = read(&line);
            let (id, cancelled) = match &message {
                Ok(Message::Request(id, _)) => (Some(id.clone()), None),
                Ok(Message::Notification(notification)) => (None, notification.cancelled()),
                _ => (None, None),
            };
            if let Some(cancelled) = cancelled {
                // Hanging up is what cancels a request over HTTP.
                aborts.remove(&cancelled).inspect(AbortHandle::abort);
            } else if under_way.len() < MAX_UNDER_WAY {
                let (work, abort) = abortable(self.exchange(line, message));
                aborts.extend(id.clone().map(|id| (id, abort)));
                under_way.push(work.map(|outcome| outcome.ok().and(id)));
            } else {
                let cause = format!("{MAX_UNDER_WAY} requests are already under way");
                self.refuse(&line, &cause).await;
            }
        }
        let _ = timeout(LAST_PATIENCE, under_way.count()).await;
    }

    /// Answers a line without the server.
    pub async fn refuse(&self, line: &[u8], cause: &impl Display) {
        let reply = match read(line) {
            Ok(Message::Request(id, _)) => failure(&id, cause),
            Ok(_) => return,
            Err(Rejection(id, error)) => error.reply(id.as_ref()).into(),
        };
        self.output.write(reply).await;
    }

    async fn exchange(&self, line: Vec<u8>, message: Result<Message, Rejection>) {
        let reply = match message {
            Ok(Message::Request(id, request)) => {
                self.post(line, Some(&request)).await.unwrap_or_else(|error| failure(&id, &error))
            }
            // These get no response, not even an error.
            Ok(Message::Notification(it)) => return drop(self.post(line, Some(&it)).await),
            Ok(Message::Response) => return drop(self.post(line, None).await),
            Err(Rejection(id, error)) => error.reply(id.as_ref()).into(),
        };
        self.output.write(reply).await;
    }

    async fn post(&self, line: Vec<u8>, sent: Option<&Invocation>) -> Result<Vec<u8>, ClientError> {
        let mut headers = sent.map(headers::mirror).unwrap_or_default();
        if let Some(version) = self.version.get() {
            headers.entry(headers::VERSION).or_insert_with(|| version.clone());
        }
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        let key =
            Some(self.identity.borrow().key.as_str()).filter(|key| !key.is_empty()).map(Into::into);
        let request = self.client.mcp(key)?.with(|http| http.headers(headers).body(line));
        let reply = request.json_of_any_status().await?;
        if sent.is_some_and(|sent| sent.method == "initialize")
            && let Some(version) = agreed_version(&reply)
        {
            let _ = self.version.set(version);
        }
        Ok(reply)
    }
}

fn read(line: &[u8]) -> Result<Message, Rejection> {
    if stdio::is_cut(line) {
        let message = format!("The line is longer than the limit of {} MiB.", stdio::MAX_LINE_MIB);
        return Err(Rejection(None, RpcError::new(Code::InvalidRequest, message)));
    }
    Message::read(line)
}

fn failure(id: &Id, cause: &impl Display) -> Vec<u8> {
    RpcError::new(Code::Internal, format!("Fleetbook: {cause}")).reply(Some(id)).into()
}

fn agreed_version(reply: &[u8]) -> Option<HeaderValue> {
    let reply: Value = serde_json::from_slice(reply).ok()?;
    reply["result"]["protocolVersion"].as_str()?.parse().ok()
}
