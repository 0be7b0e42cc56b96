//! Takes a request to the replica that holds what it names.
//!
//! An `/sse` stream, a relayed session, a parked call and a question each live in one process, so
//! their ids begin with that replica's. Everything else is served where it arrives.

use std::time::Duration;

use axum::{
    body::{Body, Bytes},
    http::{HeaderValue, StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
};
use fleetbook_model::cluster::{Doorway, ReplicaId};
use futures_util::{StreamExt, future::join_all};
use serde::Deserialize;
use serde_json::Value;
use uuid::Uuid;

use super::{Route, headers, live, sse};
use crate::{failure::Failure, front::Shared};

/// A request that has it is passed on no further.
const PASSED: &str = "x-fleetbook-passed";
/// How often a request that has been passed on checks that its replica is still one of us.
const RECHECK: Duration = Duration::from_millis(500);

/// A new id for something that this replica holds.
pub fn handle(app: &Shared) -> Uuid {
    let random = Uuid::new_v4();
    let (_, second, third, rest) = random.as_fields();
    Uuid::from_fields(app.fleet.replica_id().0, second, third, rest)
}

/// As much of a message as tells where it belongs.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Outline {
    id: Value,
    method: Option<String>,
    params: Option<Params>,
}

#[derive(Deserialize)]
struct Params {
    #[serde(rename = "requestState")]
    request_state: Option<String>,
}

impl Outline {
    fn handle(&self) -> Option<Uuid> {
        match self.method {
            None => self.id.as_str()?.parse().ok(),
            Some(_) => live::parked_handle(self.params.as_ref()?.request_state.as_ref()?),
        }
    }
}

/// The other replica's reply, or `None` if this one is to answer. That includes a request for a
/// replica that has gone, which is told what any request for a lost session is.
pub async fn reply(app: &Shared, route: Route, parts: &Parts, body: &Bytes) -> Option<Response> {
    if parts.headers.contains_key(PASSED) {
        return None;
    }
    let peers = app.fleet.peers();
    let outline: Outline = fleetbook_model::input::decode(body).unwrap_or_default();
    let named = match route {
        Route::SseMessage => sse::session_id(&parts.uri).ok(),
        Route::Relay => headers::session(&parts.headers).or(outline.handle()),
        Route::Streamable(_) if outline.method.as_deref() == Some("notifications/cancelled") => {
            // The request that it cancels may have gone to any.
            join_all(peers.into_iter().map(|peer| pass(app, peer, parts, body))).await;
            return None;
        }
        Route::Streamable(_) => outline.handle(),
        Route::SseStream => None,
    };
    let holder = ReplicaId(named?.as_fields().0);
    pass(app, peers.into_iter().find(|(id, _)| *id == holder)?, parts, body).await
}

async fn pass(
    app: &Shared,
    (peer, doorway): (ReplicaId, Doorway),
    parts: &Parts,
    body: &Bytes,
) -> Option<Response> {
    let mut parts = parts.clone();
    parts.headers.insert(PASSED, HeaderValue::from_static("1"));
    for of_this_hop in [header::CONNECTION, header::TRANSFER_ENCODING, header::EXPECT] {
        parts.headers.remove(of_this_hop);
    }
    // A GET is a stream that only listens, which a drain does not wait for.
    let end = if parts.method.is_safe() { &app.stop } else { &app.cutoff }.clone();
    let fleet = app.fleet.clone();
    let mut gone = Box::pin(end.run_until_cancelled_owned(async move {
        while fleet.peers().contains(&(peer, doorway)) {
            tokio::time::sleep(RECHECK).await;
        }
    }));
    let passed = tokio::select! {
        passed = app.peers.pass(doorway, parts, body.clone()) => passed,
        _ = &mut gone => return Some(lost()),
    };
    match passed {
        Ok(response) => {
            let frames = |body| Body::new(body).into_data_stream().take_until(gone);
            Some(response.map(|body| Body::from_stream(frames(body))))
        }
        Err(error) => {
            let (cause, address) = (&error as &dyn std::error::Error, doorway.address);
            tracing::warn!(error = cause, %address, "Could not pass an MCP request on; see --peer-address");
            (!error.is_unsent).then(lost)
        }
    }
}

fn lost() -> Response {
    let detail = "The replica that holds this session did not answer. The request may have run.";
    Failure::new(StatusCode::BAD_GATEWAY, "replica_lost", detail).into_response()
}
