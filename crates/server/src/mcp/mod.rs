//! The Model Context Protocol, in every revision from 2024-11-05 to 2026-07-28.
//!
//! A transport (`streamable`, `sse`) reads one message (`rpc`), learns its era (`revision`) and
//! has it answered (`methods`) by a tool of the `registry`. To add tools, write a [`ToolSet`] as
//! `fleet_tools` does, and list it in [`Mcp::new`]. The tools of upstream servers come
//! through the `gateway`, or with the rest of their server through the `relay`.

mod arguments;
mod batch;
mod call_tools;
mod fleet_tools;
mod forward;
pub(crate) mod gateway;
pub mod headers;
mod live;
mod mail_tools;
mod methods;
mod mission_tools;
mod output;
mod registry;
mod relay;
mod revision;
pub mod rpc;
mod schema;
mod sse;
pub(crate) mod streamable;
mod tool;
mod waits;
mod work_tools;

use std::time::Duration;

use axum::{
    body::Bytes,
    extract::Request,
    http::{HeaderValue, Method, Uri, header, request::Parts},
    response::{IntoResponse, Response},
};
pub use batch::Batch;
use fleetbook_core::Caller;
pub use output::Output;
use registry::Registry;
pub use tool::{Call, Group, Tool, ToolError, ToolSet};

use crate::{api, dialects::lithos, failure::Failure, front::Shared, request};

const SWEEP: Duration = Duration::from_secs(1);

/// The tools, and the streams and calls that are open in this process.
pub struct Mcp {
    registry: Registry,
    sessions: sse::Sessions,
    waits: waits::Waits,
    relayed: relay::Sessions,
    parked: live::Parked,
    questions: live::Questions,
}

impl Mcp {
    pub(crate) fn new() -> Self {
        let registry = Registry::new([
            fleet_tools::set(),
            work_tools::set(),
            mail_tools::set(),
            call_tools::set(),
            mission_tools::set(),
            lithos::tools(),
        ]);
        Self {
            registry,
            sessions: sse::Sessions::default(),
            waits: waits::Waits::default(),
            relayed: relay::Sessions::default(),
            parked: live::Parked::default(),
            questions: live::Questions::default(),
        }
    }
}

/// Frees what clients have left behind. It never ends.
pub(crate) async fn sweep(app: Shared) {
    loop {
        tokio::time::sleep(SWEEP).await;
        app.mcp.relayed.sweep(&app.fleet);
        app.mcp.parked.sweep(app.fleet.now());
        app.mcp.questions.sweep();
        let peers = app.fleet.peers();
        app.peers.retain(|doorway| peers.iter().any(|(_, own)| *own == doorway));
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Route {
    /// With one group of tools, or all.
    Streamable(Option<Group>),
    SseStream,
    SseMessage,
    Relay,
}

const ROUTES: [(&str, Route); 6] = [
    ("/mcp", Route::Streamable(None)),
    ("/mcp/board", Route::Streamable(Some(Group::Board))),
    ("/mcp/fleet", Route::Streamable(Some(Group::Fleet))),
    ("/mcp/tools", Route::Streamable(Some(Group::Tools))),
    ("/sse", Route::SseStream),
    ("/messages", Route::SseMessage),
];

impl Route {
    pub fn of(path: &str) -> Option<Self> {
        let fixed = ROUTES.iter().find(|(own, _)| *own == path).map(|(_, route)| *route);
        fixed.or_else(|| path.starts_with(relay::BASE).then_some(Self::Relay))
    }

    fn method(self) -> &'static str {
        if matches!(self, Self::SseStream) { "GET" } else { "POST" }
    }
}

/// Every method and path that this door serves.
pub fn routes() -> impl Iterator<Item = (&'static str, &'static str)> {
    let relayed = ["POST", "GET", "DELETE"].map(|method| (method, "/mcp/servers/{slug}"));
    ROUTES.into_iter().map(|(path, route)| (route.method(), path)).chain(relayed)
}

pub(crate) async fn handle(app: &Shared, route: Route, request: Request) -> Response {
    let answer = async {
        let (mut parts, body) = request.into_parts();
        let (caller, credential) = request::authenticate(app, &parts.headers, None).await?;
        if parts.method != route.method() && !matches!(route, Route::Relay) {
            return Ok(wrong_method(route.method(), parts.method, parts.uri).await);
        }
        let body = request::body_bytes(body).await?;
        let batch = match route {
            Route::SseStream => return sse::open(app, &caller, credential),
            Route::SseMessage => None,
            Route::Streamable(_) | Route::Relay => Batch::take(&mut parts, &body),
        };
        let Some(batch) = batch else { return serve(app, route, caller, &parts, body).await };
        let one = |message| serve(app, route, caller.clone(), &parts, message);
        Ok::<_, Failure>(Box::pin(batch.answer(one)).await)
    };
    answer.await.into_response()
}

/// Serves one message, here or at the replica that holds what it names.
async fn serve(
    app: &Shared,
    route: Route,
    caller: Caller,
    parts: &Parts,
    body: Bytes,
) -> Result<Response, Failure> {
    if app.fleet.has_peers()
        && let Some(reply) = Box::pin(forward::reply(app, route, parts, &body)).await
    {
        return Ok(reply);
    }
    match route {
        Route::Streamable(group) => {
            Ok(streamable::post(app, caller, group, &parts.headers, &body).await)
        }
        Route::Relay => Box::pin(relay::handle(app, caller, parts, &body)).await,
        Route::SseMessage => sse::post(app, caller, &parts.uri, &body),
        Route::SseStream => unreachable!("a stream is opened with no message"),
    }
}

async fn wrong_method(allowed: &'static str, method: Method, uri: Uri) -> Response {
    let allow = [(header::ALLOW, HeaderValue::from_static(allowed))];
    (allow, api::method_not_allowed(method, uri).await).into_response()
}
