//! One request on one link, and all that passes between the two ends until it is answered.

use std::{
    pin::pin,
    sync::{Arc, atomic::Ordering::Relaxed},
};

use bytes::Bytes;
use fleetbook_model::call::Fault;
use fleetbook_wire::mcp::{
    message::{CANCELLED, Message},
    revision::{CAPABILITIES_KEY, CLIENT_KEY, FLEETBOOK, LOG_LEVEL_KEY, MODERN, VERSION_KEY},
    subscription::{self, LISTEN},
};
use futures_util::{Stream, StreamExt, stream::FuturesUnordered};
use serde::{Serialize, Serializer, ser::SerializeMap};
use serde_json::{Value, json};

use super::{
    Client, Era, Invocation, NoPeer, Peer, Request, Response, bounds, caller, events,
    http::Reply,
    inbox::Received,
    link::{Link, Way},
    resume,
};

const TOKEN_KEY: &str = "progressToken";
/// The members of `_meta` that speak of one hop.
const OURS: [&str; 5] = [VERSION_KEY, CAPABILITIES_KEY, CLIENT_KEY, LOG_LEVEL_KEY, TOKEN_KEY];

pub struct Exchange<'a> {
    pub link: &'a Arc<Link>,
    /// The server's.
    pub era: Era,
    pub request: &'a Request<'a>,
    /// Also its progress token, since clients that share a link may have chosen the same one.
    pub id: u64,
    /// The server may be at work on it.
    is_open: bool,
}

impl Link {
    /// A request on our own behalf.
    pub async fn call(self: &Arc<Self>, era: Era, call: Invocation) -> Result<Response, Fault> {
        let (method, params, client) = (&call.method, call.params, Client::capable());
        let request = Request { method, params, definition: None, client };
        let response = Exchange::new(self, era, &request).run(&NoPeer).await?;
        response.ok_or_else(session_lost)
    }
}

pub fn session_lost() -> Fault {
    Fault::Unreachable("it forgets the sessions that it opens".into())
}

impl<'a> Exchange<'a> {
    pub fn new(link: &'a Arc<Link>, era: Era, request: &'a Request<'a>) -> Self {
        let id = link.server.next_id.fetch_add(1, Relaxed);
        Self { link, era, request, id, is_open: false }
    }

    /// `None` if the server no longer knows the session, so that the request did not run.
    pub async fn run(mut self, peer: &impl Peer) -> Result<Option<Response>, Fault> {
        // Closing its stream is what cancels a modern request over HTTP.
        let is_told = self.era == Era::Legacy || !matches!(self.link.way, Way::Http(_));
        self.is_open = is_told && !matches!(self.request.method, "initialize" | "server/discover");
        let outcome = match &self.link.way {
            Way::Http(endpoint) => match endpoint.post(&self).await {
                Ok(Reply::Whole(response)) => Ok(Some(response)),
                Ok(Reply::SessionLost) => Ok(None),
                // Boxed, so that a plain reply does not carry their size.
                Ok(Reply::Stream(events)) => {
                    Box::pin(self.over_stream(events, peer)).await.map(Some)
                }
                Err(fault) => Err(fault),
            },
            _ => Box::pin(self.over_inbox(peer)).await.map(Some),
        };
        self.is_open &= matches!(outcome, Err(Fault::Garbled(_)));
        outcome
    }

    async fn over_stream(
        &self,
        mut all: events::Events,
        peer: &impl Peer,
    ) -> Result<Response, Fault> {
        let response = match self.era {
            Era::Legacy => self.follow(resume::messages(self.link, &mut all), peer).await?,
            Era::Modern => self.follow(events::messages(&mut all), peer).await?,
        };
        self.link.spawn(events::drain(all));
        Ok(response)
    }

    async fn over_inbox(&self, peer: &impl Peer) -> Result<Response, Fault> {
        let mut messages = pin!(self.link.inbox.read(self.id, false));
        match self.link.send(self.body()).await {
            // The inbox is about to learn why the program has gone.
            Err(_) if matches!(self.link.way, Way::Stdio(_)) => {}
            sent => sent?,
        }
        self.follow(&mut messages, peer).await
    }

    /// Passes on what the server says, until it gives its response.
    pub async fn follow(
        &self,
        messages: impl Stream<Item = Result<Received, Fault>>,
        peer: &impl Peer,
    ) -> Result<Response, Fault> {
        let (mut messages, mut asked, mut total) = (pin!(messages), FuturesUnordered::new(), 0);
        loop {
            let next = tokio::select! {
                Some(()) = asked.next() => continue,
                next = messages.next() => next,
            };
            let cut_short = || Fault::Garbled("its stream ended before its response".into());
            let (message, size) = next.ok_or_else(cut_short)??;
            total += if self.request.method == LISTEN { 0 } else { size };
            if total > bounds::STREAM_MIB << 20 {
                return Err(bounds::exceeded("its stream", bounds::STREAM_MIB, "MiB"));
            }
            match message {
                Message::Response(id, response) if id.is_none_or(|id| id == self.id) => {
                    return response;
                }
                Message::Response(..) => {}
                Message::Notification(it) if self.is_ended_by(&it) => {
                    return Ok(Response::of(&json!({})));
                }
                Message::Notification(notification) => self.pass_on(notification, size, peer).await,
                Message::Request(..) if asked.len() >= bounds::INPUTS => {
                    return Err(bounds::exceeded("what it asks", bounds::INPUTS, "requests"));
                }
                Message::Request(id, request) => asked.push(self.ask(id, request, peer)),
            }
        }
    }

    /// A modern server may end a subscription by cancelling it.
    fn is_ended_by(&self, notification: &Invocation) -> bool {
        self.era == Era::Modern && self.request.method == LISTEN && notification.method == CANCELLED
    }

    async fn ask(&self, id: Value, request: Invocation, peer: &impl Peer) {
        let unaided = caller::unaided(&request.method);
        let can_answer = self.request.client.can_answer(&request.method);
        let answer = if can_answer { peer.ask(request).await } else { None };
        self.link.answer(&id, answer.unwrap_or(unaided));
    }

    async fn pass_on(&self, mut notification: Invocation, size: usize, peer: &impl Peer) {
        let is_change = subscription::is_change(&notification.method);
        if is_change && self.request.method != LISTEN {
            return self.link.receive(Message::Notification(notification), size);
        }
        if notification.method == subscription::TOOLS_CHANGED {
            self.link.server.has_list_changed.store(true, Relaxed);
        }
        if !is_change {
            self.link.server.secrets.members(&mut notification.params);
        }
        match (notification.method.as_str(), self.meta(TOKEN_KEY)) {
            // It names one of the server's own requests, by an id that the client never saw.
            (CANCELLED, _) | ("notifications/progress", None) => return,
            ("notifications/progress", Some(token)) => {
                notification.params.insert(TOKEN_KEY.into(), token.clone());
            }
            _ => {}
        }
        peer.notify(notification).await;
    }

    fn meta(&self, key: &str) -> Option<&Value> {
        self.request.params.get("_meta")?.get(key)
    }

    pub fn body(&self) -> Bytes {
        #[derive(Serialize)]
        struct Envelope<'a> {
            jsonrpc: &'static str,
            id: u64,
            method: &'a str,
            params: Params<'a>,
        }
        let (id, method, params) = (self.id, self.request.method, Params(self));
        let mut body = Vec::with_capacity(512);
        serde_json::to_writer(&mut body, &Envelope { jsonrpc: "2.0", id, method, params })
            .expect("parameters have only text keys");
        body.into()
    }
}

impl Drop for Exchange<'_> {
    fn drop(&mut self) {
        if self.is_open {
            let params = json!({ "requestId": self.id });
            self.link.send_aside(Invocation::new(CANCELLED, params).write(None).into());
        }
    }
}

/// The client's parameters, with a `_meta` for this hop.
struct Params<'a>(&'a Exchange<'a>);
struct Meta<'a>(&'a Exchange<'a>);

impl Serialize for Params<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (params, mut map) = (&self.0.request.params, serializer.serialize_map(None)?);
        for (name, value) in params.iter().filter(|(name, _)| *name != "_meta") {
            map.serialize_entry(name, value)?;
        }
        if self.0.era == Era::Modern || params.contains_key("_meta") {
            map.serialize_entry("_meta", &Meta(self.0))?;
        }
        map.end()
    }
}

impl Serialize for Meta<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (Request { params, client, .. }, id) = (self.0.request, self.0.id);
        let mut map = serializer.serialize_map(None)?;
        let given = params.get("_meta").and_then(Value::as_object).into_iter().flatten();
        for (name, value) in given.filter(|(name, _)| !OURS.contains(&name.as_str())) {
            map.serialize_entry(name, value)?;
        }
        if self.0.meta(TOKEN_KEY).is_some() {
            map.serialize_entry(TOKEN_KEY, &id)?;
        }
        if self.0.era == Era::Modern {
            map.serialize_entry(VERSION_KEY, MODERN)?;
            map.serialize_entry(CLIENT_KEY, &FLEETBOOK)?;
            map.serialize_entry(CAPABILITIES_KEY, &client.capabilities)?;
            client.log_level.iter().try_for_each(|it| map.serialize_entry(LOG_LEVEL_KEY, it))?;
        }
        map.end()
    }
}
