//! An HTTP server that shakes hands in one era, and leaves the rest to its test.

use std::{convert::Infallible, sync::Arc};

use axum::{
    Json, Router,
    body::{Body, Bytes},
    http::{HeaderMap, Method, StatusCode},
    response::{IntoResponse, Response},
};
use fleetbook_outbound::mcp::{Address, Era, Upstream};
use futures_util::{Stream, StreamExt};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::net::TcpListener;

#[derive(Clone)]
pub struct Seen {
    /// The JSON-RPC method, `response`, or the HTTP method if there is no body.
    pub method: String,
    pub headers: HeaderMap,
    pub body: Value,
}

pub struct Mock(Arc<Mutex<Vec<Seen>>>);

impl Mock {
    pub async fn start(era: Era, answer: fn(&Seen) -> Response) -> (Self, Upstream) {
        let all = Arc::<Mutex<Vec<Seen>>>::default();
        let mock = Self(all.clone());
        let url = serve(Router::new().fallback(move |verb: Method, headers, body: Bytes| {
            let body: Value = serde_json::from_slice(&body).unwrap_or_default();
            let other = if body.is_null() { verb.as_str() } else { "response" };
            let method = body["method"].as_str().unwrap_or(other).to_owned();
            let seen = Seen { method, headers, body };
            let mut all = all.lock();
            all.push(seen.clone());
            let session = all.iter().filter(|seen| seen.method == "initialize").count();
            std::future::ready(shake_hands(era, session, &seen).unwrap_or_else(|| answer(&seen)))
        }));
        (mock, crate::upstream(Address::Http { url: url.await, headers: Vec::new() }))
    }

    pub fn seen(&self, method: &str) -> Vec<Seen> {
        self.0.lock().iter().filter(|seen| seen.method == method).cloned().collect()
    }
}

pub async fn serve(router: Router) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, router).await });
    url
}

fn shake_hands(era: Era, session: usize, seen: &Seen) -> Option<Response> {
    let capabilities = json!({ "tools": {} });
    Some(match (seen.method.as_str(), era) {
        ("server/discover", Era::Modern) => {
            seen.reply(json!({ "supportedVersions": ["2026-07-28"], "capabilities": capabilities }))
        }
        ("server/discover", Era::Legacy) => StatusCode::BAD_REQUEST.into_response(),
        ("initialize", _) => {
            let result = json!({ "protocolVersion": "2025-06-18", "capabilities": capabilities });
            ([("mcp-session-id", session.to_string())], seen.reply(result)).into_response()
        }
        ("GET", _) if seen.headers.contains_key("last-event-id") => return None,
        ("GET", _) => StatusCode::METHOD_NOT_ALLOWED.into_response(),
        _ if seen.method == "response" || seen.body.get("id").is_none() => {
            StatusCode::ACCEPTED.into_response()
        }
        _ => return None,
    })
}

impl Seen {
    pub fn result(&self, result: Value) -> Value {
        json!({ "jsonrpc": "2.0", "id": self.body["id"], "result": result })
    }

    pub fn reply(&self, result: Value) -> Response {
        Json(self.result(result)).into_response()
    }
}

pub fn event(message: Value) -> String {
    format!("data: {message}\n\n")
}

pub fn events(frames: impl Stream<Item = String> + Send + 'static) -> Response {
    let body = Body::from_stream(frames.map(Ok::<_, Infallible>));
    ([("content-type", "text/event-stream")], body).into_response()
}
