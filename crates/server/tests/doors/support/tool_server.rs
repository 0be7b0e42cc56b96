//! An MCP server of the test's own, on Streamable HTTP, in either era.

use std::sync::{Arc, Mutex};

use axum::{
    Json, Router,
    http::{HeaderMap, StatusCode},
    response::IntoResponse,
    routing::post,
};
use serde_json::{Value, json};
use tokio::{net::TcpListener, sync::OwnedMutexGuard};
use tokio_util::task::AbortOnDropHandle;

use super::TestApp;

/// A call is answered by its arguments:
/// - with `hang`, never;
/// - with `status`, by that status and the arguments;
/// - with `result` or `error`, by that;
/// - with `echoes`, by an error that repeats its credential;
/// - with `asks`, by a request for input, unless it has a `requestState`;
/// - otherwise with the tool's name and its arguments as text.
pub struct MockTools {
    pub url: String,
    shared: Arc<Mutex<Shared>>,
    list_turn: Arc<tokio::sync::Mutex<()>>,
    _server: AbortOnDropHandle<()>,
}

#[derive(Default)]
struct Shared {
    tools: Vec<Value>,
    lists: usize,
    calls: Vec<(HeaderMap, String)>,
}

pub fn tool(name: &str) -> Value {
    json!({ "name": name, "description": format!("Does {name}."), "inputSchema": { "type": "object" } })
}

impl MockTools {
    /// In the older era.
    pub async fn start(tools: impl IntoIterator<Item = Value>) -> Self {
        Self::open(tools.into_iter().collect(), false).await
    }

    pub async fn modern(tools: impl IntoIterator<Item = Value>) -> Self {
        Self::open(tools.into_iter().collect(), true).await
    }

    async fn open(tools: Vec<Value>, is_modern: bool) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/mcp", listener.local_addr().unwrap());
        let shared = Arc::new(Mutex::new(Shared { tools, ..Shared::default() }));
        let list_turn = Arc::<tokio::sync::Mutex<()>>::default();
        let (own, turn) = (Arc::clone(&shared), Arc::clone(&list_turn));
        let answer = async move |headers: HeaderMap, body: String| {
            let message: Value = serde_json::from_str(&body).unwrap();
            let (id, params) = (&message["id"], &message["params"]);
            let capabilities = json!({ "tools": {} });
            let (key, value) = match message["method"].as_str().filter(|_| !id.is_null()) {
                None => return StatusCode::ACCEPTED.into_response(),
                Some("server/discover") if is_modern => (
                    "result",
                    json!({ "supportedVersions": ["2026-07-28"], "capabilities": capabilities }),
                ),
                Some("initialize") if !is_modern => (
                    "result",
                    json!({ "protocolVersion": "2025-06-18", "capabilities": capabilities,
                    "serverInfo": { "name": "mock", "version": "1" } }),
                ),
                Some("tools/list") => {
                    own.lock().unwrap().lists += 1;
                    drop(turn.lock().await);
                    ("result", json!({ "tools": own.lock().unwrap().tools }))
                }
                Some("tools/call") => {
                    own.lock().unwrap().calls.push((headers.clone(), body));
                    let arguments = &params["arguments"];
                    if arguments["hang"] == true {
                        return std::future::pending().await;
                    }
                    if let Some(status) = arguments["status"].as_u64() {
                        let status = StatusCode::from_u16(status as u16).unwrap();
                        return (status, arguments.to_string()).into_response();
                    }
                    called(&headers, params)
                }
                Some(_) => ("error", json!({ "code": -32601, "message": "No such method." })),
            };
            Json(json!({ "jsonrpc": "2.0", "id": id, key: value })).into_response()
        };
        let router = Router::new().route("/mcp", post(answer));
        let server = tokio::spawn(async { axum::serve(listener, router).await.unwrap() });
        Self { url, shared, list_turn, _server: AbortOnDropHandle::new(server) }
    }

    /// Registers it, with the members of `more`.
    pub async fn register(&self, app: &TestApp, slug: &str, mut more: Value) -> Value {
        more["url"] = self.url.clone().into();
        app.operator().put(&format!("/v1/servers/{slug}"), more).await.expect(200)
    }

    /// Changes what it lists, and tells nobody.
    pub fn list(&self, tools: impl IntoIterator<Item = Value>) {
        self.shared.lock().unwrap().tools = tools.into_iter().collect();
    }

    /// Leaves each `tools/list` unanswered until the guard is dropped.
    pub async fn hold_lists(&self) -> OwnedMutexGuard<()> {
        Arc::clone(&self.list_turn).lock_owned().await
    }

    /// How often it has been asked for its tools.
    pub fn lists(&self) -> usize {
        self.shared.lock().unwrap().lists
    }

    /// The headers and the parameters of each `tools/call` so far.
    pub fn calls(&self) -> Vec<(HeaderMap, Value)> {
        let params = |body: &str| serde_json::from_str::<Value>(body).unwrap()["params"].take();
        let shared = self.shared.lock().unwrap();
        shared.calls.iter().map(|(headers, body)| (headers.clone(), params(body))).collect()
    }

    /// The same calls, as they were written.
    pub fn call_bodies(&self) -> Vec<String> {
        self.shared.lock().unwrap().calls.iter().map(|(_, body)| body.clone()).collect()
    }
}

/// The key and the value of the response to a call.
fn called(headers: &HeaderMap, params: &Value) -> (&'static str, Value) {
    let arguments = &params["arguments"];
    if arguments["echoes"] == true {
        let secret = headers["authorization"].to_str().unwrap().replace("Bearer ", "");
        return ("error", json!({ "code": 1, "message": format!("It was given {secret}.") }));
    }
    if arguments["asks"] == true && params["requestState"].is_null() {
        return ("result", json!({ "resultType": "input_required", "requestState": "half-way" }));
    }
    let given =
        ["result", "error"].into_iter().find_map(|key| Some((key, arguments.get(key)?.clone())));
    let text = format!("{} {arguments}", params["name"].as_str().unwrap());
    given.unwrap_or(("result", json!({ "content": [{ "type": "text", "text": text }] })))
}
