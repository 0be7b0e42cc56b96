//! What every request goes through, on its way to a door.

use std::{sync::Arc, time::Instant};

use axum::{
    Router,
    extract::Request,
    handler::Handler,
    http::{HeaderValue, StatusCode, Uri, header},
    response::{IntoResponse, Response},
};
use fleetbook_core::Fleet;
use fleetbook_outbound::Peers;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tower::Service;
use tower_http::compression::CompressionLayer;

use crate::{
    Site, a2a, api, dashboard,
    dialects::{chronos, lithos, veritas},
    mcp::{self, Mcp},
    monitoring::{self, Door, Metrics},
    oauth, openai, veil,
};

/// What the doors share.
pub struct App {
    pub fleet: Fleet,
    pub site: Site,
    pub metrics: Metrics,
    pub mcp: Mcp,
    pub peers: Peers,
    /// Ends the waits, and the streams that only listen.
    pub stop: CancellationToken,
    /// Ends the calls and tool calls that the drain has waited for.
    pub cutoff: CancellationToken,
    /// The connections and sockets that a shutdown waits for.
    pub tasks: TaskTracker,
}

pub type Shared = Arc<App>;

pub struct Front {
    app: Shared,
    router: Router,
}

impl Front {
    pub fn new(app: Shared) -> Self {
        let router = api::router()
            .merge(monitoring::router())
            .merge(veritas::socket_router())
            .merge(chronos::router())
            .merge(lithos::router())
            .merge(openai::router())
            .merge(a2a::router())
            .merge(oauth::router())
            .method_not_allowed_fallback(api::method_not_allowed)
            .fallback(dashboard::file.layer(CompressionLayer::new()))
            .with_state(Arc::clone(&app));
        Self { app, router }
    }

    pub fn handle(&self, request: Request) -> impl Future<Output = Response> {
        veil::scope(self.answer(request))
    }

    async fn answer(&self, mut request: Request) -> Response {
        let started = Instant::now();
        drop_trailing_slash(request.uri_mut());
        let (method, uri) = (request.method().clone(), request.uri().clone());
        let had_token = request.headers().contains_key(header::AUTHORIZATION);
        let admitted = self.app.site.admit(request.headers());
        let (door, mut response) = match (veritas::below_base(uri.path()), admitted) {
            (Some(rest), admitted) => {
                (Door::Veritas, veritas::handle(&self.app, rest, request, admitted).await)
            }
            (None, Err(failure)) => (Door::Native, failure.into_response()),
            (None, Ok(())) => match mcp::Route::of(uri.path()) {
                Some(route) => (Door::Mcp, mcp::handle(&self.app, route, request).await),
                None => (Door::Native, self.router.clone().call(request).await.into_response()),
            },
        };
        response
            .headers_mut()
            .insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
        let (status, elapsed) = (response.status(), started.elapsed());
        if status == StatusCode::UNAUTHORIZED
            && let Some(challenge) = oauth::challenge(&self.app, uri.path(), had_token)
        {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, challenge);
        }
        self.app.metrics.record(door, status, elapsed);
        // The query is left out, since a WebSocket's key travels in it.
        tracing::debug!(%method, path = uri.path(), status = status.as_u16(), micros = elapsed.as_micros(), "Answered a request");
        veil::apply(response)
    }
}

fn drop_trailing_slash(uri: &mut Uri) {
    let Some(path) = uri.path().strip_suffix('/').filter(|path| !path.is_empty()) else { return };
    let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
    if let Ok(shorter) = format!("{path}{query}").parse() {
        *uri = shorter;
    }
}
