//! Streamable HTTP: one message in each POST, and its response as plain JSON.
//!
//! When a client hangs up, the connection drops its request's future, and a waiting tool with it.

use axum::{
    http::{HeaderMap, HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use fleetbook_core::Caller;
use uuid::Uuid;

use super::{
    Group, headers,
    methods::Exchange,
    revision::{Era, era_of},
    rpc::{self, Code, Invocation, Message, Rejection, RpcError},
    waits::Scope,
};
use crate::front::Shared;

pub async fn post(
    app: &Shared,
    caller: Caller,
    group: Option<Group>,
    headers: &HeaderMap,
    body: &[u8],
) -> Response {
    let (id, request) = match Message::read(body) {
        Ok(Message::Request(id, request)) => (id, request),
        Ok(Message::Notification(notification)) => {
            if let (Some(id), Some(scope)) = (notification.cancelled(), scope(&caller, headers)) {
                app.mcp.waits.cancel(scope, id);
            }
            return StatusCode::ACCEPTED.into_response();
        }
        Ok(Message::Response) => return StatusCode::ACCEPTED.into_response(),
        Err(rejection) => return rejection.into_response(),
    };
    let exchange = match era_of(&request, Some(headers)) {
        Ok(era) => Exchange { caller, group, era, id },
        Err(error) => return Rejection(Some(id), error).into_response(),
    };
    if !exchange.waits(app, &request) {
        return respond(app, &exchange, request).await;
    }
    let wait = app.mcp.waits.begin(scope(&exchange.caller, headers), &exchange.id);
    tokio::select! {
        // Once cancelled, a tool must not take one more step, such as a claim.
        biased;
        // A cancelled request gets no response, which only a stream can express.
        () = wait.cancelled() => [(header::CONTENT_TYPE, "text/event-stream")].into_response(),
        response = respond(app, &exchange, request) => response,
        () = app.stop.cancelled() => {
            let error = RpcError::new(Code::Internal, "The server is stopping. Call again later.");
            rpc::respond(StatusCode::SERVICE_UNAVAILABLE, error.reply(Some(&exchange.id)).into())
        }
    }
}

async fn respond(app: &Shared, exchange: &Exchange, request: Invocation) -> Response {
    let is_opening = request.method == "initialize";
    match exchange.answer(app, request).await {
        Ok(reply) => {
            let mut response = rpc::respond(StatusCode::OK, reply);
            if is_opening {
                let session = HeaderValue::try_from(Uuid::new_v4().simple().to_string());
                response.headers_mut().extend(session.map(|session| (headers::SESSION, session)));
            }
            response
        }
        Err(error) => {
            // To a legacy client, 404 would mean that its session has ended.
            let is_missing = exchange.era == Era::Modern && error.code == Code::MethodNotFound;
            let status = if is_missing { StatusCode::NOT_FOUND } else { StatusCode::OK };
            rpc::respond(status, error.reply(Some(&exchange.id)).into())
        }
    }
}

/// We keep no sessions. The id that `initialize` hands out only tells apart the request ids of
/// clients that share a key.
fn scope(caller: &Caller, headers: &HeaderMap) -> Option<Scope> {
    let session = Uuid::try_parse_ascii(headers.get(headers::SESSION)?.as_bytes()).ok()?;
    Some(Scope::new(caller, session))
}
