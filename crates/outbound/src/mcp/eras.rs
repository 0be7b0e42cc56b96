//! Lets a client of either era use a server of either era.

use std::{sync::atomic::Ordering::Relaxed, time::Duration};

use fleetbook_model::call::Fault;
use fleetbook_wire::mcp::{
    message::{INTERNAL, INVALID_PARAMS, MISSING_CAPABILITY, Message, NEEDS_VISIT, NO_RESOURCE},
    result,
    subscription::{self, ACKNOWLEDGED, Filter, LISTEN},
};
use futures_util::{TryStreamExt, future};
use serde::Deserialize;
use serde_json::{Map, Value, json, value::RawValue};
use tokio::time::sleep;

use super::{
    Era, Invocation, Peer, Request, Response, Upstream, bounds,
    connection::{self, Connection},
    exchange::{self, Exchange},
};

/// A modern server keeps no state, so it has nothing to do for these.
const LEGACY_ONLY: [&str; 4] =
    ["ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe"];
/// Before asking again a server that wants no input, only another try.
const PAUSE: Duration = Duration::from_millis(250);

pub async fn request(
    upstream: &Upstream,
    mut request: Request<'_>,
    peer: &impl Peer,
) -> Result<Response, Fault> {
    narrow(&mut request, upstream.server.allows_roots);
    for _ in 0..bounds::INPUTS {
        match (once(upstream, &request, peer).await?, request.client.era) {
            (Response::Result { json, needs_input: true, .. }, Era::Legacy) => {
                let gathering = Box::pin(gather(upstream, &json, &mut request, peer));
                if let Some(refusal) = gathering.await? {
                    return Ok(refusal);
                }
            }
            (response, _) => return Ok(adapted(response, &request)),
        }
    }
    Err(bounds::exceeded("what it asks", bounds::INPUTS, "rounds"))
}

fn narrow(request: &mut Request, allows_roots: bool) {
    request.client.narrow(allows_roots);
    // A task would outlive its call, and be within reach of other clients.
    request.params.shift_remove("task");
    if let Some(Value::Object(responses)) = request.params.get_mut("inputResponses") {
        responses.retain(|_, response| allows_roots || response.get("roots").is_none());
    }
}

async fn once(
    upstream: &Upstream,
    request: &Request<'_>,
    peer: &impl Peer,
) -> Result<Response, Fault> {
    for _ in 0..2 {
        let connection = upstream.connection(Some(&request.client)).await?;
        let era = connection.hello.era;
        if era == Era::Modern && LEGACY_ONLY.contains(&request.method) {
            return Ok(Response::of(&json!({})));
        }
        if request.method == LISTEN {
            let Some(Ok(filter)) = request.params.get("notifications").map(Filter::deserialize)
            else {
                return Ok(Response::error(INVALID_PARAMS, "`notifications` must be a filter."));
            };
            // A modern server that has nothing to tell need not have the method.
            let filter = filter.within(&connection.hello.capabilities);
            if era == Era::Legacy || filter == Filter::default() {
                return Box::pin(listen(&connection, request, filter, peer)).await;
            }
        }
        if let Some(response) = Exchange::new(&connection.link, era, request).run(peer).await? {
            return Ok(response);
        }
    }
    Err(exchange::session_lost())
}

fn adapted(mut response: Response, request: &Request) -> Response {
    let is_read = request.method == "resources/read";
    match (&mut response, request.client.era) {
        (Response::Result { json, .. }, Era::Modern) => {
            *json = result::modern(request.method, std::mem::take(json));
        }
        (Response::Error { code: code @ NO_RESOURCE, .. }, Era::Modern) if is_read => {
            *code = INVALID_PARAMS;
        }
        (Response::Error { code: code @ (NO_RESOURCE | NEEDS_VISIT), .. }, Era::Modern) => {
            *code = INTERNAL;
        }
        (Response::Error { code: code @ INVALID_PARAMS, data: Some(data), .. }, Era::Legacy)
            if is_read && data.get("uri").is_some() =>
        {
            *code = NO_RESOURCE;
        }
        _ => {}
    }
    response
}

/// Asks a legacy client for what a modern server needs, and adds it to the request. Returns the
/// error that ends the request if the client does not give it.
async fn gather(
    upstream: &Upstream,
    result: &RawValue,
    request: &mut Request<'_>,
    peer: &impl Peer,
) -> Result<Option<Response>, Fault> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Needs {
        input_requests: Option<Map<String, Value>>,
        request_state: Option<Value>,
    }
    let garbled = |error| Fault::Garbled(format!("its request for input is malformed: {error}"));
    let needs: Needs = serde_json::from_str(result.get()).map_err(garbled)?;
    let mut responses = Map::new();
    for (name, asked) in needs.input_requests.unwrap_or_default() {
        let mut asked = Invocation::deserialize(asked).map_err(garbled)?;
        if asked.params.get("mode").is_some_and(|mode| mode == "url") {
            // The legacy era requires it, and the modern one has none.
            let id = upstream.server.next_id.fetch_add(1, Relaxed);
            asked.params.entry("elicitationId").or_insert(id.to_string().into());
        }
        let message =
            format!("The server needs `{}`, which this client cannot answer.", asked.method);
        let can_answer = request.client.can_answer(&asked.method);
        match if can_answer { peer.ask(asked).await } else { None } {
            Some(answer @ Response::Result { .. }) => {
                responses.insert(name, connection::value(answer)?)
            }
            Some(error) => return Ok(Some(error)),
            None => return Ok(Some(Response::error(MISSING_CAPABILITY, message))),
        };
    }
    if responses.is_empty() {
        sleep(PAUSE).await;
    }
    let responses = Some(responses).filter(|it| !it.is_empty()).map(Value::Object);
    for (name, value) in [("inputResponses", responses), ("requestState", needs.request_state)] {
        match value {
            Some(value) => request.params.insert(name.into(), value),
            None => request.params.shift_remove(name),
        };
    }
    Ok(None)
}

/// `subscriptions/listen`, made of what a legacy server offers. It ends only with the connection.
async fn listen(
    connection: &Connection,
    request: &Request<'_>,
    mut filter: Filter,
    peer: &impl Peer,
) -> Result<Response, Fault> {
    let exchange = Exchange::new(&connection.link, Era::Legacy, request);
    let messages = connection.link.inbox.read(exchange.id, true);
    for uri in std::mem::take(&mut filter.resource_subscriptions) {
        let subscribe = Invocation::new("resources/subscribe", json!({ "uri": uri }));
        if let Response::Result { .. } = connection.link.call(Era::Legacy, subscribe).await? {
            filter.resource_subscriptions.insert(uri);
        }
    }
    peer.notify(filter.as_params_of(ACKNOWLEDGED)).await;
    let wanted = messages.try_filter(|(message, _)| {
        future::ready(match message {
            Message::Notification(it) if subscription::is_change(&it.method) => filter.admits(it),
            _ => true,
        })
    });
    exchange.follow(wanted, peer).await
}
