//! The transport of 2024-11-05: `GET /sse` opens a stream, whose first event says where to POST.
//! Every response then comes down that stream.

use std::{collections::HashMap, sync::Arc, time::Duration};

use axum::{
    http::{StatusCode, Uri},
    response::{IntoResponse, Response},
};
use fleetbook_core::{Caller, Credential};
use fleetbook_model::refusal::Refusal;
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use tokio::{
    sync::mpsc::{self, error::TrySendError},
    time::timeout,
};
use uuid::Uuid;

use super::{
    methods::Exchange,
    revision::era_of,
    rpc::{self, Message},
    waits::Scope,
};
use crate::{event_stream, failure::Failure, front::Shared};

const MAX_SESSIONS: usize = 1000;
/// How many of one session's requests may be under way, or answered and not yet read.
const MAX_PENDING: usize = 64;
/// How often a quiet stream checks its key.
const RECHECK: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Sessions(Mutex<HashMap<Scope, mpsc::Sender<Vec<u8>>>>);

/// The reading end of a session, which ends when this is dropped.
struct Session {
    app: Shared,
    scope: Scope,
    credential: Credential,
    replies: mpsc::Receiver<Vec<u8>>,
}

pub fn open(app: &Shared, caller: &Caller, credential: Credential) -> Result<Response, Failure> {
    let (id, (sender, replies)) = (super::forward::handle(app), mpsc::channel(MAX_PENDING));
    let scope = Scope::new(caller, id);
    let mut sessions = app.mcp.sessions.0.lock();
    if sessions.len() >= MAX_SESSIONS {
        return Err(too_many(MAX_SESSIONS, "open /sse streams"));
    }
    sessions.insert(scope, sender);
    drop(sessions);

    let session = Session { app: Arc::clone(app), scope, credential, replies };
    let opening = format!("event: endpoint\ndata: /messages/?session_id={}\n\n", id.simple());
    let frames =
        stream::unfold(session, async |mut session| Some((session.next().await?, session)));
    Ok(event_stream::of_frames(app, stream::iter([opening.into()]).chain(frames)))
}

impl Session {
    /// The next frame, unless the key has died.
    async fn next(&mut self) -> Option<Vec<u8>> {
        loop {
            let reply = timeout(RECHECK, self.replies.recv()).await;
            self.app.fleet.authenticate(&self.credential).await.ok()?;
            if let Ok(reply) = reply {
                return Some([b"event: message\ndata: ", &reply?[..], b"\n\n"].concat());
            }
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.app.mcp.sessions.0.lock().remove(&self.scope);
    }
}

pub fn post(app: &Shared, caller: Caller, uri: &Uri, body: &[u8]) -> Result<Response, Failure> {
    let scope = Scope::new(&caller, session_id(uri)?);
    let sender = app.mcp.sessions.0.lock().get(&scope).cloned().ok_or_else(no_session)?;
    let (id, request) = match Message::read(body) {
        Ok(Message::Request(id, request)) => (id, request),
        Ok(Message::Notification(notification)) => {
            rpc::cancelled(&notification)
                .into_iter()
                .for_each(|id| app.mcp.waits.cancel(scope, id));
            return Ok(StatusCode::ACCEPTED.into_response());
        }
        Ok(Message::Response(..)) => return Ok(StatusCode::ACCEPTED.into_response()),
        Err(rejection) => return Ok(rejection.into_response()),
    };
    let place = sender.clone().try_reserve_owned().map_err(|error| match error {
        TrySendError::Full(_) => too_many(MAX_PENDING, "unanswered requests on one stream"),
        TrySendError::Closed(_) => no_session(),
    })?;
    // Begun before the 202, so that a cancellation sent after it finds the request.
    let (wait, shared) = (app.mcp.waits.begin(Some(scope), &id), Arc::clone(app));
    app.tasks.spawn(async move {
        let answer = async {
            let era = era_of(&request, None)?;
            Exchange { caller, group: None, era, id: id.clone() }.answer(&shared, request).await
        };
        tokio::select! {
            biased;
            () = wait.cancelled() => {}
            () = sender.closed() => {}
            answer = answer => {
                place.send(answer.unwrap_or_else(|error| error.reply(Some(&id)).into()));
            }
            () = shared.stop.cancelled() => {}
        }
    });
    Ok(StatusCode::ACCEPTED.into_response())
}

pub fn session_id(uri: &Uri) -> Result<Uuid, Failure> {
    let mut query = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
    let id = query.find(|(name, _)| name == "session_id").and_then(|(_, id)| id.parse().ok());
    id.ok_or_else(|| {
        Failure::bad_request("invalid_query", "Post to the address in the first event of /sse.")
    })
}

/// Another key's session looks the same as none.
fn no_session() -> Failure {
    let detail = "This key has no such session. Open /sse again.";
    Failure::new(StatusCode::NOT_FOUND, "session_not_found", detail)
}

fn too_many(limit: usize, what: &'static str) -> Failure {
    let reached = Refusal::LimitReached { what, limit };
    Failure { status: StatusCode::TOO_MANY_REQUESTS, ..reached.into() }
}
