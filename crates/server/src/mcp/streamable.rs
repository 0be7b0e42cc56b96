//! Streamable HTTP: one message in each POST, and its response as plain JSON, unless an
//! upstream server has something to say first (`live`).
//!
//! When a client hangs up, the connection drops its request's future, and a waiting tool with it.

use axum::{
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use fleetbook_core::Caller;
use uuid::Uuid;

use super::{
    Group, gateway, headers,
    live::{self, Asker},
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
        Ok(other) => return take(app, &caller, headers, other),
        Err(rejection) => return rejection.into_response(),
    };
    let exchange = match era_of(&request, Some(headers)) {
        Ok(era) => Exchange { caller, group, era, id },
        Err(error) => return Rejection(Some(id), error).into_response(),
    };
    if let Some(name) = exchange.relayed_name(&request) {
        return call_upstream(app, exchange, name.to_owned(), request, headers).await;
    }
    let Some(end) = exchange.end_of(app, &request) else {
        return respond(app, &exchange, request).await;
    };
    let wait = app.mcp.waits.begin(scope(&exchange.caller, headers), &exchange.id);
    tokio::select! {
        // Once cancelled, a tool must not take one more step, such as a claim.
        biased;
        // A cancelled request gets no response, which only a stream can express.
        () = wait.cancelled() => [(header::CONTENT_TYPE, "text/event-stream")].into_response(),
        response = respond(app, &exchange, request) => response,
        () = end.cancelled() => {
            let error = RpcError::new(Code::Internal, live::STOPPING);
            rpc::respond(StatusCode::SERVICE_UNAVAILABLE, error.reply(Some(&exchange.id)).into())
        }
    }
}

/// Takes a message that gets no response.
pub(super) fn take(
    app: &Shared,
    caller: &Caller,
    headers: &HeaderMap,
    message: Message,
) -> Response {
    match message {
        Message::Notification(notification) => {
            if let (Some(id), Some(scope)) = (rpc::cancelled(&notification), scope(caller, headers))
            {
                app.mcp.waits.cancel(scope, id);
            }
        }
        Message::Response(Some(id), response) => app.mcp.questions.answer(caller, &id, response),
        _ => {}
    }
    StatusCode::ACCEPTED.into_response()
}

async fn call_upstream(
    app: &Shared,
    Exchange { caller, era, id, .. }: Exchange,
    name: String,
    request: Invocation,
    headers: &HeaderMap,
) -> Response {
    if let Some(tool) = app.fleet.tool_with_headers(&caller, &name)
        && let Err(error) = headers::check_parameters(&tool, &request, era, headers)
    {
        return Rejection(Some(id), error).into_response();
    }
    let client = headers::client(era, &request, headers);
    let asker = Asker { caller, headers, server: None, id: Some(id), client };
    live::answer(app, asker, request, async move |app, caller, request, client, voice| {
        gateway::call(&app, &caller, client, name, request.params, &voice).await.response(era)
    })
    .await
}

async fn respond(app: &Shared, exchange: &Exchange, request: Invocation) -> Response {
    let is_opening = request.method == "initialize";
    match exchange.answer(app, request).await {
        Ok(reply) => {
            let mut response = rpc::respond(StatusCode::OK, reply);
            if is_opening {
                headers::set_session(response.headers_mut(), Uuid::new_v4());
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
pub(super) fn scope(caller: &Caller, headers: &HeaderMap) -> Option<Scope> {
    Some(Scope::new(caller, headers::session(headers)?))
}
