//! What every door onto the call path does in the same way.

use std::time::Duration;

use axum::{
    body::Bytes,
    extract::Request,
    http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use fleetbook_core::{Caller, OpenCall, Order};
use fleetbook_model::{
    access::Ability,
    call::{CallId, Door, Terms, Trace},
};
use fleetbook_wire::Prompt;
use futures_util::{Stream, StreamExt, stream};
use serde_json::Value;

use crate::{api::Reply, event_stream, failure::Failure, front::App, request};

/// Prompts carry images and files.
pub const MAX_BODY_MIB: usize = 32;
pub const CALL_ID: HeaderName = HeaderName::from_static("x-fleetbook-call-id");

/// How long to wait for a call to end, for one who asks for `seconds`.
pub fn patience(seconds: u32) -> Duration {
    Duration::from_secs(seconds.min(300).into())
}

/// The caller and the body. A large body is read only for a key that may call.
pub async fn receive(app: &App, request: Request) -> Result<(Caller, HeaderMap, Bytes), Failure> {
    let (parts, body) = request.into_parts();
    let (caller, credential) = request::authenticate(app, &parts.headers, None).await?;
    caller.actor().require(Ability::Call)?;
    let body = request::body_within(body, MAX_BODY_MIB).await?;
    Ok((request::once(caller, &credential, &parts, &body)?, parts.headers, body))
}

/// An order, with what the request's headers say of it.
pub fn order(
    headers: &HeaderMap,
    to: String,
    prompt: Prompt,
    door: Door,
) -> Result<Order, Failure> {
    let mut order = Order { trace: trace(headers), ..Order::new(to, prompt, door) };
    for (place, terms) in headers.get_all("x-fleetbook-terms").iter().enumerate() {
        let terms = request::json(terms.as_bytes()).ok().filter(|_| place == 0);
        let why = "X-Fleetbook-Terms must be given once, as a JSON object.";
        order.terms =
            Terms::of(&terms.ok_or_else(|| Failure::bad_request("invalid_header", why))?)?;
    }
    order.session =
        order.session.or_else(|| text(headers, "x-fleetbook-session").map(str::to_owned));
    let mut preferences = text(headers, "prefer").into_iter().flat_map(|all| all.split(','));
    order.is_detached = preferences.any(|it| it.trim().eq_ignore_ascii_case("respond-async"));
    Ok(order)
}

pub fn trace(headers: &HeaderMap) -> Option<Trace> {
    Trace::read(text(headers, "traceparent")?, text(headers, "tracestate"))
}

pub fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// Lets a detached call go on, and answers with where to look for its outcome.
pub async fn handle(call: OpenCall) -> Result<Response, Failure> {
    let execution = call.detach().await?;
    let place = [(header::LOCATION, format!("/v1/executions/{}", execution.id))];
    Ok(marked(execution.id, (place, Reply(StatusCode::ACCEPTED, execution)).into_response()))
}

/// An agent's whole reply.
pub fn json(id: CallId, reply: Bytes) -> Response {
    let headers = [
        (header::CONTENT_TYPE, HeaderValue::from_static("application/json")),
        (header::CACHE_CONTROL, HeaderValue::from_static("no-store")),
    ];
    marked(id, (headers, axum::body::Body::from(reply)).into_response())
}

/// Says which call a response is from.
pub fn marked(id: CallId, mut response: Response) -> Response {
    let id = HeaderValue::try_from(id.to_string()).expect("a UUID is plain text");
    response.headers_mut().insert(CALL_ID, id);
    response
}

/// Waits for a call's first piece, so that a call which fails at once fails with its own status. A
/// stream that is cut later ends with an error, and never just stops.
pub async fn pieces(
    app: &App,
    call: OpenCall,
) -> Result<impl Stream<Item = Result<Bytes, Failure>> + Send + use<>, Failure> {
    let mut pieces = call.stream();
    let first = pieces.recv().await.transpose()?;
    let rest = stream::unfold(Some((pieces, app.cutoff.child_token())), async |open| {
        let (mut pieces, stop) = open?;
        match stop.run_until_cancelled(pieces.recv()).await {
            Some(Some(Ok(piece))) => Some((Ok(piece), Some((pieces, stop)))),
            Some(Some(Err(error))) => Some((Err(error.into()), None)),
            Some(None) => None,
            None => Some((Err(Failure::stopping()), None)),
        }
    });
    Ok(stream::iter(first.map(Ok)).chain(rest))
}

/// One server-sent event. `json` has no line break.
pub fn frame(json: &[u8]) -> Bytes {
    [b"data: ", json, b"\n\n"].concat().into()
}

/// A call's chunks as OpenAI streams them. Only one that is whole ends with `[DONE]`.
pub async fn chat_stream(
    app: &App,
    call: OpenCall,
    error: fn(Failure) -> Value,
) -> Result<Response, Failure> {
    let id = call.id();
    let pieces = pieces(app, call).await?.map(Some).chain(stream::iter([None]));
    let mut is_whole = true;
    let frames = pieces.filter_map(move |piece| {
        std::future::ready(match piece {
            Some(Ok(chunk)) => Some(frame(&chunk)),
            Some(Err(failure)) => {
                is_whole = false;
                Some(frame(error(failure).to_string().as_bytes()))
            }
            None => is_whole.then(|| frame(b"[DONE]")),
        })
    });
    Ok(marked(id, event_stream::of_all_frames(frames)))
}
