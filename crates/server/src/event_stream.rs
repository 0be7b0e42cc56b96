//! A watch, sent as server-sent events.

use std::{convert::Infallible, sync::Arc, time::Duration};

use axum::{
    body::{Body, Bytes},
    http::{HeaderMap, HeaderName, header},
    response::{IntoResponse, Response},
};
use fleetbook_core::{Error, LoggedEvent, Watch};
use fleetbook_model::refusal::Refusal;
use futures_util::{Stream, StreamExt, stream};

use crate::front::App;

const KEEP_ALIVE: Duration = Duration::from_secs(15);

/// Where a client that reconnects says that it had got to.
pub fn last_id(headers: &HeaderMap) -> Option<String> {
    let id = headers.get("last-event-id").filter(|id| !id.is_empty())?;
    Some(String::from_utf8_lossy(id.as_bytes()).into_owned())
}

/// Sends `opening`, and then the `frame` of each event that has one. `farewell` is for a client
/// that has fallen behind what the log holds.
pub fn respond(
    app: &App,
    opening: String,
    watch: Watch,
    farewell: fn() -> String,
    frame: impl Fn(&Arc<LoggedEvent>) -> Option<String> + Send + 'static,
) -> Response {
    let frames = stream::unfold(Some((watch, frame)), move |state| async move {
        let (mut watch, frame) = state?;
        loop {
            let text: String = match watch.next().await {
                Ok(events) => events.iter().filter_map(&frame).collect(),
                Err(Error::Refused(Refusal::CursorGone)) => return Some((farewell(), None)),
                // The client learns why when it comes back.
                Err(_) => return None,
            };
            if !text.is_empty() {
                return Some((text, Some((watch, frame))));
            }
        }
    });
    of_frames(app, stream::iter([opening]).chain(frames))
}

/// A reply that goes on until `frames` end, or the server stops.
pub fn of_frames<F: Into<Bytes> + 'static>(
    app: &App,
    frames: impl Stream<Item = F> + Send + 'static,
) -> Response {
    of_all_frames(frames.take_until(app.stop.clone().cancelled_owned()))
}

/// For `frames` that end by themselves when the server stops. While they are quiet, comments keep a
/// proxy from closing the reply, and show the client that it is still open.
pub fn of_all_frames<F: Into<Bytes> + 'static>(
    frames: impl Stream<Item = F> + Send + 'static,
) -> Response {
    let headers = [
        (header::CONTENT_TYPE, "text/event-stream"),
        (header::CACHE_CONTROL, "no-store"),
        (HeaderName::from_static("x-accel-buffering"), "no"),
    ];
    let frames = kept_alive(frames.map(Into::<Bytes>::into), KEEP_ALIVE);
    (headers, Body::from_stream(frames.map(Ok::<_, Infallible>))).into_response()
}

fn kept_alive(frames: impl Stream<Item = Bytes>, pause: Duration) -> impl Stream<Item = Bytes> {
    stream::unfold(Box::pin(frames), move |mut frames| async move {
        let next = tokio::time::timeout(pause, frames.next()).await;
        Some((next.unwrap_or(Some(Bytes::from_static(b": still here\n\n")))?, frames))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_quiet_stream_gets_comments_and_still_ends() {
        let (first, pause) = (|| stream::iter([Bytes::from("a")]), Duration::from_millis(1));
        let quiet = kept_alive(first().chain(stream::pending()), pause).take(2);
        assert_eq!(quiet.collect::<Vec<_>>().await, ["a", ": still here\n\n"]);
        assert_eq!(kept_alive(first(), pause).collect::<Vec<_>>().await, ["a"]);
    }
}
