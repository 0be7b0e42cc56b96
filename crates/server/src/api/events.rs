//! The event stream.

use std::{convert::Infallible, fmt::Write, time::Duration};

use axum::{
    body::Body,
    http::{HeaderMap, HeaderName, header},
    response::{IntoResponse, Response},
};
use fleetbook_core::{Error, Watch};
use fleetbook_model::{
    event::{Event, EventCursor},
    refusal::Refusal,
};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{Problem, extract::Asking, query::Query};
use crate::failure::Failure;

const KEEP_ALIVE: Duration = Duration::from_secs(15);

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct EventQuery {
    /// An event's `cursor` or a list's `events_cursor`. Without it, the stream starts from now.
    after: Option<EventCursor>,
}

/// Watch events
///
/// Server-sent events, in order, with no gaps or repeats. Each message's `id` is its cursor, and
/// `Last-Event-ID` wins over `after`. A cursor that the log no longer holds gets 410 or, on an
/// open stream, a last message named `list_again`. Only operators and viewers see events that are
/// not about an agent.
#[utoipa::path(get, path = "/v1/events", tag = "events", params(EventQuery), responses((status = OK, description = "Each message's data is one event.", body = Event, content_type = "text/event-stream")))]
pub async fn event_watch(
    Asking { app, caller }: Asking,
    Query(query): Query<EventQuery>,
    headers: HeaderMap,
) -> Result<Response, Failure> {
    let resumed = headers.get("last-event-id").filter(|id| !id.is_empty());
    let resumed =
        resumed.map(|id| String::from_utf8_lossy(id.as_bytes()).parse::<EventCursor>()).transpose();
    let resumed = resumed.map_err(|cause| {
        Failure::bad_request("invalid_header", format!("In Last-Event-ID, {cause}."))
    })?;
    let watch = app.fleet.watch(&caller, resumed.or(query.after)).await?;

    // An id with no data is no message, but it lets a client that hears nothing resume from here.
    let opening = format!(": watching\nid: {}\n\n", watch.cursor());
    let messages = stream::unfold(Some(watch), async |watch| next_messages(watch?).await);
    let body =
        stream::iter([opening]).chain(messages).take_until(app.stop.clone().cancelled_owned());
    let headers = [
        (header::CONTENT_TYPE, "text/event-stream"),
        (header::CACHE_CONTROL, "no-store"),
        (HeaderName::from_static("x-accel-buffering"), "no"),
    ];
    Ok((headers, Body::from_stream(body.map(Ok::<_, Infallible>))).into_response())
}

/// What to send next, and the watch unless that is the last.
async fn next_messages(mut watch: Watch) -> Option<(String, Option<Watch>)> {
    match tokio::time::timeout(KEEP_ALIVE, watch.next()).await {
        Err(_) => Some((": still watching\n\n".to_owned(), Some(watch))),
        Ok(Ok(events)) => {
            let mut text = String::new();
            for event in events {
                let _ = write!(text, "id: {}\ndata: {}\n\n", event.cursor, event.body);
            }
            Some((text, Some(watch)))
        }
        Ok(Err(Error::Refused(gone @ Refusal::CursorGone))) => {
            let problem = serde_json::json!(Problem::from(Failure::from(gone)));
            Some((format!("event: list_again\ndata: {problem}\n\n"), None))
        }
        // The client learns why when it comes back.
        Ok(Err(_)) => None,
    }
}
