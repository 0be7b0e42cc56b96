//! Answers a request that an upstream server works on. The reply is plain JSON, unless the server
//! has something to say first: then it is a stream, or for a modern client a request for input.

mod parked;
mod questions;
mod running;

use std::sync::Arc;

use axum::{
    body::Bytes,
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use fleetbook_core::Caller;
use fleetbook_outbound::mcp::{self as upstream, Client, Era, Invocation};
use fleetbook_wire::mcp::subscription::LISTEN;
use fleetbook_wire::mcp::{
    logging,
    message::{HEADER_MISMATCH, INTERNAL, METHOD_NOT_FOUND, MISSING_CAPABILITY},
};
use futures_util::{StreamExt, future::OptionFuture, stream};
use parked::Subject;
pub use parked::{Parked, parked_handle};
pub use questions::Questions;
pub use running::Voice;
use running::{Running, Step};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::{forward, rpc, rpc::Id, streamable, waits::Wait};
use crate::{calling::frame, event_stream, front::Shared};

pub const STOPPING: &str = "The server is stopping. Call again later.";

/// Who waits for the reply.
pub struct Asker<'a> {
    pub caller: Caller,
    pub headers: &'a HeaderMap,
    /// The slug in the request's path.
    pub server: Option<&'a str>,
    /// `None` for a GET stream, which has no response.
    pub id: Option<Id>,
    pub client: Client,
}

struct Reply {
    app: Shared,
    caller: Caller,
    era: Era,
    id: Option<Id>,
    subject: Option<Subject>,
    progress_token: Option<Value>,
    log_level: Option<String>,
    can_stream: bool,
    /// A drain waits for work, but not for one who only listens.
    end: CancellationToken,
    wait: Option<Wait>,
    /// `None` once it has been parked.
    running: Option<Running>,
}

enum Next {
    Message(String),
    Last(upstream::Response),
    Cancelled,
    Stopping,
}

/// `work` is not started for a request that goes on with a parked one.
pub async fn answer<F>(
    app: &Shared,
    Asker { caller, headers, server, id, client }: Asker<'_>,
    request: Invocation,
    work: impl FnOnce(Shared, Caller, Invocation, Client, Voice) -> F,
) -> Response
where
    F: Future<Output = upstream::Response> + Send + 'static,
{
    let (era, log_level) = (client.era, client.log_level.clone());
    let may_park = era == Era::Modern && !client.capabilities.is_empty();
    let subject = may_park.then(|| Subject::of(server, &request)).flatten();
    let progress_token = request.meta("progressToken").cloned();
    let end = if id.is_none() || request.method == LISTEN { &app.stop } else { &app.cutoff };
    let running = match app.mcp.parked.resume(&caller, subject, &request, || app.fleet.now()) {
        Some(Ok(running)) => running,
        Some(Err(response)) => return whole(era, id.as_ref(), response),
        None => Running::new(|voice| work(Arc::clone(app), caller.clone(), request, client, voice)),
    };
    let scope = streamable::scope(&caller, headers).zip(id.as_ref());
    let accepted = headers.get_all(header::ACCEPT).iter().filter_map(|it| it.to_str().ok());
    let mut reply = Reply {
        can_stream: id.is_none() || { accepted }.any(|it| it.contains("text/event-stream")),
        wait: scope.map(|(scope, id)| app.mcp.waits.begin(Some(scope), id)),
        app: Arc::clone(app),
        end: end.clone(),
        running: Some(running),
        caller,
        era,
        id,
        subject,
        progress_token,
        log_level,
    };
    if reply.id.is_none() {
        return reply.stream(Bytes::from_static(b": listening\n\n"));
    }
    match reply.next().await {
        Next::Message(first) => reply.stream(frame(first.as_bytes())),
        Next::Last(response) => whole(era, reply.id.as_ref(), response),
        // A cancelled request gets no response, which only a stream can express.
        Next::Cancelled => [(header::CONTENT_TYPE, "text/event-stream")].into_response(),
        Next::Stopping => {
            let error = upstream::Response::error(INTERNAL, STOPPING);
            (StatusCode::SERVICE_UNAVAILABLE, whole(era, reply.id.as_ref(), error)).into_response()
        }
    }
}

/// A response as plain JSON.
pub fn whole(era: Era, id: Option<&Id>, response: upstream::Response) -> Response {
    let status = match (&response, era) {
        // To a legacy client, 404 would mean that its session has ended.
        (upstream::Response::Error { code, .. }, Era::Modern) => match *code {
            METHOD_NOT_FOUND => StatusCode::NOT_FOUND,
            HEADER_MISMATCH | MISSING_CAPABILITY => StatusCode::BAD_REQUEST,
            _ => StatusCode::OK,
        },
        _ => StatusCode::OK,
    };
    rpc::respond(status, id.map(|id| response.write(id)).unwrap_or_default())
}

impl Reply {
    fn stream(self, first: Bytes) -> Response {
        let rest = stream::unfold(Some(self), async |reply| {
            let mut reply = reply?;
            let last = match reply.next().await {
                Next::Message(message) => return Some((frame(message.as_bytes()), Some(reply))),
                Next::Cancelled => return None,
                Next::Last(response) => response,
                Next::Stopping => upstream::Response::error(INTERNAL, STOPPING),
            };
            Some((frame(&last.write(reply.id?)), None))
        });
        event_stream::of_all_frames(stream::iter([first]).chain(rest))
    }

    async fn next(&mut self) -> Next {
        loop {
            let Self { app, caller, wait, end, running: Some(running), .. } = self else {
                return Next::Cancelled;
            };
            let step = tokio::select! {
                biased;
                Some(()) = OptionFuture::from(wait.as_ref().map(Wait::cancelled)) => return Next::Cancelled,
                step = running.next() => step,
                () = end.cancelled() => return Next::Stopping,
            };
            match (step, self.subject) {
                (Step::Done(response), _) => return Next::Last(response),
                (Step::Asked(question, answer), Some(subject)) => {
                    let (running, now) = (self.running.take().expect("it ran"), app.fleet.now());
                    let parked = &app.mcp.parked;
                    return Next::Last(parked.park(
                        (caller, forward::handle(app)),
                        subject,
                        running,
                        (question, answer),
                        now,
                    ));
                }
                _ if !self.can_stream => {}
                (Step::Asked(question, answer), None) if self.era == Era::Legacy => {
                    let id = forward::handle(app);
                    app.mcp.questions.put(caller, id, answer);
                    return Next::Message(question.write(Some(id.simple().to_string().into())));
                }
                (Step::Asked(..), None) => {}
                (Step::Told(mut notification), _) => {
                    if self.fit(&mut notification) {
                        return Next::Message(notification.write(None));
                    }
                }
            }
        }
    }

    /// Whether the client wants it. A parked call goes on under a new request, with a new token.
    fn fit(&self, notification: &mut Invocation) -> bool {
        match (notification.method.as_str(), &self.progress_token) {
            ("notifications/progress", None) => false,
            ("notifications/progress", Some(token)) => {
                notification.params.insert("progressToken".into(), token.clone());
                true
            }
            ("notifications/message", _) => {
                let level = notification.params.get("level").and_then(Value::as_str);
                self.log_level.as_deref().is_some_and(|least| logging::reaches(level, least))
            }
            _ => true,
        }
    }
}
