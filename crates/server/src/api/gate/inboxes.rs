//! Inboxes: an agent's by its id, and the caller's own. An operator's own is the human's.

use std::time::Duration;

use axum::response::Response;
use fleetbook_core::{Page, Window};
use fleetbook_model::{identity::AgentId, mail::Message};
use futures_util::stream::{self, StreamExt};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{
    api::{
        body,
        extract::{Answer, Asking, Segments, Writing, ok},
        query::{Paging, Queries},
    },
    event_stream,
    failure::Failure,
};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Wait {
    /// How long to wait if the inbox is empty: 0 by default, and at most 300.
    wait_seconds: Option<u32>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Acknowledgement {
    /// The `number` of each message that you have dealt with. At most 1,000.
    pub numbers: Vec<i64>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Acknowledged {
    /// Those that the inbox still held.
    pub acknowledged: Vec<i64>,
}

type Reading = Queries<Paging<String>, Wait>;

/// Read an agent's inbox
///
/// A message stays, and is given out again, until it is acknowledged.
#[utoipa::path(get, path = "/v1/agents/{id}/inbox", tag = "messages", params(("id" = String, Path), Paging<String>, Wait), responses((status = OK, description = "A page of messages, oldest first.", body = Page<Message>)))]
pub async fn inbox_read(
    Segments(id): Segments<AgentId>,
    asking: Asking,
    query: Reading,
) -> Answer<Page<Message>> {
    read(asking, Some(id), query).await
}

/// Read your own inbox
///
/// For an operator or a viewer, that is the one for humans.
#[utoipa::path(get, path = "/v1/inbox", tag = "messages", params(Paging<String>, Wait), responses((status = OK, description = "A page of messages, oldest first.", body = Page<Message>)))]
pub async fn own_inbox_read(asking: Asking, query: Reading) -> Answer<Page<Message>> {
    read(asking, None, query).await
}

/// Stream an agent's inbox
///
/// Server-sent events: what the inbox holds, then what arrives. What is not acknowledged is sent
/// again after the policy's `redelivery`.
#[utoipa::path(get, path = "/v1/agents/{id}/inbox/stream", tag = "messages", params(("id" = String, Path)), responses((status = OK, description = "Each event's data is one message.", body = Message, content_type = "text/event-stream")))]
pub async fn inbox_stream(
    Segments(id): Segments<AgentId>,
    asking: Asking,
) -> Result<Response, Failure> {
    follow(&asking, Some(id))
}

/// Stream your own inbox
#[utoipa::path(get, path = "/v1/inbox/stream", tag = "messages", responses((status = OK, description = "Each event's data is one message.", body = Message, content_type = "text/event-stream")))]
pub async fn own_inbox_stream(asking: Asking) -> Result<Response, Failure> {
    follow(&asking, None)
}

/// Acknowledge messages in an agent's inbox
#[utoipa::path(post, path = "/v1/agents/{id}/inbox/ack", tag = "messages", params(("id" = String, Path)), request_body = Acknowledgement, responses((status = OK, description = "They have left the inbox.", body = Acknowledged)))]
pub async fn inbox_acknowledge(
    Segments(id): Segments<AgentId>,
    writing: Writing,
) -> Answer<Acknowledged> {
    acknowledge(writing, Some(id)).await
}

/// Acknowledge messages in your own inbox
#[utoipa::path(post, path = "/v1/inbox/ack", tag = "messages", request_body = Acknowledgement, responses((status = OK, description = "They have left the inbox.", body = Acknowledged)))]
pub async fn own_inbox_acknowledge(writing: Writing) -> Answer<Acknowledged> {
    acknowledge(writing, None).await
}

async fn read(
    Asking { app, caller }: Asking,
    owner: Option<AgentId>,
    Queries(paging, wait): Reading,
) -> Answer<Page<Message>> {
    let (mailbox, window) = (app.fleet.mailbox(&caller, owner.as_ref())?, Window::from(paging));
    let patience = Duration::from_secs(wait.wait_seconds.unwrap_or(0).into());
    let page = app.stop.run_until_cancelled(mailbox.read(&window, patience)).await;
    ok(page.ok_or_else(Failure::stopping)??)
}

fn follow(Asking { app, caller }: &Asking, owner: Option<AgentId>) -> Result<Response, Failure> {
    let subscription = app.fleet.mailbox(caller, owner.as_ref())?.subscribe()?;
    let frames = stream::unfold(subscription, async |mut subscription| {
        let frame = |message: &Message| format!("data: {}\n\n", serde_json::json!(message));
        // The client learns of a failure when it comes back.
        let text: String = subscription.next().await.ok()?.iter().map(frame).collect();
        Some((text, subscription))
    });
    Ok(event_stream::of_frames(app, stream::iter([": waiting\n\n".to_owned()]).chain(frames)))
}

async fn acknowledge(
    Writing { app, caller, body }: Writing,
    owner: Option<AgentId>,
) -> Answer<Acknowledged> {
    let mailbox = app.fleet.mailbox(&caller, owner.as_ref())?;
    let Acknowledgement { numbers } = body::read(&body)?;
    ok(Acknowledged { acknowledged: mailbox.acknowledge(numbers).await? })
}
