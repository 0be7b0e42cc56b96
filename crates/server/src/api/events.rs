//! The event stream.

use axum::{http::HeaderMap, response::Response};
use fleetbook_model::{
    event::{Event, EventCursor},
    refusal::Refusal,
};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{Problem, extract::Asking, query::Query};
use crate::{event_stream, failure::Failure};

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
/// open stream, a last message named `list_again`. Events about keys and the fleet's files are
/// for operators and viewers, and a `caller` key sees only those about agents.
#[utoipa::path(get, path = "/v1/events", tag = "events", params(EventQuery), responses((status = OK, description = "Each message's data is one event.", body = Event, content_type = "text/event-stream")))]
pub async fn event_watch(
    Asking { app, caller }: Asking,
    Query(query): Query<EventQuery>,
    headers: HeaderMap,
) -> Result<Response, Failure> {
    let resumed = event_stream::last_id(&headers).map(|id| id.parse::<EventCursor>()).transpose();
    let resumed = resumed.map_err(|cause| {
        Failure::bad_request("invalid_header", format!("In Last-Event-ID, {cause}."))
    })?;
    let watch = app.fleet.watch(&caller, resumed.or(query.after)).await?;

    // An id with no data is no message, but it lets a client that hears nothing resume from here.
    let opening = format!(": watching\nid: {}\n\n", watch.cursor());
    let list_again = || {
        let problem = serde_json::json!(Problem::from(Failure::from(Refusal::CursorGone)));
        format!("event: list_again\ndata: {problem}\n\n")
    };
    Ok(event_stream::respond(&app, opening, watch, list_again, |event| {
        Some(format!("id: {}\ndata: {}\n\n", event.cursor, event.body))
    }))
}
