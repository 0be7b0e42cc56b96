//! A legacy MCP server with sessions, whose tools speak before they answer.

use std::{
    collections::HashMap,
    convert::Infallible,
    sync::{Arc, Mutex},
};

use axum::{
    Json, Router,
    body::{Body, Bytes},
    http::{HeaderMap, Method, StatusCode},
    response::{IntoResponse, Response},
};
use futures_util::stream;
use serde_json::{Value, json};
use tokio::{net::TcpListener, sync::mpsc};
use tokio_util::task::AbortOnDropHandle;

type Sender = mpsc::UnboundedSender<Value>;

/// `plain` answers with its session. `slow` reports progress and never answers. `ask` answers with
/// what the client told it.
pub struct Upstream {
    pub url: String,
    state: Arc<Mutex<State>>,
    _server: AbortOnDropHandle<()>,
}

#[derive(Default)]
struct State {
    /// The JSON-RPC methods, and the HTTP methods of requests with no body.
    seen: Vec<String>,
    listeners: Vec<Sender>,
    /// By the question's id, which is its call's id too.
    calls: HashMap<String, Sender>,
}

impl Upstream {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/mcp", listener.local_addr().unwrap());
        let state = Arc::<Mutex<State>>::default();
        let own = Arc::clone(&state);
        let router =
            Router::new().fallback(async move |verb: Method, headers: HeaderMap, body: Bytes| {
                own.lock().unwrap().answer(
                    &verb,
                    &headers,
                    &serde_json::from_slice(&body).unwrap_or_default(),
                )
            });
        let server = tokio::spawn(async { axum::serve(listener, router).await.unwrap() });
        Self { url, state, _server: AbortOnDropHandle::new(server) }
    }

    pub fn count(&self, method: &str) -> usize {
        self.state.lock().unwrap().seen.iter().filter(|seen| *seen == method).count()
    }

    /// Tells every session.
    pub fn update(&self, uri: &str) {
        let message =
            json!({ "method": "notifications/resources/updated", "params": { "uri": uri } });
        self.state.lock().unwrap().listeners.iter().for_each(|it| drop(it.send(message.clone())));
    }
}

impl State {
    fn answer(&mut self, verb: &Method, headers: &HeaderMap, message: &Value) -> Response {
        let (id, params) = (&message["id"], &message["params"]);
        let method = message["method"].as_str().unwrap_or(verb.as_str());
        self.seen.push(method.to_owned());
        let reply = |result: Value| Json(json!({ "id": id, "result": result })).into_response();
        let (sender, mut receiver) = mpsc::unbounded_channel::<Value>();
        match (method, params["name"].as_str()) {
            ("server/discover", _) => return StatusCode::BAD_REQUEST.into_response(),
            ("initialize", _) => {
                let capabilities =
                    json!({ "tools": {}, "resources": { "subscribe": true }, "tasks": {} });
                let result = json!({ "protocolVersion": "2025-11-25", "capabilities": capabilities, "instructions": "Read first." });
                return ([("mcp-session-id", self.seen.len().to_string())], reply(result))
                    .into_response();
            }
            ("tools/list", _) => {
                let schema = json!({ "properties": { "zone": { "type": "string", "x-mcp-header": "Zone" } }, "type": "object" });
                let tool = |name| json!({ "name": name, "inputSchema": schema, "annotations": { "readOnlyHint": true } });
                return reply(json!({ "tools": (["plain", "slow", "ask"].map(tool)) }));
            }
            ("tools/call", Some("slow")) => {
                let progress =
                    json!({ "progressToken": params["_meta"]["progressToken"], "progress": 1 });
                sender
                    .send(json!({ "method": "notifications/progress", "params": progress }))
                    .unwrap();
                self.calls.insert(id.to_string(), sender);
            }
            ("tools/call", Some("ask")) => {
                sender.send(json!({ "id": id, "method": "elicitation/create", "params": { "message": "Sure?" } })).unwrap();
                self.calls.insert(id.to_string(), sender);
            }
            ("GET", _) => self.listeners.push(sender),
            ("POST", _) => {
                let result = json!({ "id": id, "result": { "told": message["result"]["action"] } });
                let _ = self.calls.remove(&id.to_string()).map(|call| call.send(result));
                return StatusCode::ACCEPTED.into_response();
            }
            _ if id.is_null() => return StatusCode::ACCEPTED.into_response(),
            _ => return reply(json!({ "session": headers["mcp-session-id"].to_str().ok() })),
        }
        let frame = |message| Ok::<_, Infallible>(format!("data: {message}\n\n"));
        let frames =
            stream::poll_fn(move |context| receiver.poll_recv(context).map(|it| it.map(frame)));
        ([("content-type", "text/event-stream")], Body::from_stream(frames)).into_response()
    }
}
