//! Server-sent events, each of a bounded size.

use std::{
    future::ready,
    io,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use bytes::Bytes;
use fleetbook_model::call::Fault;
use fleetbook_wire::mcp::message::Message;
use futures_util::{Stream, StreamExt, TryStreamExt, stream, stream::BoxStream};
use hyper::{Response, body::Incoming, header::CONTENT_TYPE};
use sse_stream::{Sse, SseByteStream};
use tokio::time::timeout;

use super::{bounds, inbox::Received};
use crate::client::{Body, root_cause};

/// For a stream that stays open.
pub const ENDLESS_MIB: usize = usize::MAX >> 20;
/// Before a stream that has ended is opened again, unless its server names a time.
pub const USUAL_PAUSE: Duration = Duration::from_secs(1);
const SHORTEST_PAUSE: Duration = Duration::from_millis(50);
const DRAIN_PATIENCE: Duration = Duration::from_secs(1);

pub type Events = BoxStream<'static, Result<Sse, Fault>>;

pub fn is_stream(response: &Response<Incoming>) -> bool {
    let kind = response.headers().get(CONTENT_TYPE);
    kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"))
}

pub fn read(response: Response<Incoming>, mebibytes: usize) -> Events {
    let since_event = Arc::new(AtomicUsize::new(0));
    let start = (Body::of(response, mebibytes), Arc::clone(&since_event));
    let chunks = stream::try_unfold(start, |(mut body, count)| async move {
        let Some(data) = body.next().await.map_err(io::Error::other)? else { return Ok(None) };
        if count.fetch_add(data.len(), Relaxed) > bounds::MESSAGE_MIB << 20 {
            let why = format!("a message is over the limit of {} MiB", bounds::MESSAGE_MIB);
            return Err(io::Error::other(why));
        }
        Ok(Some((data, (body, count))))
    });
    // Some servers leave out the blank line after their last event.
    SseByteStream::new(chunks.chain(stream::iter([Ok(Bytes::from_static(b"\n\n"))])))
        .inspect_ok(move |_| since_event.store(0, Relaxed))
        .map_err(|error| Fault::Garbled(root_cause(&error).to_string()))
        .boxed()
}

/// Skips the events that hold no message, such as those that only keep a stream alive.
pub fn messages(events: &mut Events) -> impl Stream<Item = Result<Received, Fault>> + Send {
    events.map_ok(|event| stream::iter(messages_in(&event)).map(Ok::<_, Fault>)).try_flatten()
}

pub fn messages_in(event: &Sse) -> Vec<Received> {
    event.data.as_ref().map(|data| Message::read_all(data.as_bytes())).unwrap_or_default()
}

/// How long the server wants us to wait before we connect again.
pub fn pause(event: &Sse) -> Option<Duration> {
    Some(Duration::from_millis(event.retry?).max(SHORTEST_PAUSE))
}

/// Reads a stream to its end, without which its connection could not be used again.
pub async fn drain(events: Events) {
    let _ = timeout(DRAIN_PATIENCE, events.try_for_each(|_| ready(Ok(())))).await;
}
